//! Assets: what they are called, and the files that they consist of. No I/O.

mod digest;
pub mod front_matter;
mod kind;
pub mod lineage;
pub mod marker;
pub mod path;
pub mod recipe;
mod reference;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use self::digest::Digest;
pub use self::kind::AssetType;
pub(crate) use self::reference::with_type;
pub use self::reference::{AssetRef, SKILL_FILE};

/// A file's exact bytes and its executable bit, which is all that git keeps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Arc<[u8]>,
    pub executable: bool,
}

impl File {
    pub fn new(bytes: impl Into<Arc<[u8]>>, executable: bool) -> Self {
        Self { bytes: bytes.into(), executable }
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.bytes)
    }

    /// The content, if it is text that can be compared and merged by lines.
    pub fn text(&self) -> Option<&str> {
        let has_nul = memchr::memchr(0, &self.bytes).is_some();
        std::str::from_utf8(&self.bytes).ok().filter(|_| !has_nul)
    }
}

/// Files by their path from the stash's root.
pub type Files = BTreeMap<String, File>;

/// The text of the main file among `files`, or an empty string if it is missing.
pub fn main_text<'a>(asset: &AssetRef, files: &'a Files) -> std::borrow::Cow<'a, str> {
    let main = files.iter().find(|(path, _)| asset.is_main_path(path));
    crate::text::decode(main.map_or(&[], |(_, file)| &file.bytes))
}

/// An asset as it stands in the working tree.
#[derive(Clone, Debug, Default)]
pub struct Live {
    /// The path of every file that it has.
    pub paths: BTreeSet<String>,
    /// The content of the files that the caller asked for.
    pub files: Files,
}

impl Live {
    /// The path of the main file, spelt as it is on disk if it is there.
    pub fn main_path(&self, asset: &AssetRef) -> String {
        let existing = self.paths.iter().find(|path| asset.is_main_path(path));
        existing.cloned().unwrap_or_else(|| asset.main_path())
    }
}
