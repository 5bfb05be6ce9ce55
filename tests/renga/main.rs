//! Tests of the real binary, with real git and real SQLite. One binary, since linking is slow.

#![allow(clippy::disallowed_methods, reason = "variables say where the corpus and the tools are")]

mod support;

mod akm;
mod ask;
mod auto_accept;
mod backends;
mod check;
mod connect;
mod corpus;
mod crashes;
mod damage;
mod docs;
mod files;
mod git;
mod improve;
mod inbox;
mod ingest;
mod install;
mod instructions;
mod layout;
mod leaks;
mod losses;
mod mcp;
mod model;
mod org;
mod properties;
mod queue;
mod races;
mod recipes;
mod repository;
mod review;
mod search;
mod stash;
mod sync;
mod transcripts;
mod triage;
mod untrusted;
mod uses;
mod web;
mod widen;
