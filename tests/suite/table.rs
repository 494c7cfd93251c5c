//! The plain task table and a probe's saved result.

use unskew::profile::{
    Caveat, Engine, OperatorKind, Profile, Source, StageIndex, Task, TaskStatus,
};
use unskew::read::{Fault, parse, parse_keys};

const TASKS: &str = include_str!("../../samples/table/tasks.csv");

fn read(text: &str) -> Profile {
    parse(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

fn tasks(text: &str) -> Vec<Task> {
    read(text).queries.remove(0).stages.remove(0).tasks
}

fn durations(text: &str) -> Vec<f64> {
    tasks(text).iter().filter_map(|task| task.duration_s.get()).collect()
}

fn keys(text: &str) -> Vec<(Option<String>, u64)> {
    let counts = parse_keys(text).unwrap_or_else(|error| panic!("{error}: {text}")).counts;
    counts.into_iter().map(|mut count| (count.values.remove(0), count.rows)).collect()
}

#[test]
fn a_table_gives_stages_with_edges_operators_and_keys() {
    let profile = read(TASKS);
    assert_eq!((profile.engine, profile.started_at), (Engine::Other, Some(1_736_906_400.0)));
    let [scan, sum] = &profile.queries[0].stages[..] else { panic!("two stages") };
    assert_eq!((scan.source, scan.width), (Source::Splits, Some(8)));
    assert_eq!((sum.source, sum.upstream[0].from), (Source::Shuffle, StageIndex(0)));
    assert_eq!(sum.operators[0].kind, Some(OperatorKind::Aggregate));
    assert_eq!(sum.shuffles[0].key, Some(vec!["shop_id".to_owned()]));
    assert_eq!(profile.host(&sum.tasks[5]), Some("node-2"));
}

#[test]
fn a_table_is_the_same_however_it_was_saved() {
    let (header, body) = TASKS.split_once('\n').unwrap();
    let rows: Vec<&str> = body.lines().collect();
    let reversed: Vec<&str> = rows.iter().rev().copied().collect();
    let chinese = "阶段,任务,开始时间,结束时间,行数,字节数,主机,状态,算子,分区键,上游";
    for saved in [
        TASKS.replace(',', "\t").replace('\n', "\r\n"),
        TASKS.replace(',', ";").replace("2025-01-15", "15.01.2025"),
        TASKS.replace(',', " | "),
        TASKS.replace(',', "\n"),
        format!("Nightly run, January\n\n{TASKS},,,,\nTotal,,,,48000000,,,,,,\n"),
        format!("{TASKS}Total,148,,,48000000,,,,,,\n"),
        format!("{header}\n,-,,,-,-,,,,,\n{body}"),
        format!("{chinese}\n{}", body.replace("success", "成功")),
        format!("{header}\n{}\n", reversed.join("\n")),
        format!("{header}\n{}\n{header}\n{}\n", rows[..10].join("\n"), rows[8..].join("\n")),
    ] {
        assert_eq!(read(&saved), read(TASKS), "{saved}");
    }
}

#[test]
fn a_duration_takes_its_unit_from_the_cell_the_header_or_the_clock() {
    for table in [
        "stage,task,duration\na,0,90\na,1,1.5\n",
        "stage,task,duration\na,0,1m30s\na,1,1500 ms\n",
        "stage;task;duration\na;0;90\na;1;1,5\n",
        "Stage,Task,Duration (ms)\na,0,\"90,000\"\na,1,1500\n",
        "stage,task,duration\n,,ms\na,0,90000\na,1,1500\n",
        "stage,task,start,end,duration\na,0,0,90,90000\na,1,1,3,1500\n",
        "stage,task,start,end\na,0,1736906400000,1736906490000\na,1,1736906400000,1736906401500\n",
        "stage,task,start,end\na,0,45672.5,45672.50104166667\na,1,45672.5,45672.50001736111\n",
        "stage,task,start,end\na,0,10:00:00,10:01:30\na,1,10:00:00,10:00:01.5\n",
    ] {
        assert_eq!(durations(table), [90.0, 1.5], "{table}");
    }
}

#[test]
fn day_and_month_are_told_apart_by_the_whole_column() {
    let table = |start: &str, end: &str| {
        format!("stage,task,start,end\na,0,{start} 23:59:00,{end} 00:01:00\n")
    };
    assert_eq!(durations(&table("01/02/2025", "02/02/2025")), [120.0]);
    assert_eq!(durations(&table("01/02/2025", "01/03/2025")), [120.0]);
    let message = parse(&table("01/02/2025", "05/06/2025")).unwrap_err().to_string();
    assert!(message.contains("day or the month first"), "{message}");
    let one_day = "stage,task,start,end\na,0,01/02/2025 10:00:00,01/02/2025 10:02:00\n";
    assert_eq!((durations(one_day), read(one_day).started_at), (vec![120.0], None));
}

#[test]
fn a_task_that_is_listed_again_after_failing_was_retried() {
    let tasks = tasks("stage,task,duration,status\na,part-7,5,ok\na,part-7,60,FAILED\n");
    let attempts: Vec<_> =
        tasks.iter().map(|task| (task.partition, task.attempt, task.outcome)).collect();
    assert_eq!(attempts, [(7, 0, TaskStatus::Failed), (7, 1, TaskStatus::Succeeded)]);
}

#[test]
fn missing_rows_are_reported() {
    let partial = Caveat::PartialStage { stage: "a".into(), listed: 2, expected: 200 };
    assert_eq!(read("stage,task,tasks,duration\na,0,200,9\na,5,200,1\n").caveats, [partial]);
    assert_eq!(read(&TASKS[..TASKS.len() - 40]).caveats, [Caveat::CutOff]);
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_cause() {
    for (table, cause) in [
        ("stage,task,rows\na,0,5\n", "line 1: the table needs a `duration`"),
        ("stage,task,duration\n", "no rows"),
        ("stage,task,duration\na,0,5\na,1,-5\n", "line 3: \"-5\" under `duration`"),
        ("stage,task,duration\na,0,5\na,1,1,500\n", "line 3: the row has 4 cells"),
        ("stage,task,duration\na,0,5\n,1,5\n", "line 3: the cell under `stage` is empty"),
        ("stage,task,duration\na,0,5\na,0,6\n", "also succeeds on line 2"),
        ("stage,task,duration\na,0,5\na,1,n/a\n", "line 3: the row has no duration"),
        ("stage,task,duration\nload,0,5\nLoad,1,5\n", "also spelled"),
        ("stage;task;duration\na;0;12,345\n", "thousands or decimals"),
        ("stage;task;duration_ms\na;0;12.345\na;1;900\n", "thousands or decimals"),
        ("stage,task,start,end\na,0,9,5\n", "ends before it starts"),
        ("stage,task,duration,upstream\na,0,5,b\nb,0,5,a\n", "wait for each other"),
    ] {
        let message = parse(table).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_table_of_something_else_is_not_claimed() {
    let error = parse("id,title,duration\n1,Overture,4:10\n").unwrap_err();
    assert!(matches!(error.fault, Fault::Unrecognised));
}

#[test]
fn no_prefix_of_a_table_invents_a_task() {
    for length in 0..TASKS.len() {
        if let Ok(profile) = parse(&TASKS[..length]) {
            let tasks: usize =
                profile.queries[0].stages.iter().map(|stage| stage.tasks.len()).sum();
            assert!(tasks < TASKS[..length].lines().count());
        }
    }
}

#[test]
fn key_counts_are_read_from_any_console_heaviest_first() {
    for saved in [
        "phone,cnt\n138,20\n,\"1,500\"\n",
        "138\t20\n\\N\t1500\n",
        "NULL,1500\n138,20\n",
        "phone,row_count,share\nNULL,1500,99%\n138,20,1%\nTotal,1520,100%\n",
        "\"phone\",\"cnt\"\n\"NULL\",\"1500\"\n\"138\",\"20\"\n",
        "count,phone\n1500,[NULL]\n20,138\n",
        "db=# select phone, count(*) from t limit 20;\n phone | count\n-------+------\n       |  1500\n 138   |    20\n(2 rows)\n",
        "+------+------+\n| phone | _c1 |\n+------+------+\n| NULL | 1500 |\n| 138  | 20   |\n+------+------+\n",
        "┌─────────┬───────┐\n│ phone │ n │\n│ varchar │ int64 │\n├─────┼───┤\n│ NULL │ 1500 │\n│ 138 │ 20 │\n└───┴───┘\n",
        "-[ RECORD 1 ]\nphone | <null>\nrows  | 1500\n-[ RECORD 2 ]\nphone | 138\nrows  | 20\n",
    ] {
        assert_eq!(keys(saved), [(None, 1500), (Some("138".into()), 20)], "{saved}");
    }
}

#[test]
fn an_empty_string_is_not_null() {
    let empty = Some(String::new());
    assert_eq!(keys("k,n\n\"\",9\n,5\n"), [(empty.clone(), 9), (None, 5)]);
    assert_eq!(keys("k\tn\n\t9\nNULL\t5\n"), [(empty, 9), (None, 5)]);
    assert_eq!(keys("k,n\n\"NULL\",9\n,5\n"), [(Some("NULL".into()), 9), (None, 5)]);
}

#[test]
fn a_key_may_have_several_columns() {
    let counts = parse_keys("city,shop,n\n深圳,,7\n").unwrap();
    assert_eq!(counts.columns, ["city", "shop"]);
    assert_eq!(counts.counts[0].values, [Some("深圳".to_owned()), None]);
}

#[test]
fn a_bad_count_is_refused_with_its_line() {
    let message = parse_keys("k,n\na,5\nb,many\n").unwrap_err().to_string();
    assert_eq!(message, "line 3: \"many\" is not a count");
    for first_row_broken in ["k,n\na,n/a\nb,5\n", "NULL,n/a\nb,5\n"] {
        assert!(
            parse_keys(first_row_broken)
                .unwrap_err()
                .to_string()
                .contains("\"n/a\" is not a count")
        );
    }
}

/// Long enough to be read in several stretches at once.
const MANY_ROWS: u64 = 40_000;

/// Two stages whose rows alternate, with task `at / 2` reading `at + 1` rows.
fn long_table(note: &str) -> Vec<String> {
    let rows = (0..MANY_ROWS).map(|at| format!("s{},{},1.5,{},{note}\n", at % 2, at / 2, at + 1));
    std::iter::once("stage,task,duration,rows,note\n".to_owned()).chain(rows).collect()
}

#[test]
fn a_long_table_is_the_same_wherever_it_is_cut() {
    let lines = long_table("x");
    let plain = read(&lines.concat());
    for (stage, first) in plain.queries[0].stages.iter().zip(1..) {
        let rows = stage.tasks.iter().filter_map(|task| task.rows.get());
        assert!(rows.eq((first..=MANY_ROWS).step_by(2)));
    }
    let (above, below) = lines.split_at(25_000);
    let reversed = |line: &String| Vec::from_iter(line.trim().rsplit(',')).join(",") + "\n";
    let turned: String = lines[..1].iter().chain(below).map(reversed).collect();
    for saved in [
        // A line inside quotes looks like a row.
        long_table("\"x\ns0,0,9,9,\"\"\n\"").concat(),
        above.concat() + &turned,
        lines.concat() + "Total,0,9,9,x\n" + &"\n".repeat(300_000),
    ] {
        assert!(read(&saved).queries == plain.queries);
    }
}

#[test]
fn a_long_table_is_refused_at_its_first_bad_line() {
    let mut lines = long_table("x");
    (lines[30_000], lines[35_000]) = ("s1,7,soon,1,x\n".into(), "s0,7,late,1,x\n".into());
    let message = parse(&lines.concat()).unwrap_err().to_string();
    assert!(message.starts_with("line 30001: \"soon\""), "{message}");
}
