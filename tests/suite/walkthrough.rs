//! The commands of docs/walkthrough.md run, and print what the page quotes.
#![cfg(unix)]

use std::path::Path;

use assert_cmd::Command;

use crate::common::*;

/// The page's fenced blocks, as their language and their text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

#[test]
fn the_walkthrough_runs_and_prints_what_it_quotes() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(
        Path::new("samples").canonicalize().unwrap(),
        scratch.path("samples"),
    )
    .unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_unskew")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let page = std::fs::read_to_string("docs/walkthrough.md").unwrap();

    let (mut printed, mut quotes) = (String::new(), 0);
    for (language, text) in blocks(&page) {
        match language {
            "sh" => {
                let mut shell = Command::new("sh");
                shell.args(["-ec", text]).current_dir(scratch.root());
                let ran = run(shell.env("PATH", &path).env("LC_ALL", "C"));
                assert_eq!(ran.code, 0, "{text}{}", ran.stderr);
                printed = ran.stdout;
            }
            "text" | "diff" => {
                quotes += 1;
                for line in text.lines() {
                    assert!(printed.contains(line), "{line}\nis not in\n{printed}");
                }
            }
            _ => {}
        }
    }
    assert!(quotes >= 4);
    // The recorded rerun is of exactly the edit that the page makes.
    assert_eq!(
        std::fs::read_to_string(scratch.path("fixed.sql")).unwrap(),
        std::fs::read_to_string("samples/walkthrough/fixed.sql").unwrap()
    );
}
