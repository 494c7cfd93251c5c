//! Further observations about a finding.

use super::{Words, plural};
use crate::diagnose::{HotValue, Observation};
use crate::remedy::NotSplit;
use crate::render::language::tr;
use crate::render::units::{bytes, factor, percent};
use crate::report::MASKED_VALUE;
use crate::report::{Finding, OtherStage, Repeats, StageRef};
use crate::stats::Coverage;

/// More values than this are in the JSON.
const VALUES_SHOWN: usize = 5;

/// No export gives the size of a worker's disk. Small ones have 64 GB, shared by all their tasks.
const DISK_FILLING_BYTES: u64 = 32 << 30;

/// More stages than this are in the JSON.
const STAGES_SHOWN: usize = 5;

impl Words {
    /// Everything that the finding rests on beyond its figures, a sentence each.
    pub fn observations(self, finding: &Finding) -> Vec<String> {
        (finding
            .evidence
            .observations
            .iter()
            .filter_map(|observation| self.observation(observation, finding)))
        .chain(finding.not_split.map(|reason| self.not_split(reason)))
        .chain(finding.distribution.iter().flat_map(|advice| self.key_advice(advice)))
        .chain(finding.repeats.as_ref().map(|repeats| self.repeats(repeats)))
        .chain(self.thin_evidence(finding).map(str::to_owned))
        .collect()
    }

    fn repeats(self, repeats: &Repeats) -> String {
        let name = |other: &OtherStage| match repeats.queries {
            1 => other.stage.clone(),
            _ => StageRef::new(&other.query, &other.stage).to_string(),
        };
        let shown: Vec<String> = repeats.others.iter().take(STAGES_SHOWN).map(name).collect();
        let (all, stage) = (self.exact(repeats.stages.into()), self.stage_noun());
        let more = repeats.stages as usize > shown.len() + 1;
        let names =
            shown.join(self.pick(", ", "、")) + if more { self.pick(", …", " 等") } else { "" };
        tr!(
            self.lang,
            "the same cause is in {names}; the time lost and the savings are for all {all} stages",
            "同一原因还出现在：{names}；损失的时间和预计收益为全部 {all} 个{stage}的合计"
        )
    }

