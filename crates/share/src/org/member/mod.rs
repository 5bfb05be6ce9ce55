//! What a member of an organisation sends to it, and fetches from it.

pub mod gifts;
pub mod join;
pub mod publish;
pub mod pull;
pub mod take;
mod unsign;
