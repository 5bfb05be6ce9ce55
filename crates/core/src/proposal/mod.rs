//! Reading proposals: finding one, listing them, and working out what accepting one would do.

pub mod assess;
pub mod inspect;
pub mod listing;
pub mod lookup;
