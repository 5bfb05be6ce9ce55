//! Putting a proposal in the queue. Nothing here can reach the stash.

use serde::Serialize;
use uuid::Uuid;

use super::assess::{Assessment, base_of};
use super::versions::Versions;
use super::{Draft, Listed, Workspace};
use crate::asset::{AssetRef, Files};
use crate::base::error::{Code, Error, Result};
use crate::base::text::{self, secrets};
use crate::change::{Change, FileChange};
use crate::queue::{
    Action, Applies, Channel, Filter, History, Proposal, Status, StoredFile, Submission, Verdict,
};
use crate::source::git::Trees;
use crate::source::stamp::Stamper;
use crate::source::{View, Want};
use crate::validate::{self, Finding, Rule};

#[derive(Debug, Serialize)]
pub struct Submitted {
    pub id: Uuid,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub status: Status,
    /// The same change was submitted before, and this is that proposal.
    pub duplicate: bool,
    pub proposal: Listed,
    pub findings: Vec<Finding>,
}

impl Submitted {
    pub(super) fn new(listed: Listed, duplicate: bool, findings: Vec<Finding>) -> Self {
        let proposal = &listed.proposal;
        Self {
            id: proposal.id,
            asset: proposal.asset.clone(),
            status: proposal.status,
            duplicate,
            proposal: listed,
            findings,
        }
    }
}

impl Workspace {
    /// Queues a draft. If its profile's rule accepts it, it is live when this returns.
    pub fn submit(&self, draft: &Draft) -> Result<Submitted> {
        let mut submitted = self.queue_draft(&View::strict(&self.stash), draft)?;
        self.apply_profiles(draft.profile.is_some().then_some(&mut submitted))?;
        Ok(submitted)
    }

    pub(super) fn queue_draft(&self, view: &View, draft: &Draft) -> Result<Submitted> {
        draft.profile.as_deref().map(|name| self.policy.profile(name)).transpose()?;
        let Versions { before, after, endings_adjusted } = self.versions(view, draft)?;
        let change = Change::between(&before, &after);
        let submission = Submission { endings_adjusted, ..draft.submission(&change)? };
        // The text of an accepted proposal, sent again, differs from live at most by the adjustment.
        if change.files().iter().all(FileChange::is_of_endings_alone)
            && let Some(accepted) = self.accepted_as(&draft.asset, &before)?
            && (change.is_empty()
                || self.submission_of(accepted)?.is_some_and(|earlier| earlier.endings_adjusted))
        {
            return Ok(Submitted::new(self.listed(accepted)?, true, Vec::new()));
        }
        if change.is_empty() {
            let message = format!("this would not change {}", draft.asset);
            return Err(Error::new(
                Code::InvalidProposal,
                message,
                "It is that way already; there is nothing to propose.",
            ));
        }
        self.queue_change(view, submission, &change, &draft.allow)
    }

    pub(crate) fn queue_change(
        &self,
        view: &View,
        submission: Submission,
        change: &Change,
        allow: &[Rule],
    ) -> Result<Submitted> {
        let asset = &submission.asset;
        let mut verdict = Verdict::watching(&submission.watched_paths());
        let stamper = Stamper::new(self.stash.root())?;
        (verdict.stamp, verdict.seen) =
            (stamper.stamp(verdict.watched()), stamper.content(verdict.watched()));
        let assessment = self.assess_change(view, asset, change, &Files::new())?;
        self.require_storable(view, asset, change, &assessment, allow)?;
        verdict.applies = Some(assessment.applies);

        let (id, duplicate) = self.queue.write(|| {
            if let Some(earlier) = self.earlier_submission(view, &submission, &assessment)? {
                if earlier.status == Status::Pending
                    && self.submission_of(earlier.id)?.is_some_and(|same| same.files == submission.files)
                {
                    self.queue.put_change(change)?;
                    self.queue.remember_verdict(earlier.id, &verdict)?;
                }
                return Ok((earlier.id, true));
            }
            let id = Uuid::new_v4();
            self.queue.put_change(change)?;
            self.queue.append(&self.event(id, &History::default(), Action::Submitted(submission.clone())))?;
            self.queue.remember_verdict(id, &verdict)?;
            Ok((id, false))
        })?;
        let listed = if duplicate {
            self.listed(id)?
        } else {
            Listed { proposal: self.queue.proposal(id)?, applies: verdict.applies }
        };
        Ok(Submitted::new(
            listed,
            duplicate,
            [assessment.findings(), &self.overlap_warnings(asset, change)].concat(),
        ))
    }

