//! `renga ingest`: reads what is new in the logs on several threads, and stores it on one.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use renga_core::Reader;
use renga_core::error::{Code, Error, Result};
use renga_core::progress::Amount;
use renga_core::settings::Origin;
use renga_core::system::{disk, parallel};
use renga_core::uses::Uses;
use renga_search::cache;

use super::attribute::Attribution;
use super::keep::{Ingested, Keeper, VECTORS_FILE};
use super::plan::{Job, Planner};
use super::scope::Project;
use super::steady::steady_time;
use crate::logs::find;
use crate::logs::read::{Part, Reading};
use crate::logs::store::{self, Store};

/// Each may hold a line of the largest size, so this bounds the memory.
const MOST_READERS: usize = 4;

#[derive(Default)]
pub struct IngestOptions {
    /// With none, the agents' usual folders and those in the settings.
    pub paths: Vec<PathBuf>,
    /// With none, a log keeps the origin that it had, or is personal.
    pub origin: Option<Origin>,
    pub all_projects: bool,
}

/// The stores, held by one process at a time. Another waits, and then finds little to do.
pub struct Stores {
    pub excerpts: Store,
    uses: Uses,
    _turn: Option<File>,
}

pub fn ingest(reader: &Reader, request: &IngestOptions) -> Result<Ingested> {
    ingest_into(reader, &open_logs(reader)?, request)
}

pub(crate) fn open_logs(reader: &Reader) -> Result<Stores> {
    let (dir, is_dry_run) = (reader.stash.state_dir(), reader.is_dry_run());
    Ok(Stores {
        _turn: lock_logs(reader)?,
        excerpts: Store::open(&dir, is_dry_run)?,
        uses: Uses::open(&dir, is_dry_run)?,
    })
}

pub(crate) fn ingest_into(reader: &Reader, stores: &Stores, request: &IngestOptions) -> Result<Ingested> {
    let (Stores { excerpts: store, uses, .. }, settings) = (stores, &reader.env().personal()?.logs);
    let is_scoped = request.paths.is_empty() && !request.all_projects;
    let project = if is_scoped { Project::of(&reader.stash)? } else { None };
    let mut ingested = Ingested {
        retention_days: settings.retention_days,
        project: project.as_ref().map(|project| project.roots[0].clone()),
        ..Ingested::default()
    };
    let mut places: Vec<_> = request.paths.iter().map(|path| (path.clone(), request.origin)).collect();
    if places.is_empty() {
        let set = settings.sources.iter().map(|source| (source.path.clone(), Some(source.origin)));
        places.extend(
            set.chain(find::usual_places(reader.env()).into_iter().map(|place| (place, request.origin))),
        );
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
    let unread =
        |job: &Job| job.log.bytes.saturating_sub(job.resume.as_ref().map_or(0, |(cursor, _)| cursor.offset));
    let amount = Amount::Bytes(jobs.iter().map(unread).sum());
    reader.progress.during("Reading logs", amount, || read_all(reader, &jobs, store, uses, &mut ingested))?;
    if ingested.new_uses > 0 {
        let attribution = Attribution::of(&reader.stash)?;
        uses.attribute(|called| attribution.asset_of(called))?;
    }
    let is_named = |file: &&PathBuf| {
        request.paths.iter().any(|path| path.canonicalize().is_ok_and(|path| path == **file))
    };
    let named_in_vain: Vec<Error> =
        ingested.unrecognised.iter().filter(is_named).map(|file| unrecognised(file)).collect();
    ingested.failed.extend(named_in_vain);
    Ok(ingested)
}

fn read_all(
    reader: &Reader,
    jobs: &[Job],
    store: &Store,
    uses: &Uses,
    ingested: &mut Ingested,
) -> Result<()> {
    let (sender, receiver) = mpsc::sync_channel::<(&Job, Result<Part>)>(64);
    let read = move || {
        parallel::map_uneven_on(parallel::cores().min(MOST_READERS), jobs, |job| {
            let is_in_scope = |folder: &str| job.project.is_none_or(|project| project.holds(folder));
            let deliver = |part| sender.send((job, Ok(part))).is_ok();
            let reading =
                Reading { log: &job.log, origin: job.origin, is_in_scope: &is_in_scope, deliver: &deliver };
            let cursor = job.resume.as_ref().map(|(cursor, _)| cursor.clone());
            reading.read_on_from(cursor).err().map(|error| sender.send((job, Err(error))).is_ok())
        })
    };
    let mut keeper = Keeper {
        reader,
        now: steady_time(reader, ingested.retention_days)?,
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
pub fn forget_logs(reader: &Reader) -> Result<usize> {
    let _turn = lock_logs(reader)?;
    let dir = reader.stash.state_dir();
    let count = Store::open(&dir, true).and_then(|store| store.conversation_count()).unwrap_or_default();
    if !reader.is_dry_run() {
        [store::FILE, VECTORS_FILE].iter().try_for_each(|name| cache::delete(&dir.join(name)))?;
    }
    Ok(count)
}

fn lock_logs(reader: &Reader) -> Result<Option<File>> {
    (!reader.is_dry_run()).then(|| disk::lock(&reader.stash.state_dir().join("ingest.turn"))).transpose()
}

fn unrecognised(file: &Path) -> Error {
    let hint = "docs/formats.md gives a plain form that any log can be turned into. It must be UTF-8.";
    Error::new(
        Code::InvalidFlagValue,
        format!("{} is not a log of an agent that renga knows", file.display()),
        hint,
    )
}
