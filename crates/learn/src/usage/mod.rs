//! Reading the agents' logs, and telling from them which skills are used.

pub mod about;
pub mod attribute;
pub mod ingest;
pub mod keep;
mod plan;
pub mod report;
pub(crate) mod scope;
mod steady;
