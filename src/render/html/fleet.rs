//! The page of a scan: the jobs in the order in which to fix them, each with its runs.

use askama::Template;

use super::axis::share;
use super::listing::{Cell, Entry, Listing, Search};
use super::plot::Mark;
use super::{Key, Listed, Tone, page};
use crate::render::language::tr;
use crate::render::tables::Table;
use crate::render::units::number;
use crate::render::{Lang, Words};
use crate::report::fleet::{Fleet, FleetJob, Health, RunSummary, Unreadable};
use crate::stats::largest;

const JOBS: usize = 300;
const FILES: usize = 300;

/// Two weeks of a daily job.
const RUNS: usize = 14;

/// In percent of the longest, so that a short run can still be seen.
const LEAST_BAR: f64 = 6.0;

#[derive(Template)]
#[template(path = "fleet.html")]
struct FleetView {
    words: Words,
    tone: Tone,
    headline: String,
    /// The job to start with.
    first: Option<String>,
    remainder: String,
    ranking: Listing<Runs>,
    more_jobs: Option<String>,
    unreadable: Listed<String>,
}

#[derive(Template)]
#[template(path = "runs.html")]
struct Runs {
    table: Table,
    earlier: Option<String>,
}

/// The ranking of many jobs. `skipped` files were no exports.
pub fn fleet(fleet: &Fleet, skipped: usize, lang: Lang) -> String {
    let words = Words::general(lang);
    let all = |health| !fleet.jobs.is_empty() && fleet.jobs.iter().all(|it| it.health == health);
    let worst = fleet.jobs.first().filter(|job| job.health == Health::Skewed);
    let hint = words.pick("Find a job by name, key or remedy", "按作业名、键或方案查找");
    let file = |it: &Unreadable| format!("{}{}{}", it.path, words.pick(": ", "："), it.error);
    let body = FleetView {
        words,
        tone: match worst {
            Some(_) => Tone::Bad,
            None if all(Health::Even) && fleet.unreadable.is_empty() => Tone::Healthy,
            None => Tone::Doubtful,
        },
        headline: words.fleet(fleet),
        first: worst
            .map(|job| tr!(lang, "Start with {name}.", "建议先处理 {name}。", name = job.name)),
        remainder: words.fleet_remainder(fleet, skipped),
        ranking: Listing {
            search: Search { words, hint },
            columns: vec![
                words.pick("job, most to save first", "作业（可省最多的在前）"),
                words.pick("time to save", "可省时间"),
                words.pick("time of all runs", "总耗时"),
                words.pick("CoreMin to save", "可省 CoreMin"),
                words.pick("runs", "运行次数"),
                words.pick("trend, last run", "趋势及最近一次"),
            ],
            entries: fleet.jobs.iter().take(JOBS).enumerate().map(|it| entry(it, lang)).collect(),
            legend: [Health::Skewed, Health::Even, Health::Unknown]
                .map(|health| Key::new(class(health), verdict(health, words)))
                .into(),
        },
        more_jobs: (fleet.jobs.len() > JOBS).then(|| words.more(fleet.jobs.len() - JOBS, "json")),
        unreadable: Listed::at_most(FILES, &fleet.unreadable, file, words),
    };
    page(words, words.pick("Jobs ranked by skew", "作业倾斜排名"), body)
}

fn entry((rank, job): (usize, &FleetJob), lang: Lang) -> Entry<Runs> {
    let words = Words { lang, engine: job.engine };
    let latest = &job.runs[job.runs.len().saturating_sub(RUNS)..];
    let time = |seconds| words.duration(seconds);
    let saved = |figure: f64| Some(figure).filter(|&it| number(it) != number(0.0));
    let cost = |saved: f64| match number(saved.abs()) {
        more if saved < 0.0 => tr!(lang, "none, costs {more}", "无，多耗 {more}"),
        less => less,
    };
    Entry {
        anchor: format!("job-{}", rank + 1),
        tone: if job.health == Health::Skewed { Tone::Bad } else { Tone::Plain },
        open: false,
        name: job.name.clone(),
        subtitle: words.engine_name().to_owned(),
        about: words.latest_skew(job).or_else(|| Some(verdict(job.health, words).to_owned())),
        keywords: String::new(),
        cells: vec![
            Cell::of(saved(job.recoverable.wall_s), time),
            Cell::of(job.wall_s, time),
            Cell::of(saved(job.recoverable.billed_core_min()), cost),
            Cell::of(Some(job.runs.len() as f64), |runs| runs.to_string()),
            Cell {
                text: words.trend(job),
                value: job.trend.and_then(|trend| trend.percent),
                bars: bars(latest, words),
            },
        ],
        body: Runs {
            table: runs(latest, words),
            earlier: (job.runs.len() > RUNS).then(|| words.more(job.runs.len() - RUNS, "json")),
        },
    }
}

/// A column for the time of each run, from zero, with the latest on the right.
fn bars(runs: &[RunSummary], words: Words) -> Vec<Mark> {
    let Some(longest_s) =
        largest(runs.iter().filter_map(|run| run.wall_s)).filter(|_| runs.len() > 1)
    else {
        return Vec::new();
    };
    let pitch = 100.0 / RUNS as f64;
    let bar = |(at, run): (usize, &RunSummary)| {
        let height = share(run.wall_s?, longest_s).max(LEAST_BAR);
        Some(Mark {
            x: pitch * (RUNS - runs.len() + at) as f64,
            y: 100.0 - height,
            width: pitch * 0.8,
            height,
            class: class(run.health),
            tip: words.duration(run.wall_s?),
        })
    };
    runs.iter().enumerate().filter_map(bar).collect()
}

/// The latest first.
fn runs(runs: &[RunSummary], words: Words) -> Table {
    let row = |run: &RunSummary| {
        let started = run.started_at.and_then(|at| jiff::Timestamp::from_second(at as i64).ok());
        vec![
            started.map_or_else(|| "-".to_owned(), |at| at.strftime("%F %R").to_string()),
            Cell::of(run.wall_s, |seconds| words.duration(seconds)).text,
            verdict(run.health, words).to_owned(),
            run.path.clone(),
        ]
    };
    let header = [
        words.pick("started (UTC)", "开始时间（UTC）"),
        words.pick("time", "耗时"),
        words.pick("result", "结论"),
        words.pick("export", "导出文件"),
    ];
    Table { figures: 1..2, ..Table::new(&header, runs.iter().rev().map(row)) }
}

fn class(health: Health) -> &'static str {
    match health {
        Health::Skewed => Tone::Bad.class(),
        Health::Even => "task",
        Health::Unknown => Tone::Doubtful.class(),
    }
}

fn verdict(health: Health, words: Words) -> &'static str {
    match health {
        Health::Skewed => words.pick("skew", "有数据倾斜"),
        Health::Even => words.pick("no skew", "无数据倾斜"),
        Health::Unknown => words.pick("cannot be judged", "无法判断"),
    }
}
