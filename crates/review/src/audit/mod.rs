//! Reports on the queue and the stash: what is pending, what bypassed the queue, and how generators perform.

pub mod bands;
pub mod check;
pub mod elsewhere;
pub mod inbox;
pub mod inventory;
pub(crate) mod presence;
pub mod stats;
pub mod status;
pub mod sync_state;
mod threshold;
pub mod unreviewed;
