//! Why an address gave no export, and what to do about it.

use std::io;

use crate::Message;
use crate::read::{Fault, ReadError};

/// Why an address gave no export.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes are not an export, or a file could not be read or written.
    #[error(transparent)]
    Read(ReadError),
    /// The service did not give them.
    #[error(transparent)]
    Remote(Box<Trouble>),
}

/// A failure of a link or of the service behind it. It holds no credentials.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", cause.then(next_step))]
pub struct Trouble {
    /// The cause, for programs.
    pub kind: Kind,
    /// The cause, for people.
    pub cause: Message,
    /// What to do.
    pub next_step: Message,
}

/// The kinds of [`Trouble`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// The link lacks a part, or names nothing that unskew reads.
    BadAddress,
    /// A variable or a configuration file is missing or wrong.
    BadSetting,
    /// The link's token is too old.
    Expired,
    /// The service wants credentials, and there are none for it.
    NoCredentials,
    /// The service refused the credentials, or what they ask for.
    Denied,
    /// Following the link would send credentials where they do not belong.
    Untrusted,
    /// There is no such run, or its details were dropped.
    NotFound,
    /// There was no connection, or no answer in time.
    Unreachable,
    /// A page for people came in place of data.
    LoginPage,
    /// The download stopped before its end.
    CutOff,
    /// The service failed, or its answer makes no sense.
    Server,
}

impl Error {
    pub(super) fn new(kind: Kind, cause: Message, next_step: Message) -> Self {
        Self::Remote(Box::new(Trouble { kind, cause, next_step }))
    }

    /// The cause, and for a service the next step too, in every language.
    pub fn message(&self) -> Message {
        match self {
            Self::Read(error) => error.message(),
            Self::Remote(trouble) => trouble.cause.then(&trouble.next_step),
        }
    }

    /// What went wrong with the service; `None` if the fault is in the bytes or on this machine.
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Read(_) => None,
            Self::Remote(trouble) => Some(trouble.kind),
        }
    }
}

/// For a `Read` that fails. Decoders pass a [`Fault`] on, and never take it for the end of the data.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(match error {
            Error::Read(error) => error.fault,
            Error::Remote(trouble) => Fault::Io(Self::other(*trouble)),
        })
    }
}

/// Trouble that was met inside a `Read` is itself again here.
impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        let inner = match &error.fault {
            Fault::Io(cause) => cause.get_ref().and_then(|cause| cause.downcast_ref::<Trouble>()),
            _ => None,
        };
        inner.cloned().map_or(Self::Read(error), |trouble| Self::Remote(trouble.into()))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ReadError::from(error).into()
    }
}
