//! The rows of one stage → its tasks.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::attempts;
use super::grouped::{Entry, Group, Table, name, natural};
use super::header::Column;
use super::record::Record;
use super::sheet::SheetRow;
use crate::parallel;
use crate::profile::{Figure, HostIndex, Source, Task, TaskStatus};
use crate::read::{ReadError, cells};
use crate::say;

/// A stage as its rows give it.
pub struct Listed<'s> {
    pub query: &'s str,
    pub id: &'s str,
    pub first_row: SheetRow<'s>,
    /// The first cell that is filled under each of these three.
    pub upstream: Option<&'s str>,
    pub key: Option<&'s str>,
    pub operators: Option<&'s str>,
    /// Where most of the largest task's data came from.
    pub source: Source,
    /// The first and last moment that its rows show.
    pub period: Option<(f64, f64)>,
    /// The first start that counts from 1970.
    pub started_at: Option<f64>,
    /// In partition order.
    pub tasks: Vec<Task>,
    /// It has one attempt at each partition, and all have ended.
    pub is_settled: bool,
}

impl<'s> Listed<'s> {
    pub fn of(
        table: &Table<'s>,
        group: Group<'s>,
        hosts: &FxHashMap<&str, HostIndex>,
    ) -> Result<Self, ReadError> {
        let Group { query, stage: id, mut entries } = group;
        let said = |column| {
            let rows = entries.iter().take_while(|_| table.has(column));
            rows.map(|entry| table.row(entry)).find_map(|row| row.text(column))
        };
        let [upstream, key, operators] =
            [Column::Upstream, Column::Key, Column::Operator].map(said);
        let first_row = table.row(&entries[0]);
        number(table, &mut entries)?;
        let mut tasks = typed(table, &mut entries, hosts)?;
        let survey = Survey::of(&entries, &tasks);
        let source = table.record(&entries[survey.largest])?.source;
        if survey.has_waiting {
            let mut started = entries.iter().map(|entry| entry.started);
            tasks.retain(|_| started.next() == Some(true));
            entries.retain(|entry| entry.started);
        }
        let is_repeated = !entries.is_sorted_by(|a, b| a.partition < b.partition);
        if is_repeated {
            merge_twins(id, &mut tasks, |at| table.row(&entries[at]))?;
        }
        // A size that is zero for every task was not measured.
        for (size, _) in SIZES.iter().zip(survey.most).filter(|&(_, most)| most == Some(0)) {
            tasks.iter_mut().for_each(|task| *size(task) = Figure::default());
        }
        let Survey { period, started_at, has_running, .. } = survey;
        let is_settled = !is_repeated && !has_running;
        Ok(Self {
            query,
            id,
            first_row,
            upstream,
            key,
            operators,
            source,
            period,
            started_at,
            tasks,
            is_settled,
        })
    }
}

/// In the order of [`Survey::most`].
const SIZES: [fn(&mut Task) -> &mut Figure<u64>; 3] =
    [|task| &mut task.rows, |task| &mut task.bytes, |task| &mut task.output_rows];

/// What one pass over a stage's rows finds.
#[derive(Default)]
struct Survey {
    period: Option<(f64, f64)>,
    started_at: Option<f64>,
    /// The position of the row with the most data; of equals, the last in the text.
    largest: usize,
    /// The most rows, bytes and output rows of a task that started.
    most: [Option<u64>; 3],
    has_waiting: bool,
    has_running: bool,
}

impl Survey {
    fn of(entries: &[Entry], tasks: &[Task]) -> Self {
        let (mut survey, mut largest) = (Self::default(), Default::default());
        for (at, (entry, task)) in entries.iter().zip(tasks).enumerate() {
            if let Some((start, end)) = attempts::period([task].into_iter()) {
                let (first, last) = survey.period.unwrap_or((start, end));
                survey.period = Some((first.min(start), last.max(end)));
                if entry.dated {
                    survey.started_at = Some(survey.started_at.unwrap_or(start).min(start));
                }
            }
            let sizes = [task.rows.get(), task.bytes.get(), task.output_rows.get()];
            let rank = (sizes[0], sizes[1], entry.position());
            if rank >= largest {
                (largest, survey.largest) = (rank, at);
            }
            if entry.started {
                survey.most = [0, 1, 2].map(|size| survey.most[size].max(sizes[size]));
            }
            survey.has_waiting |= !entry.started;
            survey.has_running |= task.outcome == TaskStatus::Running;
        }
        survey
    }
}

