//! An organisation's repositories, and what a member's machine keeps of them.

pub mod hub;
pub mod member;
mod outbox;
mod privacy;
mod rename;
mod stored;
