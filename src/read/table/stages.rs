//! Checks on a query's stages that every reader of listed tasks needs.

use rustc_hash::FxHashSet;

use super::attempts;
use super::header::Column;
use super::sheet::Sheet;
use crate::profile::{Caveat, Stage, TaskStatus};
use crate::read::{Fault, ReadError, cells, limits};
use crate::say;

/// Refuses what no engine can have run, and notes what the export lacks.
pub fn check(stages: &[Stage], caveats: &mut Vec<Caveat>) -> Result<(), ReadError> {
    if let Some(stage) = blocked_by_cycle(stages) {
        let message = say!(
            "stage {id} waits for stages that wait for each other",
            "阶段 {id} 的上游阶段存在循环依赖",
            id = stage.id
        );
        return Err(Fault::Malformed(message).into());
    }
    for stage in stages {
        let (listed, expected) = (attempts::partitions(&stage.tasks), stage.width.unwrap_or(0));
        limits::STAGE_WIDTH.check(expected as usize)?;
        if (1..expected).contains(&listed) {
            caveats.push(Caveat::PartialStage { stage: stage.id.clone(), listed, expected });
        }
    }
    Ok(())
}

/// Refuses a table with a row for each stage, in which every stage would pass for one even task.
pub fn refuse_list(sheets: &[Sheet]) -> Result<(), ReadError> {
    let lists_stages = |sheet: &Sheet| {
        let mut seen = FxHashSet::default();
        let identity = [Column::Query, Column::Stage, Column::Attempt];
        let is_wide = |(_, text): (u64, &str)| cells::count(text) != Some(1);
        sheet.field(Column::Task).is_none()
            && (sheet.row_count() > 1 || sheet.column(Column::Width).any(is_wide))
            && sheet.rows().all(|row| seen.insert(identity.map(|it| row.text(it))))
    };
    let message = say!(
        "this is a list of stages, which cannot show skew between the tasks of a stage; open the slow stage and copy its tasks, or in Spark's UI its Summary Metrics",
        "这是阶段列表，看不出阶段内各任务之间的倾斜；请打开慢的那个阶段，复制它的任务列表（在 Spark UI 中也可以复制 Summary Metrics）"
    );
    match sheets.iter().find(|sheet| lists_stages(sheet)) {
        Some(sheet) => Err(ReadError::from(Fault::Malformed(message)).at_line(sheet.header_line)),
        None => Ok(()),
    }
}

pub fn is_running(stages: &[Stage]) -> bool {
    stages.iter().flat_map(|stage| &stage.tasks).any(|task| task.outcome == TaskStatus::Running)
}

fn blocked_by_cycle(stages: &[Stage]) -> Option<&Stage> {
    let mut readers = vec![0_usize; stages.len()];
    for edge in stages.iter().flat_map(|stage| &stage.upstream) {
        readers[edge.from.0] += 1;
    }
    let mut unread: Vec<usize> = (0..stages.len()).filter(|&index| readers[index] == 0).collect();
    while let Some(index) = unread.pop() {
        for edge in &stages[index].upstream {
            readers[edge.from.0] -= 1;
            if readers[edge.from.0] == 0 {
                unread.push(edge.from.0);
            }
        }
    }
    let waits = |stage: &Stage| stage.upstream.iter().any(|edge| readers[edge.from.0] > 0);
    stages.iter().find(|stage| waits(stage))
}