/// Gives each row its partition, and sorts by that: the number that ends its task's name if that
/// tells the tasks apart, or else the name's rank.
fn number(table: &Table, entries: &mut [Entry]) -> Result<(), ReadError> {
    if table.row(&entries[0]).sheet.field(Column::Task).is_none() {
        entries.iter_mut().zip(0..).for_each(|(entry, at)| entry.partition = at);
        return Ok(());
    }
    let name = |entry: &Entry| name(table.row(entry), Column::Task);
    let number = |name: &str| {
        let ending = || cells::count(name.rsplit(|c: char| !c.is_numeric()).next()?);
        u32::try_from(name.parse().ok().or_else(ending)?).ok()
    };
    let numbered = parallel::map_mut(entries, |entry| {
        name(entry).ok().and_then(number).map(|number| entry.partition = number).is_some()
    });
    if !numbered.contains(&false) {
        entries.sort_unstable_by_key(|entry| (entry.partition, entry.position()));
        let differ =
            |a: &Entry, b: &Entry| a.partition == b.partition && name(a).ok() != name(b).ok();
        if !entries.windows(2).any(|pair| differ(&pair[0], &pair[1])) {
            return Ok(());
        }
    }
    let named = entries.iter().map(|entry| Ok((name(entry)?, *entry)));
    let mut named = named.collect::<Result<Vec<_>, ReadError>>()?;
    named.sort_unstable_by_key(|(name, entry)| (natural(name), entry.position()));
    let ranked = (named.chunk_by(|a, b| a.0 == b.0).zip(0..))
        .flat_map(|(twins, partition)| twins.iter().map(move |twin| (twin.1, partition)));
    entries.iter_mut().zip(ranked).for_each(|(entry, (ranked, partition))| {
        *entry = ranked;
        entry.partition = partition;
    });
    Ok(())
}

/// Each row's task, written straight into the list that the stage keeps.
fn typed(
    table: &Table,
    entries: &mut [Entry],
    hosts: &FxHashMap<&str, HostIndex>,
) -> Result<Vec<Task>, ReadError> {
    let fault = OnceLock::new();
    let tasks = parallel::map_mut(entries, |entry| match table.record(entry) {
        Ok(record) => {
            (entry.started, entry.dated) = (record.started, record.started_at.is_some());
            let host = record.text(Column::Host).and_then(|host| hosts.get(host)).copied();
            Task { partition: entry.partition, host, ..record.task }
        }
        Err(error) => {
            fault.get_or_init(|| error);
            Task::default()
        }
    });
    fault.into_inner().map_or(Ok(tasks), Err)
}

/// One task for each attempt, from rows in any order.
pub fn distinct(stage: &str, mut listed: Vec<(&Record, Task)>) -> Result<Vec<Task>, ReadError> {
    listed.sort_by_key(|(_, task)| task.partition);
    let (records, mut tasks): (Vec<&Record>, Vec<Task>) = listed.into_iter().unzip();
    merge_twins(stage, &mut tasks, |at| records[at].row)?;
    Ok(tasks)
}

/// Leaves one task for each attempt, of tasks in partition order. Pages that overlap repeat rows,
/// and a table without attempt numbers repeats the task that was tried again.
fn merge_twins<'s>(
    stage: &str,
    tasks: &mut Vec<Task>,
    row: impl Fn(usize) -> SheetRow<'s>,
) -> Result<(), ReadError> {
    let has_succeeded = |task: &Task| task.outcome == TaskStatus::Succeeded;
    let order = |task: &Task| {
        let start = task.start_s.get().map(|start| (start * 1e3) as i64);
        (task.attempt, start, has_succeeded(task), task.duration_s.get().map(f64::to_bits))
    };
    let (mut read, mut kept, mut attempts) = (0, 0, Vec::new());
    while let Some(partition) = tasks.get(read).map(|task| task.partition) {
        let same = tasks[read..].iter().take_while(|task| task.partition == partition);
        attempts.clear();
        attempts.extend((read..).zip(same.cloned()));
        read += attempts.len();
        attempts.sort_by_key(|(_, task)| order(task));
        attempts.dedup_by(|a, b| a.1 == b.1);
        for twins in attempts.chunk_by(|a, b| a.1.attempt == b.1.attempt) {
            let mut succeeded = twins.iter().filter(|(_, task)| has_succeeded(task));
            if let (Some(&(first, _)), Some(&(second, _))) = (succeeded.next(), succeeded.next()) {
                let task = cells::excerpt(row(second).text(Column::Task).unwrap_or_default());
                return Err(row(second).fault(say!("task {task} of stage {stage} also succeeds on line {line}, with other figures; keep one run in a file, or tell the rows apart with a `query`, `stage` or `attempt` column", "阶段 {stage} 的任务 {task} 在第 {line} 行也有一条成功记录，且数值不同；请在一个文件中只放一次运行，或用 `query`、`stage`、`attempt` 列加以区分",
                    line = row(first).line()
                )));
            }
            for (extra, (_, task)) in twins.iter().enumerate() {
                let attempt = task.attempt.saturating_add(u16::try_from(extra).unwrap_or(u16::MAX));
                tasks[kept] = Task { attempt, ..task.clone() };
                kept += 1;
            }
        }
    }
    tasks.truncate(kept);
    Ok(())
}
