//! Reports on the queue and the stash: what waits, what went around the queue, and how generators do.

pub mod bands;
pub mod check;
pub(crate) mod presence;
pub mod stats;
pub mod status;
pub mod sync_state;
mod threshold;
pub mod unreviewed;
