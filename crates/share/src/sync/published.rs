//! Which versions of the stash's files a remote has, or is going to get.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use gix::ObjectId;

use renga_core::Reader;
use renga_core::asset::File;
use renga_core::change::endings;
use renga_core::error::Result;
use renga_core::git::Trees;
use renga_core::stash::resolve;

use super::remote::Remote;

/// The history of the default branch, and of the branches on the remote.
pub struct Published<'w> {
    reader: &'w Reader,
    remote: &'w Remote,
    /// A cache of every blob that the history has below each path.
    past: RefCell<HashMap<String, HashSet<ObjectId>>>,
    tips: std::cell::OnceCell<Vec<ObjectId>>,
}

impl<'w> Published<'w> {
    pub fn on(remote: &'w Remote, reader: &'w Reader) -> Self {
        Self { reader, remote, past: Default::default(), tips: Default::default() }
    }

    /// Whether the published history has this content for `path`, which is relative to the stash's root.
    pub fn has(&self, path: &str, bytes: Vec<u8>) -> Result<bool> {
        let (repo, stash) = (self.reader.repo()?, &self.reader.stash);
        let file = File::new(bytes, false);
        let ids = [repo.blob_id(&file.bytes)?, repo.blob_id(&endings::in_lf(&file).bytes)?];
        let real = resolve(&stash.root().join(path));
        let path = real
            .strip_prefix(stash.workdir())
            .map_or_else(|_| stash.in_repository(path), |path| path.display().to_string());
        let tips = self.tips()?;
        for tip in tips.iter().take(2) {
            if Trees::of(repo, Some(*tip))?.entry(&path)?.is_some_and(|entry| ids.contains(&entry.id)) {
                return Ok(true);
            }
        }
        let scope = if real.starts_with(stash.root()) { stash.prefix().to_owned() } else { path };
        let mut past = self.past.borrow_mut();
        if !past.contains_key(&scope) {
            past.insert(scope.clone(), repo.objects_below(tips, &scope)?);
        }
        Ok(ids.iter().any(|id| past[&scope].contains(id)))
    }

    /// The tips of the published branches. The local and the remote default branch come first.
    fn tips(&self) -> Result<&[ObjectId]> {
        if let Some(tips) = self.tips.get() {
            return Ok(tips);
        }
        let repo = self.reader.repo()?;
        let default = repo.default_branch()?;
        let mut branches = repo.refs_below(&self.remote.tracking_prefix())?;
        branches.sort_by_key(|(name, _)| Some(name) != default.as_ref());
        let here = default.map(|name| repo.tip(&format!("refs/heads/{name}"))).transpose()?.flatten();
        Ok(self
            .tips
            .get_or_init(|| here.into_iter().chain(branches.into_iter().map(|(_, tip)| tip)).collect()))
    }
}
