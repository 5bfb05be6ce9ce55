//! Turning a draft into a pending proposal.

pub mod batch;
mod draft;
pub mod fields;
pub mod repeats;
pub mod submit;
pub mod versions;

pub use draft::{Content, Draft, NewFile};
