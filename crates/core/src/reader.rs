//! The handle that reads a stash and its queue.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::asset::AssetRef;
use crate::change::Change;
use crate::clock::Time;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::progress::{Progress, Silent};
use crate::queue::Queue;
use crate::settings::{Environment, Policy};
use crate::stash::Stash;
use crate::validate::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    Real,
    /// Everything is worked out as it would be, and nothing is kept.
    Dry,
}

/// Supplies warnings from crates that depend on this one, such as an overlap with a live skill.
pub trait Advisor {
    fn warnings(&self, asset: &AssetRef, change: &Change) -> Vec<Finding>;
}

/// A stash with its queue and its policy, open for one command. It may update caches and notes, and
/// cannot add an event to the queue.
pub struct Reader {
    pub stash: Stash,
    pub policy: Policy,
    pub now: Time,
    pub queue: Rc<Queue>,
    pub progress: &'static dyn Progress,
    pub advisor: Option<Box<dyn Advisor>>,
    /// Opened on first use: listing and searching do without git.
    repo: OnceCell<Repo>,
    catalogue: OnceCell<Result<Option<Box<Reader>>>>,
}

impl Reader {
    pub fn new(stash: Stash, queue: Rc<Queue>) -> Result<Self> {
        let policy = stash.policy()?.clone();
        let (now, repo, catalogue) = (stash.env.now()?, OnceCell::new(), OnceCell::new());
        Ok(Self { stash, policy, now, queue, progress: &Silent, advisor: None, repo, catalogue })
    }

    /// Makes later events and commits anonymous, and dated by day only. This is for the hub.
    pub fn become_anonymous(&mut self) -> Result<()> {
        self.repo = Repo { is_anonymous: true, ..Repo::open(&self.stash)? }.into();
        self.now = crate::clock::start_of_day(self.now);
        Ok(())
    }

    pub fn env(&self) -> &Environment {
        &self.stash.env
    }

    pub fn is_dry_run(&self) -> bool {
        self.queue.is_dry_run()
    }

    pub fn repo(&self) -> Result<&Repo> {
        match self.repo.get() {
            Some(repo) => Ok(repo),
            None => Repo::open(&self.stash).map(|repo| self.repo.get_or_init(|| repo)),
        }
    }

    pub fn warnings(&self, asset: &AssetRef, change: &Change) -> Vec<Finding> {
        self.advisor.iter().flat_map(|advisor| advisor.warnings(asset, change)).collect()
    }

    /// This machine's copy of the organisation's catalogue, as of the last `org pull`. `None` in
    /// personal mode, and before the first fetch.
    pub fn catalogue(&self) -> Result<Option<&Self>> {
        let open = || {
            let dir = self.env().membership()?.map(|membership| self.env().catalogue_dir(membership));
            let Some(dir) = dir.filter(|dir| dir.exists()) else { return Ok(None) };
            let stash = Stash::open(&self.stash.env, &dir)?;
            stash.create_state_dir()?;
            let queue = Queue::open(&stash.state_dir())?;
            let catalogue = Self::new(stash, queue.into())?;
            Ok(Some(Self { progress: self.progress, catalogue: Ok(None).into(), ..catalogue }.into()))
        };
        self.catalogue.get_or_init(open).as_ref().map(Option::as_deref).map_err(Error::clone)
    }
}
