//! Files and folders outside any stash.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::error::{IoContext, Result};

/// A reader sees the old file or the new one, and never a part.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let whole = std::path::absolute(path).cannot("write", path)?;
    let folder = whole.parent().unwrap_or(&whole);
    let write_from = |scratch: &Path| {
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().prefix(".renga-").tempfile_in(scratch)?;
        draft.write_all(bytes)?;
        draft.as_file().set_permissions(fs::Permissions::from_mode(mode))?;
        draft.as_file().sync_all()?;
        draft.persist(&whole)?;
        fs::File::open(folder)?.sync_all()
    };
    // The draft waits where no agent looks for skills, unless that is another disk or is closed to us.
    let outside = folder.ancestors().filter(|dir| dir.ends_with("skills")).find_map(Path::parent);
    let written = outside.map(write_from).filter(std::io::Result::is_ok);
    written.unwrap_or_else(|| write_from(folder)).cannot("write", path)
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
