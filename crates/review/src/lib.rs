//! Deciding proposals. The write path is private to this crate, so nothing else can change a stash.
//!
//! ```no_run
//! use renga_review::decide::accept::{Consent, accept};
//! fn decide(decider: &renga_review::Decider, proposal: &renga_core::queue::Proposal) {
//!     let _ = accept(decider, proposal, &Consent::default());
//! }
//! ```
//!
//! A handle that only proposes cannot accept:
//!
//! ```compile_fail,E0308
//! use renga_review::decide::accept::{Consent, accept};
//! fn decide(proposer: &renga_core::Proposer, proposal: &renga_core::queue::Proposal) {
//!     let _ = accept(proposer, proposal, &Consent::default());
//! }
//! ```
//!
//! No other crate can reach the write path, or take git's locks:
//!
//! ```compile_fail,E0603
//! use renga_review::write::write_asset_to_source;
//! ```
//!
//! ```compile_fail,E0624
//! fn write(decider: &renga_review::Decider) {
//!     let _ = decider.writer(&decider.lock().unwrap());
//! }
//! ```
//!
//! The write path takes only what the validator has passed, and nothing else can make that:
//!
//! ```compile_fail,E0423
//! fn forge(report: renga_core::validate::Report) -> renga_core::validate::Validated {
//!     renga_core::validate::Validated(report)
//! }
//! ```

pub mod audit;
pub mod decide;
mod decider;
mod open;
pub mod upkeep;
mod write;

pub use self::open::{open, open_assets};
pub use decider::Decider;
pub use write::{Hooks, StashLock};
