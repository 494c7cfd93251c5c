//! The pages of `unskew explain`, and the list of them.

use super::page::{BOLD, Page, styled};
use crate::render::Lang;
use crate::render::language::tr;
use crate::render::pages::Topic;

/// Headings in bold and code indented. The page's own line breaks fit a terminal.
pub fn topic(topic: Topic, lang: Lang) -> String {
    let mut text = String::new();
    let mut in_code = false;
    for line in topic.markdown(lang).lines() {
        if line.starts_with("```") {
            in_code = !in_code;
            continue;
        }
        text += &match line.split_once("# ") {
            _ if in_code => format!("  {line}").trim_end().to_owned(),
            Some(("" | "#", heading)) => styled(BOLD, heading),
            _ => line.to_owned(),
        };
        text.push('\n');
    }
    // One page serves all engines, whose Chinese users have different words for these.
    if lang == Lang::Zh
        && !matches!(topic, Topic::Export(_))
        && (text.contains("任务") || text.contains("阶段"))
    {
        text += "\n文中的“任务”指 MaxCompute 的实例（Fuxi Instance）、Spark 的 task 或 Greenplum\n\
            的 segment；“阶段”指 LogView 中的 Task、Spark 的 Stage 或 Greenplum 的 slice。\n";
    }
    text
}

/// The list of those pages.
pub fn topics(lang: Lang) -> String {
    let group = |topic: Topic| match topic {
        Topic::Export(_) => tr!(lang, "Exports", "导出方法"),
        Topic::Cause(_) => tr!(lang, "Causes", "原因"),
        Topic::Bottleneck(_) => tr!(lang, "Slow without skew", "非倾斜的瓶颈"),
        Topic::Remedy(_) | Topic::Window => tr!(lang, "Remedies", "解决方案"),
    };
    let all: Vec<Topic> = Topic::all().collect();
    let width = all.iter().map(|topic| topic.name().len()).max().unwrap_or(0);
    let mut page = Page::default();
    for topics in all.chunk_by(|&a, &b| group(a) == group(b)) {
        page.verbatim(0, &styled(BOLD, &group(topics[0])));
        for topic in topics {
            page.verbatim(2, &format!("{:width$} {}", topic.name(), topic.summary(lang)));
        }
        page.gap();
    }
    page.line(
        0,
        &tr!(lang, "To read one: unskew explain TOPIC", "查看某一页：unskew explain 主题"),
    );
    page.0
}
