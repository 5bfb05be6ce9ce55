//! Turning uncommitted edits into proposals, and putting the committed files back.

use renga_core::Proposer;
use renga_core::asset::AssetRef;
use renga_core::change::Change;
use renga_core::error::{Code, Error, Result};
use renga_core::git::Checkout;
use renga_core::live::files::read_live;
use renga_core::proposal::listing::listed_by_id;
use renga_core::propose::fields::{check_fields, require_reason};
use renga_core::propose::submit::{Submitted, queue_change};
use renga_core::queue::{Channel, Submission};
use renga_core::stash::{View, Want};
use renga_core::validate::{self, Rule, Validated};

use crate::audit::inventory::take_inventory;
use crate::decider::Decider;
use crate::write::restore_committed;

/// Captures `named`, or else every committed asset that has uncommitted changes.
///
/// An edit leaves the working tree only once it is safely in the queue. One that is refused
/// stays where it is.
pub fn capture(
    decider: &Decider,
    named: Option<&AssetRef>,
    allow: &[Rule],
    reason: Option<&str>,
) -> Result<Vec<(AssetRef, Result<Submitted>)>> {
    require_reason(allow, reason)?;
    let lock = decider.lock()?;
    let writer = decider.writer(&lock)?;
    let checkout = writer.checkout();
    let mut assets = Vec::from_iter(named.cloned());
    if named.is_none() {
        for (asset, _) in take_inventory(checkout)?.edits {
            if assets.last() != Some(&asset)
                && checkout
                    .scope_of(&asset)
                    .is_ok_and(|scope| checkout.trees.entry(&scope).is_ok_and(|entry| entry.is_some()))
            {
                assets.push(asset);
            }
        }
    }
    let mut restorations = Vec::new();
    let mut results = Vec::new();
    for asset in assets {
        let result = capture_one(decider, checkout, &asset, allow, reason).map(|(submitted, restoration)| {
            restorations.push(restoration);
            submitted
        });
        results.push((asset, result));
    }
    if !restorations.is_empty() {
        restore_committed(writer, &decider.recorder, &restorations)?;
    }
    for submitted in
        results.iter_mut().filter_map(|(_, result)| result.as_mut().ok()).filter(|_| !decider.is_dry_run())
    {
        submitted.proposal = listed_by_id(decider, submitted.id)?;
    }
    Ok(results)
}

fn capture_one(
    proposer: &Proposer,
    checkout: &Checkout,
    asset: &AssetRef,
    allow: &[Rule],
    reason: Option<&str>,
) -> Result<(Submitted, Validated)> {
    let mut view = View::strict(&proposer.stash);
    let live = read_live(proposer, &view, asset, Want::Everything)?;
    let committed = checkout.asset_in(&checkout.trees, asset, &live)?;
    for path in checkout.uncommitted(&checkout.scope_of(asset)?)? {
        checkout.require_no_only_copy(&path)?;
    }
    let change = Change::between(&committed, &live.files);
    if change.is_empty() {
        let code = if committed.is_empty() { Code::AssetNotFound } else { Code::InvalidFlagValue };
        return Err(Error::new(
            code,
            format!("{asset} has no uncommitted edit to capture"),
            "`renga status` names those that have.",
        ));
    }
    let restoration = validate::validate(asset, change.reversed(), &live, &committed).approve(&[])?;
    view.plan(asset, restoration.change());
    let submission = Submission {
        reason: reason.map(str::to_owned),
        ..Submission::new(asset.clone(), &change, "capture", Channel::Capture)
    };
    check_fields(&submission)?;
    let submitted = queue_change(proposer, &view, submission, &change, allow)?;
    // Clear the cached verdict: it assumed the committed files, which are not restored yet.
    proposer.queue.write(|| proposer.queue.remember_verdict(submitted.id, &Default::default()))?;
    Ok((submitted, restoration))
}
