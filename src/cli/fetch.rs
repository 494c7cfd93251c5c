use std::process::ExitCode;

use clap::Args;

use super::failure::{CommandResult, Failure};
use super::input::{Reading, watched};
use super::output::Output;
use unskew::read::Options;
use unskew::say;
use unskew::source::Address;

/// Save a job's export, with its SQL and without credentials, as one file
#[derive(Args)]
#[command(after_help = "\
Examples:
  unskew fetch 'https://logview.alibabacloud.com/logview/?h=...' -o job.json
  unskew fetch http://history:18080/history/application_1700000000000_0007 -o job.zip")]
pub(super) struct Fetch {
    /// A LogView link, an instance id, a Spark History Server page, or an address in an object store
    link: Address,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
}

impl Fetch {
    pub fn run(self) -> CommandResult {
        let Address::Remote(link) = &self.link else {
            return Err(Failure::named(&self.link, say!("this is not a link", "这不是链接"))
                .with_help(say!(
                    "a file needs no fetching: pass it to `unskew analyze`",
                    "本地文件不用下载，直接传给 `unskew analyze` 即可"
                )));
        };
        self.output.stream(|file| {
            watched(|progress| {
                unskew::fetch(
                    link,
                    Options { progress, encoding: self.reading.encoding, sieve: None },
                    file,
                )
            })
            .map_err(|error| Failure::opening(&self.link, error))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
