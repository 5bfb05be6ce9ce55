//! The files that git neither tracks nor ignores.

use std::fs;

use gix::index;

use super::Checkout;
use crate::asset::path;
use crate::error::Result;
use crate::layout::Sieve;
use crate::stash::folder;
use crate::system::parallel;

impl Checkout<'_> {
    /// The untracked files at or under `scope` that are links or pass `sieve`. Ignored folders are not entered.
    pub fn untracked(&self, scope: &str, sieve: Option<&Sieve>) -> Result<Vec<String>> {
        let (index, stash): (&index::State, _) = (&self.index, &self.repo.stash);
        let is_tracked = |path: &str| index.entry_by_path(path.into()).is_some();
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        match fs::symlink_metadata(stash.workdir().join(scope)) {
            Ok(metadata) if !is_tracked(scope) && !path::folders(scope).any(is_tracked) => {
                if metadata.is_dir() { &mut folders } else { &mut files }.push(scope.to_owned());
            }
            _ => {}
        }
        while !folders.is_empty() {
            let listed = parallel::map(&std::mem::take(&mut folders), |dir| {
                let mut found = Vec::new();
                // An unreadable folder counts as empty, as it does for git.
                let mut entries = folder::entries(&stash.workdir().join(dir)).unwrap_or_default();
                // Of a repository inside this one, only its `.git` is reported.
                let is_repository = dir != scope && entries.iter().any(|(name, _)| name == ".git");
                let sieve = sieve.filter(|sieve| !sieve.passes_all_in(dir));
                entries.retain(|(name, kind)| match name.as_str() {
                    ".git" => !dir.is_empty(),
                    _ => {
                        !is_repository
                            && (!kind.is_file() || sieve.is_none_or(|sieve| sieve.passes_name(name)))
                    }
                });
                for (name, kind) in entries.iter().filter(|(name, _)| !path::is_litter(name)) {
                    let path = stash.as_git_spells(path::join(dir, name));
                    if kind.is_dir() && name != ".git" {
                        let path = path + "/";
                        let is_known = index.prefixed_entries_range(path.as_str().into()).is_some();
                        // A submodule has one entry, and what is inside it is not untracked.
                        found.extend(
                            (is_known || !is_tracked(&path[..path.len() - 1])).then_some((path, is_known)),
                        );
                    } else if !is_tracked(&path) {
                        found.push((path, false));
                    }
                }
                found
            });
            let (known, mut new): (Vec<_>, Vec<_>) =
                listed.into_iter().flatten().partition(|(_, is_known)| *is_known);
            self.drop_ignored(&mut new, |(path, _)| path)?;
            for (mut path, _) in known.into_iter().chain(new) {
                if path.ends_with('/') {
                    path.pop();
                    folders.push(path);
                } else {
                    files.push(path);
                }
            }
        }
        let mut own = Vec::from_iter(files.extract_if(.., |file| file == scope));
        self.drop_ignored(&mut own, |path| path)?;
        Ok([files, own].concat())
    }
}
