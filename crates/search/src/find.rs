//! Searching what is live, with its uses, the catalogue and, when asked, what is proposed.

use uuid::Uuid;

use renga_core::Reader;
use renga_core::catalogue::lookup::records_of;
use renga_core::error::Result;
use renga_core::live::names::is_live;
use renga_core::proposal::inspect::proposed_main_file;
use renga_core::queue::{Filter, Queue};
use renga_core::uses::Uses;

use crate as search;
use crate::query::{Hit, Query};
use crate::searcher::Searcher;

/// Searches the live assets, the organisation's catalogue if there is one, and optionally pending proposals.
pub fn search_assets(reader: &Reader, query: &Query, include_proposed: bool) -> Result<Vec<Hit>> {
    let mut live = Searcher::of(reader).live(query)?;
    if let Ok(Some(uses)) = Uses::open_if_any(&reader.stash.state_dir()) {
        let _snapshot = uses.transaction();
        for hit in live.iter_mut().filter(|hit| hit.asset.is_skill()) {
            hit.uses = uses.total(&hit.asset).ok();
        }
    }
    let live = search::merge(live, search_catalogue(reader, query)?, query.limit);
    if !include_proposed {
        return Ok(live);
    }
    let pending: Vec<Uuid> =
        reader.queue.proposals(&Filter::pending())?.iter().map(|proposal| proposal.id).collect();
    // The index reads on a thread of its own, which needs its own connection.
    let queue = std::sync::Mutex::new(Queue::open(&reader.stash.state_dir())?);
    let proposed =
        Searcher::of(reader).proposed(&pending, query, |id| proposed_main_file(&*queue.lock().ok()?, id))?;
    Ok(search::merge(live, proposed, query.limit))
}

fn search_catalogue(reader: &Reader, query: &Query) -> Result<Vec<Hit>> {
    let Some(catalogue) = reader.catalogue()? else {
        return Ok(Vec::new());
    };
    let mut hits = Searcher::of(catalogue).live(query)?;
    hits.retain(|hit| !is_live(reader, &hit.asset));
    let records = records_of(catalogue);
    // Each lookup scans all the records, so for many hits they are parsed once instead.
    let all: Option<std::collections::HashMap<_, _>> =
        (hits.len() > 100).then(|| records.all().map(|record| (record.asset, record.uses)).collect());
    for hit in &mut hits {
        hit.in_catalogue = true;
        hit.uses = Some(match &all {
            Some(all) => all.get(&hit.asset).copied().unwrap_or(0),
            None => records.uses(&hit.asset),
        });
    }
    Ok(hits)
}
