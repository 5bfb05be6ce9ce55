//! The handle that decides proposals.

use std::ops::{Deref, DerefMut};

use uuid::Uuid;

use renga_core::error::Result;
use renga_core::git::objects::NewObjects;
use renga_core::progress::Progress;
use renga_core::queue::{Action, Queue, Recorder};
use renga_core::settings::Policy;
use renga_core::stash::Stash;
use renga_core::{Proposer, Reader, Run};
use renga_search::advice::OverlapCheck;

use crate::upkeep::absorb::absorb_former_queues;
use crate::write::{self, Hooks, StashLock, Writer};

/// A [`Proposer`] that can also record decisions and, through this crate's functions, write the stash.
pub struct Decider {
    proposer: Proposer,
    pub(crate) recorder: Recorder,
    /// Whether to run git's hooks on commits that a person asks for. Automatic accepts always run them.
    pub(crate) hooks: Hooks,
}

impl Decider {
    /// Opens a stash and finishes any interrupted write, but leaves overdue proposals pending. Most
    /// callers want [`crate::open()`].
    pub fn open_without_expiry(stash: Stash, run: Run, progress: &'static dyn Progress) -> Result<Self> {
        let stash = stash.with_policy(Policy::load(stash.root())?);
        let dir = stash.state_dir();
        if run == Run::Real {
            stash.create_state_dir()?;
        }
        let is_new = run == Run::Dry && !Queue::exists(&dir);
        let recorder = Recorder::of(if is_new { Queue::in_memory()? } else { Queue::open(&dir)? });
        if !is_new {
            StashLock::recover_if_abandoned(&stash, &recorder)?;
        }
        if run == Run::Dry {
            recorder.begin_dry_run();
        }
        let mut reader = Reader::new(stash, recorder.for_reading())?;
        reader.progress = progress;
        reader.advisor = Some(Box::new(OverlapCheck::of(&reader)));
        absorb_former_queues(&reader.stash, &recorder)?;
        Ok(Self { proposer: Proposer::new(reader, recorder.clone()), recorder, hooks: Hooks::Run })
    }

    pub fn with_hooks(self, hooks: Hooks) -> Self {
        Self { hooks, ..self }
    }

    pub fn into_proposer(self) -> Proposer {
        self.proposer
    }

    pub fn into_reader(self) -> Reader {
        self.proposer.into_reader()
    }

    /// Takes the stash lock. Every decision is made under it, so that two cannot race.
    pub fn lock(&self) -> Result<StashLock> {
        StashLock::acquire(&self.stash, &self.recorder)
    }

    /// Stores git objects for a ref that is not a branch. In a dry run they are not synced to disk.
    pub fn store_objects(&self, objects: NewObjects) -> Result<()> {
        if self.is_dry_run() {
            return objects.write_unsynced();
        }
        write::store_objects(&self.lock()?, self.repo()?, objects)
    }

    pub(crate) fn writer<'a>(&'a self, lock: &'a StashLock) -> Result<Writer<'a>> {
        Writer::begin(lock, self.repo()?, self.now, self.hooks)
    }

    pub(crate) fn record(&self, proposal: Uuid, action: Action) -> Result<()> {
        self.queue.write(|| {
            self.recorder.append(&self.event(proposal, &self.queue.history(proposal)?, action)).map(drop)
        })
    }
}

impl Deref for Decider {
    type Target = Proposer;

    fn deref(&self) -> &Proposer {
        &self.proposer
    }
}

impl DerefMut for Decider {
    fn deref_mut(&mut self) -> &mut Proposer {
        &mut self.proposer
    }
}
