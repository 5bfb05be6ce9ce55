//! Agents' logs: finding them, reading each kind into one conversation type, and keeping what
//! generators need. Logs are only ever read.

mod conversation;
pub mod find;
mod json;
pub mod marker;
mod opencode_store;
pub mod read;
mod readers;
pub mod store;
mod time;
mod transcript;
pub mod uses;

pub use crate::config::Origin;
pub use conversation::{Conversation, Entry, Kind, Said, Tool};
pub use transcript::Tally;

/// A stable 64-bit name for a list of values.
fn key_of<const N: usize>(parts: [&[u8]; N]) -> i64 {
    let digest = crate::asset::Digest::of_parts(parts);
    digest.0[..8].iter().fold(0, |key, &byte| key << 8 | i64::from(byte))
}
