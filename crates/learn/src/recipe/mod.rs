//! Recipes: procedures with an identity, a version and a test record.

pub mod export;
pub mod live;
mod page;
pub mod record;
pub mod remember;
pub mod run;
