//! The organisation's single writer: from the members' outboxes to the catalogue's queue, and from
//! their counts of use to gifts.

pub mod classify;
mod copy;
mod intake;
mod ledger;
mod propose;
pub mod report;
pub mod run;
pub mod setup;
mod tally;
mod visible;

/// The generator of the hub's proposals, and the profile that can accept them.
const HUB: &str = "hub";
