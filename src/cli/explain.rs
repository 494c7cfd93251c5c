use std::process::ExitCode;

use clap::Args;

use super::failure::{CommandResult, Failure};
use super::output::Output;
use unskew::render::pages::Topic;
use unskew::render::text;
use unskew::{Message, say};

/// Explain a cause or a remedy, or how to export a profile from an engine
#[derive(Args)]
#[command(after_help = "\
Examples:
  unskew explain
  unskew explain greenplum
  unskew explain salt_nulls --lang zh")]
pub(super) struct Explain {
    /// A cause, a remedy or an engine [default: list them]
    topic: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Explain {
    pub fn run(self) -> CommandResult {
        let (name, lang) = (self.topic.join(" "), self.output.lang());
        let page = match Topic::named(&name) {
            Some(topic) => text::topic(topic, lang),
            None if self.topic.is_empty() => text::topics(lang),
            None => return Err(unknown(&name)),
        };
        self.output.write_styled(&page).map(|()| ExitCode::SUCCESS)
    }
}

fn unknown(name: &str) -> Failure {
    let failure = Failure::new(say!("there is no topic `{name}`", "没有 `{name}` 这个主题"));
    match Topic::names_near(name).as_slice() {
        [] => failure.with_help(say!(
            "`unskew explain` lists the topics",
            "运行 `unskew explain` 可列出全部主题"
        )),
        near => failure.with_help(Message {
            en: format!("did you mean {}?", near.join(" or ")),
            zh: format!("是否要找 {}？", near.join(" 或 ")),
        }),
    }
}
