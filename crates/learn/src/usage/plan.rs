//! Which logs have something to read, and from where.

use std::collections::{HashMap, HashSet};

use renga_core::error::Result;
use renga_core::settings::Origin;

use super::scope::Project;
use crate::logs::find::Log;
use crate::logs::read::Cursor;
use crate::logs::store::{Known, Store, WHOLE};

/// A log with something to read.
pub struct Job<'a> {
    pub log: Log,
    pub origin: Origin,
    pub project: Option<&'a Project>,
    /// Where to go on from, and the scope of what was read before that.
    pub resume: Option<(Cursor, i64)>,
    pub was_anothers: bool,
}

impl Job<'_> {
    pub fn scope(&self) -> i64 {
        self.project.map_or(WHOLE, Project::key)
    }
}

pub struct Planner<'a> {
    pub store: &'a Store,
    pub known: HashMap<i64, Known>,
    pub seen: HashSet<i64>,
    pub jobs: Vec<Job<'a>>,
}

impl<'a> Planner<'a> {
    pub fn consider(&mut self, log: Log, origin: Option<Origin>, project: Option<&'a Project>) -> Result<()> {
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
