//! Moving the branch by compare-and-swap, under git's own locks.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use gix::ObjectId;
use gix::actor::Signature;

use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::{Repo, command};
use renga_core::system::failpoint;

use super::staging::Staging;

/// What is to happen to a branch.
pub struct Move<'a> {
    pub branch: &'a str,
    pub old: Option<ObjectId>,
    pub new: ObjectId,
    /// `who` and `subject` go in the reflog.
    pub who: Signature,
    pub subject: &'a str,
}

/// A branch that is locked, and known to be where the write expects it.
pub enum LockedBranch {
    File { lock: PathBuf },
    Reftable(Prepared),
}

/// A `git update-ref` that has taken its locks. If its input ends first, it changes nothing.
pub struct Prepared(Child);

impl Drop for Prepared {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

/// The file that git locks to move the branch.
pub fn file(repo: &Repo, branch: &str) -> PathBuf {
    repo.stash.common_dir().join(if repo.has_reftable { "reftable/tables.list" } else { branch })
}

impl Move<'_> {
    pub fn lock(&self, repo: &Repo, staging: &mut Staging) -> Result<LockedBranch> {
        let locked = if repo.has_reftable {
            self.prepare_in_reftable(repo)?.map(LockedBranch::Reftable)
        } else {
            let file = file(repo, self.branch);
            staging.lock(&repo.stash.git_dir().join("HEAD"))?;
            staging.create_folders(&file)?;
            Some(LockedBranch::File { lock: staging.lock_branch(&file)? })
        };
        let has_moved = repo.branch()?.as_deref() != Some(self.branch) || repo.tip(self.branch)? != self.old;
        locked.filter(|_| !has_moved).ok_or_else(|| {
            let message = "the branch moved, or git held it, while renga was writing, so nothing was changed";
            Error::new(Code::Locked, message, "Run the command again.")
        })
    }

    /// Has `git update-ref` lock the branch. Returns `None` if it cannot, or if the branch has moved.
    fn prepare_in_reftable(&self, repo: &Repo) -> Result<Option<Prepared>> {
        let reason = format!("renga: {}", self.subject);
        let mut git = command::git(
            repo.stash.workdir(),
            &["-c", "core.fsync=reference", "update-ref", "-m", &reason, "--stdin"],
        );
        let spawned = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut git = Prepared(spawned.cannot("run", "git")?);
        let Some((input, output)) = git.0.stdin.as_mut().zip(git.0.stdout.as_mut()) else {
            return Ok(None);
        };
        let sent =
            writeln!(input, "start\nupdate {} {} {}\nprepare", self.branch, self.new, self.old_or_null());
        let is_prepared = sent.is_ok()
            && BufReader::new(output).lines().map_while(Result::ok).any(|line| line == "prepare: ok");
        Ok(is_prepared.then_some(git))
    }

    fn old_or_null(&self) -> ObjectId {
        self.old.unwrap_or(self.new.kind().null())
    }

    /// Moves the branch. This is the commit point of a write.
    pub fn advance(&self, repo: &Repo, locked: LockedBranch, staging: &mut Staging) -> Result<()> {
        match locked {
            LockedBranch::File { lock } => {
                self.log(repo)?;
                staging.place(&lock, &file(repo, self.branch))
            }
            LockedBranch::Reftable(mut git) => {
                failpoint::pass("branch: commit to the reftable")?;
                let sent = git.0.stdin.take().is_some_and(|mut input| input.write_all(b"commit\n").is_ok());
                staging.touch(&repo.stash.common_dir().join("reftable"));
                if sent && git.0.wait().is_ok_and(|status| status.success()) {
                    return Ok(());
                }
                Err(Error::new(
                    Code::GitFailed,
                    "git could not move the branch",
                    "See whether `git commit` works here.",
                ))
            }
        }
    }

    /// Adds the move to the reflogs of the branch and of HEAD, as `git commit` does.
    fn log(&self, repo: &Repo) -> Result<()> {
        if repo.git.config_snapshot().boolean("core.logAllRefUpdates") == Some(false) {
            return Ok(());
        }
        let mut line = format!("{} {} ", self.old_or_null(), self.new).into_bytes();
        self.who.write_to(&mut line).map_err(Error::bug)?;
        line.extend(format!("\trenga: {}\n", self.subject).bytes());
        let create = |log: &Path| {
            repo.sharing().create_dir_all(log.parent().unwrap_or(log))?;
            let file = File::options().append(true).create(true).open(log)?;
            repo.sharing().apply(log).map(|()| file)
        };
        let append =
            |log: &Path| File::options().append(true).open(log).or_else(|_| create(log))?.write_all(&line);
        let logs =
            [repo.stash.common_dir().join("logs").join(self.branch), repo.stash.git_dir().join("logs/HEAD")];
        logs.iter().try_for_each(|log| append(log).cannot("write", log))
    }
}
