//! Getting coding agents to use the queue: connecting them, answering their hooks, installing
//! skills for them, and migrating from akm.

pub mod akm;
pub mod connect;
pub mod hook;
pub mod install;
