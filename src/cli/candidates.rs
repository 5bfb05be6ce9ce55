//! The refs and ids that a shell can complete.

use clap_complete::{ArgValueCandidates, CompletionCandidate};

use renga_core::Run;
use renga_core::error::Result;
use renga_core::progress::Silent;
use renga_core::proposal::listing::{Sort, list_proposals};
use renga_core::queue::{Filter, Status};
use renga_core::stash::{Stash, scan};
use renga_core::text::{clip, one_line};
use renga_review::Decider;

use super::environment::environment;

pub fn refs() -> ArgValueCandidates {
    from_stash(|stash| {
        Ok(scan::assets(&stash)?.iter().map(|asset| CompletionCandidate::new(asset.as_str())).collect())
    })
}

/// The newest proposals that have `status`.
pub fn ids(status: Option<Status>) -> ArgValueCandidates {
    const MOST: usize = 500;
    from_stash(move |stash| {
        let reader = Decider::open_without_expiry(stash, Run::Dry, &Silent)?.into_reader();
        let listing =
            list_proposals(&reader, &Filter { status, ..Filter::default() }, Sort::Newest, Some(MOST))?;
        let candidates = listing.proposals.iter().map(|listed| &listed.proposal).map(|proposal| {
            let help =
                one_line(&format!("{} {}", proposal.asset, proposal.reason.as_deref().unwrap_or_default()));
            CompletionCandidate::new(proposal.short_id()).help(Some(clip(&help, 70).into_owned().into()))
        });
        Ok(candidates.collect())
    })
}

/// An error in the middle of a line being typed would help nobody, so it gives no candidates.
pub fn from_stash(
    list: impl Fn(Stash) -> Result<Vec<CompletionCandidate>> + Send + Sync + 'static,
) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        Stash::find(environment(), super::stash_in_arguments().as_deref()).and_then(&list).unwrap_or_default()
    })
}
