//! What every layer needs and none owns: errors, limits, the clock, untrusted text.

pub mod clock;
pub mod disk;
pub mod error;
pub mod failpoint;
pub mod http;
pub mod json;
pub mod limits;
pub mod looking;
pub mod parallel;
pub mod process;
pub mod progress;
pub mod shell;
pub mod text;
