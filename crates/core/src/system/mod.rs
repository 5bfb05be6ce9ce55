//! Files, processes, threads and HTTP, with the guarantees that renga needs of them.

pub mod disk;
pub mod failpoint;
pub mod http;
pub mod parallel;
pub mod process;
pub mod retry;
