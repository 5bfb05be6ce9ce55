//! The stashes that this user has made or opened.
//!
//! Each is a symlink, named after its queue. So remembering one takes no lock, and the working trees of
//! one repository, which share a queue, are listed once.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Stash, folder};
use crate::asset::Digest;
use crate::error::Code;
use crate::settings::{Environment, POLICY_FILE};
use crate::system::disk;

fn links_dir(env: &Environment) -> PathBuf {
    env.data_home().join("renga/stashes")
}

fn link_of(stash: &Stash) -> PathBuf {
    let digest = Digest::of(stash.state_dir().as_os_str().as_bytes());
    links_dir(&stash.env).join(format!("{:.16}", digest.to_string()))
}

/// Adds `stash` to the list. A failure is ignored, since no command depends on it.
pub fn remember(stash: &Stash) {
    let link = link_of(stash);
    let is_main_worktree = stash.git_dir == stash.common_dir;
    if fs::read_link(&link).is_ok_and(|known| known == stash.root || (!is_main_worktree && known.exists())) {
        return;
    }
    let _ = disk::create_private_dir(&links_dir(&stash.env));
    let _ = fs::remove_file(&link);
    let _ = std::os::unix::fs::symlink(&stash.root, link);
}

/// A remembered stash, not yet opened.
pub struct Known {
    pub root: PathBuf,
    link: PathBuf,
}

impl Known {
    /// The stash, unless it has gone. Then it is forgotten.
    pub fn open(&self, env: &Arc<Environment>) -> Option<Stash> {
        let opened = Stash::open(env, &self.root);
        let is_gone = opened
            .as_ref()
            .map_or_else(|error| error.code == Code::StashNotFound, |stash| link_of(stash) != self.link);
        if is_gone {
            let _ = fs::remove_file(&self.link);
            opened.iter().for_each(remember);
        }
        opened.ok().filter(|stash| stash.root.join(POLICY_FILE).exists())
    }
}

/// The remembered stashes in order of path, without the one whose queue `here` has.
pub fn others(env: &Environment, here: Option<&Stash>) -> Vec<Known> {
    let (dir, own) = (links_dir(env), here.map(link_of));
    let links = folder::entries(&dir).unwrap_or_default().into_iter().map(|(name, _)| dir.join(name));
    let links = links.filter(|link| Some(link) != own.as_ref());
    let mut known =
        Vec::from_iter(links.filter_map(|link| Some(Known { root: fs::read_link(&link).ok()?, link })));
    known.sort_by(|a, b| a.root.cmp(&b.root));
    known
}

/// `here`, and then every other stash that is still there.
pub fn all(env: &Arc<Environment>, here: Option<Stash>) -> Vec<Stash> {
    let others = others(env, here.as_ref());
    let mut seen = std::collections::HashSet::new();
    let all = here.into_iter().chain(others.iter().filter_map(|known| known.open(env)));
    all.filter(|stash| seen.insert(stash.state_dir())).collect()
}
