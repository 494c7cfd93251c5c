//! The same events, written down in other ways, give the same profile.

use serde_json::Value;

use super::log::Log;
use super::{read, sample, stage};

fn events(log: &str) -> impl Iterator<Item = Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// Sorts every object's keys, which rules out the reader's fast way.
pub fn with_sorted_keys(log: &str) -> String {
    let sort = |line: &str| {
        serde_json::from_str(line).map_or(line.into(), |event: Value| event.to_string())
    };
    log.split('\n').map(sort).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_order_of_keys_does_not_matter() {
    let log = sample();
    let sorted = with_sorted_keys(&log);
    assert_ne!(sorted, log);
    assert_eq!(read(sorted), read(log));
}

#[test]
fn the_layout_may_change_from_line_to_line() {
    let log = sample();
    let sorted = with_sorted_keys(&log);
    let spaced = log.replace(r#"":"#, r#"": "#);
    let lines = log.lines().zip(sorted.lines()).zip(spaced.lines()).enumerate();
    let mixed: Vec<_> = lines.map(|(number, ((a, b), c))| [a, b, c][number % 3]).collect();
    assert_eq!(read(mixed.join("\r\n")), read(&log));
}

#[test]
fn indented_events_and_an_array_of_them_are_read() {
    let log = sample();
    let indented: String = events(&log).map(|event| format!("{event:#}\n")).collect();
    let array = Value::Array(events(&log).collect());
    for text in [indented, array.to_string(), format!("{array:#}"), log.replace('\n', "\r")] {
        assert_eq!(read(text), read(&log));
    }
}

#[test]
fn a_byte_order_mark_selects_the_encoding() {
    let marked = format!("\u{feff}{}", sample());
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&marked), read(sample()));
    assert_eq!(read(utf16), read(sample()));
}

#[test]
fn text_in_memory_is_read_like_a_stream() {
    assert_eq!(unskew::read::parse(&sample()).unwrap(), read(sample()));
}

#[test]
fn a_log_long_enough_for_threads_keeps_its_order_and_line_numbers() {
    let mut log = Log::new();
    for job in 0..200 {
        log.simple_job(job, None, u64::from(job) * 1000, &Vec::from_iter(1..=100));
    }
    let lines = log.text.lines().count() as u64;
    assert!(log.line("not an event").text.len() > 6_000_000);
    let profile = read(&log);
    assert_eq!(profile.queries.len(), 200);
    assert!((0..200).all(|id| stage(&profile, id).tasks.len() == 100));
    assert_eq!(
        profile.caveats,
        [unskew::profile::Caveat::SkippedLines { count: 1, first_line: lines + 1 }]
    );
}

#[test]
fn a_line_with_more_fields_than_the_last_keeps_them() {
    let end = |index: u32, unread: &str, more: &str| {
        let info = format!(r#""Task Info":{{"Task ID":{index},"Index":{index}}}"#);
        let start = r#"{"Event":"SparkListenerTaskEnd","Stage ID":0"#;
        format!(r#"{start},{info},"Unread":{{"a":"{unread}"}}{more}}}"#)
    };
    let metrics = r#","Task Metrics":{"Disk Bytes Spilled":7}"#;
    let profile = read([end(0, "", ""), end(1, "", metrics), end(2, "{", metrics)].join("\n"));
    let spills: Vec<_> =
        stage(&profile, 0).tasks.iter().map(|task| task.spill_bytes.get()).collect();
    assert_eq!(spills, [None, Some(7), Some(7)]);
}

fn respell(value: &mut Value, spelling: fn(u64) -> Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| respell(item, spelling)),
        Value::Object(fields) => fields.values_mut().for_each(|field| respell(field, spelling)),
        _ => *value = value.as_u64().map_or_else(|| value.take(), spelling),
    }
}

#[test]
fn numbers_may_be_spelt_as_text_or_with_a_point() {
    let log = sample();
    let spellings: [fn(u64) -> Value; 2] = [|n| n.to_string().into(), |n| (n as f64).into()];
    for spelling in spellings {
        let line = |mut event| {
            respell(&mut event, spelling);
            format!("{event}\n")
        };
        assert_eq!(read(events(&log).map(line).collect::<String>()), read(&log));
    }
}
