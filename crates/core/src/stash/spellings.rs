//! Detecting names that would collide on a case-insensitive file system.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::asset::path;

/// Finds names that differ only in letter case or Unicode form. Paths are from the stash's root.
#[derive(Default)]
pub struct Spellings {
    /// For each listed folder, its names that differ from their folded form, keyed by that form. Such
    /// names are rare, so even a large folder takes little memory.
    unfolded: RefCell<HashMap<String, HashMap<String, String>>>,
    /// The paths that planned changes will create, keyed by folder and folded name.
    claimed: HashMap<String, String>,
}

impl Spellings {
    pub(crate) fn claim(&mut self, entry: &str) {
        let (dir, name) = path::split(entry);
        self.claimed.entry(path::join(dir, &path::fold(name))).or_insert_with(|| entry.to_owned());
    }

    /// An existing or planned sibling of `entry` whose name differs only in letter case or Unicode form.
    pub(crate) fn twin_of(&self, root: &Path, entry: &str) -> Option<String> {
        let (dir, name) = path::split(entry);
        let (folder, folded) = (root.join(dir), path::fold(name));
        let plain = path::join(dir, &folded);
        let mut listed = self.unfolded.borrow_mut();
        let unfolded = listed.entry(dir.to_owned()).or_insert_with(|| {
            names_in(&folder)
                .filter(|name| !path::is_folded(name))
                .map(|name| (path::fold(&name), name))
                .collect()
        });
        // Where the file system ignores case, only a listing tells how a name is spelt.
        let is_there =
            || root.join(&plain).symlink_metadata().is_ok() && names_in(&folder).any(|name| name == folded);
        let mut known = unfolded
            .get(&folded)
            .map(|other| path::join(dir, other))
            .into_iter()
            .chain(self.claimed.get(&plain).cloned());
        known.find(|other| other != entry).or_else(|| (plain != entry && is_there()).then(|| plain.clone()))
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok())
}
