//! The program asked for one partition: ask for more, or for none.

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "remove the repartition(1) or coalesce(1) that puts all rows in one task, or raise its number; the output is then several files",
        zh: "去掉把所有数据集中到一个任务的 repartition(1) 或 coalesce(1)，或调大其参数；输出将变为多个文件",
    },
    is_available: |features| features.distribute_by,
    propose,
    edit: |_| Err(Refusal::AdviceOnly.into()),
    template,
    dataframe: |frame| {
        frame.dealt(
            "in place of your repartition(1) or coalesce(1)",
            "替换原来的 repartition(1) 或 coalesce(1)",
        )
    },
};

fn propose(context: &Context) -> Option<Proposal> {
    let is_alone = matches!(context.diagnosis.cause, Cause::SinglePartition | Cause::InputSkew);
    let tasks = context.run.parallel_tasks()?;
    (is_alone && context.is_gathered_on_request())
        .then(|| Proposal::new(Effect::Split { most_pieces: tasks }).graded(Grade::Advice))
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let (hint, tasks) = (blanks.features.repartition_hint?, blanks.task_count());
    let or = blanks.comment("or", "或用");
    Some(vec![format!("SELECT /*+ {hint}({tasks}) */ ...  {or} .repartition({tasks})")])
}
