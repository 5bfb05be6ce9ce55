//! What users do with a stash. Every interface calls these functions and holds no rules of its own.

pub mod accept;
pub mod archive;
pub mod assess;
pub mod auto;
pub mod batch;
pub mod capture;
pub mod catalogue;
pub mod check;
pub mod direct;
pub mod doctor;
mod draft;
pub mod edit;
mod expire;
mod fields;
mod glossary;
pub mod import;
pub mod init;
pub mod inspect;
pub mod kin;
pub mod listing;
mod log;
mod lookup;
pub mod marked;
mod names;
mod presence;
pub mod purge;
pub mod receive;
mod reject;
pub mod remember;
mod reopen;
mod repeats;
pub mod revert;
mod search;
pub mod show;
pub mod stats;
pub mod status;
pub mod submit;
pub mod team;
pub mod threshold;
pub mod triage;
pub mod unreviewed;
pub mod upstream;
mod versions;

use std::cell::OnceCell;

use uuid::Uuid;

use catalogue::Catalogue;
pub use draft::{Content, Draft, NewFile};
pub use fields::check_confidence;
pub use listing::Listed;

use crate::asset::{AssetRef, Live};
use crate::base::clock::{self, Time};
use crate::base::error::{Code, Result};
use crate::base::progress::{Progress, Silent};
use crate::config::Policy;
use crate::queue::{Action, Event, History, Queue};
use crate::search::Searcher;
use crate::search::overlap::LiveSkills;
use crate::source::git::{Checkout, Repo};
use crate::source::write::{Hooks, StashLock, Writer};
use crate::source::{Stash, View, Want};

/// A stash with its queue and its policy, open for one command.
pub struct Workspace {
    pub stash: Stash,
    pub policy: Policy,
    pub now: Time,
    pub progress: &'static dyn Progress,
    /// For the commits that a person asks for. A rule's always run them.
    hooks: Hooks,
    pub(crate) queue: Queue,
    /// Opened on first use: listing and searching do without git.
    repo: OnceCell<Repo>,
    live_skills: OnceCell<Result<LiveSkills<'static>>>,
    catalogue: OnceCell<Result<Option<Box<Catalogue>>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    Real,
    /// Everything is worked out as it would be, and nothing is kept.
    Dry,
}

impl Workspace {
    /// Also finishes an interrupted write and expires what is overdue, so no daemon has to.
    pub fn open(stash: Stash, run: Run) -> Result<Self> {
        let workspace = Self::open_without_expiry(stash, run)?;
        workspace.expire()?;
        Ok(workspace)
    }

    pub fn open_without_expiry(stash: Stash, run: Run) -> Result<Self> {
        let (policy, now) = (Policy::load(stash.root())?, clock::now()?);
        let dir = stash.state_dir();
        if run == Run::Real {
            stash.create_state_dir()?;
        }
        let mut queue =
            if run == Run::Dry && !Queue::exists(&dir) { Queue::in_memory()? } else { Queue::open(&dir)? };
        if !queue.is_dry_run() {
            StashLock::recover_if_abandoned(&stash, &queue)?;
        }
        if run == Run::Dry {
            queue.begin_dry_run();
        }
        Ok(Self::of(stash, policy, now, queue))
    }

    fn of(stash: Stash, policy: Policy, now: Time, queue: Queue) -> Self {
        Self {
            stash,
            policy,
            now,
            progress: &Silent,
            hooks: Hooks::Run,
            queue,
            repo: OnceCell::new(),
            live_skills: OnceCell::new(),
            catalogue: OnceCell::new(),
        }
    }

    /// For the hub. What it records has no name and no time of day, and it looks for overlaps itself.
    pub(crate) fn open_unsigned(stash: Stash, run: Run) -> Result<Self> {
        let repo = Repo { is_unsigned: true, ..Repo::open(&stash)? };
        let opened = Self::open_without_expiry(stash, run)?;
        let (now, live_skills) = (clock::start_of_day(opened.now), Ok(LiveSkills::default()).into());
        Ok(Self { now, repo: repo.into(), live_skills, ..opened })
    }

    /// For reading the assets, which are sound whatever has happened to the queue.
    pub fn open_for_reading(stash: Stash, run: Run) -> Result<Self> {
        match Self::open(stash.clone(), run) {
            Err(error) if error.code == Code::QueueDamaged => {
                Ok(Self::of(stash, Policy::default(), clock::now()?, Queue::in_memory()?))
            }
            opened => opened,
        }
    }

    pub fn with_hooks(self, hooks: Hooks) -> Self {
        Self { hooks, ..self }
    }

    pub fn reporting_to(self, progress: &'static dyn Progress) -> Self {
        Self { progress, ..self }
    }

    pub fn searcher(&self) -> Searcher<'static> {
        Searcher { stash: self.stash.clone(), progress: self.progress }
    }

    pub fn is_dry_run(&self) -> bool {
        self.queue.is_dry_run()
    }

    pub(crate) fn repo(&self) -> Result<&Repo> {
        match self.repo.get() {
            Some(repo) => Ok(repo),
            None => Repo::open(&self.stash).map(|repo| self.repo.get_or_init(|| repo)),
        }
    }

    /// Every decision is made under this lock, so that two cannot cross.
    pub(crate) fn lock(&self) -> Result<StashLock> {
        StashLock::acquire(&self.stash, &self.queue)
    }

    pub(crate) fn writer<'a>(&'a self, lock: &'a StashLock) -> Result<Writer<'a>> {
        Writer::begin(lock, self.repo()?, self.now, self.hooks)
    }

    /// A new event that follows whatever `history` has.
    pub(crate) fn event(&self, proposal: Uuid, history: &History, action: Action) -> Event {
        let is_by_person = !matches!(action, Action::Expired | Action::Held { .. } | Action::Fetched);
        Event {
            id: Uuid::new_v4(),
            proposal,
            after: history.heads().iter().map(|event| event.id).collect(),
            at: self.now,
            by: is_by_person.then(|| self.repo().ok()?.user_name()).flatten(),
            action,
        }
    }

    pub(crate) fn record(&self, proposal: Uuid, action: Action) -> Result<()> {
        self.queue.write(|| {
            self.queue.append(&self.event(proposal, &self.queue.history(proposal)?, action)).map(drop)
        })
    }

    /// What is live. When the whole asset matters, the files that git ignores are not part of it.
    fn live(&self, view: &View, asset: &AssetRef, want: Want) -> Result<Live> {
        let mut live = view.list(asset)?;
        let is_whole = match want {
            Want::MainFile => false,
            Want::TouchedBy(change) => change.deletes(asset),
            Want::Everything => true,
        };
        if is_whole && live.paths.len() > 1 && self.stash.repository_path(asset, &asset.main_path()).is_ok() {
            let checkout = Checkout::read(self.repo()?)?;
            let scope = checkout.scope_of(asset)?;
            let in_repository =
                |path: &String| (path.clone(), format!("{scope}{}", &path[asset.as_str().len()..]));
            let mut others: Vec<_> =
                live.paths.iter().filter(|path| !asset.is_main_path(path)).map(in_repository).collect();
            checkout.drop_ignored(&mut others, |(_, path)| path)?;
            live.paths.retain(|path| asset.is_main_path(path));
            live.paths.extend(others.into_iter().map(|(path, _)| path));
        }
        view.load(asset, live, want)
    }
}
