//! Branches and other refs. gix reads those that are files, and the user's git those in a reftable.

use gix::ObjectId;
use gix::refs::transaction::PreviousValue;
use gix::state::InProgress;

use super::{GitContext, Repo, command, not_ready};
use crate::error::{Error, Result};
use crate::text::one_line;

impl Repo {
    /// Runs a git query and returns its output, or `None` if it exits with status 1 for "not found".
    fn ask_git(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = command::output(&mut command::git(self.stash.workdir(), arguments))?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
            Some(1) => Ok(None),
            _ => Err(command::failure(arguments[0], &output)),
        }
    }

    /// The target of a symbolic ref such as HEAD.
    fn target_of(&self, name: &str) -> Result<Option<String>> {
        if self.has_reftable {
            return self.ask_git(&["symbolic-ref", "--quiet", name]);
        }
        let reference = self.git.try_find_reference(name).git("read a ref")?;
        Ok(reference.and_then(|reference| Some(reference.target().try_name()?.to_string())))
    }

    /// The refs below `prefix`, each by the rest of its name.
    pub fn refs_below(&self, prefix: &str) -> Result<Vec<(String, ObjectId)>> {
        let short = |name: &str| name.strip_prefix(prefix).unwrap_or(name).to_owned();
        if self.has_reftable {
            let listing = command::run(
                self.stash.workdir(),
                &["for-each-ref", "--format=%(objectname) %(refname)", prefix],
            )?;
            let refs = listing.lines().filter_map(|line| line.split_once(' '));
            return Ok(refs.filter_map(|(id, name)| Some((short(name), id.parse().ok()?))).collect());
        }
        let references = self.git.references().git("list branches")?;
        let refs = references.prefixed(prefix).git("list branches")?.flatten();
        Ok(refs
            .filter_map(|found| Some((short(&found.name().to_string()), found.try_id()?.detach())))
            .collect())
    }

    /// The branch that is checked out, in full: `refs/heads/main`.
    pub fn branch(&self) -> Result<Option<String>> {
        self.target_of("HEAD")
    }

    /// What a ref points to, if it exists.
    pub fn tip(&self, name: &str) -> Result<Option<ObjectId>> {
        if self.has_reftable {
            let id = self.ask_git(&["rev-parse", "--quiet", "--verify", "--end-of-options", name])?;
            return Ok(id.and_then(|id| id.parse().ok()));
        }
        let reference = self.git.try_find_reference(name).git("read a ref")?;
        reference.map(|mut reference| Ok(reference.peel_to_id().git("read a ref")?.detach())).transpose()
    }

    /// Points a ref at `commit`. Not for branches.
    pub fn set_tip(&self, name: &str, commit: ObjectId) -> Result<()> {
        if self.has_reftable || self.sharing() != super::Sharing::Private {
            return command::run(self.stash.workdir(), &["update-ref", name, &commit.to_string()]).map(drop);
        }
        self.git.reference(name, commit, PreviousValue::Any, "renga: sync").git("update a ref").map(drop)
    }

    /// The commit at HEAD, or `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        if self.has_reftable {
            return self.tip("HEAD");
        }
        Ok(self.git.head().git("read HEAD")?.id().map(gix::Id::detach))
    }

    /// The commit that a user's `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        let id = match self.has_reftable {
            true => self.tip(revision).ok().flatten(),
            false => self.git.rev_parse_single(revision).ok().map(gix::Id::detach),
        };
        let commit = id.and_then(|id| self.git.find_object(id).ok()?.peel_to_commit().ok());
        commit.map(|commit| commit.id).ok_or_else(|| {
            Error::usage(
                format!("this repository has no revision `{}`", one_line(revision)),
                "Name a commit, a branch or a tag. In a shallow clone, fetch it first.",
            )
        })
    }

    /// The remote's default branch, or else the first of the usual names that exists, or else the
    /// only branch that there is.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let target = self.target_of("refs/remotes/origin/HEAD")?;
        if let Some(name) = target.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/")) {
            return Ok(Some(name.to_owned()));
        }
        let branches: Vec<String> =
            self.refs_below("refs/heads/")?.into_iter().map(|(name, _)| name).collect();
        let configured = self.git.config_snapshot().string("init.defaultBranch").map(|name| name.to_string());
        let mut usual = configured.into_iter().chain(["main", "master"].map(str::to_owned));
        Ok(usual
            .find(|name| branches.contains(name))
            .or_else(|| branches.first().filter(|_| branches.len() == 1).cloned()))
    }

    /// The commits that the remote-tracking branches point to.
    pub fn remote_tips(&self) -> Result<Vec<ObjectId>> {
        Ok(self.refs_below("refs/remotes/")?.into_iter().map(|(_, id)| id).collect())
    }

    /// A merge, a rebase or the like that git has not finished.
    pub(crate) fn operation_under_way(&self) -> Option<InProgress> {
        let marked = [("CHERRY_PICK_HEAD", InProgress::CherryPick), ("REVERT_HEAD", InProgress::Revert)];
        let mut in_reftable =
            marked.into_iter().filter(|(name, _)| self.has_reftable && matches!(self.tip(name), Ok(Some(_))));
        self.git.state().or_else(|| in_reftable.next().map(|(_, operation)| operation))
    }

    /// The branch that a commit would go on, or why none can be made now.
    pub fn ready_branch(&self) -> Result<String> {
        if let Some(operation) = self.operation_under_way() {
            let (what, command) = match operation {
                InProgress::Merge => ("a merge", "merge --abort"),
                InProgress::Rebase | InProgress::RebaseInteractive | InProgress::ApplyMailboxRebase => {
                    ("a rebase", "rebase --abort")
                }
                InProgress::CherryPick | InProgress::CherryPickSequence => {
                    ("a cherry-pick", "cherry-pick --abort")
                }
                InProgress::Revert | InProgress::RevertSequence => ("a revert", "revert --abort"),
                InProgress::ApplyMailbox => ("`git am`", "am --abort"),
                InProgress::Bisect => ("a bisect", "bisect reset"),
            };
            return Err(not_ready(
                format!("{what} is under way"),
                &format!("Finish it, or run `git {command}`."),
            ));
        }
        self.branch()?.ok_or_else(|| {
            not_ready("HEAD is detached, so a commit would be on no branch", "Run `git switch BRANCH` first.")
        })
    }
}
