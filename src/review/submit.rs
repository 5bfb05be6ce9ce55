//! Putting a proposal in the queue. Nothing here can reach the stash.

use serde::Serialize;
use uuid::Uuid;

use super::assess::{Assessment, base_of};
use super::versions::Versions;
use super::{Draft, Listed, Workspace};
use crate::asset::{AssetRef, Files};
use crate::base::error::{Code, Error, Result};
use crate::base::text;
use crate::change::{Change, FileChange};
use crate::privacy::secrets;
use crate::queue::{Action, History, Status, Submission, Verdict};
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
        assessment.enter_in(&mut verdict);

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
            Listed::with_verdict(self.queue.proposal(id)?, &verdict)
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
}
