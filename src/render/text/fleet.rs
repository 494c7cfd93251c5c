use super::page::{BOLD, DIM, DOUBTFUL, Page, styled};
use crate::render::tables::Table;
use crate::render::units::Unit;
use crate::render::{Lang, Words};
use crate::report::fleet::{Fleet, FleetJob};

/// So few that the ranking above them stays on the screen.
const UNREADABLE: usize = 10;

/// The first `top` jobs that have had skew, and then the files that could not be read.
pub fn fleet(fleet: &Fleet, top: usize, skipped: usize, lang: Lang) -> String {
    let (mut page, words) = (Page::default(), Words::general(lang));

    if !fleet.jobs.is_empty() {
        jobs(&mut page, fleet, top, skipped, words);
        page.gap();
    }
    // Without a ranking, the bad files are all that there is to see.
    let listed = if fleet.jobs.is_empty() { usize::MAX } else { UNREADABLE };
    for file in fleet.unreadable.iter().take(listed) {
        let label = styled(DOUBTFUL, words.pick("unreadable", "无法读取"));
        page.verbatim(0, &one_line(&format!("{label}  {}: {}", file.path, file.error)));
    }
    if fleet.unreadable.len() > listed {
        page.line(0, &words.more(fleet.unreadable.len() - listed, "json"));
    }
    page.0.trim_end().to_owned() + "\n"
}

fn jobs(page: &mut Page, fleet: &Fleet, top: usize, skipped: usize, words: Words) {
    page.line(0, &styled(BOLD, &words.fleet(fleet)));
    page.line(0, &words.fleet_remainder(fleet, skipped));

    let skewed: Vec<&FleetJob> =
        fleet.jobs.iter().filter(|job| job.latest_skewed().is_some()).collect();
    let shown = &skewed[..top.min(skewed.len())];
    if !shown.is_empty() {
        page.gap();
        ranking(page, shown, words);
    }
    if skewed.len() > shown.len() {
        page.gap();
        page.line(0, &words.more(skewed.len() - shown.len(), "json"));
    }
}

/// A table of the figures. Names, findings and paths are too long for cells, so they go between its rows.
fn ranking(page: &mut Page, jobs: &[&FleetJob], words: Words) {
    let header = [
        words.pick("time to save", "可省时间"),
        words.pick("total time", "总耗时"),
        words.pick("CoreMin to save", "可省 CoreMin"),
        words.pick("runs", "次数"),
        words.pick("last run", "最近一次"),
    ];
    let row = |job: &&FleetJob| {
        let won =
            |figure: f64, unit| words.or_dash(Some(figure).filter(|it| it.abs() >= 0.005), unit);
        vec![
            won(job.recoverable.wall_s, Unit::Seconds),
            words.or_dash(job.wall_s, Unit::Seconds),
            won(job.recoverable.billed_core_min(), Unit::Number),
            job.runs.len().to_string(),
            words.trend(job),
        ]
    };
    let mut table = Page::default();
    table.table(0, Table { figures: 0..header.len(), ..Table::new(&header, jobs.iter().map(row)) });
    let mut lines = table.0.lines();
    let titles = lines.next().unwrap_or_default();
    page.verbatim(0, &format!("{titles}  {}", styled(DIM, words.pick("job", "作业"))));
    for (job, figures) in jobs.iter().zip(lines) {
        let words = Words { engine: job.engine, ..words };
        page.verbatim(0, &format!("{figures}  {}", styled(BOLD, &one_line(&job.name))));
        page.line(8, &words.latest_skew(job).unwrap_or_default());
        let path = job.latest_skewed().map(|run| &run.path).filter(|&path| *path != job.name);
        path.inspect(|path| page.verbatim(8, &styled(DIM, &one_line(path))));
    }
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\t'], " ")
}
