//! A rank of which only the first rows count: rank parts of each key first.

mod dataframe;
mod edit;
mod flag;

use super::prelude::*;
use crate::page::Translated;
use crate::profile::RANK_FUNCTIONS;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "keep the top rows of each part of a key first",
        zh: "先在每个分片内取 TopN，再整体取 TopN",
    },
    is_available: |_| true,
    propose,
    edit: edit::write,
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    context.is_on(&[OperatorKind::Window])?;
    let blame = &context.diagnosis.blame;
    context.only_calls(RANK_FUNCTIONS).then_some(())?;
    let Some((script, target)) = context.script.zip(context.target()) else {
        let condition = blame.rank_limit.is_none().then_some(Condition::OnlyTopRowsKept);
        return Some(Proposal::new(context.rehash(true)).only_if(condition));
    };
    let editor = Editor::new(script, &target);
    let keeps_all_rows = match editor.window() {
        Ok(window) => edit::bound(&editor, &window)?.keeps_all_rows,
        Err(_) => blame.rank_limit.map(|_| false)?,
    };
    let twice = Effect::RehashTwice { salts: context.salts() };
    Some(Proposal::new(if keeps_all_rows { twice } else { context.rehash(true) }))
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    Some(vec![
        blanks.comment(
            "keep the first N of each part, then rank those as before",
            "先在每一份中取前 N 名，再对这些行按原来的方式排名",
        ),
        format!("row_number() OVER (PARTITION BY {}", blanks.before_more),
        format!("    {} ORDER BY ...) <= N", blanks.salt),
    ])
}