    fn thin_evidence(self, finding: &Finding) -> Option<&'static str> {
        match finding.evidence.detail {
            _ if finding.evidence.tasks == 1 => None,
            Coverage::Summary | Coverage::BusiestOnly => Some(self.say(self.terms().summary_note)),
            _ => None,
        }
    }

    fn observation(self, observation: &Observation, finding: &Finding) -> Option<String> {
        let (lang, task) = (self.lang, self.task());
        Some(match observation {
            Observation::ShareIsBound => return None,
            Observation::NullCounted => self.pick("the key counts confirm NULL", "键值统计确认热点值为 NULL").to_owned(),
            Observation::NullWithdrawn => self.pick("the key counts show that it is not NULL", "键值统计表明热点值不是 NULL").to_owned(),
            Observation::NullFingerprint { partitions } => tr!(lang,
                "that {task} is where NULL is hashed; another value has a 1 in {partitions} chance",
                "NULL 正好会被 Hash 到这个{task}；其他值落到这里的概率只有 1/{partitions}"),
            Observation::HotValues { heaviest } => {
                let values: Vec<String> = heaviest.iter().take(VALUES_SHOWN).map(|hot| hot_value(hot, self)).collect();
                let is_masked = heaviest.iter().flat_map(|hot| hot.values.iter().flatten()).any(|value| value == MASKED_VALUE);
                self.clauses([
                    Some(tr!(lang, "heaviest values: {values}", "热点值：{values}", values = values.join(", "))),
                    is_masked.then(|| self.pick("--show-values shows those that are not credentials", "加上 --show-values 可显示（凭据除外）").to_owned()),
                ])
            }
            Observation::StandsInForNull { value } => tr!(lang,
                "'{value}' looks like a stand-in for NULL",
                "'{value}' 像是 NULL 的占位值"),
            Observation::CountsTooSmall { heaviest_rows } => tr!(lang,
                "the key counts were not used: their heaviest value has {rows} rows, too few to explain this. Are they of this key and day?",
                "未采用键值统计：其中行数最多的值也只有 {rows} 行，不足以解释该长尾。统计的是这个键和这一天的数据吗？",
                rows = self.count(*heaviest_rows as f64)),
            Observation::EmptyTasks { count: None } => tr!(lang, "some {task}s had no rows at all, so the rest are taken to be few and equally full", "部分{task}没有任何数据，据此推断只有少数{task}分到了数据，且数据量相近"),
Observation::EmptyTasks { count: Some(count) } => tr!(lang, "{tasks} had no rows at all", "{tasks}没有任何数据", tasks = self.tasks(*count)),
            Observation::Projected => tr!(lang,
                "that {task} never ended: its time is projected from its rows, which include any that no other read",
                "该{task}没有跑完：耗时按行数推算，其他{task}没有读到的行都算在它头上"),
            Observation::Spilled { bytes: spilled } => {
                let size = spilled.map(|spilled| format!(" {}", bytes(spilled as f64))).unwrap_or_default();
                if *spilled >= Some(DISK_FILLING_BYTES) {
                    tr!(lang, "it spilled{size} to disk, which risks a full disk as the data grows", "数据溢写到磁盘{size}，数据增长后有写满磁盘的风险")
                } else {
                    tr!(lang, "it spilled{size} to disk", "数据溢写到磁盘{size}")
                }
            }
            Observation::MemoryHungry { bytes: needed, mean_bytes } => {
                let mean = mean_bytes.map(|mean| tr!(lang, " against a mean of {mean}", "（平均 {mean}）", mean = bytes(mean as f64)));
                tr!(lang, "one {task} needs {needed} of memory{mean}, which risks out-of-memory", "单个{task}需要 {needed} 内存{mean}，有 OOM 风险",
                    needed = bytes(*needed as f64), mean = mean.unwrap_or_default())
            }
            Observation::UnevenStorage { max_over_mean, variation, unusable_bytes } => self.clauses([
                max_over_mean.map(|ratio| tr!(lang,
                    "the fullest segment has {times} the mean, so {wasted} of every scan's time is waiting",
                    "数据最多的 segment 是平均值的 {times}，每次扫描有 {wasted} 的时间在等待",
                    times = factor(ratio), wasted = percent(1.0 - 1.0 / ratio.max(1.0)))),
                variation.filter(|_| max_over_mean.is_none()).map(|variation| {
                    tr!(lang, "segments differ by {spread} of the mean", "各 segment 的标准差为平均值的 {spread}", spread = percent(variation))
                }),
                unusable_bytes.map(|size| tr!(lang,
                    "{size} on the other segments cannot be used once it is full", "它写满时，其他 segment 上还有 {size} 空间用不上", size = bytes(size))),
            ]),
            Observation::AlsoFull { segments } => self.also_full(segments, finding.evidence.measure?),
            Observation::NoSizes => tr!(lang,
                "the export gives no rows or bytes per {task}, so this may be skew; one that has them would tell",
                "该导出没有各{task}的行数或字节数，因此仍可能是数据倾斜；请改用含这些数据的导出"),
            Observation::SlowHost { host, slow_tasks } => tr!(lang, "{slow_tasks} of the slow {task}s ran on {host}", "慢{task}中有 {slow_tasks} 个运行在 {host} 上"),
            Observation::GarbageCollection { seconds } => tr!(lang, "it spent {time} in garbage collection", "其中 GC 耗时 {time}", time = self.duration(*seconds)),
            Observation::FetchWait { seconds } => tr!(lang, "it waited {time} for shuffle data", "其中等待 Shuffle 数据 {time}", time = self.duration(*seconds)),
            Observation::SlowStart { seconds } => tr!(lang, "it took {time} to start", "其中启动耗时 {time}", time = self.duration(*seconds)),
            Observation::RemoteInput => self.pick("it read its input from another host", "输入数据不在本机，需远程读取").to_owned(),
            Observation::BackupWon { seconds } => tr!(lang, "a backup copy did the same work in {time}", "备份{task}只用 {time} 就完成了同样的工作", time = self.duration(*seconds)),
            Observation::FailedAttempts { count, seconds } => {
                let (time, s) = (self.duration(*seconds), plural(*count));
                tr!(lang, "{count} failed attempt{s} ran for {time} in all", "{count} 次失败的尝试共运行 {time}")
            }
            Observation::Recomputed { tasks, seconds } => tr!(lang, "lost shuffle output made {tasks} run again, for {time} in all", "Shuffle 输出丢失，{tasks}重新运行，共 {time}",
                tasks = self.tasks(*tasks), time = self.duration(*seconds)),
        })
    }

    fn not_split(self, reason: NotSplit) -> String {
        let fixed = |en, zh| self.pick(en, zh).to_owned();
        let why = match reason {
            NotSplit::AlreadySplit => {
                return fixed(
                    "AQE split this join, but the pieces are still uneven",
                    "AQE 已拆分该 JOIN，但拆分后仍不均匀",
                );
            }
            NotSplit::NotAJoin => fixed("it splits only joins", "它只拆分 JOIN"),
            NotSplit::WrongSide => fixed(
                "the hot rows are on the side of the outer join that cannot be split",
                "热点数据在外连接中不能拆分的那一侧",
            ),
            NotSplit::EvenInput => fixed(
                "it goes by the bytes read, which are even",
                "它只看读取的字节数，而输入是均匀的",
            ),
            NotSplit::IndirectInput => fixed(
                "both inputs must come straight from the join's own shuffles, and no setting changes that",
                "两侧输入都必须直接来自该 JOIN 自己的 Shuffle，任何参数都改变不了这一点",
            ),
            NotSplit::SubqueryJoin => fixed(
                "it never splits this kind of join, which stands for an EXISTS, IN or scalar subquery",
                "该 JOIN 由 EXISTS、IN 或标量子查询生成，这类 JOIN 从不拆分",
            ),
            NotSplit::Off => fixed("it is switched off", "该功能未开启"),
            NotSplit::UnderThreshold { partition_bytes, threshold_bytes } => tr!(
                self.lang,
                "the partition's {size} are under its threshold of {threshold}",
                "该分区为 {size}，低于阈值 {threshold}",
                size = bytes(partition_bytes as f64),
                threshold = bytes(threshold_bytes as f64)
            ),
            NotSplit::UnderFactor { ratio, factor: needed } => tr!(
                self.lang,
                "the partition is {ratio} the median, under its factor of {needed}",
                "该分区是中位数的 {ratio}，低于设定的 {needed} 倍",
                ratio = factor(ratio)
            ),
            NotSplit::NeedsShuffle => fixed(
                "probably because a split would have added a shuffle",
                "很可能是因为拆分会引入额外的 Shuffle",
            ),
        };
        tr!(self.lang, "AQE did not split it: {why}", "AQE 未做倾斜拆分：{why}")
    }
}

fn hot_value(hot: &HotValue, words: Words) -> String {
    let quoted = |value: &Option<String>| {
        value.as_ref().map_or_else(|| "NULL".to_owned(), |value| format!("'{value}'"))
    };
    format!(
        "{} ({})",
        hot.values.iter().map(quoted).collect::<Vec<_>>().join("/"),
        words.count(hot.rows as f64)
    )
}
