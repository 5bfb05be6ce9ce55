//! A file for each page, with the actions of its forms.

pub mod ask;
pub mod asset;
pub mod bulk;
pub mod catalogue;
pub mod decide;
pub mod edit;
pub mod inbox;
pub mod insight;
pub mod proposal;
