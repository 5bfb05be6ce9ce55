//! Moving the branch by compare-and-swap, under git's own locks.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::actor::Signature;

use super::staging::Staging;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::source::git::Repo;

/// A branch that is locked, and known to be where the write expects it.
pub struct LockedBranch {
    lock: PathBuf,
    file: PathBuf,
}

pub fn file(repo: &Repo, branch: &str) -> PathBuf {
    repo.stash.common_dir.join(branch)
}

pub fn lock(
    repo: &Repo,
    staging: &mut Staging,
    branch: &str,
    expected: Option<ObjectId>,
) -> Result<LockedBranch> {
    let file = file(repo, branch);
    staging.lock(&repo.stash.git_dir.join("HEAD"))?;
    staging.create_folders(&file)?;
    let lock = staging.lock_branch(&file)?;
    if repo.branch()?.as_deref() != Some(branch) || repo.tip(branch)? != expected {
        let message = "the branch moved while renga was writing, so nothing was changed";
        return Err(Error::new(Code::Locked, message, "Run the command again."));
    }
    Ok(LockedBranch { lock, file })
}

impl LockedBranch {
    /// This is the commit point.
    pub fn advance(self, staging: &mut Staging) -> Result<()> {
        staging.place(&self.lock, &self.file)
    }
}

/// Adds the move to the reflogs of the branch and of HEAD, as `git commit` does.
pub fn log(
    repo: &Repo,
    branch: &str,
    old: Option<ObjectId>,
    new: ObjectId,
    who: &Signature,
    subject: &str,
) -> Result<()> {
    if repo.git.config_snapshot().boolean("core.logAllRefUpdates") == Some(false) {
        return Ok(());
    }
    let mut line = format!("{} {new} ", old.unwrap_or(new.kind().null())).into_bytes();
    who.write_to(&mut line).map_err(Error::bug)?;
    line.extend(format!("\trenga: {subject}\n").bytes());
    let append = |log: &Path| {
        let open = || File::options().append(true).create(true).open(log);
        open()
            .or_else(|_| std::fs::create_dir_all(log.parent().unwrap_or(log)).and_then(|()| open()))?
            .write_all(&line)
    };
    let logs = [repo.stash.common_dir.join("logs").join(branch), repo.stash.git_dir.join("logs/HEAD")];
    logs.iter().try_for_each(|log| append(log).cannot("write", log))
}
