//! Taking git's locks, and checking that each change can be written.

use renga_core::clock::Time;
use renga_core::error::Result;
use renga_core::git::{Checkout, Repo};
use renga_core::queue::{Event, StoredChange};
use renga_core::validate::Validated;

use super::edit::Edit;
use super::hooks::Hooks;
use super::lock::StashLock;
use super::staging::Staging;
use super::subject::Subject;

/// Holds git's index lock from before anything is read until the write has ended.
pub struct Writer<'a> {
    pub(crate) checkout: Checkout<'a>,
    pub(crate) branch: String,
    pub(crate) time: Time,
    /// `None` in a dry run, which locks and writes nothing.
    pub(crate) staging: Option<Staging>,
    pub(crate) hooks: Hooks,
}

impl<'a> Writer<'a> {
    /// Takes git's index lock and reads the checkout. Refuses if the repository cannot take a commit now.
    pub fn begin(lock: &'a StashLock, repo: &'a Repo, time: Time, hooks: Hooks) -> Result<Self> {
        repo.ready_branch()?;
        repo.signatures(time)?;
        let staging = lock.is_held().then(|| Staging::begin(repo)).transpose()?;
        // Asked again: git may have switched branches while this waited for its lock.
        let branch = repo.ready_branch()?;
        Ok(Self { checkout: Checkout::read(repo)?, branch, time, staging, hooks })
    }

    pub fn checkout(&self) -> &Checkout<'a> {
        &self.checkout
    }

    /// The branch's full name, such as `refs/heads/main`.
    pub fn branch(&self) -> &str {
        &self.branch
    }

    /// Turns a validated change into a [`Write`]. Refuses if the asset has uncommitted changes or
    /// cannot be written.
    ///
    /// `events` are recorded if, and only if, the commit is made. The accept or the revert among
    /// them is given the backup and the commit's id.
    pub fn prepare(&self, validated: Validated, subject: Subject, mut events: Vec<Event>) -> Result<Write> {
        self.checkout.require_committed(validated.asset(), validated.change())?;
        let landings = events.iter_mut().filter_map(|event| event.action.landing_mut());
        landings.for_each(|landing| landing.files = StoredChange::all_of(validated.change()));
        let edits = Edit::all_of(&self.checkout.repo.stash, &validated)?;
        Ok(Write { validated, subject, events, edits })
    }
}

/// One proposal's part in a commit.
pub struct Write {
    pub(crate) validated: Validated,
    pub(crate) subject: Subject,
    pub(crate) events: Vec<Event>,
    pub(crate) edits: Vec<Edit>,
}