    /// Both sides of a change are stored, so both are checked, whatever the merge makes of them.
    fn require_storable(
        &self,
        view: &View,
        asset: &AssetRef,
        change: &Change,
        assessment: &Assessment,
        allow: &[Rule],
    ) -> Result<()> {
        if assessment.change() != change {
            let base = base_of(change, self.live(view, asset, Want::TouchedBy(change))?);
            validate::validate(asset, change.clone(), &base, &Files::new()).approve(allow)?;
        }
        assessment.report.clone().approve(allow)?;
        for file in change.files().iter().filter(|_| !allow.contains(&Rule::Secret)) {
            let base = text::decode(file.before.as_ref().map_or(&[], |before| &before.bytes));
            if secrets::find(&base).is_empty() {
                continue;
            }
            let repo = self.repo()?;
            let committed =
                Trees::of(repo, repo.head()?)?.read(&self.stash.repository_path(asset, &file.path)?)?;
            if let Some(secret) = secrets::first_new(&base, &text::decode(&committed.unwrap_or_default())) {
                let line = text::LineIndex::new(&base).line_of(secret.range.start);
                let message = format!(
                    "the version being replaced has {} that is not committed; remove it by hand",
                    secret.what
                );
                return Err(validate::refusal(
                    asset,
                    &[&Finding::new(Rule::Secret, &file.path, line, message)],
                ));
            }
        }
        Ok(())
    }

    pub(super) fn submission_of(&self, id: Uuid) -> Result<Option<Submission>> {
        Ok(self.queue.history(id)?.submitted().map(|(_, submission)| submission.clone()))
    }

    /// The proposal that this one repeats: the same content, or the same edit to an older base.
    fn earlier_submission(
        &self,
        view: &View,
        new: &Submission,
        assessment: &Assessment,
    ) -> Result<Option<Proposal>> {
        let results = |submission: &Submission| {
            submission.files.iter().map(|file| (file.path.clone(), file.after)).collect::<Vec<_>>()
        };
        for earlier in self.queue.look_alikes(&new.asset, new.edit_key, new.content_key())? {
            let can_stand_for_it = match (new.channel, earlier.status) {
                _ if earlier.purged => false,
                (Channel::Edit, _) => false,
                // Captured text leaves the working tree, so it must be waiting somewhere.
                (Channel::Capture, status) => status == Status::Pending,
                // What was accepted and has since been undone can be proposed again.
                (_, Status::Accepted) => assessment.applies == Applies::AlreadyApplied,
                (_, Status::Superseded) => self
                    .queue
                    .history(earlier.id)?
                    .latest()
                    .is_some_and(|event| event.action != Action::AlreadyApplied),
                _ => true,
            };
            let Some(submission) = self.submission_of(earlier.id)?.filter(|_| can_stand_for_it) else {
                continue;
            };
            if submission.files == new.files {
                return Ok(Some(earlier));
            }
            if new.channel == Channel::Capture {
                continue;
            }
            let then = self.assess(view, &earlier)?;
            // The same content on another base is the way out for one that conflicts, or that was
            // given the wrong base.
            let is_stuck = earlier.status == Status::Pending
                && (then.applies == Applies::Conflict || assessment.applies == Applies::Merges);
            let has_same_result = then.applies == assessment.applies || then.applies == Applies::Merges;
            if (results(&submission) == results(new) && !is_stuck)
                || (has_same_result && then.change() == assessment.change())
            {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    /// The accepted proposal that made the asset what `files` says.
    pub(super) fn accepted_as(&self, asset: &AssetRef, files: &Files) -> Result<Option<Uuid>> {
        let accepted =
            self.queue.proposals(&Filter { status: Some(Status::Accepted), ..Filter::on(asset) })?;
        for proposal in accepted.iter().rev() {
            let history = self.queue.history(proposal.id)?;
            let mut versions =
                history.events().iter().map(|event| event.action.files()).filter(|stored| !stored.is_empty());
            if versions.any(|stored| {
                stored.iter().all(|file| file.after == files.get(&file.path).map(StoredFile::from))
            }) {
                return Ok(Some(proposal.id));
            }
        }
        Ok(None)
    }
}
