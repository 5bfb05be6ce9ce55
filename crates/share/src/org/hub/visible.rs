//! The catalogue's skills that anyone can see.

use std::collections::BTreeSet;

use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::error::Result;
use renga_core::queue::Filter;
use renga_core::stash::scan;

/// The skills that anyone can see.
pub struct Visible {
    pub live: BTreeSet<AssetRef>,
    pub pending: BTreeSet<AssetRef>,
}

impl Visible {
    pub(crate) fn of(reader: &Reader) -> Result<Self> {
        let pending = reader.queue.assets(&Filter::pending())?;
        Ok(Self {
            live: scan::skills(&reader.stash)?.into_iter().collect(),
            pending: pending.iter().filter_map(|asset| asset.parse().ok()).collect(),
        })
    }

    pub fn has(&self, asset: &AssetRef) -> bool {
        self.live.contains(asset) || self.pending.contains(asset)
    }
}
