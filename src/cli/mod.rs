//! The command line: one file per command.

mod analyze;
mod check;
mod choices;
mod compare;
mod explain;
mod failure;
mod fetch;
mod fix;
mod input;
mod language;
mod output;
mod probe;
mod scan;
mod selection;
mod shell;
mod sql_files;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;

const EXAMPLES: &str = "\
Examples:
  unskew analyze job.json --sql job.sql     the stage, the line, the remedy
  unskew analyze '<link>'                   the same from LogView or a History Server
  unskew probe job.json --sql job.sql       a query that names the hot values
  unskew fix job.json --sql job.sql         the remedy as a diff
  unskew verify job.sql fixed.sql           a query that compares their rows
  unskew compare before.json after.json     did it work?
  unskew check nightly/*.json               fail CI on skew that costs time
  unskew scan exports/                      many jobs, ranked by time to win
  unskew fetch '<link>' -o job.json         keep a job's export
  unskew explain maxcompute                 how to export a profile

Exit status: 0 done, 1 `check` found a breach, 2 could not do what was asked.";

/// Finds data skew in MaxCompute, Spark and Greenplum jobs: the stage, the SQL line, the fix and what it saves
#[derive(Parser)]
#[command(name = "unskew", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Analyze(analyze::Analyze),
    Fix(fix::Fix),
    Probe(probe::Probe),
    Verify(verify::Verify),
    Compare(compare::Compare),
    Check(check::Check),
    Scan(scan::Scan),
    Fetch(fetch::Fetch),
    Explain(explain::Explain),
    Completions(shell::Completions),
    Man(shell::Man),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Analyze(command) => command.run(),
        Command::Fix(command) => command.run(),
        Command::Probe(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Scan(command) => command.run(),
        Command::Fetch(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
    };
    outcome.unwrap_or_else(Failure::report)
}
