//! The result of deciding a proposal.

use std::path::PathBuf;

use serde::Serialize;
use uuid::Uuid;

use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::error::{Code, Error, Result};
use renga_core::git::CommitId;
use renga_core::proposal::listing::Listed;
use renga_core::queue::{Proposal, Status};
use renga_core::remedy::Remedy;
use renga_core::validate::Finding;

/// The event that gives a proposal its status.
pub fn latest_decision(reader: &Reader, id: Uuid) -> Result<Uuid> {
    Ok(reader.queue.history(id)?.latest().map(|event| event.id).unwrap_or_default())
}

/// A proposal that has just been decided.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decided {
    pub id: Uuid,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub source: String,
    pub asset_path: PathBuf,
    /// `None` if nothing was committed.
    pub commit: Option<CommitId>,
    /// The id of the event that records the decision, which an undo must name.
    #[serde(skip)]
    pub decision: Uuid,
    pub proposal: Listed,
    /// The cautions on a proposal that was accepted by its id.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<Finding>,
}

/// What became of one proposal among many.
#[derive(Debug)]
pub struct Outcome {
    pub proposal: Proposal,
    pub result: Result<Decided>,
}

impl Outcome {
    /// Whether the decision succeeded and left the proposal with `status`. A proposal that was
    /// already applied succeeds without being accepted.
    pub fn ended_as(&self, status: Status) -> bool {
        self.result.as_ref().is_ok_and(|decided| decided.proposal.proposal.status == status)
    }
}

pub(crate) fn decided_as(reader: &Reader, id: Uuid) -> Result<Decided> {
    let proposal = reader.queue.proposal(id)?;
    Ok(Decided {
        id,
        asset: proposal.asset.clone(),
        source: proposal.generator.to_string(),
        asset_path: reader.stash.root().join(proposal.asset.main_path()),
        commit: proposal.commit.filter(|_| matches!(proposal.status, Status::Accepted | Status::Reverted)),
        decision: latest_decision(reader, id)?,
        proposal: proposal.into(),
        cautions: Vec::new(),
    })
}

pub(crate) fn result_changed(proposal: &Proposal) -> Error {
    Error::new(
        Code::ResultChanged,
        format!("{} has changed since that diff was shown", proposal.asset),
        Remedy::LookAgain(proposal.short_id()),
    )
}
