//! Finding a stash, and reading its files.

pub mod folder;
mod locate;
mod paths;
pub mod scan;
mod spellings;
pub mod stamp;
mod view;

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::asset::{AssetRef, path};
use crate::error::{Error, Result};
use crate::privacy;
use crate::text::one_line;

pub use self::paths::resolve;
pub use self::view::{View, Want};

/// Where a stash is. Finding it opens neither git nor the queue, so it costs a few system calls.
#[derive(Clone, Debug)]
pub struct Stash {
    /// The environment of the command that found the stash.
    pub env: std::sync::Arc<crate::settings::Environment>,
    root: PathBuf,
    workdir: PathBuf,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// The root's path in the repository; empty when they are the same.
    prefix: String,
}

impl Stash {
    /// The same stash, with the personal settings as they are now.
    pub fn reloaded(&self) -> Self {
        Self { env: self.env.reloaded(), ..self.clone() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The root of the repository's working tree.
    pub fn workdir(&self) -> &Path {
        &self.workdir
    }

    /// This working tree's own git folder.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git folder that all working trees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// A path from the stash's root, as a path from the repository's.
    pub fn in_repository(&self, path: &str) -> String {
        path::join(&self.prefix, path)
    }

    /// Redacts a reason or a note for a commit or for the team. Paths inside the repository are kept,
    /// relative to its root.
    pub fn note_for_others(&self, note: &str) -> String {
        let note = note.replace(&format!("{}/", self.workdir.display()), "");
        privacy::note_for_others(&note, &|name| Path::new("/").join(name).is_dir())
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.common_dir.join("info/exclude")
    }

    pub fn git_index(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// The repository's other working trees.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let linked = std::fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let links = linked.filter_map(|entry| std::fs::read_to_string(entry.path().join("gitdir")).ok());
        let git_files = links.map(|link| PathBuf::from(link.trim_end())).chain([self.common_dir.clone()]);
        let trees = git_files
            .filter(|file| file.ends_with(".git"))
            .filter_map(|file| Some(file.parent()?.to_owned()));
        trees.filter(|tree| *tree != self.workdir).collect()
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
    }

    /// The folder of renga's state for the whole repository, linked worktrees included.
    pub fn shared_dir(&self) -> PathBuf {
        self.common_dir.join("renga")
    }

    /// The folder that holds this stash's queue and caches.
    pub fn state_dir(&self) -> PathBuf {
        self.shared_dir().join(self.key())
    }

    /// A name for this stash that is unique in the repository and is a single path component.
    pub fn key(&self) -> String {
        match self.prefix.as_str() {
            "" => "stash".to_owned(),
            prefix => format!("stash-{}", prefix.replace('%', "%25").replace('/', "%2F")),
        }
    }

    /// The other stash of this working tree that has `key`.
    pub fn sibling_with_key(&self, key: &str) -> Option<Self> {
        let escaped = if key == "stash" { "" } else { key.strip_prefix("stash-")? };
        let prefix = escaped.replace("%2F", "/").replace("%25", "%");
        let is_inside =
            Path::new(&prefix).components().all(|part| matches!(part, std::path::Component::Normal(_)));
        is_inside.then(|| self.sibling(&prefix))
    }

    /// Refuses an akm stash name, as in `STASH//REF`, unless it means this stash.
    pub fn require_named(&self, name: &str) -> Result<()> {
        if ["stash", "local"].contains(&name) || self.root.ends_with(name) {
            return Ok(());
        }
        Err(Error::usage(
            format!("`{}` is not this stash", one_line(name)),
            "Choose a stash with --stash DIR.",
        ))
    }

    /// `asset` as its name is spelt on disk, where that differs only in its Unicode form.
    fn as_spelt_on_disk(&self, asset: AssetRef) -> AssetRef {
        if asset.as_str().is_ascii() || self.root.join(asset.home()).exists() {
            return asset;
        }
        let mut spelt = String::new();
        for name in asset.home().split('/') {
            let mut names = folder::entries(&self.root.join(&spelt))
                .unwrap_or_default()
                .into_iter()
                .map(|(name, _)| name);
            spelt = path::join(
                &spelt,
                &names.find(|other| other.nfc().eq(name.nfc())).unwrap_or(name.to_owned()),
            );
        }
        spelt.parse().unwrap_or(asset)
    }

    /// Reads a ref in any spelling, or as a path that is absolute or starts at the current folder.
    pub fn parse_ref(&self, text: &str) -> Result<AssetRef> {
        AssetRef::origin_in(text).map(|(origin, _)| self.require_named(origin)).transpose()?;
        let parsed = text.parse().or_else(|error| {
            let given = std::path::absolute(text).ok().filter(|path| path.exists());
            let as_ref = |path: PathBuf| path.strip_prefix(&self.root).ok()?.to_str()?.parse().ok();
            given
                .and_then(|path| as_ref(path.clone()).or_else(|| as_ref(path.canonicalize().ok()?)))
                .ok_or(error)
        });
        parsed.map(|asset| self.as_spelt_on_disk(asset))
    }
}
