//! What a package installs beside the binary.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory};

use super::failure::CommandResult;
use super::output::printed;
use super::{Cli, Failure};

/// Print the completion script for a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  unskew completions bash > ~/.local/share/bash-completion/completions/unskew"
)]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

/// Print the manual page, or write one for each command
#[derive(Args)]
#[command(after_help = "Example:\n  unskew man --into ~/.local/share/man/man1")]
pub(super) struct Man {
    /// Write all pages into this directory
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> CommandResult {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "unskew", &mut script);
        printed(std::io::stdout().write_all(&script)).map(|()| ExitCode::SUCCESS)
    }
}

impl Man {
    pub fn run(self) -> CommandResult {
        match &self.into {
            Some(directory) => std::fs::create_dir_all(directory)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), directory))
                .map_err(|error| Failure::io(directory, error)),
            None => printed(clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
