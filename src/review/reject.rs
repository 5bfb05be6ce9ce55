//! Turning proposals down, with a reason that their generator can read.

use super::Workspace;
use super::accept::{Decided, Outcome};
use super::fields::check_note;
use crate::base::error::{Code, Error, Result};
use crate::queue::{Action, Proposal};

impl Workspace {
    pub fn reject(&self, proposal: &Proposal, reason: &str) -> Result<Decided> {
        self.reject_many(std::slice::from_ref(proposal), reason)?.remove(0).result
    }

    pub fn reject_many(&self, proposals: &[Proposal], reason: &str) -> Result<Vec<Outcome>> {
        if reason.trim().is_empty() {
            let hint = "Add --reason TEXT. The generator is told, so that it does not propose this again.";
            return Err(Error::new(Code::MissingRequiredArgument, "rejecting needs a reason", hint));
        }
        check_note("reason", reason)?;
        let _lock = self.lock()?;
        self.queue.write(|| {
            let mut outcomes = Vec::new();
            for proposal in proposals {
                let result = match self
                    .still_pending(proposal, "rejected")
                    .and_then(|current| self.require_not_live(&current))
                {
                    Ok(()) => Ok(self
                        .record(proposal.id, Action::Rejected { reason: reason.to_owned() })
                        .and_then(|()| self.decided(proposal.id))?),
                    Err(refusal) => Err(refusal),
                };
                outcomes.push(Outcome { proposal: proposal.clone(), result });
            }
            Ok(outcomes)
        })
    }

    /// For a reviewer's one key: rejects, or reverts a contested proposal whose change is live here.
    pub fn turn_down(&self, proposal: &Proposal, reason: &str) -> Result<Decided> {
        if self.is_contested_and_live(proposal)? {
            self.revert(proposal, Some(reason))
        } else {
            self.reject(proposal, reason)
        }
    }

    fn is_contested_and_live(&self, proposal: &Proposal) -> Result<bool> {
        Ok(proposal.contested && self.can_be_undone(proposal, &self.queue.history(proposal.id)?))
    }

    /// Rejecting a contested proposal that someone accepted would leave it live with no way back.
    fn require_not_live(&self, proposal: &Proposal) -> Result<()> {
        if self.is_contested_and_live(proposal)? {
            let id = proposal.short_id();
            return Err(Error::usage(
                format!("proposal {id} is contested, and its change is live on this branch"),
                format!(
                    "Take it out with `renga proposal revert {id}`, or keep it with `renga proposal accept {id}`."
                ),
            ));
        }
        Ok(())
    }
}
