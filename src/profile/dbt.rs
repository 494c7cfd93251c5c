//! The comment that dbt adds to each statement that it sends.

use super::{Profile, Query, SummedUp};

impl Query {
    /// Takes the name of its dbt model, if it has one, and gives that.
    pub(crate) fn name_after_model(&mut self) -> Option<String> {
        Some(self.name.insert(self.dbt_model()?).clone())
    }

    /// The dbt model that it builds, from a comment such as
    /// `/* {"app": "dbt", "node_id": "model.shop.orders"} */`.
    pub fn dbt_model(&self) -> Option<String> {
        let mut comments = self.sql.as_deref()?.split("/*").skip(1);
        comments.find_map(|rest| {
            let comment: serde_json::Value = serde_json::from_str(rest.split_once("*/")?.0).ok()?;
            let node = comment["node_id"].as_str().filter(|_| comment["app"] == "dbt")?;
            Some(node.split('.').nth(2)?.to_owned())
        })
    }
}

impl Profile {
    /// Names each query after its dbt model, and the job too if it builds only one.
    pub(crate) fn named_after_models(mut self) -> Self {
        let mut models = std::collections::BTreeSet::new();
        for query in &mut self.queries {
            models.extend(query.name_after_model());
        }
        if models.len() == 1 && self.summed_up == SummedUp::default() {
            self.name = models.pop_first();
        }
        self
    }
}
