//! SARIF 2.1.0, for code scanning.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Words;
use super::notice::{Level, Notice, Notices, Rule};

const NOT_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// SARIF 2.1.0, for code scanning.
pub fn sarif(inputs: &[Notices]) -> String {
    let (mut rules, mut results, mut notifications) = (Vec::new(), Vec::new(), Vec::new());
    for input in inputs {
        for notice in &input.list {
            // What limits the evidence is about the run of the tool, not about the user's code.
            // GitHub ignores a result's suppressions, so an accepted finding must not be one either.
            if notice.rule == Rule::Evidence || matches!(notice.level, Level::Accepted(_)) {
                notifications.push(entry(notice));
                continue;
            }
            let rule = rule(notice.rule, input.words);
            let known = rules.iter().position(|known| *known == rule);
            let mut result = entry(notice);
            result["ruleId"] = notice.rule.id().into();
            result["ruleIndex"] = known.unwrap_or(rules.len()).into();

            rules.extend(known.is_none().then_some(rule));
            results.push(result);
        }
    }
    let judged = inputs.iter().flat_map(|input| &input.list).all(|it| it.level != Level::Doubt);
    super::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "unskew", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": judged, "toolExecutionNotifications": notifications}],
            "results": results,
        }],
    }))
}

fn rule(rule: Rule, words: Words) -> Value {
    let title = json!({"text": rule.title(words)});
    let help = match rule {
        Rule::Cause(cause) => format!("unskew explain {}", cause.name()),
        Rule::Risk => "unskew probe --help".to_owned(),
        Rule::Budget | Rule::Evidence => "unskew check --help".to_owned(),
    };
    json!({
        "id": rule.id(),
        "shortDescription": title,
        "fullDescription": title,
        "help": {"text": help},
        "properties": {"tags": ["performance"]},
    })
}

/// The fields that a result and a notification share.
fn entry(notice: &Notice) -> Value {
    let level = match notice.level {
        Level::Breach | Level::Doubt => "error",
        Level::Skew => "warning",
        Level::Accepted(_) | Level::Remark => "note",
    };
    // Code scanning wants a region even where the location is the profile as a whole.
    let location = notice.file.as_deref().map(|file| {
        json!({"physicalLocation": {
            "artifactLocation": {"uri": uri(file)},
            "region": {"startLine": notice.line.unwrap_or(1)},
        }})
    });
    // Even in plain text, SARIF reads `[text](target)` as a link and `{0}` as a placeholder.
    let text = notice.message().replace("](", "] (").replace('{', "{{").replace('}', "}}");
    json!({"level": level, "message": {"text": text}, "locations": location.as_slice()})
}

fn uri(file: &str) -> String {
    let slashed = file.replace(std::path::MAIN_SEPARATOR, "/");
    let path = utf8_percent_encode(slashed.trim_start_matches('/'), NOT_IN_PATH);
    if Path::new(file).has_root() { format!("file:///{path}") } else { path.to_string() }
}
