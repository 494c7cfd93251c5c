//! Rows that meet in one writer or one task: place them by their key and a salt.

mod dataframe;
mod edit;
mod unsalted;

use self::unsalted::OnePartition;
use super::prelude::*;
use crate::edit::editor::Editor;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "place the rows anew, so that more tasks share them",
        zh: "把数据重新打散，提高并行度",
    },
    is_available: |features| features.distribute_by,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    match (context.diagnosis.cause, context.diagnosis.blame.kind) {
        _ if context.is_gathered_on_request() => None,
        // A join whose other side is already broadcast is spread by dealing its input anew.
        (Cause::JoinExplosion, _) if context.is_broadcast_join() => {
            Some(Proposal::new(context.rehash(true)).graded(Grade::Advice))
        }
        (Cause::SinglePartition, Some(OperatorKind::Write)) => Proposal::divided(context),
        _ => (context.is_on(&[OperatorKind::Write])? == Certainty::Known)
            .then(|| Proposal::new(effect(context))),
    }
}

fn effect(context: &Context) -> Effect {
    let target = context.target();
    let editor = context.script.zip(target.as_ref()).map(|(script, at)| Editor::new(script, at));
    match editor.as_ref().and_then(OnePartition::of) {
        Some(_) => Effect::Bypass { hot_only: false, second_scan: false },
        None => context.rehash(false),
    }
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let clause = [format!("... DISTRIBUTE BY {},", blanks.columns), format!("    {}", blanks.salt)];
    Some(blanks.features.keep_placement.map(set_line).into_iter().chain(clause).collect())
}
