//! A member's side of an organisation, and the formats that members and the hub share.

pub mod catalogue;
pub mod gifts;
pub mod membership;
pub mod outbox;
pub mod privacy;
pub mod publish;
pub mod pull;
pub mod records;
pub mod rename;
pub mod stored;
