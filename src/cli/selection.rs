//! The options that `fix` and `probe` share.

use std::path::Path;

use clap::Args;

use super::input::{ClueFiles, Input, Reading};
use super::{Failure, choices};
use unskew::profile::{Engine, Profile, Side};
use unskew::report::{Clues, Selection};
use unskew::say;
use unskew::source::Address;

#[derive(Args)]
pub(super) struct SelectionArgs {
    /// The slow run's export or link; without it, give --engine and --at
    #[arg(required_unless_present_all = ["engine", "at", "sql"])]
    profile: Option<Address>,
    #[command(flatten)]
    pub clues: ClueFiles,
    /// The finding to work on; STAGE is enough if only one query has it [default: the first]
    #[arg(long, value_name = "QUERY/STAGE", requires = "profile")]
    stage: Option<String>,
    /// Any line of the window, join, GROUP BY or scan
    #[arg(long, value_name = "LINE", requires = "sql")]
    at: Option<usize>,
    /// The SQL's dialect [default: the profile's]
    #[arg(long, ignore_case = true, value_parser = choices::engine())]
    engine: Option<Engine>,
    /// The side of a join that has the hot rows [default: from the profile, else the preserved or left one]
    #[arg(long, ignore_case = true, value_parser = choices::side())]
    side: Option<Side>,
    #[command(flatten)]
    pub reading: Reading,
}

impl SelectionArgs {
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.clues.paths().chain(self.profile.as_ref().and_then(Address::local))
    }

    pub fn selection(&self) -> Selection {
        Selection { stage: self.stage.clone(), line: self.at, engine: self.engine, side: self.side }
    }

    pub fn read(&self) -> Result<(Option<Box<Profile>>, Clues), Failure> {
        let stages = || self.clues.linked_stages().into_iter().chain(self.stage.clone()).collect();
        let open = |address| match self.reading.open_watched(address, stages())? {
            Input::Profile(profile) => Ok(profile),
            Input::Saved(_) => Err(Failure::needs_profile(
                address,
                say!("this is a saved report", "这是一份保存的报告"),
            )),
        };
        let address = self.profile.as_ref();
        Ok((address.map(open).transpose()?, self.reading.clues(address, &self.clues)?))
    }
}
