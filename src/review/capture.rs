//! Turning uncommitted edits into proposals, and putting the committed files back.

use super::Workspace;
use super::fields::{check_fields, require_reason};
use super::submit::Submitted;
use crate::asset::AssetRef;
use crate::base::error::{Code, Error, Result};
use crate::change::Change;
use crate::queue::{Channel, Submission};
use crate::source::git::Checkout;
use crate::source::write::restore_committed;
use crate::source::{View, Want};
use crate::validate::{self, Rule, Validated};

impl Workspace {
    /// Captures `named`, or else every committed asset that has uncommitted changes.
    ///
    /// An edit leaves the working tree only once it is safely in the queue. One that is refused
    /// stays where it is.
    pub fn capture(
        &self,
        named: Option<&AssetRef>,
        allow: &[Rule],
        reason: Option<&str>,
    ) -> Result<Vec<(AssetRef, Result<Submitted>)>> {
        require_reason(allow, reason)?;
        let lock = self.lock()?;
        let writer = self.writer(&lock)?;
        let checkout = writer.checkout();
        let mut assets = Vec::from_iter(named.cloned());
        if named.is_none() {
            for (asset, _) in self.uncommitted(checkout)? {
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
            let result = self.capture_one(checkout, &asset, allow, reason).map(|(submitted, restoration)| {
                restorations.push(restoration);
                submitted
            });
            results.push((asset, result));
        }
        if !restorations.is_empty() {
            restore_committed(writer, &self.queue, &restorations)?;
        }
        for submitted in
            results.iter_mut().filter_map(|(_, result)| result.as_mut().ok()).filter(|_| !self.is_dry_run())
        {
            submitted.proposal = self.listed(submitted.id)?;
        }
        Ok(results)
    }

    fn capture_one(
        &self,
        checkout: &Checkout,
        asset: &AssetRef,
        allow: &[Rule],
        reason: Option<&str>,
    ) -> Result<(Submitted, Validated)> {
        let mut view = View::strict(&self.stash);
        let live = self.live(&view, asset, Want::Everything)?;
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
        let submitted = self.queue_change(&view, submission, &change, allow)?;
        // The verdict was reached on files that are not yet back in place.
        self.queue.write(|| self.queue.remember_verdict(submitted.id, &Default::default()))?;
        Ok((submitted, restoration))
    }
}
