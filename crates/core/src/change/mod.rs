//! A change to an asset, and how it is merged, compared and patched. No I/O.

mod blocks;
pub mod deadline;
pub mod diff;
pub mod endings;
mod lists;
pub mod merge;
pub mod patch;
pub mod unified;

use crate::asset::{AssetRef, Digest, File, Files, Live};

/// One file before and after. `None` means that it does not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub before: Option<File>,
    pub after: Option<File>,
}

impl FileChange {
    pub fn is_of_endings_alone(&self) -> bool {
        self.before.as_ref().map(endings::in_lf) == self.after.as_ref().map(endings::in_lf)
    }
}

/// The files that differ, sorted by path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change(Vec<FileChange>);

impl FromIterator<FileChange> for Change {
    fn from_iter<I: IntoIterator<Item = FileChange>>(files: I) -> Self {
        let mut files: Vec<_> = files.into_iter().filter(|file| file.before != file.after).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self(files)
    }
}

impl Change {
    pub fn between(before: &Files, after: &Files) -> Self {
        let added = after.keys().filter(|path| !before.contains_key(*path));
        let change = |path: &String| FileChange {
            path: path.clone(),
            before: before.get(path).cloned(),
            after: after.get(path).cloned(),
        };
        before.keys().chain(added).map(change).collect()
    }

    /// The change that creates `files`.
    pub fn creating(files: &Files) -> Self {
        Self::between(&Files::new(), files)
    }

    pub fn files(&self) -> &[FileChange] {
        &self.0
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|file| file.path.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn main_file(&self, asset: &AssetRef) -> Option<&FileChange> {
        self.0.iter().find(|file| asset.is_main_path(&file.path))
    }

    pub fn creates(&self, asset: &AssetRef) -> bool {
        self.main_file(asset).is_some() && self.main_files(asset).all(|file| file.before.is_none())
    }

    pub fn deletes(&self, asset: &AssetRef) -> bool {
        self.main_file(asset).is_some() && self.main_files(asset).all(|file| file.after.is_none())
    }

    /// The changes to the asset's main file. There are two when `skill.md` is renamed to `SKILL.md`.
    fn main_files(&self, asset: &AssetRef) -> impl Iterator<Item = &FileChange> {
        self.0.iter().filter(|file| asset.is_main_path(&file.path))
    }

    pub fn reversed(&self) -> Self {
        let reverse = |file: &FileChange| FileChange {
            path: file.path.clone(),
            before: file.after.clone(),
            after: file.before.clone(),
        };
        self.0.iter().map(reverse).collect()
    }

    /// The changed files as they are afterwards. Deleted files are left out.
    pub fn results(&self) -> Files {
        self.0.iter().filter_map(|file| Some((file.path.clone(), file.after.clone()?))).collect()
    }

    pub fn apply_to(&self, live: &mut Live) {
        for FileChange { path, after, .. } in &self.0 {
            if let Some(file) = after {
                live.paths.insert(path.clone());
                live.files.insert(path.clone(), file.clone());
            } else {
                live.paths.remove(path);
                live.files.remove(path);
            }
        }
    }

    /// A digest of the paths, modes and bytes of both sides, so it changes whenever the diff does.
    pub fn digest(&self) -> Digest {
        fn side(file: &Option<File>) -> [&[u8]; 2] {
            match file {
                None => [b"absent", b""],
                Some(file) => [if file.executable { b"755" } else { b"644" }, &file.bytes],
            }
        }
        let parts = self.0.iter().flat_map(|file| {
            [file.path.as_bytes()].into_iter().chain(side(&file.before)).chain(side(&file.after))
        });
        Digest::of_parts(parts)
    }
}
