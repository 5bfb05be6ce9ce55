//! Writing a file outside any stash.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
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
