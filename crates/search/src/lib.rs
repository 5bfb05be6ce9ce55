//! Search over what is live and, when asked, over what is proposed.
//!
//! Each has an index of its own, so the live one never holds a proposal. Both are caches: a search
//! first brings its index up to date, and builds it anew if it is missing or damaged.

pub mod advice;
pub mod cache;
pub mod embedding;
pub mod find;
pub mod fingerprints;
mod index;
pub mod lineage;
pub mod meaning;
pub mod overlap;
mod query;
mod rank;
mod searcher;
mod sketch;
pub mod terms;

pub use self::query::{Hit, Quality, Query, USUAL_LIMIT};
pub use self::rank::{fitting, merge};
pub use self::searcher::{Freshness, Searcher};
