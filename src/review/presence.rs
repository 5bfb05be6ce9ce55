//! Whether what was accepted is on this branch. A decision stands wherever its commit goes.

use std::collections::BTreeSet;

use uuid::Uuid;

use super::Workspace;
use super::unreviewed::OutsideChange;
use crate::asset::AssetRef;
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::queue::{Action, Applies, Filter, History, Proposal, Status};
use crate::source::View;
use crate::source::git::Repo;
use crate::source::git::log::Walk;

impl Workspace {
    /// Content decides where it can, since history may have been rewritten. Where later edits
    /// have blurred the change, its commit does.
    pub(super) fn is_on_this_branch(&self, proposal: &Proposal) -> Result<bool> {
        match self.assess_undo(proposal, &self.queue.history(proposal.id)?).map(|undo| undo.applies) {
            Ok(Applies::AlreadyApplied) => Ok(false),
            Ok(Applies::Conflict) | Err(_) => {
                let repo = self.repo()?;
                let head = repo.head()?;
                let is_in_history = proposal
                    .commit
                    .as_ref()
                    .and_then(|id| id.parse().ok())
                    .is_some_and(|commit| repo.contains(head, commit));
                Ok(is_in_history
                    || self.assess(&View::new(&self.stash), proposal)?.applies == Applies::AlreadyApplied)
            }
            Ok(_) => Ok(true),
        }
    }

    /// Those of `accepted` that neither `history` nor the live content shows.
    pub(super) fn absent_from<'p>(
        &self,
        history: &Walk,
        accepted: &'p [Proposal],
    ) -> Result<Vec<&'p Proposal>> {
        let view = View::new(&self.stash);
        let mut absent = Vec::new();
        for proposal in accepted
            .iter()
            .filter(|proposal| !history.proposals.contains_key(&proposal.id) && !proposal.purged)
        {
            let is_absent = match self.assess(&view, proposal)?.applies {
                // After a squash, later changes to the same lines blur this one.
                Applies::Conflict => proposal.commit.is_some() && !self.is_overtaken(proposal)?,
                Applies::AlreadyApplied => false,
                _ => !self.is_on_this_branch(proposal)?,
            };
            absent.extend(is_absent.then_some(proposal));
        }
        Ok(absent)
    }

    /// Whether a later accept was made on top of this one, and is live.
    fn is_overtaken(&self, proposal: &Proposal) -> Result<bool> {
        let later = self.queue.proposals(&Filter {
            status: Some(Status::Accepted),
            updated_since: Some(proposal.updated_at),
            ..Filter::on(&proposal.asset)
        })?;
        let mut versions = Vec::new();
        for candidate in later {
            let history = self.queue.history(candidate.id)?;
            let files: Vec<_> =
                history.standing_accepts().into_iter().flat_map(|landing| landing.files.clone()).collect();
            let follows = files.iter().any(|file| versions.contains(&file.before));
            if follows && self.is_on_this_branch(&candidate)? {
                return Ok(true);
            }
            if follows || candidate.id == proposal.id {
                versions.extend(files.iter().map(|file| file.after));
            }
        }
        Ok(false)
    }

    /// Whether its change is live here although its accept no longer stands: it was reverted on
    /// another branch, or overruled from one that never had it.
    pub(super) fn lingers(&self, proposal: &Proposal) -> Result<bool> {
        let history = self.queue.history(proposal.id)?;
        let Some(last) = history.events().iter().rfind(|event| event.action.landing().is_some()) else {
            return Ok(false);
        };
        let repo = self.repo()?;
        // What is live after a revert on this very branch has been put there by something else.
        let is_undone_here = match &last.action {
            Action::Reverted(revert) => revert
                .commit
                .as_ref()
                .and_then(|id| id.parse().ok())
                .is_some_and(|commit| repo.contains(repo.head().ok().flatten(), commit)),
            _ => false,
        };
        Ok(history.standing_accepts().is_empty() && !is_undone_here && self.can_be_undone(proposal, &history))
    }

    /// Those that were reverted lately, or rejected on an asset with `outside` changes, and are still live.
    pub(super) fn lingering(&self, since: Time, outside: &[OutsideChange]) -> Result<Vec<Proposal>> {
        let mut found = self
            .queue
            .proposals(&Filter { updated_since: Some(since), ..Filter::with_status(Status::Reverted) })?;
        let assets: BTreeSet<AssetRef> =
            outside.iter().filter_map(|change| change.asset.parse().ok()).collect();
        for asset in &assets {
            found.extend(self.queue.proposals(&Filter::on(asset).only(Status::Rejected))?);
        }
        found.retain(|proposal| self.lingers(proposal).unwrap_or(false));
        Ok(found)
    }

    pub(super) fn can_be_undone(&self, proposal: &Proposal, history: &History) -> bool {
        self.assess_undo(proposal, history)
            .is_ok_and(|undo| !matches!(undo.applies, Applies::AlreadyApplied | Applies::Conflict))
    }
}

/// Those of `accepted` whose commit is `here`, and on no remote branch.
pub(super) fn unpushed(
    repo: &Repo,
    remote_tips: &[gix::ObjectId],
    since: Time,
    here: &Walk,
    accepted: &[Proposal],
) -> Result<Vec<Uuid>> {
    let pushed = repo.walk(remote_tips.iter().copied(), Some(since))?.proposals;
    Ok(accepted
        .iter()
        .map(|proposal| proposal.id)
        .filter(|id| here.proposals.contains_key(id) && !pushed.contains_key(id))
        .collect())
}
