//! An asset's commits, and the proposals that made them.

use super::show::show_asset;
use crate::Reader;
use crate::asset::{AssetRef, Live};
use crate::error::Result;
use crate::git::{Checkout, Trees, log};
use crate::propose::repeats::accepted_as;
use crate::queue::{Filter, Status};

/// An asset's commits, newest first, each with the proposal that made it.
pub fn asset_log(reader: &Reader, asset: &AssetRef) -> Result<Vec<log::Entry>> {
    let repo = reader.repo()?;
    let checkout = Checkout::read(repo)?;
    let scope = checkout.scope_of(asset).unwrap_or_else(|_| reader.stash.in_repository(asset.as_str()));
    let mut entries = repo.log(asset, &scope)?;
    recognise_squashed(reader, &checkout, asset, &mut entries)?;
    for entry in entries.iter_mut().filter(|entry| !entry.reverts) {
        let id = entry.proposal.as_ref().and_then(|id| id.parse().ok());
        entry.reason =
            id.map(|id| reader.queue.find(id)).transpose()?.flatten().and_then(|proposal| proposal.reason);
    }
    if entries.is_empty() {
        show_asset(reader, asset, None)?;
    }
    Ok(entries)
}

/// Attributes squashed commits, which have lost their trailers, to accepted proposals. A proposal is
/// matched to the oldest such commit that has its accepted content.
fn recognise_squashed(
    reader: &Reader,
    checkout: &Checkout,
    asset: &AssetRef,
    entries: &mut [log::Entry],
) -> Result<()> {
    let mut unnamed = reader.queue.proposals(&Filter::on(asset).only(Status::Accepted))?;
    unnamed.retain(|proposal| entries.iter().all(|entry| entry.proposal != Some(proposal.id.to_string())));
    for entry in entries.iter_mut().rev().filter(|entry| entry.proposal.is_none()) {
        let Some(commit) = entry.commit.parse().ok().filter(|_| !unnamed.is_empty()) else { break };
        let files = checkout.asset_in(&Trees::of(checkout.repo, Some(commit))?, asset, &Live::default());
        let id = accepted_as(reader, asset, &files.unwrap_or_default())?;
        if let Some(proposal) = unnamed.extract_if(.., |proposal| Some(proposal.id) == id).next() {
            (entry.proposal, entry.automatic) = (Some(proposal.id.to_string()), proposal.is_automatic());
            (entry.generator, entry.confidence) = (Some(proposal.generator.to_string()), proposal.confidence);
        }
    }
    Ok(())
}
