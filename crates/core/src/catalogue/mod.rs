//! Reading this machine's copy of an organisation's catalogue. `renga-share` fetches and writes it.

pub mod lookup;
pub mod records;
