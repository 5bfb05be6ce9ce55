//! Reading the agents' logs, and telling from them which skills are used.

pub mod ingest;
pub mod report;
pub mod scope;
