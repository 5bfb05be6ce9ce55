//! What one run of the hub did.

use serde::Serialize;

use renga_core::error::Error;

/// It pairs no member with a skill that is shared.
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
    /// For more contributors.
    pub waiting: usize,
    pub proposed: usize,
    /// By the policy.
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
