//! The folder in which a write prepares its files, and the git locks that it takes from there.
//!
//! Each lock is a hard link to a staged file. That makes it appear with its content in one step,
//! and lets a later renga tell a lock that a crash left behind from one that git is using.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::objects::NewObjects;
use renga_core::git::{Repo, Sharing};
use renga_core::limits;
use renga_core::stash::{Stash, folder};
use renga_core::system::{disk, failpoint, parallel};

use super::wait::retry;

/// Which stash and worktree a write belongs to, since they all share one lock.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    renga_root: PathBuf,
    /// Relative to git's common folder, so that it stays valid if the repository is moved.
    git_dir: PathBuf,
    prefix: String,
}

impl Owner {
    pub fn of(stash: &Stash) -> Self {
        let git_dir = stash.git_dir().strip_prefix(stash.common_dir()).unwrap_or(stash.git_dir()).to_owned();
        Self {
            renga_root: stash.root().to_string_lossy().into_owned().into(),
            git_dir,
            prefix: stash.prefix().to_owned(),
        }
    }

    /// The owner's stash, as seen from another of the same repository.
    pub fn stash(&self, from: &Stash) -> Stash {
        let elsewhere = (Self::of(from).git_dir != self.git_dir)
            .then(|| Stash::in_repository_at(&from.env, &self.renga_root).ok().flatten());
        elsewhere.flatten().unwrap_or_else(|| from.sibling(&self.prefix))
    }
}

pub struct Staging {
    dir: PathBuf,
    /// Where files for the working tree wait. A rename cannot cross file systems.
    worktree_dir: PathBuf,
    locks: Vec<PathBuf>,
    staged: usize,
    unsynced: BTreeSet<PathBuf>,
    sharing: Sharing,
}

const FILES_IN_A_BLOCK: usize = 200;
const OWNER: &str = "owner";
const BRANCH: &str = "branch";
const BESIDE_STASH: &str = ".renga-staging";

fn dir(stash: &Stash) -> PathBuf {
    stash.shared_dir().join("staging")
}

/// Whether a write is running or was interrupted. The staging folder is empty between writes.
pub fn is_in_use(stash: &Stash) -> bool {
    fs::read_dir(dir(stash)).is_ok_and(|mut entries| entries.next().is_some())
}

impl Staging {
    /// Creates the staging folder. The caller must hold the stash lock, so that nothing else uses it.
    pub(crate) fn new(repo: &Repo) -> Result<Self> {
        let (dir, sharing) = (dir(&repo.stash), repo.sharing());
        failpoint::pass("staging: create")?;
        sharing.create_dir_all(&dir).cannot("create", &dir)?;
        Ok(Self {
            worktree_dir: dir.clone(),
            dir,
            locks: Vec::new(),
            staged: 0,
            unsynced: BTreeSet::new(),
            sharing,
        })
    }

    /// Starts a write: creates the staging folder, records its owner and takes git's index lock.
    pub fn begin(repo: &Repo) -> Result<Self> {
        let (mut staging, stash) = (Self::new(repo)?, &repo.stash);
        let owner = serde_json::to_vec(&Owner::of(stash)).map_err(Error::bug)?;
        let path = staging.dir.join(OWNER);
        fs::write(&path, owner).and_then(|()| staging.sharing.apply(&path)).cannot("write", &path)?;
        staging.lock(&stash.git_dir().join("index"))?;
        let device = |path: &Path| fs::metadata(path).map(|metadata| metadata.dev()).ok();
        if device(stash.root()) != device(&staging.dir) {
            staging.worktree_dir = stash.root().join(BESIDE_STASH);
            fs::create_dir_all(&staging.worktree_dir).cannot("create", &staging.worktree_dir)?;
        }
        Ok(staging)
    }

    /// Takes git's lock on `file`, until this is dropped.
    pub fn lock(&mut self, file: &Path) -> Result<()> {
        let lock = self.link_lock(&self.dir.join(OWNER), file)?;
        self.locks.push(lock);
        Ok(())
    }

    /// Stages the new content of a branch's file, for [`Self::lock_branch`].
    pub(crate) fn stage_branch(&mut self, content: &[u8]) -> Result<()> {
        self.create_for_git(BRANCH, content, 0o666).map(drop)
    }

