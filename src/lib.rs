//! A git-native proposal queue for AI-agent skills. Start at [`review::Workspace`].
//!
//! No module below uses one in a later group. `docs/architecture.md` has the map.

pub mod base;

// Pure: no I/O.

pub mod asset;
pub mod change;
pub mod privacy;
pub mod validate;

// One store or outside thing each.
pub mod config;
pub mod logs;
pub mod model;
pub mod org;
pub mod queue;
pub mod search;
pub mod source;

// What users do.
pub mod agents;
pub mod akm;
pub mod demo;
pub mod generate;
pub mod hub;
pub mod improve;
pub mod member;
pub mod recipe;
pub mod review;
pub mod sync;
pub mod usage;

// Parse, call, render.
pub mod cli;
pub mod mcp;
pub mod web;
