//! Searching what is live, with its uses, the catalogue and, when asked, what is proposed.

use super::Workspace;
use super::inspect::proposed_main_file;
use crate::base::error::Result;
use crate::logs::marker;
use crate::logs::uses::Uses;
use crate::queue::{Filter, Queue};
use crate::search::{self, Hit, Query};
use uuid::Uuid;

impl Workspace {
    /// In an organisation, its catalogue is searched too.
    pub fn search(&self, query: &Query, include_proposed: bool) -> Result<Vec<Hit>> {
        let mut live = self.searcher().live(query)?;
        if let Ok(Some(uses)) = Uses::open_if_any(&self.stash.state_dir()) {
            let _snapshot = uses.transaction();
            for hit in live.iter_mut().filter(|hit| hit.asset.is_skill()) {
                hit.uses = uses.total(&marker::id_of(&hit.name)).ok();
            }
        }
        let live = search::merge(live, self.search_catalogue(query)?, query.limit);
        if !include_proposed {
            return Ok(live);
        }
        let pending: Vec<Uuid> =
            self.queue.proposals(&Filter::pending())?.iter().map(|proposal| proposal.id).collect();
        // The index reads on a thread of its own, which needs its own connection.
        let queue = std::sync::Mutex::new(Queue::open(&self.stash.state_dir())?);
        let proposed =
            self.searcher().proposed(&pending, query, |id| proposed_main_file(&*queue.lock().ok()?, id))?;
        Ok(search::merge(live, proposed, query.limit))
    }
}
