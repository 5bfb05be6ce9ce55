//! Files and folders outside any stash.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::io::Errno;

use crate::error::{IoContext, Result};

const TEMPORARY_PREFIX: &str = ".renga-";

/// Writes a file atomically and durably. It gets `mode`, less the umask.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    write(path, bytes, mode, false)
}

/// Writes a file atomically and durably. An existing file keeps its permissions.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<()> {
    match fs::metadata(path) {
        Ok(old) => write(path, bytes, old.permissions().mode(), true),
        Err(_) => replace(path, bytes, 0o666),
    }
}

fn write(path: &Path, bytes: &[u8], mode: u32, ignores_umask: bool) -> Result<()> {
    let whole = std::path::absolute(path).cannot("write", path)?;
    let folder = whole.parent().unwrap_or(&whole);
    let write_from = |scratch: &Path| {
        fs::create_dir_all(folder)?;
        let permissions = fs::Permissions::from_mode(mode);
        let mut draft = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .permissions(permissions.clone())
            .tempfile_in(scratch)?;
        draft.write_all(bytes)?;
        if ignores_umask {
            draft.as_file().set_permissions(permissions)?;
        }
        sync(draft.as_file())?;
        draft.persist(&whole)?;
        sync(&fs::File::open(folder)?)
    };
    // Put the temporary file outside any `skills` folder, where an agent would find it. If that fails
    // (another file system, or no permission), put it beside the target.
    let outside = folder.ancestors().filter(|dir| dir.ends_with("skills")).find_map(Path::parent);
    let written = outside.map(write_from).filter(io::Result::is_ok);
    written.unwrap_or_else(|| write_from(folder)).cannot("write", path)
}

/// Whether `name` is that of a temporary file that an interrupted [`replace`] leaves behind.
pub fn is_temporary(name: &str) -> bool {
    name.strip_prefix(TEMPORARY_PREFIX)
        .is_some_and(|rest| rest.len() == 6 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Syncs a file. On macOS `sync_all` uses `F_FULLFSYNC`, which network disks refuse, so this falls back
/// to `fsync`.
pub fn sync(file: &fs::File) -> io::Result<()> {
    file.sync_all().or_else(|error| match Errno::from_io_error(&error) {
        Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) => Ok(rustix::fs::fsync(file)?),
        _ => Err(error),
    })
}

/// Takes an exclusive lock on a folder or a file, waiting if needed. A missing path is created as a
/// file. The lock is released when the handle is dropped or the process ends.
pub fn lock(path: &Path) -> Result<fs::File> {
    if !path.exists() {
        create_state_file(path)?;
    }
    let handle =
        if path.is_dir() { fs::File::open(path) } else { fs::File::options().append(true).open(path) };
    handle.and_then(|handle| handle.lock().map(|()| handle)).cannot("lock", path)
}

/// Makes a folder, and those above it, that only this user can enter.
pub fn create_private_dir(dir: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(dir).cannot("create", dir)
}

pub(crate) fn create_private_file(file: &Path) -> Result<()> {
    fs::File::options().append(true).create(true).mode(0o600).open(file).map(drop).cannot("create", file)
}

/// Creates a file if it is missing. It is owner-only, unless its folder is setgid and group-writable.
pub fn create_state_file(file: &Path) -> Result<()> {
    let is_shared = file
        .parent()
        .and_then(|dir| fs::metadata(dir).ok())
        .is_some_and(|dir| dir.permissions().mode() & 0o2020 == 0o2020);
    match fs::File::options().write(true).create_new(true).mode(0o600).open(file) {
        Ok(new) if is_shared => new.set_permissions(fs::Permissions::from_mode(0o660)),
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
    .cannot("create", file)
}
