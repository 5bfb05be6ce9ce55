//! Agents' logs: finding them, reading each kind into one conversation type, and keeping what
//! generators need. Logs are only ever read.

mod conversation;
pub mod find;
mod json;
mod opencode_store;
pub mod read;
mod readers;
pub mod store;
mod time;
mod transcript;

pub use self::conversation::{Conversation, Entry, LogFormat, Tool, Turn};
pub use self::transcript::Tally;
pub use renga_core::settings::Origin;

/// A stable 64-bit name for a list of values.
fn key_of<const N: usize>(parts: [&[u8]; N]) -> i64 {
    let digest = renga_core::asset::Digest::of_parts(parts);
    digest.0[..8].iter().fold(0, |key, &byte| key << 8 | i64::from(byte))
}
