//! Git's index with some entries changed, and everything else in it as it was.

use std::collections::{HashMap, HashSet};

use gix::bstr::ByteSlice;
use gix::index::entry::{Flags, Mode, Stat};
use gix::index::extension::Tree;
use gix::index::write::{Extensions, Options};

use renga_core::asset::path;
use renga_core::error::Result;
use renga_core::git::{self, Checkout, Entry, GitContext};

pub struct IndexEdit<'a> {
    pub path: &'a str,
    /// `None` removes the entry.
    pub entry: Option<Entry>,
    /// Left at its default, it makes git read the file once.
    pub stat: Stat,
}

/// Applies `edits` to the checkout's index, and returns the bytes of the new index file.
pub fn edited(checkout: &mut Checkout, edits: &[IndexEdit]) -> Result<Vec<u8>> {
    smudge_racy_entries(checkout)?;
    let index = &mut checkout.index;
    let mut added = Vec::new();
    let mut removed = HashSet::new();
    for IndexEdit { path, entry, stat } in edits {
        match (index.entry_mut_by_path_and_stage((*path).into(), Default::default()), entry) {
            (Some(old), Some(new)) => {
                (old.id, old.mode, old.stat) =
                    (new.id, Mode::from(gix::objs::tree::EntryMode::from(new.kind)), *stat);
                old.flags.remove(Flags::INTENT_TO_ADD);
            }
            (None, Some(new)) => added.push((*path, *new, *stat)),
            (Some(_), None) => drop(removed.insert(path.as_bytes())),
            (None, None) => {}
        }
    }
    if !removed.is_empty() {
        index.remove_entries(|_, path, _| removed.contains(path.as_bytes()));
    }
    for (path, entry, stat) in &added {
        let mode = Mode::from(gix::objs::tree::EntryMode::from(entry.kind));
        index.dangerously_push_entry(*stat, entry.id, Flags::empty(), mode, (*path).into());
    }
    if !added.is_empty() {
        index.sort_entries();
    }
    if let Some(root) = index.tree_mut() {
        let mut touched: HashMap<&str, HashSet<&[u8]>> = HashMap::new();
        for (parent, name) in edits.iter().flat_map(|edit| path::folders(edit.path)).map(path::split) {
            touched.entry(parent).or_default().insert(name.as_bytes());
        }
        invalidate(root, "", &touched);
    }
    let extensions =
        Extensions::Given { tree_cache: true, untracked_cache: false, end_of_index_entry: false };
    let mut bytes = Vec::with_capacity(index.entries().len() * 160);
    gix::index::State::write_to(index, &mut bytes, Options { extensions, skip_hash: false })
        .git("write git's index")?;
    let mut hasher = gix::hash::hasher(index.object_hash());
    hasher.update(&bytes);
    bytes.extend(hasher.try_finalize().git("write git's index")?.as_bytes());
    Ok(bytes)
}

/// Invalidates the cached tree only for the folders above a changed file, so git stays fast afterwards.
fn invalidate(node: &mut Tree, folder: &str, touched: &HashMap<&str, HashSet<&[u8]>>) {
    node.num_entries = None;
    if let Some(names) = touched.get(folder) {
        for child in node.children.iter_mut().filter(|child| names.contains(&*child.name)) {
            let folder = path::join(folder, &child.name.to_str_lossy());
            invalidate(child, &folder, touched);
        }
    }
}

/// Smudges racily clean entries as git does, by setting their size to zero. Git re-reads a file
/// written in the same second as the index, since an edit in that second may not show in its
/// metadata. Writing a newer index would end that check and hide the edit.
fn smudge_racy_entries(checkout: &mut Checkout) -> Result<()> {
    let written = checkout.index.timestamp().unix_seconds();
    let mut edited = Vec::new();
    for (position, entry) in checkout.index.entries().iter().enumerate() {
        if i64::from(entry.stat.mtime.secs) >= written
            && !git::is_settled(&checkout.index, checkout.repo.stash.workdir(), entry)
            && !checkout.has_same_content(entry)?
        {
            edited.push(position);
        }
    }
    edited.into_iter().for_each(|position| checkout.index.entries_mut()[position].stat.size = 0);
    Ok(())
}
