//! Finds details and summaries in a JSON file, whatever wraps them.

use memchr::memmem;
use serde_json::error::Category;

use super::facts::Statement;
use super::tree::{Json, TOO_MANY_VALUES, TOO_MANY_WORKERS, is_key};
use super::{detail, json_summary, model, submitted, summary};
use crate::profile::{ExportKind, Profile};
use crate::read::{Fault, ReadError, limits};
use crate::say;

/// Keys that no other engine's JSON has.
const MARKERS: [&str; 10] = [
    "odps_task",
    "mapReduce",
    "jsonSummary",
    "JsonSummary",
    "WorkerCount",
    "WorkerID",
    "instance_count",
    "gblCounter",
    "summary_text",
    "log_id",
];
const SUMMARY_KEYS: [&str; 3] = ["jsonsummary", "summary", "summarytext"];
/// Room for a prompt and HTTP response headers.
const START_WITHIN_LINES: usize = 100;
/// An export names its kind this near its start, unless something long wraps it.
const MARKED_WITHIN: usize = 16 << 10;

pub fn read(text: &str) -> Option<Result<Profile, ReadError>> {
    let (before, body) = text.split_at(start(text)?);
    let head = &body[..body.floor_char_boundary(MARKED_WITHIN)];
    (is_marked(head) || is_marked(body)).then(|| profile(body, before.matches('\n').count()))
}

/// Whether the text, or the start of one, is MaxCompute's JSON.
pub fn is_in(text: &str) -> bool {
    start(text).is_some_and(|start| is_marked(&text[start..]))
}

fn is_marked(json: &str) -> bool {
    MARKERS.iter().any(|marker| {
        let after =
            |at: usize| json[at + marker.len()..].trim_start_matches(['\\', '"', '\'', ' ']);
        memmem::find_iter(json.as_bytes(), marker).any(|at| after(at).starts_with(':'))
    })
}

/// Where the first line that opens a JSON document begins.
fn start(text: &str) -> Option<usize> {
    let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    std::iter::once(0).chain(breaks).take(START_WITHIN_LINES).find(|&at| {
        let line = text[at..].trim_start_matches([' ', '\t']);
        line.strip_prefix(['[', '"']).map_or(line, str::trim_start).starts_with('{')
    })
}

fn profile(mut body: &str, mut lines_before: usize) -> Result<Profile, ReadError> {
    let mut statements = Vec::new();
    // One document may follow another. Anything else after them is the console's.
    loop {
        let mut documents = serde_json::Deserializer::from_str(body).into_iter::<Json>();
        let Some(document) = documents.next() else { break };
        let document = document.map_err(|error| fault(&error, body, lines_before))?;
        collect(&document, &mut statements);
        let (done, rest) = body.split_at(documents.byte_offset());
        if !rest.trim_start().starts_with('{') {
            break;
        }
        lines_before += done.matches('\n').count();
        body = rest;
    }
    if statements.is_empty() {
        let message = say!(
            "the JSON lists no stages; the task may not have started, may have needed no Fuxi job, or its details have expired",
            "JSON 中没有任何 Task：作业可能还没开始，可能不需要 Fuxi Job，也可能详情已过期"
        );
        return Err(Fault::Malformed(message).into());
    }
    let listed = statements.iter().flat_map(|s| &s.stages).any(|stage| !stage.workers.is_empty());
    model::profile(
        if listed { ExportKind::Detail } else { ExportKind::JsonSummary },
        statements,
        Vec::new(),
    )
}

fn fault(error: &serde_json::Error, body: &str, lines_before: usize) -> ReadError {
    let column = error.column();
    let fault = match error.classify() {
        Category::Eof => Fault::CutOff(say!(
            "the file is cut off inside the JSON, at column {column}",
            "文件不完整，JSON 在第 {column} 列中断"
        )),
        Category::Data if error.to_string().starts_with(TOO_MANY_VALUES) => {
            limits::JSON_VALUES.fault()
        }
        Category::Data if error.to_string().starts_with(TOO_MANY_WORKERS) => {
            limits::WORKERS.fault()
        }
        // The library's message would quote the value.
        Category::Data => Fault::Malformed(say!(
            "the worker at column {column} is not an object with an id, times and counters",
            "第 {column} 列的实例格式不对，应是含有 id、时间和计数器的对象"
        )),
        _ if body.trim_start().starts_with("{'") => Fault::Malformed(say!(
            "this is a printed Python dict; save it with `json.dump`",
            "这是 print 输出的 Python 字典，请改用 `json.dump` 保存"
        )),
        _ => {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            Fault::Malformed(say!(
                "the JSON is broken at column {column}: {cause}",
                "JSON 在第 {column} 列有语法错误（{cause}）"
            ))
        }
    };
    ReadError::from(fault).at_line((lines_before + error.line()) as u64)
}

/// Adds the innermost objects that describe a statement.
fn collect(json: &Json, statements: &mut Vec<Statement>) {
    let before = statements.len();
    let is_summary = |key: &str| SUMMARY_KEYS.iter().any(|name| is_key(key, name));
    let values = json.entries().iter().filter(|(key, _)| !is_summary(key)).map(|(_, value)| value);
    for value in values.chain(json.items()) {
        collect(value, statements);
    }
    if statements.len() == before && !json.entries().is_empty() {
        statements.extend(Some(statement(json)).filter(|statement| !statement.stages.is_empty()));
    }
    submitted::describe(json, &mut statements[before..]);
}

fn statement(json: &Json) -> Statement {
    let mut statement = detail::statement(json);
    statement.fill_from(json_summary::statement(json));
    for key in SUMMARY_KEYS {
        let mut accounts = Vec::new();
        let account = json.get(key);
        match account.text() {
            Some(text) => accounts = summary::statements(text, &mut Vec::new()).unwrap_or_default(),
            None => collect(account, &mut accounts),
        }
        if let Some(account) = accounts.into_iter().next() {
            statement.fill_from(account);
        }
    }
    if !statement.stages.is_empty() {
        submitted::note_skew_settings(json, &mut statement.settings);
    }
    statement
}
