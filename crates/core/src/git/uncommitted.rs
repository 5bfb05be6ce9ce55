//! What `git status` would show under one path, without looking at the rest of the repository.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Mode, Stat};
use gix::index::{self, extension};

use super::{Checkout, Entry, not_ready};
use crate::asset::{AssetRef, path};
use crate::change::Change;
use crate::error::{Code, Error, IoContext, Result};
use crate::layout::Sieve;
use crate::system::parallel;
use crate::text::{one_line, shell_word};

impl Checkout<'_> {
    /// Refuses unless `asset` is exactly as committed, so that no edit is erased or passed off as
    /// reviewed. An ignored file counts only where `change` would overwrite it.
    pub fn require_committed(&self, asset: &AssetRef, change: &Change) -> Result<()> {
        let scope = self.scope_of(asset)?;
        let mut paths = self.uncommitted(&scope)?;
        for touched in change.paths() {
            let touched = self.repo.stash.repository_path(asset, touched)?;
            self.require_checked_out(&touched)?;
            // A submodule that is not checked out looks like an empty folder.
            for folder in path::folders(&touched) {
                if self.index.entry_by_path(folder.into()).is_some()
                    || self.trees.entry(folder)?.is_some_and(|entry| !entry.is_tree())
                {
                    let message =
                        format!("unsafe-path: git tracks {} as a submodule or a file", one_line(folder));
                    return Err(Error::new(Code::InvalidProposal, message, "Give the asset another name."));
                }
            }
            if path::below(&touched, &scope).is_none() && touched != scope {
                paths.extend(self.uncommitted(&touched)?);
            }
            if self.index.entry_by_path(touched.as_str().into()).is_none()
                && self.repo.stash.workdir().join(&touched).exists()
            {
                paths.insert(touched);
            }
        }
        let Some(first) = paths.first() else {
            return Ok(());
        };
        let more = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
        Err(Error::new(
            Code::UncommittedChanges,
            format!("{asset} has uncommitted changes: {}{more}", one_line(first)),
            format!(
                "Commit them with git, or turn them into a proposal with `renga proposal capture {}`.",
                shell_word(asset.as_str())
            ),
        ))
    }

    pub(crate) fn require_checked_out(&self, path: &str) -> Result<()> {
        let folders = path::folders(path).map(|folder| format!("{folder}/"));
        let mut entries = folders
            .chain([path.to_owned()])
            .filter_map(|path| self.index.entry_by_path(path.as_str().into()));
        if entries.any(|entry| entry.flags.contains(Flags::SKIP_WORKTREE)) {
            let hint = format!("Bring it in with `git sparse-checkout add {}`.", path::split(path).0);
            return Err(not_ready(format!("{path} is outside the sparse checkout"), &hint));
        }
        Ok(())
    }

    /// The staged, modified and untracked files at or under `scope`.
    pub fn uncommitted(&self, scope: &str) -> Result<BTreeSet<String>> {
        let mut paths = self.staged_or_modified(scope, None)?;
        paths.extend(self.untracked(scope, None)?);
        Ok(paths)
    }

    /// The staged files at or under `scope`, and the modified ones that are links or pass `sieve`.
    pub fn staged_or_modified(&self, scope: &str, sieve: Option<&Sieve>) -> Result<BTreeSet<String>> {
        let entries = self.entries_in(scope);
        let mut paths = BTreeSet::new();
        let cached = self.index.tree().filter(|_| entries.len() > 64);
        let cached = scope
            .split_terminator('/')
            .fold(cached, |node, name| node?.children.iter().find(|child| *child.name == *name.as_bytes()));
        self.find_staged(scope, self.trees.entry(scope)?, cached, &mut paths)?;

        let (index, workdir): (&index::State, _) = (&self.index, self.repo.stash.workdir());
        let mut passes = sieve.map(Sieve::in_order);
        let entries = Vec::from_iter(entries.iter().filter(|entry| {
            entry.mode == Mode::SYMLINK
                || passes
                    .as_mut()
                    .zip(entry.path(index).to_str().ok())
                    .is_none_or(|(passes, file)| passes(file))
        }));
        let is_settled = parallel::map(&entries, |entry| is_settled(index, workdir, entry));
        for (entry, _) in entries.iter().zip(is_settled).filter(|(_, settled)| !settled) {
            if !self.has_same_content(entry)? {
                paths.insert(entry.path(index).to_string());
            }
        }

        Ok(paths)
    }

    /// The index's entries for the file `scope`, or else for those under the folder `scope`.
    pub(super) fn entries_in(&self, scope: &str) -> &[index::Entry] {
        if scope.is_empty() {
            return self.index.entries();
        }
        let range = self.index.entry_range(scope.into());
        let range = range.or_else(|| self.index.prefixed_entries_range(format!("{scope}/").as_str().into()));
        &self.index.entries()[range.unwrap_or_default()]
    }

    /// Adds the paths under `scope` where the index differs from HEAD. `cached` is the index's
    /// cache-tree node for `scope`, which lets unchanged folders be skipped.
    fn find_staged(
        &self,
        scope: &str,
        committed: Option<Entry>,
        cached: Option<&extension::Tree>,
        paths: &mut BTreeSet<String>,
    ) -> Result<()> {
        let agrees = |cached: &extension::Tree, committed: &Entry| {
            cached.num_entries.is_some() && cached.id == committed.id
        };
        if cached.zip(committed).is_some_and(|(cached, committed)| agrees(cached, &committed)) {
            return Ok(());
        }
        let entries = self.entries_in(scope);
        if entries.len() == 1 && entries[0].mode == Mode::DIR {
            return Ok(());
        }
        if !committed.is_some_and(|committed| committed.is_tree()) {
            let is_same = |entry: &index::Entry| {
                entry.stage_raw() == 0 && entry.path(&self.index) == scope && staged(entry) == committed
            };
            paths.extend(
                entries
                    .iter()
                    .filter(|entry| !is_same(entry))
                    .map(|entry| entry.path(&self.index).to_string()),
            );
            paths.extend((committed.is_some() && entries.is_empty()).then(|| scope.to_owned()));
            return Ok(());
        }
        let children = self.trees.children(committed)?;
        let cached: HashMap<&[u8], _> =
            cached.iter().flat_map(|node| &node.children).map(|child| (&*child.name, child)).collect();
        for (name, child) in children.iter() {
            let cached = cached.get(name.as_bytes()).copied();
            if !cached.is_some_and(|cached| agrees(cached, child)) {
                self.find_staged(&path::join(scope, name), Some(*child), cached, paths)?;
            }
        }
        for entry in entries {
            let path = entry.path(&self.index).to_str_lossy();
            let name = path::below(&path, scope).and_then(|rest| rest.split('/').next());
            if !name.is_some_and(|name| children.contains_key(name)) {
                paths.insert(path.into_owned());
            }
        }
        Ok(())
    }

    /// Whether a file in the working tree matches its index entry. This reads the file.
    pub fn has_same_content(&self, entry: &index::Entry) -> Result<bool> {
        let path = entry.path(&self.index).to_str_lossy();
        let place = self.repo.stash.workdir().join(&*path);
        if entry.mode == Mode::SYMLINK {
            let target = fs::read_link(&place).ok();
            return Ok(target.map(|target| self.repo.blob_id(target.as_os_str().as_bytes())).transpose()?
                == Some(entry.id));
        }
        let Some(metadata) =
            index::fs::Metadata::from_path_no_follow(&place).ok().filter(index::fs::Metadata::is_file)
        else {
            return Ok(false);
        };
        if self.trusts_modes && metadata.is_executable() != (entry.mode == Mode::FILE_EXECUTABLE) {
            return Ok(false);
        }
        let bytes = fs::read(&place).cannot("read", &place)?;
        Ok(self.repo.blob_id(&bytes)? == entry.id
            || self.repo.blob_id(&self.stored_form(&path, &bytes)?)? == entry.id)
    }
}

/// An index entry as a tree entry.
pub fn staged(entry: &index::Entry) -> Option<Entry> {
    Some(Entry { kind: entry.mode.to_tree_entry_mode()?.kind(), id: entry.id })
}

/// Whether stat data alone shows that a file matches its index entry. False for a "racily clean" file,
/// one that is not older than the index.
pub fn is_settled(index: &index::State, workdir: &Path, entry: &index::Entry) -> bool {
    if entry.flags.contains(Flags::SKIP_WORKTREE) || entry.mode == Mode::COMMIT {
        return true;
    }
    let place = workdir.join(std::ffi::OsStr::from_bytes(entry.path(index)));
    let metadata = index::fs::Metadata::from_path_no_follow(&place).ok();
    let written = (index.timestamp().unix_seconds(), index.timestamp().nanoseconds());
    metadata.and_then(|metadata| Stat::from_fs(&metadata).ok()).is_some_and(|now| {
        let is_older = (i64::from(now.mtime.secs), now.mtime.nsecs) < written;
        is_older
            && (now.mtime, now.ctime, now.size, now.ino)
                == (entry.stat.mtime, entry.stat.ctime, entry.stat.size, entry.stat.ino)
    })
}
