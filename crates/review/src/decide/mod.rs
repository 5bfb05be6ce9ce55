//! What a person or a person's rule does to a proposal, and a person's own direct writes.

pub mod accept;
pub mod auto;
pub mod bulk;
pub mod capture;
pub mod direct;
pub mod edit;
pub mod import;
mod land;
pub mod outcome;
mod passwords;
pub mod reject;
pub mod remember;
pub mod reopen;
pub mod revert;
pub mod round;
pub(crate) mod rule;
pub mod undo;
