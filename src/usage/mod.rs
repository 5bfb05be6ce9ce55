//! Reading the agents' logs, and telling from them which skills are used.

pub mod about;
pub mod ingest;
mod keep;
mod plan;
pub mod report;
pub mod scope;
mod steady;
