//! Storing what the readers deliver, a second at a time.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use renga_core::error::{Error, Result};
use renga_core::system::failpoint;
use renga_core::uses::Uses;
use renga_core::{Reader, clock};
use renga_search::cache;

use super::plan::Job;
use crate::logs::read::Part;
use crate::logs::store::{Known, Store, WHOLE};
use crate::logs::{LogFormat, Tally};

const COMMIT_EVERY: Duration = Duration::from_millis(1000);

pub struct Keeper<'a> {
    pub reader: &'a Reader,
    pub store: &'a Store,
    pub uses: &'a Uses,
    pub ingested: &'a mut Ingested,
    pub read: HashSet<i64>,
    /// Of each log that has had something left out.
    pub scopes: HashMap<i64, i64>,
    pub now: clock::Time,
    pub grown: isize,
}

impl Keeper<'_> {
    pub(crate) fn keep_all<'j>(
        &mut self,
        parts: impl Iterator<Item = (&'j Job<'j>, Result<Part>)>,
    ) -> Result<()> {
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
        self.reader.progress.advance(part.bytes);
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
        self.store.put(log, known, part, self.now)
    }

    fn finish(&mut self) -> Result<()> {
        if self.store.expire(clock::days_before(self.now, self.ingested.retention_days))? > 0
            && !self.reader.is_dry_run()
        {
            cache::delete(&self.reader.stash.state_dir().join(VECTORS_FILE))?;
        }
        self.ingested.conversations = self.read.len();
        self.ingested.new_uses = self.grown.max(0).unsigned_abs();
        self.ingested.of_other_projects = self.scopes.len();
        self.ingested.kept_conversations = self.store.conversation_count()?;
        self.ingested.unrecognised.sort();
        Ok(())
    }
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
    pub agents: BTreeMap<LogFormat, Tally>,
    /// The only project whose conversations were wanted, and how many logs had others'.
    pub project: Option<PathBuf>,
    pub of_other_projects: usize,
    /// Files that are no agent's log.
    pub unrecognised: Vec<PathBuf>,
    pub failed: Vec<Error>,
}

/// What is worked out from the excerpts, and is erased with them.
pub(crate) const VECTORS_FILE: &str = "logs-vectors.db";
