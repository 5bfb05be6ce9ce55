//! Models: one that turns sentences into vectors, in this process, and one that writes, elsewhere.
//!
//! Only the personal settings choose them, and only the environment holds their keys.

pub mod embedding;
pub mod language;
mod retry;
pub mod status;
