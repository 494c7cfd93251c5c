//! Tables of workers and stages: pasted from the LogView page, or printed by `status extended`.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{self, Port, StageFacts, Statement};
use super::names::{StageName, WorkerId};
use super::{model, pasted, summary};
use crate::page::Translated;
use crate::profile::{ExportKind, HostIndex, Profile, Spread, Task, TaskStatus};
use crate::read::table::header::Column;
use crate::read::table::record::{self, Record};
use crate::read::table::{plain, sheet};
use crate::read::{Fault, ReadError, cells};
use crate::say;

const STATUS_HEADING: &str = "Stage(task):";
/// A table shows what it is within this many bytes.
const RECOGNISED_WITHIN: usize = 32 * 1024;

pub fn read(text: &str) -> Option<Result<Profile, ReadError>> {
    let head = &text[..text.floor_char_boundary(RECOGNISED_WITHIN)];
    let titles = [
        "fuxiinstance",
        "failed/terminated/all",
        "fatal/finished/",
        "fatal/instcount",
        "i/o record",
    ];
    let lower_case = head.to_ascii_lowercase();
    let mut words = head.split(|c: char| c.is_whitespace() || ",;|\"".contains(c));
    let is_worker =
        |word| WorkerId::parse(word).is_some_and(|id| StageName::parse(id.stage).is_some());
    if text.contains(STATUS_HEADING) {
        return Some(profile(text, ExportKind::StatusExtended));
    }
    let is_table = titles.iter().any(|title| lower_case.contains(title))
        || !summary::is_in(head) && words.any(is_worker);
    is_table.then(|| profile(text, ExportKind::WorkerTable))
}

fn profile(text: &str, mut layout: ExportKind) -> Result<Profile, ReadError> {
    let mut caveats = Vec::new();
    let mut sheets = Vec::new();
    if layout == ExportKind::WorkerTable && pasted::keeps_columns(text) {
        sheets = sheet::sheets(text, &mut caveats)?;
    }
    if sheets.is_empty() {
        sheets = pasted::sheets(text)?;
    }
    let records = record::records(&sheets)?;
    let (stage_rows, worker_rows): (Vec<&Record>, Vec<&Record>) =
        records.iter().partition(|record| record.sheet.field(Column::Tally).is_some());
    // Addresses stay out of reports. That two workers shared a machine is all that matters.
    let hosts: BTreeSet<&str> =
        worker_rows.iter().filter_map(|row| row.text(Column::Host)).collect();
    let hosts: Vec<&str> = hosts.into_iter().collect();

    let mut statement = workers(&worker_rows, &hosts)?;
    if let [stage] = &mut statement.stages[..] {
        stage.width = all_filter(text);
    }
    statement.fill_from(stages(&stage_rows)?);
    facts::sort(&mut statement.stages);
    if summary::is_in(text)
        && let Ok([account]) =
            <[_; 1]>::try_from(summary::statements(text, &mut Vec::new()).unwrap_or_default())
    {
        statement.fill_from(account);
    }
    if worker_rows.is_empty() {
        layout = ExportKind::StageTable;
    }
    let hosts = (1..=hosts.len()).map(|number| format!("machine-{number}")).collect();
    let profile = model::profile(layout, vec![statement], caveats)?;
    // The page's day and month may be swapped, which no duration shows.
    let dated =
        profile.run_id.is_some() || records.iter().any(|record| record.started_at.is_some());
    Ok(Profile { hosts, started_at: profile.started_at.filter(|_| dated), ..profile })
}

fn workers(rows: &[&Record], hosts: &[&str]) -> Result<Statement, ReadError> {
    let mut statement = Statement::default();
    let mut by_stage: BTreeMap<(&str, &str), Vec<(&Record, Task)>> = BTreeMap::new();
    for &row in rows {
        let id = row.value(
            Column::Task,
            Translated {
                en: "a worker's id such as R2_1#0_0", zh: "实例 ID（形如 R2_1#0_0）"
            },
            WorkerId::parse,
        )?;
        let id = id.ok_or_else(|| {
            row.fault(say!(
                "the row has no worker id such as R2_1#0_0",
                "该行没有实例 ID（形如 R2_1#0_0）"
            ))
        })?;
        let fuxi_job = row.text(Column::Query).unwrap_or(id.fuxi_job);
        let listed = by_stage.entry((fuxi_job, id.stage)).or_default();
        let host = row.text(Column::Host).and_then(|host| hosts.binary_search(&host).ok());
        let host = host.map(|index| HostIndex(index as u32));
        statement.pending |= !row.started;
        if row.started {
            listed.push((
                row,
                Task { partition: id.index, attempt: id.attempt, host, ..row.task.clone() },
            ));
        }
    }
    for ((fuxi_job, name), listed) in by_stage {
        let mut stage = StageFacts {
            workers: plain::distinct(name, listed)?,
            ..StageFacts::named(name, fuxi_job)
        };
        stage.forget_unrecorded();
        statement.stages.push(stage);
    }
    Ok(statement)
}

fn stages(rows: &[&Record]) -> Result<Statement, ReadError> {
    let mut stages = BTreeMap::new();
    for row in rows {
        let name = row.text(Column::Stage).or(row.text(Column::Task));
        let name = name.ok_or_else(|| {
            Fault::Malformed(say!(
                "a row of the stage table has no name",
                "Task 列表中有一行没有名称"
            ))
        })?;
        let all = |text: &str| {
            u32::try_from(cells::count(text.split('(').next()?.rsplit('/').next()?.trim())?).ok()
        };
        let total =
            |figure: Option<u64>| Spread { total: figure.map(|n| n as f64), ..Spread::default() };
        let task = &row.task;
        let stage = StageFacts {
            width: row.value(
                Column::Tally,
                Translated {
                    en: "a count of workers such as 0/24/24",
                    zh: "实例数（形如 0/24/24）",
                },
                all,
            )?,
            start_s: task.start_s.get(),
            end_s: task.end_s(),
            inputs: vec![Port {
                rows: total(task.rows.get()),
                bytes: total(task.bytes.get()),
                ..Port::default()
            }],
            outputs: vec![Port { rows: total(task.output_rows.get()), ..Port::default() }],
            ..StageFacts::named(name, "")
        };
        stages.insert(name, stage);
    }
    let pending = rows.iter().any(|row| !row.started || row.task.outcome != Default::default());
    let failed =
        rows.iter().any(|row| matches!(row.task.outcome, TaskStatus::Failed | TaskStatus::Killed));
    Ok(Statement {
        stages: stages.into_values().collect(),
        pending,
        failed,
        ..Statement::default()
    })
}

/// The `24` of `All (24)`, in the filters above the workers of one stage.
fn all_filter(text: &str) -> Option<u32> {
    let after = text.split("All").skip(1).find_map(|rest| rest.trim_start().strip_prefix('('))?;
    after.split_once(')')?.0.trim().parse().ok()
}
