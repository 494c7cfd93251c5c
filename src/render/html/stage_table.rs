//! The figures of every stage, each row with its query and the ways to its charts.

use askama::Template;

use super::listing::Search;
use super::places::{Link, Part, Places};
use super::{Key, Tone};
use crate::render::Words;
use crate::render::tables::{self, Row, SCREEN_ROWS};

#[derive(Template)]
#[template(path = "stage_table.html")]
pub(super) struct StageTable {
    search: Option<Search>,
    pub title: &'static str,
    /// Over the stages, their queries if there are several, and the links.
    headings: (&'static str, Option<&'static str>, &'static str),
    figures: Vec<String>,
    rows: Vec<StageRow>,
    legend: Vec<Key>,
    notes: Vec<String>,
}

struct StageRow {
    anchor: String,
    tone: Tone,
    name: String,
    query: Option<Link>,
    links: Vec<Link>,
    figures: Vec<String>,
}

impl StageTable {
    pub fn of(places: &Places, words: Words) -> Self {
        let report = places.report;
        // With room for all, its rows are the report's stages in their order.
        let table = tables::stages(report, words, report.stages.len());
        let row = |(at, row): (usize, &Row)| StageRow {
            anchor: places.anchor(at, Part::Table).unwrap_or_default(),
            tone: places.tone(at),
            name: places.stage(at).id.clone(),
            query: places.query_link(&places.stage(at).query, words),
            links: places.links(at, &[Part::Graph, Part::Timeline, Part::Finding], words),
            figures: row.cells[table.figures.clone()].to_vec(),
        };
        let rows: Vec<_> = table.rows.iter().enumerate().map(row).collect();

        let hint = words.pick("Find a stage or its query", "按编号或所属查询查找");
        let query = places.has_several_queries().then(|| words.pick("query", "查询"));
        Self {
            search: (rows.len() > SCREEN_ROWS).then_some(Search { words, hint }),
            title: words.pick("Stage statistics", "统计表"),
            headings: (words.stage_noun(), query, words.pick("go to", "跳转")),
            figures: table.header[table.figures.clone()].to_vec(),
            legend: Tone::legend(rows.iter().map(|it| it.tone), words),
            rows,
            notes: (table.notes.into_iter())
                .chain((table.omitted > 0).then(|| words.more(table.omitted, "csv")))
                .collect(),
        }
    }
}
