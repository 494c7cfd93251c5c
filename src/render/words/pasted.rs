//! What was made of a table that someone pasted or saved.

use super::Words;
use crate::render::language::tr;
use crate::stats::ASSUMED_TASKS;

impl Words {
    pub(super) fn columns(self, used: &[String], zero: &[String], ignored: &[String]) -> String {
        let lang = self.lang;
        let list =
            |titles: &[String]| (!titles.is_empty()).then(|| titles.join(self.pick(", ", "、")));
        self.clauses([
            list(used).map(|used| tr!(lang, "read from the table: {used}", "已读取的列：{used}")),
            list(zero).map(|zero| {
                tr!(lang, "all zero, so taken as unknown: {zero}", "全为 0，按未知处理：{zero}")
            }),
            list(ignored).map(|ignored| tr!(lang, "ignored: {ignored}", "已忽略的列：{ignored}")),
        ])
    }

    pub(super) fn doubtful_mark(self, column: &str, value: &str) -> String {
        tr!(
            self.lang,
            "the point in {value} under `{column}` was read as marking thousands; if it marks decimals, save the column as whole numbers",
            "`{column}` 列中 {value} 的点号已按千位分隔符处理；如果它是小数点，请把该列保存为整数"
        )
    }

    pub(super) fn quartiles_only(self) -> String {
        self.pick(
            "Summary Metrics give only the quartiles of one stage's completed tasks: the slowest task is taken to be the largest, a task that failed or still runs is not in them, and the rest of the job is unknown. The event log shows all of that",
            "Summary Metrics 只有单个 Stage 中已完成任务的分位数：这里假定最慢的任务数据量也最大；失败或仍在运行的任务不在其中，作业的其余部分也无从得知。事件日志包含这些信息",
        )
        .to_owned()
    }

    pub(super) fn task_count_unknown(self) -> String {
        tr!(
            self.lang,
            "the number of tasks is missing, so estimates assume {tasks}; paste the line \"Summary Metrics for … Completed Tasks\" too",
            "缺少任务数，估算时假定为 {tasks} 个；请同时粘贴“Summary Metrics for … Completed Tasks”这一行",
            tasks = ASSUMED_TASKS
        )
    }
}
