//! `renga improve`: from the logs to a few proposals. `docs/improve.md` has the method.

mod anonymous;
mod candidate;
mod cluster;
mod compose;
mod coverage;
mod distill;
pub mod evidence;
mod failed_step;
mod lessons;
mod mend;
mod procedure;
mod reflect;
pub mod run;
mod speech;
mod steps;
mod tasks;
mod template;
mod writer;
