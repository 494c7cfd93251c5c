//! Where an export is, as the user named it.

use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Error, Kind, SOURCES, Source};
use crate::read::{self, Opened, Options};
use crate::say;

/// Where an export is. Neither `Display` nor `Debug` shows a link's token or password.
#[derive(Debug, Clone)]
pub enum Address {
    /// Standard input, which is written `-`.
    Stdin,
    /// A file or a folder.
    Path(PathBuf),
    /// A run, or many, on another machine.
    Remote(Link),
}

/// The address of something on another machine.
#[derive(Clone)]
pub struct Link {
    text: String,
    source: &'static dyn Source,
}

/// A file that exists is never taken for a link.
impl From<OsString> for Address {
    fn from(name: OsString) -> Self {
        if name == "-" {
            return Self::Stdin;
        }
        let link = name.to_str().filter(|name| !Path::new(name).exists()).and_then(|text| {
            let text = text.trim();
            let source = *SOURCES.iter().find(|source| source.recognises(text))?;
            Some(Link { text: text.to_owned(), source })
        });
        link.map_or_else(|| Self::Path(name.into()), Self::Remote)
    }
}

impl From<&str> for Address {
    fn from(name: &str) -> Self {
        OsString::from(name).into()
    }
}

impl Address {
    /// The path, with `-` for standard input; `None` for a link.
    pub fn local(&self) -> Option<&Path> {
        match self {
            Self::Stdin => Some(Path::new("-")),
            Self::Path(path) => Some(path),
            Self::Remote(_) => None,
        }
    }

    /// The export, without its containers.
    pub fn open(&self, options: Options) -> Result<Opened, Error> {
        match self {
            Self::Stdin => Ok(read::open(std::io::stdin(), options)?),
            Self::Path(path) => Ok(read::open_path(path, options)?),
            Self::Remote(link) => link.source.open(&link.text, options),
        }
    }
}

impl Link {
    /// The runs of a server, a project or a folder in a bucket, leaving out those that ended before
    /// `since`. A link to one run lists itself.
    pub fn list(&self, since: Option<SystemTime>) -> Result<Vec<Address>, Error> {
        let links = self.source.list(&self.text, since)?.into_iter();
        Ok(links.map(|text| Address::Remote(Self { text, source: self.source })).collect())
    }

    /// Writes the export as the service holds it, with any credentials that the job itself had.
    /// [`fetch`](crate::fetch) masks them. After an error, what was written is incomplete.
    pub fn save(&self, options: Options, file: &mut dyn Write) -> Result<(), Error> {
        self.source.save(&self.text, options, file)
    }

    /// Whether `name` opens what this link opens: it lacks no token, password or other part.
    pub fn is_named_by(&self, name: &str) -> bool {
        self.source.recognises(name) && self.source.is_whole(&self.text, name)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("-"),
            Self::Path(path) => path.display().fmt(f),
            Self::Remote(link) => link.fmt(f),
        }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.source.shown(&self.text))
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Link({self})")
    }
}

/// A link without its user, password, query and fragment.
pub(super) fn without_secrets(link: &str) -> String {
    let (scheme, rest) = link.split_once("://").unwrap_or(("", link));
    let (authority, _) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // A password that was pasted unescaped may hold a slash, and then looks like a port.
    let port =
        authority.rsplit_once(':').map(|(_, port)| port).filter(|_| !authority.ends_with(']'));
    let is_cut = port.is_some_and(|port| port.parse::<u16>().is_err());
    let user_end = if is_cut { rest } else { authority }.rfind('@');
    let rest = &rest[user_end.map_or(0, |at| at + 1)..];
    format!("{scheme}://{}", rest.split(['?', '#']).next().unwrap_or_default())
}

/// Links that no other source knows, which must not be mistaken for missing files and printed whole.
pub(super) struct Unknown;

impl Unknown {
    fn error() -> Error {
        if !cfg!(feature = "remote") {
            return Error::new(
                Kind::BadAddress,
                say!("this build of unskew reads no links", "这个 unskew 构建不支持读取链接"),
                say!(
                    "download the export, or install unskew with its `remote` feature",
                    "请先下载导出文件，或安装带 `remote` 特性的 unskew"
                ),
            );
        }
        Error::new(
            Kind::BadAddress,
            say!("unskew does not read this kind of address", "unskew 不支持这种地址"),
            say!(
                "give a file, a LogView link, a Spark History Server page, or an address that begins with odps://, s3://, oss://, gs://, abfss:// or webhdfs://",
                "请提供文件、LogView 链接、Spark History Server 页面地址，或以 odps://、s3://、oss://、gs://、abfss://、webhdfs:// 开头的地址"
            ),
        )
    }
}

impl Source for Unknown {
    fn recognises(&self, link: &str) -> bool {
        // One letter is a Windows drive.
        link.split_once("://").is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/'))
    }

    fn open(&self, _: &str, _: Options) -> Result<Opened, Error> {
        Err(Self::error())
    }

    fn list(&self, _: &str, _: Option<SystemTime>) -> Result<Vec<String>, Error> {
        Err(Self::error())
    }

    fn save(&self, _: &str, _: Options, _: &mut dyn Write) -> Result<(), Error> {
        Err(Self::error())
    }
}
