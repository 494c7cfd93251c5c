//! Spark event logs and their containers, through the library's public functions.

mod containers;
mod corpus;
mod layouts;
mod log;
mod long;
mod oddities;
mod plans;
mod runs;

use std::path::{Path, PathBuf};

use unskew::profile::{Profile, Stage};
use unskew::read::{self, Options, ReadError};

fn try_read(bytes: impl AsRef<[u8]>) -> Result<Profile, ReadError> {
    read::open(bytes.as_ref(), Options::default())?.into_profile()
}

fn read(bytes: impl AsRef<[u8]>) -> Profile {
    try_read(bytes).unwrap()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    try_read(bytes).unwrap_err().to_string()
}

fn read_path(path: impl AsRef<Path>) -> Profile {
    let path = path.as_ref();
    let profile = read::open_path(path, Options::default()).and_then(read::Opened::into_profile);
    profile.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn unpacked(path: impl AsRef<Path>) -> String {
    String::from_utf8(zstd::decode_all(std::fs::File::open(path).unwrap()).unwrap()).unwrap()
}

/// A log as Spark wrote it.
fn sample() -> String {
    unpacked(in_project("samples/spark/window-null-key/before.zstd"))
}

fn stage(profile: &Profile, id: impl ToString) -> &Stage {
    let mut stages = profile.queries.iter().flat_map(|query| &query.stages);
    stages.find(|stage| stage.id == id.to_string()).unwrap()
}
