//! Names that macOS and Windows would take for one and the same.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::asset::path;

/// Paths are from the stash's root.
#[derive(Default)]
pub struct Spellings {
    /// For each folder that was listed, the names that differ from their folded form, by that form.
    /// There are few, so a folder of any size costs its listing and no memory.
    unfolded: RefCell<HashMap<String, HashMap<String, String>>>,
    /// Those that a planned change will make, by their folder and folded name.
    claimed: HashMap<String, String>,
}

impl Spellings {
    pub(crate) fn claim(&mut self, entry: &str) {
        let (dir, name) = path::split(entry);
        self.claimed.entry(path::join(dir, &path::fold(name))).or_insert_with(|| entry.to_owned());
    }

    /// What is beside `entry`, or will be, and differs from it only in letter case or accents.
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