    /// Takes git's lock on a branch's file. Renaming the lock over it then moves the branch.
    pub(crate) fn lock_branch(&mut self, file: &Path) -> Result<PathBuf> {
        let lock = self.link_lock(&self.dir.join(BRANCH), file)?;
        self.locks.push(lock.clone());
        Ok(lock)
    }

    fn link_lock(&mut self, source: &Path, file: &Path) -> Result<PathBuf> {
        let lock = lock_path(file);
        failpoint::pass("staging: take a git lock")?;
        let take = || match fs::hard_link(source, &lock) {
            // Some file systems have no hard links.
            Err(error) if error.kind() != ErrorKind::AlreadyExists => File::create_new(&lock)
                .and_then(|mut new| new.write_all(&fs::read(source)?).and_then(|()| disk::sync(&new))),
            linked => linked,
        };
        let taken = retry(limits::GIT_LOCK_WAIT, || match take() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => other.map(|()| true).cannot("create", &lock),
        })?;
        if taken {
            return Ok(lock);
        }
        Err(Error::new(
            Code::Locked,
            format!("another git process holds {}", lock.display()),
            "Wait for it to end. If none is running, one has crashed: delete that file.",
        ))
    }

    pub fn unlock(&mut self) -> Result<()> {
        while let Some(lock) = self.locks.last().cloned() {
            remove(&lock, |lock| fs::remove_file(lock))?;
            self.locks.pop();
            self.touch(lock.parent().unwrap_or(&lock));
        }
        Ok(())
    }

    /// Writes a file that is bound for the git folder.
    pub fn stage(&mut self, content: &[u8], mode: u32) -> Result<PathBuf> {
        self.staged += 1;
        self.create_for_git(&self.staged.to_string(), content, mode)
    }

    fn create_for_git(&mut self, name: &str, content: &[u8], mode: u32) -> Result<PathBuf> {
        let (path, _) = self.create(self.dir.join(name), content, mode)?;
        self.sharing.apply(&path).cannot("write", &path).map(|()| path)
    }

    /// A folder for scratch work, which recovery clears.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Writes a file that is bound for the working tree.
    pub(crate) fn stage_for_worktree(&mut self, content: &[u8], mode: u32) -> Result<(PathBuf, File)> {
        self.staged += 1;
        self.create(self.worktree_dir.join(self.staged.to_string()), content, mode)
    }

    fn create(&mut self, path: PathBuf, content: &[u8], mode: u32) -> Result<(PathBuf, File)> {
        failpoint::pass("staging: write a file")?;
        let mut file =
            File::options().write(true).create_new(true).mode(mode).open(&path).cannot("create", &path)?;
        file.write_all(content).cannot("write", &path)?;
        // This starts writeback now, so that the syncs of many files overlap.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed);
        self.unsynced.insert(path.clone());
        Ok((path, file))
    }

    /// Renames a file into the git folder. The next [`Self::sync`] makes that durable.
    pub fn place(&mut self, from: &Path, to: &Path) -> Result<()> {
        failpoint::pass("staging: rename into the git folder")?;
        self.create_folders(to)?;
        fs::rename(from, to).cannot("write", to)?;
        self.locks.retain(|lock| lock != from);
        self.touch(to.parent().unwrap_or(to));
        Ok(())
    }

    /// Renames the index into place. Recovery can redo that, so it need not be durable before the
    /// locks beside it are released.
    pub(crate) fn place_index(&mut self, from: &Path, stash: &Stash) -> Result<()> {
        self.place(from, &stash.git_dir().join("index"))?;
        self.unsynced.remove(stash.git_dir());
        Ok(())
    }

    /// Makes the folders above `file`.
    pub(crate) fn create_folders(&mut self, file: &Path) -> Result<()> {
        let Some(parent) = file.parent().filter(|parent| !parent.is_dir()) else {
            return Ok(());
        };
        self.create_folders(parent)?;
        self.touch(parent.parent().unwrap_or(parent));
        self.sharing.create_dir_all(parent).cannot("create", parent)
    }

    /// Marks a folder whose entries have changed, for the next [`Self::sync`].
    pub fn touch(&mut self, folder: &Path) {
        self.unsynced.insert(folder.to_owned());
    }

    /// Waits until everything staged or renamed so far is on disk.
    pub fn sync(&mut self) -> Result<()> {
        failpoint::pass("staging: sync")?;
        let paths = Vec::from_iter(std::mem::take(&mut self.unsynced));
        let sync = |path: &PathBuf| match File::open(path) {
            // A folder that a deletion has emptied and removed.
            Err(error) if folder::is_missing(&error) => Ok(()),
            opened => opened.and_then(|file| disk::sync(&file)).cannot("sync", path),
        };
        parallel::map_syncing(&paths, sync).into_iter().collect()
    }

    /// Stages `objects`, and returns where each file is to be placed.
    pub(crate) fn stage_objects(
        &mut self,
        stash: &Stash,
        objects: NewObjects,
    ) -> Result<Vec<(PathBuf, PathBuf)>> {
        let store = stash.common_dir().join("objects");
        let stage = |(name, content): (String, Vec<u8>)| Ok((self.stage(&content, 0o444)?, store.join(name)));
        objects.into_files()?.into_iter().map(stage).collect()
    }

    pub fn store(&mut self, stash: &Stash, objects: NewObjects) -> Result<()> {
        let files = self.stage_objects(stash, objects)?;
        self.sync()?;
        files.iter().try_for_each(|(from, to)| self.place(from, to))?;
        self.sync()
    }

    /// Removes what a dead write left: its locks, and its folder. `branch` is the file of the
    /// branch that it meant to move, if it got that far.
    pub(crate) fn sweep(stash: &Stash, branch: Option<&Path>) -> Result<()> {
        let dir = dir(stash);
        let held = [(OWNER, stash.git_dir().join("index")), (OWNER, stash.git_dir().join("HEAD"))];
        for (source, file) in held.into_iter().chain(branch.map(|file| (BRANCH, file.to_owned()))) {
            if is_link_to(&lock_path(&file), &dir.join(source)) {
                remove(&lock_path(&file), |lock| fs::remove_file(lock))?;
            }
        }
        [stash.root().join(BESIDE_STASH), dir]
            .iter()
            .try_for_each(|dir| remove(dir, |dir| fs::remove_dir_all(dir)))
    }

    /// The owner of the write that left the staging folder behind, if any.
    pub(crate) fn abandoned_by(stash: &Stash) -> Option<Owner> {
        serde_json::from_slice(&fs::read(dir(stash).join(OWNER)).ok()?).ok()
    }
}

