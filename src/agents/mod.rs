//! Getting coding agents to use the queue: registering renga with them, answering their hooks, and
//! installing skills for them.

mod claude;
pub mod connect;
pub mod copies;
pub mod hook;
pub mod install;
mod json;
mod launch;
mod places;
mod receipt;
mod server;
mod target;

pub use places::{Agent, Scope};
