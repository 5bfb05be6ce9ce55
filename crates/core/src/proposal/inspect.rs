//! One proposal's details, diff and patch.

use uuid::Uuid;

use super::assess::{Assessment, assess_if_pending, proposed_change};
use super::listing::Listed;
use crate::asset::AssetRef;
use crate::asset::front_matter::Document;
use crate::asset::lineage::Lineage;
use crate::change::{Change, deadline, unified};
use crate::error::Result;
use crate::queue::{Applies, Event, Evidence, Proposal, Queue, Status};
use crate::reach::Reach;
use crate::stash::View;
use crate::validate::Finding;
use crate::{Reader, text};

/// Everything on record about a proposal.
pub struct Detail {
    pub listed: Listed,
    pub evidence: Vec<Evidence>,
    pub history: Vec<Event>,
    /// As submitted; `None` if it is purged or damaged.
    pub proposed: Option<Change>,
    /// What its latest accept wrote. The `before` side is the backup.
    pub accepted: Option<Change>,
    /// Only while it is pending.
    pub assessment: Option<Assessment>,
}

impl Detail {
    /// Which agents would load the change, and what it would cost them. Only while it is pending.
    pub fn reach(&self, reader: &Reader) -> Option<Reach> {
        self.assessment
            .as_ref()
            .map(|assessment| Reach::of(&reader.stash, &self.listed.proposal.asset, assessment.change()))
    }

    /// What accepting it would change, or what it changed or proposed.
    pub fn change_to_show(&self) -> Option<&Change> {
        let landed = self.accepted.as_ref().filter(|_| self.listed.proposal.status == Status::Accepted);
        self.assessment
            .as_ref()
            .map(Assessment::change)
            .filter(|change| !change.is_empty())
            .or(landed)
            .or(self.proposed.as_ref())
    }

    /// The lineage in the proposed main file's front matter.
    pub fn lineage(&self) -> Lineage {
        let main = self.proposed.as_ref().and_then(|change| change.main_file(&self.listed.proposal.asset));
        let text = main.and_then(|file| file.after.as_ref()?.text());
        text.map(|text| Lineage::of(&Document::parse(text))).unwrap_or_default()
    }

    pub fn findings(&self) -> &[Finding] {
        self.assessment.as_ref().map_or(&[], Assessment::findings)
    }
}

/// What accepting a pending proposal would change, or what a decided one changed or proposed.
pub struct Diff {
    pub proposal: Proposal,
    pub change: Change,
    pub assessment: Option<Assessment>,
}

impl Diff {
    pub fn applies(&self) -> Option<Applies> {
        self.assessment.as_ref().map(|assessment| assessment.applies)
    }

    pub fn findings(&self) -> &[Finding] {
        self.assessment.as_ref().map_or(&[], Assessment::findings)
    }
}

pub fn proposal_detail(reader: &Reader, proposal: &Proposal) -> Result<Detail> {
    let history = reader.queue.history(proposal.id)?;
    let mut assessment = assess_if_pending(reader, &View::new(&reader.stash), proposal)?;
    if let Some(Assessment { report, .. }) = &mut assessment {
        reader.warnings(&proposal.asset, report.change()).into_iter().for_each(|warning| report.add(warning));
    }
    let accept = history.last_accept().filter(|_| !proposal.erased);
    Ok(Detail {
        listed: Listed::assessed(proposal.clone(), assessment.as_ref()),
        evidence: history.submitted().map(|(_, submission)| submission.evidence.clone()).unwrap_or_default(),
        proposed: proposed_change(reader, proposal, &history).ok(),
        accepted: accept.and_then(|event| reader.queue.get_change(event.action.files()).ok()),
        history: history.events().to_vec(),
        assessment,
    })
}

/// The text of the file that [`proposed_main_file`] picks.
pub fn proposed_text(reader: &Reader, id: Uuid) -> Option<String> {
    proposed_main_file(&reader.queue, id).map(|(_, bytes)| text::decode(&bytes).into_owned())
}

pub fn proposal_diff(reader: &Reader, view: &View, proposal: &Proposal) -> Result<Diff> {
    let history = reader.queue.history(proposal.id)?;
    let assessment = assess_if_pending(reader, view, proposal)?;
    let change = match (&assessment, history.standing_accepts().first()) {
        (Some(assessment), _)
            if !assessment.change().is_empty() || assessment.applies != Applies::Invalid =>
        {
            assessment.change().clone()
        }
        (None, Some(landing)) if !proposal.erased => reader.queue.get_change(&landing.files)?,
        _ => proposed_change(reader, proposal, &history)?,
    };
    Ok(Diff { proposal: proposal.clone(), change, assessment })
}

/// A patch that `git apply` takes at the repository's root.
pub fn as_patch(reader: &Reader, diff: &Diff) -> Result<String> {
    let deadline = deadline::deadline();
    let blob_id = |bytes: &[u8]| Ok(reader.repo()?.blob_id(bytes)?.to_string());
    let write = |file: &crate::change::FileChange| {
        let path = reader
            .stash
            .repository_path(&diff.proposal.asset, &file.path)
            .unwrap_or_else(|_| reader.stash.in_repository(&text::one_line(&file.path)));
        unified::write(file, &path, deadline, blob_id)
    };
    diff.change.files().iter().map(write).collect()
}

/// A proposal's asset and the new bytes of its main file. If it leaves the main file alone, the first
/// file that it writes is used.
pub fn proposed_main_file(queue: &Queue, id: Uuid) -> Option<(AssetRef, Vec<u8>)> {
    let history = queue.history(id).ok()?;
    let (_, submission) = history.submitted()?;
    let written = submission.files.iter().filter(|file| file.after.is_some());
    let file = written.min_by_key(|file| !submission.asset.is_main_path(&file.path))?;
    Some((submission.asset.clone(), queue.get(file.after?.sha256).ok()??))
}
