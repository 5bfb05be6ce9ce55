//! Talking to other repositories, through the user's own git and its credentials.

pub(crate) mod file_store;
mod reference;

pub use reference::{RemoteRef, Session};
