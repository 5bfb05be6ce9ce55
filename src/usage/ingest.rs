//! `renga ingest`: reads what is new in the logs on several threads, and stores it on one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use serde::Serialize;

use super::keep::Keeper;
use super::plan::{Job, Planner};
use super::scope::Project;
use crate::base::disk;
use crate::base::error::{Code, Error, Result};
use crate::base::parallel;
use crate::base::progress::Amount;
use crate::config::Personal;
use crate::logs::find::{self};
use crate::logs::read::{Part, Reading};
use crate::logs::store::{self, Store};
use crate::logs::uses::Uses;
use crate::logs::{Kind, Origin, Tally};
use crate::review::Workspace;
use crate::search::cache;

/// Each may hold a line of the largest size, so this bounds the memory.
const MOST_READERS: usize = 4;
/// What is worked out from the excerpts, and is erased with them.
pub const VECTORS_FILE: &str = "logs-vectors.db";

#[derive(Default)]
pub struct Request {
    /// With none, the agents' usual folders and those in the settings.
    pub paths: Vec<PathBuf>,
    /// With none, a log keeps the origin that it had, or is personal.
    pub origin: Option<Origin>,
    pub all_projects: bool,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ingested {
    /// Those of which something new was read.
    pub conversations: usize,
    pub new_uses: usize,
    pub skipped_lines: usize,
    pub logs_found: usize,
    pub kept_conversations: usize,
    pub retention_days: u32,
    /// What was read this time.
    pub agents: BTreeMap<Kind, Tally>,
    /// The only project whose conversations were wanted, and how many logs had others'.
    pub project: Option<PathBuf>,
    pub of_other_projects: usize,
    /// Files that are no agent's log.
    pub unrecognised: Vec<PathBuf>,
    pub failed: Vec<Error>,
}

/// The stores, held by one process at a time. Another waits, and then finds little to do.
pub struct Stores {
    pub excerpts: Store,
    uses: Uses,
    _turn: Option<File>,
}

impl Workspace {
    pub fn ingest(&self, request: &Request) -> Result<Ingested> {
        self.ingest_into(&self.open_logs()?, request)
    }

    pub(crate) fn open_logs(&self) -> Result<Stores> {
        let (dir, is_dry_run) = (self.stash.state_dir(), self.is_dry_run());
        Ok(Stores {
            _turn: self.lock_logs()?,
            excerpts: Store::open(&dir, is_dry_run)?,
            uses: Uses::open(&dir, is_dry_run)?,
        })
    }

    pub(crate) fn ingest_into(&self, stores: &Stores, request: &Request) -> Result<Ingested> {
        let (Stores { excerpts: store, uses, .. }, settings) = (stores, Personal::load()?.logs);
        let is_scoped = request.paths.is_empty() && !request.all_projects;
        let project = if is_scoped { Project::of(&self.stash)? } else { None };
        let mut ingested = Ingested {
            retention_days: settings.retention_days,
            project: project.as_ref().map(|project| project.roots[0].clone()),
            ..Ingested::default()
        };
        let mut places: Vec<_> = request.paths.iter().map(|path| (path.clone(), request.origin)).collect();
        if places.is_empty() {
            let set = settings.sources.iter().map(|source| (source.path(), Some(source.origin)));
            places.extend(set.chain(find::usual_places().into_iter().map(|place| (place, request.origin))));
        }
        let (found, known) = parallel::join(
            || Vec::from_iter(places.iter().map(|(place, _)| find::logs_at(place))),
            || store.known(),
        );
        let mut planner = Planner { store, known: known?, seen: HashSet::new(), jobs: Vec::new() };
        for (found, (_, origin)) in found.into_iter().zip(&places) {
            let (logs, errors) = match found {
                Err(error) if !request.paths.is_empty() => return Err(error),
                found => found.unwrap_or_else(|error| (Vec::new(), vec![error])),
            };
            ingested.failed.extend(errors);
            logs.into_iter().try_for_each(|log| planner.consider(log, *origin, project.as_ref()))?;
        }
        ingested.logs_found = planner.seen.len();
        let mut jobs = planner.jobs;
        // Oldest first, so that a fork comes after its original.
        jobs.sort_by_key(|job| job.log.modified);
        let unread = |job: &Job| {
            job.log.bytes.saturating_sub(job.resume.as_ref().map_or(0, |(cursor, _)| cursor.offset))
        };
        let amount = Amount::Bytes(jobs.iter().map(unread).sum());
        self.progress.during("Reading logs", amount, || self.read_all(&jobs, store, uses, &mut ingested))?;
        let is_named = |file: &&PathBuf| {
            request.paths.iter().any(|path| path.canonicalize().is_ok_and(|path| path == **file))
        };
        let named_in_vain: Vec<Error> =
            ingested.unrecognised.iter().filter(is_named).map(|file| unrecognised(file)).collect();
        ingested.failed.extend(named_in_vain);
        Ok(ingested)
    }

    fn read_all(&self, jobs: &[Job], store: &Store, uses: &Uses, ingested: &mut Ingested) -> Result<()> {
        let (sender, receiver) = mpsc::sync_channel::<(&Job, Result<Part>)>(64);
        let read = move || {
            parallel::map_uneven_on(parallel::cores().min(MOST_READERS), jobs, |job| {
                let is_in_scope = |folder: &str| job.project.is_none_or(|project| project.holds(folder));
                let deliver = |part| sender.send((job, Ok(part))).is_ok();
                let reading = Reading {
                    log: &job.log,
                    origin: job.origin,
                    is_in_scope: &is_in_scope,
                    deliver: &deliver,
                };
                let cursor = job.resume.as_ref().map(|(cursor, _)| cursor.clone());
                reading.read_on_from(cursor).err().map(|error| sender.send((job, Err(error))).is_ok())
            })
        };
        let mut keeper = Keeper {
            workspace: self,
            now: self.steady_time(ingested.retention_days)?,
            store,
            uses,
            ingested,
            read: HashSet::new(),
            scopes: HashMap::new(),
            grown: 0,
        };
        parallel::join(read, move || keeper.keep_all(receiver.into_iter())).1
    }

    /// Erases the excerpts, and forgets how far each log was read. The uses stay. Returns how many
    /// conversations there were.
    pub fn forget_logs(&self) -> Result<usize> {
        let _turn = self.lock_logs()?;
        let dir = self.stash.state_dir();
        let count = Store::open(&dir, true).and_then(|store| store.conversation_count()).unwrap_or_default();
        if !self.is_dry_run() {
            [store::FILE, VECTORS_FILE].iter().try_for_each(|name| cache::delete(&dir.join(name)))?;
        }
        Ok(count)
    }

    fn lock_logs(&self) -> Result<Option<File>> {
        (!self.is_dry_run()).then(|| disk::lock(&self.stash.state_dir().join("ingest.turn"))).transpose()
    }
}

fn unrecognised(file: &Path) -> Error {
    let hint = "docs/formats.md gives a plain form that any log can be turned into. It must be UTF-8.";
    Error::new(
        Code::InvalidFlagValue,
        format!("{} is not a log of an agent that renga knows", file.display()),
        hint,
    )
}
