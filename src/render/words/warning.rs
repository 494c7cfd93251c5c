//! What limits a report.

use super::Words;
use crate::profile::Caveat;
use crate::render::language::tr;
use crate::render::rewrite_wording::past_limit;
use crate::report::{Excerpt, Warning};

impl Words {
    pub fn warning(self, warning: &Warning) -> String {
        let lang = self.lang;
        match warning {
            Warning::Export(caveat) => self.caveat(caveat),
            Warning::SqlNotUnderstood { line, at } => self.clauses([
                Some(tr!(
                    lang,
                    "the statement at line {line} of the SQL was not fully understood, so links to it may be missing",
                    "SQL 第 {line} 行的语句未能完整解析，其中的算子可能定位不到"
                )),
                at.as_ref().map(|at| {
                    let Excerpt { before, marked, after, .. } = &at.excerpt;
                    let text = format!("{}»{marked}«{}", before.trim_start(), after.trim_end());
                    tr!(lang, "reading stopped at {at}: {text}", "解析停在 {at}：{text}")
                }),
                at.as_ref().and_then(|at| Some(past_limit(at.limit?, lang))),
            ]),
            Warning::SqlDoesNotFit { stage, elsewhere: Some(elsewhere), .. } => self.elsewhere(stage, elsewhere),
            Warning::SqlDoesNotFit { query, stage, .. } => tr!(
                lang,
                "no place in the SQL fits stage {stage}. Is it this job's SQL? {link} names the place",
                "SQL 中找不到与 {stage} 对应的位置。请确认这是该作业的 SQL，或用 {link} 指定",
                link = super::next_step::link_option(
                    &crate::report::StageRef::new(query, stage),
                    self.pick("LINE", "行号")
                )
            ),
            Warning::PlanDoesNotFit => tr!(
                lang,
                "the plan was not used: its stages are not this job's",
                "未使用执行计划：它和该作业对不上"
            ),
            Warning::BlankKeyReadAsNull => tr!(
                lang,
                "a blank cell of the key counts was read as NULL, but it may be the empty string; the query of `unskew probe` tells them apart",
                "键值统计中的空白单元格已按 NULL 处理，但它也可能是空字符串；`unskew probe` 生成的查询可以区分两者"
            ),
            Warning::BlankKeyUnreadable => tr!(
                lang,
                "the key counts were not used: their heaviest value is blank, and could be NULL or the empty string; the query of `unskew probe` tells them apart",
                "未使用键值统计：行数最多的值显示为空白，无法判断是 NULL 还是空字符串；`unskew probe` 生成的查询可以区分两者"
            ),
            Warning::KeysUnused => tr!(
                lang,
                "the key counts were not used: no finding has a key with as many columns",
                "未使用键值统计：没有列数相同的倾斜键"
            ),
        }
    }

    fn caveat(self, caveat: &Caveat) -> String {
        let lang = self.lang;
        match caveat {
            Caveat::CutOff => tr!(
                lang,
                "the file is cut off; what came before the cut was used",
                "文件被截断；已使用截断之前的内容"
            ),
            Caveat::Unfinished => {
                tr!(lang, "a query had not ended when the export was made", "导出时仍有查询未结束")
            }
            Caveat::MissingEvents => {
                tr!(lang, "part of the run is missing from the export", "导出中缺少部分运行记录")
            }
            Caveat::SkippedLines { count, first_line } => tr!(
                lang,
                "lines that could not be read: {count}, the first at line {first_line}",
                "有 {count} 行无法读取，第一处在第 {first_line} 行"
            ),
            Caveat::PartialStage { stage, listed, expected } => tr!(
                lang,
                "partial: {stage} lists {listed} of its {all}",
                "数据不全：{stage} 的 {all}中只列出了 {listed} 个",
                stage = self.stage(stage),
                all = self.tasks(*expected)
            ),
            Caveat::OneSegmentView => tr!(
                lang,
                "this plan shows one segment per node; `set gp_enable_explain_allstat = on` shows them all",
                "该计划的每个算子只显示一个 segment；执行 `set gp_enable_explain_allstat = on` 后可看到全部"
            ),
            Caveat::StorageHint { stage, table } => tr!(
                lang,
                "the scan of {table} in {stage} hints at storage skew. This settles it: select gp_segment_id, count(*) from {table} group by 1;",
                "{stage} 对 {table} 的扫描疑似存在存储倾斜。可用此查询确认：select gp_segment_id, count(*) from {table} group by 1;"
            ),
            Caveat::EmptySegments { stage, segments } => {
                let listed: Vec<String> =
                    segments.iter().take(12).map(|number| format!("seg{number}")).collect();
                let (listed, count) = (
                    listed.join(", ") + if segments.len() > 12 { ", …" } else { "" },
                    segments.len(),
                );
                tr!(
                    lang,
                    "segments missing from {stage} because they hold nothing: {count} ({listed})",
                    "{stage} 有 {count} 个 segment 因没有数据而未列出（{listed}）"
                )
            }
            Caveat::SegmentCountUnknown { stage } => tr!(
                lang,
                "a count by segment leaves out empty segments, so {stage} may lie on fewer than the cluster has",
                "按 segment 计数不会列出空的 segment，因此 {stage} 可能只分布在部分 segment 上"
            ),
            Caveat::Columns { used, zero, ignored } => self.columns(used, zero, ignored),
            Caveat::DoubtfulMark { column, value } => self.doubtful_mark(column, value),
            Caveat::QuartilesOnly => self.quartiles_only(),
            Caveat::TaskCountUnknown => self.task_count_unknown(),
            Caveat::RoundedSizes => {
                tr!(
                    lang,
                    "the sizes are rounded, as they were printed",
                    "数据大小取自已四舍五入的显示值"
                )
            }
            Caveat::UnknownOperators { names } => tr!(
                lang,
                "operators whose role is unknown: {names}",
                "无法识别的算子：{names}",
                names = names.join(", ")
            ),
        }
    }
}
