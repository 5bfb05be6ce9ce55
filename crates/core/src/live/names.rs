//! Which names are taken.

use crate::asset::{AssetRef, AssetType};
use crate::error::{Error, Result};
use crate::queue::{Filter, Status};
use crate::{Reader, text};

pub fn is_live(reader: &Reader, asset: &AssetRef) -> bool {
    reader.stash.has(asset)
}

/// Whether anything exists at the asset's path, even a folder that only holds other skills.
pub fn is_taken(reader: &Reader, asset: &AssetRef) -> bool {
    reader.stash.root().join(asset.home()).exists()
}

/// An unused ref for `stem`. It gets a number if the name is taken on disk or by a pending proposal.
pub fn free_name(reader: &Reader, kind: AssetType, stem: &str) -> Result<AssetRef> {
    for name in text::numbered(if stem.is_empty() { kind.singular() } else { stem }) {
        let asset = reader.policy.layout.place(kind, &name)?;
        if !is_taken(reader, &asset) && reader.queue.count(&Filter::on(&asset).only(Status::Pending))? == 0 {
            return Ok(asset);
        }
    }
    Err(Error::bug("no name is free"))
}
