//! An organisation's repositories, and what a member's machine keeps of them.

pub mod gifts;
pub mod membership;
pub mod outbox;
pub mod privacy;
pub mod records;
pub mod rename;
pub mod stored;
