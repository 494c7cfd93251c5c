//! Writing to a path without harm to what is there.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use crate::cli::Failure;
use unskew::say;

/// Linux gives up on a chain of symbolic links after this many.
const MOST_LINKS: usize = 40;

/// Writes a result. A file is replaced in one step, once `fill` has succeeded; a device, a pipe or an
/// open descriptor is added to.
pub(super) fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = std::fs::metadata(path).ok();
    let descriptor = descriptor(path);
    match descriptor.as_deref() {
        // Opening these again would give a position of its own, which the shell's next write ignores.
        Some("1") => return fill(&mut io::stdout()).and_then(|()| io::stdout().flush()),
        Some("2") => return fill(&mut io::stderr()),
        _ => {}
    }
    if descriptor.is_some() || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&mut OpenOptions::new().append(true).open(path)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let create = |path: &Path| File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(target.parent().unwrap_or(&target), create)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    fill(&mut file)?;
    file.persist(&target).map(drop).map_err(|error| error.error)
}

/// The number of the open descriptor that the path leads to, as `/dev/stdout` leads to `/dev/fd/1`.
fn descriptor(path: &Path) -> Option<String> {
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    let follow = |link: &std::path::PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let mut chain = std::iter::successors(std::path::absolute(path).ok(), follow).take(MOST_LINKS);
    let is_descriptor = |step: &Path| Some(step.parent()?.canonicalize().ok()? == descriptors);
    Some(chain.find(|step| is_descriptor(step) == Some(true))?.file_name()?.to_str()?.to_owned())
}

/// Changes the user's file in place, so that its owner, links and attributes stay. Until the new
/// text is on disk, the old one is in a backup beside it.
pub fn overwrite(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let failure = |error| Failure::io(path, error);
    let mut file = open_for_update(path).map_err(failure)?;
    let mut original = Vec::new();
    file.read_to_end(&mut original).map_err(failure)?;
    let mut backup = backup_of(path, &original).map_err(failure)?;
    let mut fill = |bytes: &[u8]| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    let Err(error) = fill(bytes) else { return Ok(()) };
    if fill(&original).is_ok() {
        return Err(failure(error).with_help(say!("the file is as it was", "文件内容没有改动")));
    }
    backup.disable_cleanup(true);
    Err(failure(error).with_help(say!(
        "the old text is in {backup}",
        "原内容保存在 {backup}",
        backup = backup.path().display()
    )))
}

/// The owner of a read-only file may change it; it stays read-only.
fn open_for_update(path: &Path) -> io::Result<File> {
    let open = || OpenOptions::new().read(true).write(true).open(path);
    #[cfg(unix)]
    if open().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
        use std::os::unix::fs::PermissionsExt;
        const OWNER_WRITES: u32 = 0o200;
        let kept = path.metadata()?.permissions();
        std::fs::set_permissions(path, PermissionsExt::from_mode(kept.mode() | OWNER_WRITES))?;
        let opened = open();
        std::fs::set_permissions(path, kept)?;
        return opened;
    }
    open()
}

/// Beside the file, or among the temporary files if its directory is closed.
fn backup_of(path: &Path, original: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let real = path.canonicalize()?;
    let prefix = format!("{}.", real.file_name().unwrap_or_default().display());
    let mut builder = tempfile::Builder::new();
    builder.prefix(&prefix).suffix(".bak");
    let beside = builder.tempfile_in(real.parent().unwrap_or(&real));
    let mut backup = beside.or_else(|_| builder.tempfile())?;
    backup.write_all(original)?;
    backup.as_file().sync_all()?;
    Ok(backup)
}
