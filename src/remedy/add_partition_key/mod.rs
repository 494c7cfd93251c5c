//! Work that one task does by design, or for one hot key: divide it by a further key.
//! Only the author can choose one.

mod dataframe;

use super::prelude::*;
use crate::page::Translated;

pub(super) const DEFINITION: Definition = Definition {
    idea: Translated {
        en: "divide the work by a key or by ranges, then combine the parts",
        zh: "按键或范围分段计算，再合并各段",
    },
    is_available: |_| true,
    propose,
    edit: |_| Err(Refusal::AdviceOnly.into()),
    template,
    dataframe: dataframe::write,
};

fn propose(context: &Context) -> Option<Proposal> {
    let has_own_remedy =
        matches!(context.diagnosis.blame.kind, Some(OperatorKind::Write | OperatorKind::Distinct));
    Proposal::divided(context).filter(|_| !has_own_remedy && !context.is_gathered_on_request())
}

fn template(blanks: &Blanks) -> Option<Vec<String>> {
    let key = format!(
        "{} {}",
        blanks.before_more,
        blanks.lang.pick("<day or other column>", "<日期或其他列>")
    );
    let key = key.trim_start();
    match blanks.operator {
        Some(OperatorKind::Window) => Some(vec![
            format!("... OVER (PARTITION BY {key}"),
            "          ORDER BY ...)".into(),
            blanks.comment(
                "for a running total or number, add the totals of the earlier parts",
                "累计值或序号要再加上前面各段的合计",
            ),
            blanks.comment(
                "for lag or lead, take a part's first value from the part beside it",
                "lag、lead 在每段边界上的值要从相邻的段取",
            ),
        ]),
        Some(OperatorKind::Join) if blanks.is_one_task => Some(vec![
            blanks.comment(
                "give the join an equality that divides both sides",
                "给 JOIN 加一个能把两侧都分开的等值条件",
            ),
            blanks.comment(
                "if it has one, look for what gathers its input, such as a LIMIT",
                "如果已有等值条件，请检查是什么把输入汇集到了一处，例如 LIMIT",
            ),
        ]),
        Some(OperatorKind::Join) => Some(vec![
            blanks.commented(
                "SELECT ...",
                &format!("as before, without the hot value of {} on either side", blanks.list),
                &format!("原来的 JOIN，但两侧都排除 {} 的热点值", blanks.list),
            ),
            "UNION ALL".into(),
            blanks.commented(
                "SELECT ...",
                "the hot value's rows; broadcast the side with fewer",
                "两侧热点值的行单独关联，广播行数少的一侧",
            ),
            blanks.comment(
                "that is an inner join if both sides have the value; otherwise no join is needed",
                "两侧都有该值时用内连接；否则不需要关联",
            ),
        ]),
        Some(OperatorKind::Aggregate | OperatorKind::Distinct) => Some(vec![
            format!("SELECT ... GROUP BY {key}"),
            blanks.comment(
                "then combine the parts of each key; for count(DISTINCT x), divide by x",
                "再合并每个键的各部分；count(DISTINCT x) 要按 x 拆分",
            ),
        ]),
        _ => None,
    }
}
