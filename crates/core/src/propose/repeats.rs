//! Recognising a change that has been submitted before.

use uuid::Uuid;

use crate::Reader;
use crate::asset::{AssetRef, Files};
use crate::error::Result;
use crate::proposal::assess::{Assessment, assess_proposal};
use crate::queue::{Action, Applies, Channel, Filter, Proposal, Status, StoredFile, Submission};
use crate::stash::View;

pub fn submission_of(reader: &Reader, id: Uuid) -> Result<Option<Submission>> {
    Ok(reader.queue.history(id)?.submitted().map(|(_, submission)| submission.clone()))
}

/// The proposal that this one repeats: the same change, or the same edit to an older base.
pub(crate) fn earlier_submission(
    reader: &Reader,
    view: &View,
    new: &Submission,
    assessment: &Assessment,
) -> Result<Option<Proposal>> {
    for earlier in reader.queue.look_alikes(&new.asset, new.edit_key, new.content_key())? {
        let can_stand_for_it = match (new.channel, earlier.status) {
            _ if earlier.purged => false,
            (Channel::Edit, _) => false,
            // Captured text leaves the working tree, so it must be waiting somewhere.
            (Channel::Capture, status) => status == Status::Pending,
            // What was accepted and has since been undone can be proposed again.
            (_, Status::Accepted) => assessment.applies == Applies::AlreadyApplied,
            (_, Status::Superseded) => reader
                .queue
                .history(earlier.id)?
                .latest()
                .is_some_and(|event| event.action != Action::AlreadyApplied),
            _ => true,
        };
        let Some(submission) = submission_of(reader, earlier.id)?.filter(|_| can_stand_for_it) else {
            continue;
        };
        if submission.files == new.files {
            return Ok(Some(earlier));
        }
        if new.channel == Channel::Capture {
            continue;
        }
        let then = assess_proposal(reader, view, &earlier)?;

        let has_same_result = then.applies == assessment.applies || then.applies == Applies::Merges;
        if has_same_result && then.change() == assessment.change() {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

/// The newest accepted proposal whose resulting files match `files`.
pub fn accepted_as(reader: &Reader, asset: &AssetRef, files: &Files) -> Result<Option<Uuid>> {
    let accepted = reader.queue.proposals(&Filter::on(asset).only(Status::Accepted))?;
    for proposal in accepted.iter().rev() {
        let history = reader.queue.history(proposal.id)?;
        let mut versions =
            history.events().iter().map(|event| event.action.files()).filter(|stored| !stored.is_empty());
        if versions
            .any(|stored| stored.iter().all(|file| file.after == files.get(&file.path).map(StoredFile::from)))
        {
            return Ok(Some(proposal.id));
        }
    }
    Ok(None)
}
