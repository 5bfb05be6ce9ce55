//! Putting a proposal in the queue.

use serde::Serialize;
use uuid::Uuid;

use super::Draft;
use super::repeats::{accepted_as, earlier_submission, submission_of};
use super::versions::{Versions, versions_of};
use crate::asset::{AssetRef, Files};
use crate::change::{Change, FileChange};
use crate::error::{Code, Error, Result};
use crate::git::Trees;
use crate::live::files::read_live;
use crate::privacy::secrets;
use crate::proposal::assess::{Assessment, assess_change, base_of};
use crate::proposal::listing::{Listed, listed_by_id};
use crate::proposer::Proposer;
use crate::queue::{Status, Submission, Verdict};
use crate::stash::stamp::Stamper;
use crate::stash::{View, Want};
use crate::validate::{self, Finding, Rule};
use crate::{Reader, text};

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
    /// It was submitted under a profile, whose rule may accept it.
    #[serde(skip)]
    pub has_profile: bool,
}

impl Submitted {
    pub fn new(listed: Listed, duplicate: bool, findings: Vec<Finding>) -> Self {
        let proposal = &listed.proposal;
        Self {
            id: proposal.id,
            asset: proposal.asset.clone(),
            status: proposal.status,
            duplicate,
            proposal: listed,
            has_profile: false,
            findings,
        }
    }
}

/// Queues a draft, which stays pending until a person or `renga-review`'s auto-accept decides it.
pub fn submit(proposer: &Proposer, draft: &Draft) -> Result<Submitted> {
    queue_draft(proposer, &View::strict(&proposer.stash), draft)
}

pub(crate) fn queue_draft(proposer: &Proposer, view: &View, draft: &Draft) -> Result<Submitted> {
    draft.profile.as_deref().map(|name| proposer.policy.profile(name)).transpose()?;
    let Versions { before, after, endings_adjusted } = versions_of(proposer, view, draft)?;
    let change = Change::between(&before, &after);
    let submission = Submission { endings_adjusted, ..draft.submission(&change)? };
    // An accepted proposal that is sent again differs from live at most in its line endings.
    if change.files().iter().all(FileChange::is_of_endings_alone)
        && let Some(accepted) = accepted_as(proposer, &draft.asset, &before)?
        && (change.is_empty()
            || submission_of(proposer, accepted)?.is_some_and(|earlier| earlier.endings_adjusted))
    {
        return Ok(Submitted::new(listed_by_id(proposer, accepted)?, true, Vec::new()));
    }
    if change.is_empty() {
        let message = format!("this would not change {}", draft.asset);
        return Err(Error::new(
            Code::InvalidProposal,
            message,
            "It is that way already; there is nothing to propose.",
        ));
    }
    let submitted = queue_change(proposer, view, submission, &change, &draft.allow)?;
    Ok(Submitted { has_profile: draft.profile.is_some(), ..submitted })
}

pub fn queue_change(
    proposer: &Proposer,
    view: &View,
    submission: Submission,
    change: &Change,
    allow: &[Rule],
) -> Result<Submitted> {
    let asset = &submission.asset;
    let mut verdict = Verdict::watching(&submission.watched_paths());
    let stamper = Stamper::new(proposer.stash.root())?;
    (verdict.stamp, verdict.seen) = (stamper.stamp(verdict.watched()), stamper.content(verdict.watched()));
    let assessment = assess_change(proposer, view, asset, change, None)?;
    require_storable(proposer, view, asset, change, &assessment, allow)?;
    assessment.enter_in(&mut verdict);

    let (id, duplicate) = proposer.queue.write(|| {
        if let Some(earlier) = earlier_submission(proposer, view, &submission, &assessment)? {
            if earlier.status == Status::Pending
                && submission_of(proposer, earlier.id)?.is_some_and(|same| same.files == submission.files)
            {
                proposer.queue.put_change(change)?;
                proposer.queue.remember_verdict(earlier.id, &verdict)?;
            }
            return Ok((earlier.id, true));
        }
        proposer.queue.put_change(change)?;
        let id = proposer.add_proposal(submission.clone())?;
        proposer.queue.remember_verdict(id, &verdict)?;
        Ok((id, false))
    })?;
    let listed = if duplicate {
        listed_by_id(proposer, id)?
    } else {
        Listed::with_verdict(proposer.queue.proposal(id)?, &verdict)
    };
    Ok(Submitted::new(listed, duplicate, [assessment.findings(), &proposer.warnings(asset, change)].concat()))
}

/// Refuses a change that has errors as proposed or as merged, or whose base holds an uncommitted
/// secret. The base is checked because the queue stores it too.
fn require_storable(
    reader: &Reader,
    view: &View,
    asset: &AssetRef,
    change: &Change,
    assessment: &Assessment,
    allow: &[Rule],
) -> Result<()> {
    if assessment.change() != change {
        let base = base_of(change, read_live(reader, view, asset, Want::TouchedBy(change))?);
        validate::validate(asset, change.clone(), &base, &Files::new()).approve(allow)?;
    }
    assessment.report.clone().approve(allow)?;
    for file in change.files().iter().filter(|_| !allow.contains(&Rule::Secret)) {
        let base = text::decode(file.before.as_ref().map_or(&[], |before| &before.bytes));
        if secrets::find(&base).is_empty() {
            continue;
        }
        let repo = reader.repo()?;
        let committed =
            Trees::of(repo, repo.head()?)?.read(&reader.stash.repository_path(asset, &file.path)?)?;
        if let Some(secret) = secrets::first_new(&base, &text::decode(&committed.unwrap_or_default())) {
            let line = text::LineIndex::new(&base).line_of(secret.range.start);
            let message = format!(
                "the version being replaced has {} that is not committed; remove it by hand",
                secret.what
            );
            return Err(validate::refusal(asset, &[&Finding::new(Rule::Secret, &file.path, line, message)]));
        }
    }
    Ok(())
}
