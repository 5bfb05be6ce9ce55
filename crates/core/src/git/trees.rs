//! The files of one commit.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use gix::ObjectId;
use gix::objs::tree::EntryKind;

use super::{GitContext, Repo};
use crate::asset::path;
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    pub id: ObjectId,
}

impl Entry {
    pub fn file(id: ObjectId, executable: bool) -> Self {
        Self { kind: if executable { EntryKind::BlobExecutable } else { EntryKind::Blob }, id }
    }

    pub fn is_tree(&self) -> bool {
        self.kind == EntryKind::Tree
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }
}

/// A path, with what the older and the newer commit have there.
pub type Difference = (String, Option<Entry>, Option<Entry>);
pub type Folder = Rc<BTreeMap<String, Entry>>;

/// A commit's trees. Each is read once and cached, since a bulk accept reads `skills/` for every proposal.
pub struct Trees<'r> {
    git: &'r gix::Repository,
    root: Option<Entry>,
    folders: RefCell<HashMap<ObjectId, Folder>>,
}

impl<'r> Trees<'r> {
    /// The trees of `commit`. With no commit there are no files.
    pub fn of(repo: &'r Repo, commit: Option<ObjectId>) -> Result<Self> {
        Self::in_git(&repo.git, commit)
    }

    pub fn in_git(git: &'r gix::Repository, commit: Option<ObjectId>) -> Result<Self> {
        let root = |commit| -> Result<Entry> {
            let id = git.find_commit(commit).git("read a commit")?.tree_id().git("read a commit")?.detach();
            Ok(Entry { kind: EntryKind::Tree, id })
        };
        Ok(Self { git, root: commit.map(root).transpose()?, folders: RefCell::default() })
    }

    pub fn root(&self) -> Option<ObjectId> {
        self.root.map(|root| root.id)
    }

    pub fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(self.root, |folder, name| Ok(self.children(folder)?.get(name).copied()))
    }

    /// The entries of a folder. Empty if `entry` is not a folder.
    pub fn children(&self, entry: Option<Entry>) -> Result<Folder> {
        let Some(Entry { id, .. }) = entry.filter(Entry::is_tree) else {
            return Ok(Folder::default());
        };
        if let Some(folder) = self.folders.borrow().get(&id) {
            return Ok(folder.clone());
        }
        let tree = self.git.find_tree(id).git("read a tree")?;
        let entries = tree.decode().git("read a tree")?.entries;
        let child = |child: &gix::objs::tree::EntryRef| {
            (
                String::from_utf8_lossy(child.filename).into_owned(),
                Entry { kind: child.mode.kind(), id: child.oid.to_owned() },
            )
        };
        let folder = Rc::new(entries.iter().map(child).collect::<BTreeMap<_, _>>());
        self.folders.borrow_mut().insert(id, folder.clone());
        Ok(folder)
    }

    /// The content of the regular file at `path`, as git stores it.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.entry(path)?.filter(Entry::is_file).map(|entry| super::blob(self.git, entry.id)).transpose()
    }

    /// Every file at or under `path`.
    pub fn files(&self, path: &str) -> Result<Vec<(String, Entry)>> {
        let changes = Self::in_git(self.git, None)?.changes(self, path)?;
        Ok(changes.into_iter().filter_map(|(path, _, entry)| Some((path, entry?))).collect())
    }

    /// The files at or under `path` that differ in `newer`, each with its old and its new entry.
    pub fn changes(&self, newer: &Self, path: &str) -> Result<Vec<Difference>> {
        let mut changes = Vec::new();
        let mut pending = vec![(path.to_owned(), self.entry(path)?, newer.entry(path)?)];
        while let Some((path, old, new)) = pending.pop() {
            if old == new {
                continue;
            }
            let (old_children, new_children) = (self.children(old)?, newer.children(new)?);
            let added = new_children.keys().filter(|name| !old_children.contains_key(*name));
            for name in old_children.keys().chain(added) {
                let (old, new) = (old_children.get(name).copied(), new_children.get(name).copied());
                if old != new {
                    pending.push((path::join(&path, name), old, new));
                }
            }
            let [old, new] = [old, new].map(|entry| entry.filter(|entry| !entry.is_tree()));
            if old != new {
                changes.push((path, old, new));
            }
        }
        changes.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(changes)
    }
}
