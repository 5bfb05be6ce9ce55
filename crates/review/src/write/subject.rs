//! What a commit message says of one proposal.

use renga_core::queue::{Proposal, Submission};

/// What a commit message says of a proposal.
#[derive(Clone, Debug)]
pub struct Subject {
    pub(crate) generator: String,
    pub(crate) confidence: Option<f64>,
    pub(crate) reason: Option<String>,
}

impl From<&Proposal> for Subject {
    fn from(proposal: &Proposal) -> Self {
        Self {
            generator: proposal.generator.to_string(),
            confidence: proposal.confidence,
            reason: proposal.reason.clone(),
        }
    }
}

impl From<&Submission> for Subject {
    fn from(submission: &Submission) -> Self {
        Self {
            generator: submission.generator.to_string(),
            confidence: submission.confidence,
            reason: submission.reason.clone(),
        }
    }
}
