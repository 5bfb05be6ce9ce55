//! Files and folders outside any stash.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::error::{IoContext, Result};

/// A reader sees the old file or the new one, and never a part.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().prefix(".renga-").tempfile_in(folder)?;
        draft.write_all(bytes)?;
        draft
            .as_file()
            .set_permissions(fs::Permissions::from_mode(mode))
            .and_then(|()| draft.as_file().sync_all())?;
        draft.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().cannot("write", path)
}

/// Waits for the lock on a folder, or on a file that is made for it. The system frees the lock when
/// the handle is dropped or the process ends.
pub fn lock(path: &Path) -> Result<fs::File> {
    let handle = if path.is_dir() { fs::File::open(path) } else { fs::File::create(path) };
    handle.and_then(|handle| handle.lock().map(|()| handle)).cannot("lock", path)
}

/// Makes a folder, and those above it, that only this user can enter.
pub fn create_private_dir(dir: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(dir).cannot("create", dir)
}

pub fn create_private_file(file: &Path) -> Result<()> {
    fs::File::options().append(true).create(true).mode(0o600).open(file).map(drop).cannot("create", file)
}
