//! `renga ingest`: reads what is new in the logs on several threads, and stores it on one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::scope::Project;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::progress::Amount;
use crate::base::{clock, failpoint, parallel};
use crate::config::Personal;
use crate::logs::find::{self, Log};
use crate::logs::read::{Cursor, Part, Reading};
use crate::logs::store::{self, Known, Store, WHOLE};
use crate::logs::uses::Uses;
use crate::logs::{Kind, Origin, Tally};
use crate::review::Workspace;
use crate::search::cache;

/// Each may hold a line of the largest size, so this bounds the memory.
const MOST_READERS: usize = 4;
const COMMIT_EVERY: Duration = Duration::from_millis(1000);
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

/// A log with something to read.
struct Job<'a> {
    log: Log,
    origin: Origin,
    project: Option<&'a Project>,
    /// Where to go on from, and the scope of what was read before that.
    resume: Option<(Cursor, i64)>,
    was_anothers: bool,
}

impl Job<'_> {
    fn scope(&self) -> i64 {
        self.project.map_or(WHOLE, Project::key)
    }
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
        let path = self.stash.state_dir().join("ingest.turn");
        let lock = || File::create(&path).and_then(|file| file.lock().map(|()| file)).cannot("lock", &path);
        (!self.is_dry_run()).then(lock).transpose()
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

struct Planner<'a> {
    store: &'a Store,
    known: HashMap<i64, Known>,
    seen: HashSet<i64>,
    jobs: Vec<Job<'a>>,
}

impl<'a> Planner<'a> {
    fn consider(&mut self, log: Log, origin: Option<Origin>, project: Option<&'a Project>) -> Result<()> {
        let known = self.known.get(&log.id);
        let origin = origin.or(known.map(|known| known.origin)).unwrap_or_default();
        let was_anothers = known.is_some_and(|known| known.origin != origin);
        // Strangers' logs hold no client's work.
        let mut job = Job {
            log,
            origin,
            project: project.filter(|_| origin != Origin::Community),
            resume: None,
            was_anothers,
        };
        let usable =
            known.filter(|known| !was_anothers && (known.scope == WHOLE || known.scope == job.scope()));
        if self.seen.insert(job.log.id) && usable.is_none_or(|known| known.stamp != Some(job.log.stamp)) {
            if let Some(known) = usable {
                job.resume = self.store.cursor(&job.log)?.map(|cursor| (cursor, known.scope));
            }
            self.jobs.push(job);
        }
        Ok(())
    }
}

struct Keeper<'a> {
    workspace: &'a Workspace,
    store: &'a Store,
    uses: &'a Uses,
    ingested: &'a mut Ingested,
    read: HashSet<i64>,
    /// Of each log that has had something left out.
    scopes: HashMap<i64, i64>,
    grown: isize,
}

impl Keeper<'_> {
    fn keep_all<'j>(&mut self, parts: impl Iterator<Item = (&'j Job<'j>, Result<Part>)>) -> Result<()> {
        let mut parts = parts.peekable();
        loop {
            let (started, counts, excerpts) =
                (Instant::now(), self.uses.transaction()?, self.store.transaction()?);
            while let Some((job, part)) = parts.next_if(|_| started.elapsed() < COMMIT_EVERY) {
                match part {
                    Ok(part) => self.keep(job, &part)?,
                    Err(error) => self.ingested.failed.push(error),
                }
            }
            let is_done = parts.peek().is_none();
            if is_done {
                self.finish()?;
            }
            // The uses go first: counting one again is harmless, and passing it by is not.
            counts.commit()?;
            failpoint::pass("ingest: commit")?;
            excerpts.commit()?;
            if is_done {
                return Ok(());
            }
        }
    }

    fn keep(&mut self, job: &Job, part: &Part) -> Result<()> {
        let (log, harvest) = (&job.log, &part.harvest);
        if part.is_first && job.was_anothers {
            self.uses.reassign(log.id, job.origin)?;
        }
        for report in &harvest.reports {
            self.grown += self.uses.record(log.id, report)?;
        }
        if harvest.is_elsewhere {
            self.scopes.insert(log.id, job.scope());
        }
        let earlier = job.resume.as_ref().map(|(_, scope)| *scope);
        let scope = self.scopes.get(&log.id).copied().or(earlier).unwrap_or(WHOLE);
        let known = Known { stamp: part.is_last.then_some(log.stamp), origin: job.origin, scope };
        self.read.extend(harvest.conversations.iter().map(|conversation| conversation.id()));
        self.workspace.progress.advance(part.bytes);
        let Some(kind) = part.cursor.kind() else {
            self.ingested.unrecognised.extend((log.bytes > 0).then(|| log.path.clone()));
            return Ok(());
        };
        self.ingested.skipped_lines += harvest.skipped_lines;
        let tally = self.ingested.agents.entry(kind).or_default();
        tally.files += usize::from(part.is_last);
        tally.prompts += harvest.tally.prompts;
        tally.replies += harvest.tally.replies;
        tally.tool_calls += harvest.tally.tool_calls;
        self.store.put(log, known, part, self.workspace.now)
    }

    fn finish(&mut self) -> Result<()> {
        if self.store.expire(clock::days_before(self.workspace.now, self.ingested.retention_days))? > 0
            && !self.workspace.is_dry_run()
        {
            cache::delete(&self.workspace.stash.state_dir().join(VECTORS_FILE))?;
        }
        self.ingested.conversations = self.read.len();
        self.ingested.new_uses = self.grown.max(0).unsigned_abs();
        self.ingested.of_other_projects = self.scopes.len();
        self.ingested.kept_conversations = self.store.conversation_count()?;
        self.ingested.unrecognised.sort();
        Ok(())
    }
}
