//! What a member of an organisation sends to it, and fetches from it.

pub mod publish;
pub mod pull;
pub mod unsign;
