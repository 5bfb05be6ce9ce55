//! Undoing one accepted proposal, and keeping whatever came after it.

use super::Workspace;
use super::accept::Decided;
use super::assess::Assessment;
use super::fields::check_note;
use super::lookup::wrong_status;
use crate::asset::Files;
use crate::base::error::{Code, Error, Result};
use crate::base::text::shell_word;
use crate::queue::Status;
use crate::queue::{Action, Applies, History, Landing, Proposal};
use crate::source::View;
use crate::source::git::Trees;
use crate::source::write::{StashLock, write_asset_to_source};

impl Workspace {
    pub fn revert(&self, proposal: &Proposal, reason: Option<&str>) -> Result<Decided> {
        reason.map(|reason| check_note("reason", reason)).transpose()?;
        self.revert_under(&self.lock()?, proposal, reason)
    }

    pub(super) fn revert_under(
        &self,
        lock: &StashLock,
        proposal: &Proposal,
        reason: Option<&str>,
    ) -> Result<Decided> {
        let proposal = self.queue.proposal(proposal.id)?;
        let history = self.queue.history(proposal.id)?;
        if history.standing_accepts().is_empty() && !self.lingers(&proposal)? {
            return Err(wrong_status(&proposal, "reverted"));
        }
        let writer = self.writer(lock)?;
        let undo = self.assess_undo(&proposal, &history)?;
        let (id, asset) = (proposal.short_id(), shell_word(proposal.asset.as_str()));
        let refusal = match undo.applies {
            Applies::Conflict => Some(Error::new(
                Code::Conflict,
                format!("undoing proposal {id} conflicts with later changes: {}", undo.describe_conflicts()),
                format!("Revert those first (see `renga log {asset}`), or submit the text that you want."),
            )),
            Applies::AlreadyApplied => Some(Error::new(
                Code::Conflict,
                format!("the change of proposal {id} is not on this branch, so there is nothing to undo"),
                format!(
                    "Pull or switch to the branch that has it, or bring it back with `renga proposal reopen {id}`."
                ),
            )),
            _ => None,
        };
        if let Some(refusal) = refusal {
            return writer.checkout().require_committed(&proposal.asset, undo.change()).and(Err(refusal));
        }
        let landing = Landing { reason: reason.map(str::to_owned), ..Landing::default() };
        let event = self.event(proposal.id, &history, Action::Reverted(landing));
        let hint = format!("Submit the text that you want for {asset}, and accept that.");
        let validated = undo.report.approve(&[]).map_err(|error| Error { hint, ..error })?;
        let write = writer.prepare(validated, (&proposal).into(), vec![event])?;
        write_asset_to_source(writer, &self.queue, vec![write], Vec::new())?;
        self.decided(proposal.id)
    }

    pub fn can_revert(&self, proposal: &Proposal) -> bool {
        let is_here = if proposal.status == Status::Accepted {
            self.is_on_this_branch(proposal)
        } else {
            self.lingers(proposal)
        };
        is_here.unwrap_or(false)
    }

    /// What undoing an accepted proposal would do. If clones accepted it separately, the accept
    /// that is on this branch is the one to undo.
    pub(super) fn assess_undo(&self, proposal: &Proposal, history: &History) -> Result<Assessment> {
        let id = proposal.short_id();
        let mut undos = Vec::new();
        let mut accepts = history.standing_accepts();
        if accepts.is_empty() {
            accepts.extend(history.last_accept().and_then(|event| event.action.landing()));
        }
        for landing in accepts {
            let undo =
                self.queue.get_change(&landing.files).map(|change| change.reversed()).map_err(|_| {
                    let commit = landing.commit.as_deref().unwrap_or("COMMIT");
                    let cause = if proposal.erased { "was purged" } else { "is damaged or was never kept" };
                    Error::new(
                        Code::QueueDamaged,
                        format!("the backup of proposal {id} {cause}"),
                        format!("Undo it with `git revert {commit:.12}`."),
                    )
                })?;
            let backup = if history.has(&Action::Fetched) {
                self.once_committed(proposal, undo.results())?
            } else {
                undo.results()
            };
            undos.push(self.assess_change(&View::strict(&self.stash), &proposal.asset, &undo, &backup)?);
        }
        let rank = |undo: &Assessment| {
            [Applies::Clean, Applies::Merges, Applies::Invalid, Applies::Conflict]
                .iter()
                .position(|applies| *applies == undo.applies)
                .unwrap_or(usize::MAX)
        };
        undos.into_iter().min_by_key(rank).ok_or_else(|| wrong_status(proposal, "reverted"))
    }

    /// A fetched backup is only someone's word. It is excused its findings where history has it.
    fn once_committed(&self, proposal: &Proposal, mut backup: Files) -> Result<Files> {
        let repo = self.repo()?;
        let mut known = Vec::new();
        for (path, file) in &backup {
            let inside = self.stash.repository_path(&proposal.asset, path)?;
            let id = repo.blob_id(&file.bytes)?;
            for commit in repo.commits_touching(&inside, 100)? {
                known.extend(
                    Trees::of(repo, Some(commit))?
                        .entry(&inside)?
                        .filter(|entry| entry.id == id)
                        .map(|_| path.clone()),
                );
            }
        }
        backup.retain(|path, _| known.contains(path));
        Ok(backup)
    }
}
