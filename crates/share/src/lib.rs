//! Sharing through git: a team's queue, and an organisation's catalogue.

pub mod org;
mod remote;
pub mod sync;
mod upstream;
