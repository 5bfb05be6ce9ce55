//! Reading the assets that are live, and their history.

pub mod committed;
pub mod files;
pub mod history;
pub mod names;
pub mod show;
