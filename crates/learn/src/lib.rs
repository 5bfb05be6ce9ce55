//! Learning from agents' logs and from questions. This crate does not depend on `renga-review`, so a
//! generator can propose and cannot decide.
//!
//! ```no_run
//! fn generate(proposer: &renga_core::Proposer, draft: &renga_core::propose::Draft) {
//!     let _ = renga_core::propose::submit::submit(proposer, draft);
//! }
//! ```
//!
//! It cannot name the functions that decide:
//!
//! ```compile_fail,E0432
//! use renga_review::decide::bulk::accept_many;
//! ```
//!
//! Nor can it record a decision in the queue that it is given:
//!
//! ```compile_fail,E0599
//! fn generate(proposer: &renga_core::Proposer, accepted: &renga_core::queue::Event) {
//!     let _ = proposer.queue.append(accepted);
//! }
//! ```
//!
//! ```compile_fail,E0616
//! fn generate(proposer: &renga_core::Proposer, accepted: &renga_core::queue::Event) {
//!     let _ = proposer.recorder.append(accepted);
//! }
//! ```

pub mod generate;
pub mod improve;
pub mod language_model;
pub mod logs;
pub mod model_status;
pub mod recipe;
pub mod usage;
