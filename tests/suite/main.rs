//! Every test that goes through the command line or the public library, in one binary so that it links once.

mod analyze;
mod check;
mod common;
mod compare;
mod corpus;
mod diagnosis;
mod edits;
mod edits_groups;
mod edits_joins;
mod edits_probe;
mod edits_safety;
mod edits_salt;
mod edits_windows;
mod explain;
mod fix;
mod fixed_sql;
mod formats;
mod greenplum_cluster;
mod greenplum_corpus;
mod greenplum_gpdml;
mod greenplum_gpplans;
mod greenplum_listings;
mod greenplum_pasted;
mod greenplum_plans;
mod greenplum_storage;
mod growth;
mod languages;
mod link;
mod masking;
mod maxcompute;
mod maxcompute_explain;
mod next_steps;
mod production_advice;
mod production_dbt;
mod production_link;
mod production_paste;
mod production_pyspark;
mod production_status;
mod production_verdict;
mod properties;
#[cfg(feature = "remote")]
mod remote_history;
#[cfg(feature = "remote")]
mod remote_odps;
#[cfg(feature = "remote")]
mod remote_stores;
mod reports;
mod scan;
mod schema;
mod spark;
mod stored;
mod table;
mod walkthrough;
mod wording;
