//! What one run of the hub did.

use serde::Serialize;

use renga_core::error::Error;

/// The counts and problems of one run. It never links a member to a shared skill.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub members: usize,
    /// The outboxes that had changed.
    pub read: usize,
    pub new: usize,
    pub derived: usize,
    pub merged: usize,
    pub updated: usize,
    pub withdrawn: usize,
    /// The skills that are waiting for more contributors.
    pub waiting: usize,
    pub proposed: usize,
    /// The proposals that the policy accepted.
    pub accepted: usize,
    pub pending: usize,
    pub uses: usize,
    pub gifts: usize,
    pub by_meaning: bool,
    pub embedded: usize,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub member: String,
    pub error: String,
}

impl Problem {
    pub fn of(member: &str, error: &Error) -> Self {
        Self { member: member.to_owned(), error: error.message.clone() }
    }
}
