//! One file's part in a commit.

use gix::index::entry::Stat;

use renga_core::asset::{File, path};
use renga_core::change::FileChange;
use renga_core::error::Result;
use renga_core::stash::Stash;
use renga_core::validate::Validated;

use super::worktree;

/// One file of the working tree, as it must be now and as it is to be.
pub struct Edit {
    /// From the repository's root.
    pub path: String,
    pub before: Option<File>,
    pub after: Option<File>,
    /// How many parent folders to remove along with the file, if that leaves them empty.
    pub own_folders: usize,
    /// Whether it is the asset's main file. Agents find a skill by it, so it is written last and
    /// removed first.
    pub is_main: bool,
    /// `after` holds a link's target. Only links that are already there are ever committed.
    pub is_link: bool,
    /// For a file that stays as it is: its metadata from before it was read.
    pub stat: Stat,
}

impl Edit {
    pub fn all_of(stash: &Stash, validated: &Validated) -> Result<Vec<Self>> {
        let asset = validated.asset();
        let edit = |file: &FileChange| {
            let path = stash.repository_path(asset, &file.path)?;
            worktree::require_writable(&stash.workdir().join(&path))?;
            Ok(Self {
                path,
                before: file.before.clone(),
                after: file.after.clone(),
                own_folders: path::folders(&file.path)
                    .count()
                    .saturating_sub(usize::from(asset.stored_type().is_none())),
                is_main: asset.is_main_path(&file.path),
                is_link: false,
                stat: Stat::default(),
            })
        };
        validated.change().files().iter().map(edit).collect()
    }

    pub(crate) fn changes_disk(&self) -> bool {
        self.before != self.after
    }
}
