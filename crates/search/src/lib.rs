//! Search over live assets and pending proposals, by words and by embeddings, and detection of overlaps.
//!
//! Proposals have an index of their own, so the live index never holds one. Both are caches: a search
//! first brings its index up to date, and rebuilds it if it is missing or damaged.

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
