//! Reading shell commands. Nothing here runs one.

pub mod parse;
pub mod read_only;
