//! Whether the SQL has been fixed since its profile was taken.

use super::Finding;
use crate::edit::{Refusal, Target};
use crate::profile::Engine;
use crate::remedy::{self, RemedyId};
use crate::sql::{Script, SqlOperator, SqlOperatorIndex};

impl Finding {
    pub(super) fn offers(&self, id: RemedyId) -> bool {
        self.remedies.iter().any(|remedy| remedy.id == id)
    }

    /// The remedies that another version of the SQL has gained for this finding's key.
    pub(super) fn applied_elsewhere(&self, script: &Script, engine: Engine) -> Vec<RemedyId> {
        let mut unlinked = Self { target: None, applied: Vec::new(), ..self.clone() };
        unlinked.place.candidates.clear();
        let mut found = unlinked.applied_in(script, engine);
        found.retain(|id| !self.applied.contains(id));
        found
    }

    /// The remedies that the script has at this finding's place. An edit changes the operator or
    /// its key and so breaks the link; then every place that uses the key's column is looked at.
    pub(super) fn applied_in(&self, script: &Script, engine: Engine) -> Vec<RemedyId> {
        let column = self.place.key.iter().flatten().find_map(|key| {
            key.split("::")
                .next()?
                .rsplit(|c: char| !(c.is_alphanumeric() || c == '_'))
                .find(|word| !word.is_empty())
        });
        let keys = |operator: &SqlOperator| {
            operator.inputs.iter().flat_map(|input| input.key.clone()).collect::<Vec<_>>()
        };
        let is_related = |operator: &SqlOperator| match self.place.candidates.as_slice() {
            [] => column.is_none_or(|column| {
                keys(operator).iter().any(|key| key.to_lowercase().contains(&column.to_lowercase()))
            }),
            candidates => candidates.iter().any(|candidate| {
                candidate.kind == operator.kind && keys(operator).starts_with(&candidate.key)
            }),
        };
        let related = (0..script.operators().len())
            .map(SqlOperatorIndex)
            .filter(|&at| is_related(script.operator(at)))
            .take(remedy::MOST_TRIED);
        let targets: Vec<Target> = match &self.target {
            Some(linked) => vec![linked.clone()],
            None if self.cause.is_keyed() => {
                related.map(|operator| Target { operator, salts: 2, ..Target::default() }).collect()
            }
            None => Vec::new(),
        };
        let is_applied = |id: RemedyId| {
            self.applied.contains(&id)
                || (self.target.is_none() || id == RemedyId::SplitNulls)
                    && targets.iter().any(|target| {
                        remedy::is_refused(script, id, target, &Refusal::AlreadyApplied)
                    })
        };
        RemedyId::ALL.into_iter().filter(|&id| id.is_available(engine) && is_applied(id)).collect()
    }
}
