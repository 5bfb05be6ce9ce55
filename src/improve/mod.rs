//! `renga improve`: from the logs to a few proposals. `docs/improve.md` has the method.

mod candidate;
mod cluster;
mod coverage;
mod distill;
pub mod evidence;
mod lessons;
mod procedure;
mod reflect;
pub mod run;
mod speech;
mod steps;
mod tasks;
mod template;
mod writer;
