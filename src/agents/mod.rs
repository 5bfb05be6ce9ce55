//! Getting coding agents to use the queue: registering renga with them, and answering their hooks.

mod claude;
pub mod connect;
pub mod hook;
mod json;
mod places;
mod server;
mod target;

pub use places::{Agent, Scope};
