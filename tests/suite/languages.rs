//! Errors, hints and the comments in templates follow the language. JSON and edits do not.

use crate::common::*;
use crate::production_pyspark::described;

const ZH: [&str; 2] = ["--lang", "zh"];
const TASKS: &str = "samples/table/tasks.csv";
const JOIN: &str = "select * from orders o\njoin shops s on o.shop_id = s.id\nwhere ds = '1';\n";

fn is_chinese(text: &str) -> bool {
    text.contains(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
}

fn in_chinese(args: &[&str]) -> Ran {
    unskew(&[args, &ZH].concat())
}

/// The command fails with these words in each language, and without Chinese in English.
fn fails(args: &[&str], en: &str, zh: &str) {
    let (english, chinese) = (unskew(args), in_chinese(args));
    assert_eq!((english.code, chinese.code), (2, 2), "{args:?}");
    let said = english.stderr;
    assert!(said.starts_with("error: ") && said.contains(en) && !is_chinese(&said), "{said}");
    assert!(chinese.stderr.contains(zh) && !chinese.stderr.contains(en), "{}", chinese.stderr);
}

#[test]
fn an_error_and_its_help_follow_the_option_or_else_the_locale() {
    let files = Scratch::new();
    let cut = files.file("cut.json", r#"{"mapReduce": {"jobs": [{"tasks": ["#);
    let said = in_chinese(&["analyze", &cut]).stderr;
    let lines: Vec<_> = said.lines().collect();
    assert!(lines[0].starts_with(&format!("错误：{cut}：第 1 行：文件不完整")), "{said}");
    assert!(lines[1].starts_with("建议：请重新导出"), "{said}");
    let in_china = |args: &[&str]| run(command(args).env("LC_ALL", "zh_CN.UTF-8")).stderr;
    assert_eq!(in_china(&["analyze", &cut]), said);
    assert_eq!(in_china(&["analyze", "--lang=en", &cut]), unskew(&["analyze", &cut]).stderr);
}

#[test]
fn unreadable_exports_are_explained_in_both_languages() {
    let files = Scratch::new();
    let wide = "stage,task,seconds,tasks\na,0,1,5000000\n";
    let lz4 = [&b"LZ4Block\x10\x01\0\0\0\x01\0\0\0\0\0\0\0x"[..], &[0; 32]].concat();
    for (bytes, en, zh) in [
        (&b" "[..], "the file is empty", "文件是空的"),
        (b"hello", "shows what to export", "需要导出什么"),
        (b"stage\xb0\xa1", "the text is not UTF-8", "不是 UTF-8 编码"),
        (
            b"stage,task,seconds\na,0,1\na,1,soon\n",
            "is not a duration",
            "第 3 行：`seconds` 列的值应是时长",
        ),
        (wide.as_bytes(), "past the limit of 4000000", "任务数超过了上限 400万"),
        (b"<Node-Type>", "XML and YAML are not read", "不支持 XML 和 YAML"),
        (&lz4, "a block fails its checksum", "数据已损坏：数据块的校验和不对"),
        (br#"{"schema_version": 99}"#, "upgrade unskew", "请升级 unskew"),
    ] {
        fails(&["analyze", &files.file("export", bytes)], en, zh);
    }
}

#[test]
fn the_library_s_errors_print_in_english_and_hold_the_chinese() {
    let error = unskew::read::parse("stage,task,seconds\n").unwrap_err();
    assert_eq!(error.to_string(), "the table has a header and no rows");
    assert_eq!(error.message().text(unskew::Lang::Zh), "表格只有表头，没有数据行");
}

#[test]
fn mistakes_in_options_and_their_files_are_explained_in_both_languages() {
    let files = Scratch::new();
    let (sql, keys) = (files.file("job.sql", JOIN), files.file("keys.csv", "nothing\n"));
    let saved = files.file("saved.json", json(&["analyze", TASKS]).to_string());
    let config = files.file("unskew.toml", "[budget]\nmax_lost = 3\n");
    let plan = "samples/greenplum/before.plan.txt";
    for (args, en, zh) in [
        (&["analyze", TASKS, "--keys", &keys][..], "no row has a key", "请把探查结果存为 CSV"),
        (&["analyze", TASKS, "--link", "x=1"], "has no stage `x`", "--link：导出中没有 `x`"),
        (&["analyze", TASKS, "--link", "x"], "write it as", "请写成 查询/阶段=行号"),
        (&["analyze", &saved, "--sql", &sql], "it was made from", "建议：请改为传入"),
        (&["analyze", TASKS, "--sql", &sql, "-o", &sql], "would overwrite", "会覆盖输入文件"),
        (&["check", TASKS, "--config", &config], "line 2 is not a valid", "第 2 行的配置有误"),
        (&["check", TASKS, "--max-ratio=-1"], "not negative", "必须是不小于 0 的数"),
        (&["check", TASKS, "--accept", "join"], "give a reason", "请写明原因"),
        (&["check", TASKS, "--baseline", plan], "no measurements", "没有实际运行的数据"),
        (&["compare", plan, TASKS], "no measurements", "没有实际运行的数据"),
        (&["scan", TASKS, "--since", "soon"], "give an age", "请给出时长"),
        (&["fetch", TASKS], "not a link", "这不是链接"),
        (&["explain", "hot_ky"], "did you mean", "是否要找 hot_key"),
    ] {
        fails(args, en, zh);
    }
}

#[test]
fn scan_and_check_say_in_chinese_why_a_file_is_unreadable() {
    let empty = Scratch::new();
    let empty = empty.file("empty.json", " ");
    for name in ["scan", "check"] {
        let printed = in_chinese(&[name, TASKS, &empty]).stdout;
        assert!(printed.contains("文件是空的"), "{printed}");
    }
}

#[test]
fn json_and_edits_are_the_same_in_both_languages() {
    let files = Scratch::new();
    let empty = files.file("empty.json", " ");
    let sql = files.file("job.sql", "select rank() over (partition by k order by at) r from t;\n");
    let edit = ["fix", "--sql", &sql, "--engine=spark", "--at=1", "--remedy=salt_nulls"];
    for (args, held) in [
        (&["scan", TASKS, &empty, "--format=ndjson"][..], "the file is empty"),
        (&["scan", TASKS, &empty, "--format=json"], "the file is empty"),
        (&["check", &empty, "--format=json"], "the file is empty"),
        (&["analyze", TASKS, "--format=json"], "<unique column>"),
        (&edit, "-- "),
    ] {
        let printed = in_chinese(args).stdout;
        assert!(printed.contains(held), "{printed}");
        assert_eq!(printed, unskew(args).stdout);
    }
}

#[test]
fn templates_have_chinese_comments_and_blanks() {
    let profile = unskew::read::parse(&one_hot_task(300.0, 30_000_000)).unwrap();
    let templates = |lang| {
        let clues = unskew::report::Clues { lang, ..Default::default() };
        let remedies = unskew::analyze(&profile, &clues).unwrap().findings.remove(0).remedies;
        Vec::from_iter(remedies.into_iter().filter_map(|remedy| remedy.template))
    };
    let (english, chinese) = (templates(unskew::Lang::En), templates(unskew::Lang::Zh));
    assert!(chinese.len() > 2 && chinese.len() == english.len(), "{chinese:?}");
    let words = regex::Regex::new(r"-- .*|<[^ =].*?>").unwrap();
    for template in &chinese {
        assert!(words.find_iter(template).all(|it| is_chinese(it.as_str())), "{template}");
    }
    assert!(!english.iter().any(|template| is_chinese(template)));
    assert!(in_chinese(&["analyze", TASKS]).stdout.contains("<唯一列>"));
}

#[test]
fn probes_have_chinese_comments() {
    let files = Scratch::new();
    let sql = files.file("job.sql", JOIN);
    let code = |query: &str| {
        let lines = query.lines().filter(|line| !line.contains("RAISE") && !line.contains("HINT"));
        Vec::from_iter(lines.filter_map(|line| line.split("-- ").next().map(str::to_owned)))
    };
    for args in [
        &["probe", "--sql", &sql, "--engine=maxcompute", "--at=2"][..],
        &["probe", "--storage"],
        &["probe", "--storage", "--table=orders"],
    ] {
        let query = in_chinese(args).stdout;
        let comments: Vec<_> = query.lines().filter(|line| line.contains("-- ")).collect();
        assert!(!comments.is_empty() && comments.into_iter().all(is_chinese), "{query}");
        assert_eq!(code(&query), code(&unskew(args).stdout));
    }
}

#[test]
fn pyspark_code_differs_only_in_its_comments() {
    let files = Scratch::new();
    let log = described(&files, "collect at job.py:14", |line| line);
    for args in [&["probe", &log][..], &["fix", &log, "--remedy=salt_nulls"]] {
        let (english, chinese) = (unskew(args).stdout, in_chinese(args).stdout);
        assert!(chinese.contains("# ") && english.lines().count() == chinese.lines().count());
        for (en, zh) in english.lines().zip(chinese.lines()) {
            assert_eq!(en.split("# ").next(), zh.split("# ").next());
            assert_eq!(zh.contains("# "), is_chinese(zh), "{zh}");
        }
    }
}
