//! Getting coding agents to use the queue: registering renga with them, and answering their hooks.

pub mod connect;
pub mod hook;
mod json;
mod places;

pub use places::{Agent, Scope};
