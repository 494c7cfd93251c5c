//! What a column holds, from its header in English or Chinese.

use crate::read::cells;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Query,
    Stage,
    Task,
    Attempt,
    Status,
    Host,
    Start,
    End,
    Duration,
    Gc,
    /// A count, or LogView's `in/out`.
    Rows,
    Bytes,
    /// The Spark UI's `1.2 MiB / 300`.
    BytesAndRows,
    /// What came from a shuffle, where the table has that apart from the input.
    ShuffleRows,
    /// A size, or a size and a count.
    ShuffleBytes,
    OutputRows,
    Spill,
    Operator,
    Key,
    Upstream,
    /// How many tasks the row's stage has.
    Width,
    /// LogView's `failed/ended/all`, which makes the row a stage.
    Tally,
}

/// Folded names. Where a table has two columns of one kind, the earlier name wins.
const NAMES: [(Column, &str); Column::COUNT] = [
    (Column::Query, "query queryid statement job jobid jobname 查询 作业 作业id 作业名 作业名称"),
    (
        Column::Stage,
        "stage stageid stagename fuxitask vertex vertexid vertexname fragment fragmentid phase step \
         阶段 阶段id 阶段名 阶段名称 阶段编号",
    ),
    (
        Column::Task,
        "fuxiinstance fuxiinstanceid taskindex partitionid partition task taskname subtask \
         subtaskid index taskid instance instanceid worker workerid id 分区 任务 任务id 任务名 任务名称 \
         任务编号 任务号 实例 实例id 实例名称",
    ),
    (Column::Attempt, "attempt attemptid attemptno attemptnumber try 尝试 尝试次数 重试 重试次数"),
    (Column::Status, "status state taskstatus taskstate outcome 状态 任务状态 运行状态"),
    (
        Column::Host,
        "host hostname node nodeid machine server executor executorid worker 主机 主机名 节点 机器",
    ),
    (
        Column::Start,
        "start starttime started startedat begin begintime launch launchtime 开始 开始时间 启动时间",
    ),
    (
        Column::End,
        "end endtime ended endedat finish finishtime finished finishedat stop stoptime 结束 结束时间 \
         完成时间",
    ),
    (
        Column::Duration,
        "duration taskduration latency elapsed elapsedtime runtime walltime tasktime executiontime \
         time 耗时 时长 用时 运行时长 运行时间 执行时长 执行时间 持续时间",
    ),
    (Column::Gc, "gc gctime jvmgctime gc时间 gc耗时"),
    (
        Column::Rows,
        "inputrows inputrecords rowsin recordsin rowsread recordsread inputrecordsread iorecord \
         iorecords rows records rowcount numrows 输入行数 输入记录数 读取行数 行数 记录数 条数",
    ),
    (
        Column::Bytes,
        "inputbytes bytesin bytesread inputbytesread inputsize iobytes bytes size \
         datasize 输入字节数 输入字节 输入大小 输入数据量 字节数 字节 数据量 大小",
    ),
    (Column::BytesAndRows, "inputsizerecords"),
    (
        Column::ShuffleRows,
        "shufflereadrecords shufflerecordsread shuffletotalrecordsread shufflereadrecordsread \
         shufflereadrows shufflerecords shufflerows srrecords srrecordsread",
    ),
    (
        Column::ShuffleBytes,
        "shufflereadsizerecords shufflereadbytes shufflereadsize shuffletotalbytesread \
         shufflebytesread shuffleread shufflebytes srtotalbytesread srbytesread srbytes",
    ),
    (
        Column::OutputRows,
        "outputrows outputrecords rowsout recordsout rowswritten recordswritten shufflewritesizerecords \
         shufflewriterecords shufflerecordswritten outputsizerecords 输出行数 输出记录数",
    ),
    (Column::Spill, "spill spillbytes spilled spilledbytes spilldisk diskspill 溢写 溢写量"),
    (Column::Operator, "operator operators operation op 算子 操作"),
    (Column::Key, "key keys shufflekey partitionkey 键 分区键 分组键"),
    (
        Column::Upstream,
        "upstream upstreams upstreamstage upstreamstages parent parents parentids dependson 上游 \
         上游阶段 依赖",
    ),
    (
        Column::Width,
        "tasks taskssucceededtotal taskcount numtasks instancecount parallelism 任务数 实例数 并行度",
    ),
    (Column::Tally, "failedterminatedall fatalfinishedtotalinstcount fatalinstcount"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    pub column: Column,
    pub position: usize,
    /// As written, for messages.
    pub title: String,
    /// Seconds or bytes in the unit that the header names.
    pub unit: Option<f64>,
}

impl Column {
    pub const COUNT: usize = 22;

    /// Whether it holds times or sizes, which may have fractions.
    #[inline]
    pub fn is_figure(self) -> bool {
        use Column::*;
        matches!(
            self,
            Start
                | End
                | Duration
                | Gc
                | Rows
                | Bytes
                | BytesAndRows
                | ShuffleRows
                | ShuffleBytes
                | OutputRows
                | Spill
        )
    }

    pub fn unit(self, name: &str) -> Option<f64> {
        match self {
            Self::Start | Self::End | Self::Duration | Self::Gc => cells::time_unit(name),
            Self::Bytes | Self::ShuffleBytes | Self::Spill => cells::byte_unit(name),
            _ => None,
        }
    }

    /// The rank of the name by which `title` is this column, and the unit that follows the name.
    fn named(self, names: &str, title: &str) -> Option<(usize, Option<f64>)> {
        let stems = if self == Self::Bytes { "input read 输入" } else { "" };
        let exact = names.split(' ').position(|name| name == title).map(|rank| (rank, None));
        exact
            .or_else(|| {
                names.split(' ').chain(stems.split_whitespace()).enumerate().find_map(
                    |(rank, name)| {
                        let rest = title.strip_prefix(name)?;
                        if matches!(rest, "utc" | "行" | "条") {
                            return Some((rank, None));
                        }
                        Some((rank, Some(self.unit(rest.strip_prefix("in").unwrap_or(rest))?)))
                    },
                )
            })
            // A column that is called `seconds` or `ms`. `min` is more likely a minimum.
            .or_else(|| {
                let is_bare_unit = self == Self::Duration && title.len() > 1 && title != "min";
                Some((usize::MAX, Some(self.unit(title).filter(|_| is_bare_unit)?)))
            })
    }
}

/// The known columns among these titles.
pub fn fields<'a>(titles: impl Iterator<Item = &'a str>) -> Vec<Field> {
    // No name is this long, and a data row must be cheap to turn down.
    let plausible = |title: &str| title.len() < 64 && title.contains(char::is_alphabetic);
    let titles: Vec<(usize, &str, String)> = (titles.enumerate())
        .filter(|(_, title)| plausible(title))
        .map(|(position, title)| (position, title, cells::folded(title).collect()))
        .collect();
    let mut fields: Vec<Field> = Vec::new();
    for (column, names) in NAMES {
        let free = titles.iter().filter(|title| fields.iter().all(|f| f.position != title.0));
        let matches = free.filter_map(|&(position, title, ref folded)| {
            let (rank, unit) = column.named(names, folded)?;
            Some((rank, Field { column, position, title: title.to_owned(), unit }))
        });
        let best = matches.min_by_key(|&(rank, _)| rank);
        fields.extend(best.map(|(_, field)| field));
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_gives_its_column_and_unit() {
        for (title, column, unit) in [
            ("Duration (ms)", Column::Duration, Some(0.001)),
            ("elapsed_in_minutes", Column::Duration, Some(60.0)),
            ("耗时（毫秒）", Column::Duration, Some(0.001)),
            ("inputMB", Column::Bytes, Some(1_048_576.0)),
            ("Start Time (UTC)", Column::Start, None),
            ("I/O Record", Column::Rows, None),
            ("output_rows", Column::OutputRows, None),
        ] {
            let found = fields([title].into_iter());
            assert_eq!((found[0].column, found[0].unit), (column, unit), "{title}");
        }
    }

    #[test]
    fn a_worker_is_the_host_when_another_column_is_the_task() {
        let found = fields(["worker", "task"].into_iter());
        let found: Vec<_> = found.iter().map(|field| (field.column, field.position)).collect();
        assert_eq!(found, [(Column::Task, 1), (Column::Host, 0)]);
    }
}
