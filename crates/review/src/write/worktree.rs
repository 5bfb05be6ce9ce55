//! Putting files into the working tree. Each appears whole, by a rename.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use gix::index::entry::Stat;

use renga_core::asset::{Digest, File, path};
use renga_core::error::{IoContext, Result};
use renga_core::stash::{Stash, folder};
use renga_core::system::failpoint;

use super::staging::Staging;

/// The working tree, opened as a capability: no path or link given to it can lead outside.
pub struct Worktree<'a> {
    root: &'a Path,
    dir: Dir,
}

impl<'a> Worktree<'a> {
    pub fn open(stash: &'a Stash) -> Result<Self> {
        let dir =
            Dir::open_ambient_dir(stash.workdir(), ambient_authority()).cannot("open", stash.workdir())?;
        Ok(Self { root: stash.workdir(), dir })
    }

    /// Whether the file at `path` has exactly this content, or is absent if `None`.
    pub fn holds(&self, path: &str, content: Option<Digest>) -> Result<bool> {
        let place = self.root.join(path);
        match content {
            None => Ok(fs::symlink_metadata(&place).is_err()),
            Some(_) => Ok(folder::read_if_file(&place)?.map(|file| file.digest()) == content),
        }
    }

    /// Prepares the file for `path`, with the permissions of the one that it replaces.
    pub fn stage(&self, staging: &mut Staging, path: &str, file: &File) -> Result<(PathBuf, Stat)> {
        let (staged, handle) =
            staging.stage_for_worktree(&file.bytes, if file.executable { 0o777 } else { 0o666 })?;
        if let Ok(old) = fs::metadata(self.root.join(path)) {
            let old = old.permissions().mode() & 0o777;
            let mode = match (old & 0o100 != 0, file.executable) {
                (false, true) => old | 0o100 | (old & 0o044) >> 2,
                (true, false) => old & 0o666,
                _ => old,
            };
            handle.set_permissions(fs::Permissions::from_mode(mode)).cannot("write", &staged)?;
        }
        let metadata = gix::index::fs::Metadata::from_file(&handle).cannot("read", &staged)?;
        Ok((staged, Stat::from_fs(&metadata).unwrap_or_default()))
    }

    pub fn put(&self, staging: &mut Staging, staged: &Path, path: &str) -> Result<()> {
        failpoint::pass("worktree: rename into place")?;
        let (from, name) = (staged.parent().unwrap_or(staged), staged.file_name().unwrap_or_default());
        let from = Dir::open_ambient_dir(from, ambient_authority()).cannot("open", from)?;
        let parent = path::split(path).0;
        if !self.root.join(parent).is_dir() {
            path::folders(path).for_each(|folder| staging.touch(&self.root.join(path::split(folder).0)));
            self.dir.create_dir_all(parent).cannot("create", self.root.join(parent))?;
        }
        staging.touch(&self.root.join(parent));
        let place = self.root.join(path);
        from.rename(name, &self.dir, path).cannot("write", &place)
    }

    /// Removes a file, and up to `own_folders` folders above it that this leaves empty.
    pub fn remove(&self, staging: &mut Staging, path: &str, own_folders: usize) -> Result<()> {
        failpoint::pass("worktree: remove")?;
        match self.dir.remove_file(path) {
            Err(error) if folder::is_missing(&error) => {}
            other => other.cannot("remove", self.root.join(path))?,
        }
        staging.touch(&self.root.join(path::split(path).0));
        for emptied in path::folders(path).rev().take(own_folders) {
            if self.dir.remove_dir(emptied).is_ok() {
                staging.touch(&self.root.join(path::split(emptied).0));
            }
        }
        Ok(())
    }
}

/// Checks that the file's folder is writable, so that a write fails before its commit and not after.
pub(crate) fn require_writable(file: &Path) -> Result<()> {
    let folder = file.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(file);
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).cannot("write in", folder)
}