impl Drop for Staging {
    /// If a lock cannot be removed the folder stays, so that the next command can still prove
    /// whose the lock is.
    fn drop(&mut self) {
        if self.unlock().is_err() {
            return;
        }
        // Freeing the folder's block costs as much as three syncs, so one that has not grown is kept.
        if self.staged <= FILES_IN_A_BLOCK && self.worktree_dir == self.dir {
            let mut files = fs::read_dir(&self.dir).into_iter().flatten().flatten();
            let _ = files.try_for_each(|file| remove(&file.path(), |file| fs::remove_file(file)));
        } else {
            for dir in BTreeSet::from([&self.worktree_dir, &self.dir]) {
                let _ = remove(dir, |dir| fs::remove_dir_all(dir));
            }
        }
    }
}

fn lock_path(file: &Path) -> PathBuf {
    file.with_added_extension("lock")
}

/// Whether `lock` is a hard link to `source`. Equal content counts too, since copying a repository
/// turns links into copies.
fn is_link_to(lock: &Path, source: &Path) -> bool {
    let (Ok(a), Ok(b)) = (fs::metadata(lock), fs::metadata(source)) else {
        return false;
    };
    (a.dev(), a.ino()) == (b.dev(), b.ino())
        || (a.len() > 0 && a.len() == b.len() && fs::read(lock).ok() == fs::read(source).ok())
}

fn remove(path: &Path, how: impl Fn(&Path) -> std::io::Result<()>) -> Result<()> {
    failpoint::pass("staging: remove")?;
    match how(path) {
        Err(error) if folder::is_missing(&error) => Ok(()),
        other => other.cannot("remove", path),
    }
}
