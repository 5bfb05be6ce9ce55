//! One list of the proposals in several stashes.

use renga_core::error::{Error, Result};
use renga_core::progress::Silent;
use renga_core::proposal::listing::{Listed, Sort, list_proposals};
use renga_core::queue::Filter;
use renga_core::stash::Stash;
use renga_core::{Reader, Run};

#[derive(Default)]
pub struct Inbox {
    pub total_count: usize,
    /// Each with the position of its stash in `readers`.
    pub proposals: Vec<(usize, Listed)>,
    pub readers: Vec<Reader>,
    /// Why some stashes were left out.
    pub unreadable: Vec<Error>,
}

pub type Opened = (Reader, Filter);

/// Opens each stash with its filter, and gives the errors of those that cannot be opened. A stash that the
/// filter makes no sense in, as when it names another's asset, is passed over unless all are.
pub fn open_each(
    stashes: &[Stash],
    run: Run,
    filter_in: &dyn Fn(&Reader) -> Result<Filter>,
) -> Result<(Vec<Opened>, Vec<Error>)> {
    let (mut opened, mut unreadable, mut misfit) = (Vec::new(), Vec::new(), None);
    for stash in stashes {
        match crate::open(stash.clone(), run, &Silent)
            .map(crate::Decider::into_reader)
            .map(|reader| (filter_in(&reader), reader))
        {
            Ok((Ok(filter), reader)) => opened.push((reader, filter)),
            Ok((Err(error), _)) => misfit = Some(error),
            Err(error) => unreadable.push(error),
        }
    }
    match misfit.or_else(|| unreadable.first().cloned()) {
        Some(error) if opened.is_empty() => Err(error),
        _ => Ok((opened, unreadable)),
    }
}

pub fn list_across(
    stashes: &[Stash],
    run: Run,
    filter_in: &dyn Fn(&Reader) -> Result<Filter>,
    sort: Sort,
    limit: Option<usize>,
) -> Result<Inbox> {
    let (opened, unreadable) = open_each(stashes, run, filter_in)?;
    let mut inbox = Inbox { unreadable, ..Inbox::default() };
    for (at, (reader, filter)) in opened.into_iter().enumerate() {
        let listing = list_proposals(&reader, &filter, sort, limit)?;
        inbox.total_count += listing.total_count;
        inbox.proposals.extend(listing.proposals.into_iter().map(|listed| (at, listed)));
        inbox.readers.push(reader);
    }
    inbox.proposals.sort_by(|a, b| sort.compare(&a.1.proposal, &b.1.proposal));
    inbox.proposals.truncate(limit.unwrap_or(usize::MAX));
    Ok(inbox)
}
