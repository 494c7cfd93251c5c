use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use super::language::said;
use super::output::note;
use unskew::read::{Fault, ReadError};
use unskew::render::pages::export_help;
use unskew::render::text::Problem;
use unskew::source::{self, Address};
use unskew::{Message, say};

/// A command's exit status, or why it could not do what was asked.
pub(super) type CommandResult = Result<ExitCode, Failure>;

pub(super) const COULD_NOT: u8 = 2;

#[derive(Debug)]
pub(super) struct Failure {
    /// The file, link or option at fault.
    subject: Option<String>,
    cause: Message,
    help: Option<Message>,
}

/// A problem is in the person's language already.
impl From<Problem> for Failure {
    fn from(Problem { message, help }: Problem) -> Self {
        Self { help: help.map(Message::verbatim), ..Self::new(Message::verbatim(message)) }
    }
}

impl Failure {
    pub fn new(cause: Message) -> Self {
        Self { subject: None, cause, help: None }
    }

    pub fn in_file(path: &Path, cause: Message) -> Self {
        Self::named(path.display(), cause)
    }

    pub fn io(path: &Path, error: io::Error) -> Self {
        Self::in_file(path, (&error).into())
    }

    pub fn named(name: impl Display, cause: Message) -> Self {
        Self { subject: Some(name.to_string()), ..Self::new(cause) }
    }

    pub fn with_help(self, help: Message) -> Self {
        Self { help: Some(help), ..self }
    }

    /// Says how to get a good export, unless the fault is not in the export.
    pub fn reading(name: impl Display, error: &ReadError) -> Self {
        let failure = Self::named(name, error.message());
        match error.fault {
            Fault::Io(_) | Fault::Encoding(_) | Fault::Limit(_) => failure,
            _ => failure.with_help(export_help(error.engine)),
        }
    }

    pub fn opening(address: &Address, error: source::Error) -> Self {
        match error {
            source::Error::Read(error) => Self::reading(address, &error),
            source::Error::Remote(trouble) => {
                Self::named(address, trouble.cause).with_help(trouble.next_step)
            }
        }
    }

    /// For a saved report where only its profile will do.
    pub fn needs_profile(address: &Address, cause: Message) -> Self {
        Self::named(address, cause).with_help(say!(
            "pass the profile that it was made from",
            "请改为传入生成这份报告时用的导出文件"
        ))
    }

    pub fn message(&self) -> Message {
        match &self.subject {
            Some(subject) => Message::verbatim(subject).colon(&self.cause),
            None => self.cause.clone(),
        }
    }

    /// For a list of runs, in which each has its name and one line. Only a link's help is worth the room.
    pub fn beside(self, run: &Address) -> Message {
        let is_named = self.subject == Some(run.to_string());
        let cause = if is_named { self.cause } else { self.message() };
        match self.help.filter(|_| run.local().is_none()) {
            Some(next_step) => cause.then(&next_step),
            None => cause,
        }
    }

    pub fn report(self) -> ExitCode {
        note(&said(&say!("error", "错误").colon(&self.message())));
        self.help.iter().for_each(|help| note(&said(&say!("help", "建议").colon(help))));
        ExitCode::from(COULD_NOT)
    }
}
