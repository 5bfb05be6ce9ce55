//! Which names are taken.

use crate::asset::{AssetRef, AssetType};
use crate::error::{Error, Result};
use crate::queue::{Filter, Status};
use crate::stash::scan;
use crate::{Reader, text};

pub fn is_live(reader: &Reader, asset: &AssetRef) -> bool {
    let root = reader.stash.root();
    root.join(asset.main_path()).is_file()
        || (asset.is_skill() && scan::skill_file_in(&root.join(asset.home())).is_some())
}

/// A folder of other skills takes a name too.
pub fn is_taken(reader: &Reader, asset: &AssetRef) -> bool {
    reader.stash.root().join(asset.home()).exists()
}

/// `stem`, numbered if a live asset or a pending proposal has that name.
pub fn free_name(reader: &Reader, kind: AssetType, stem: &str) -> Result<AssetRef> {
    for name in text::numbered(if stem.is_empty() { kind.singular() } else { stem }) {
        let asset = AssetRef::new(kind, &name)?;
        if !is_taken(reader, &asset) && reader.queue.count(&Filter::on(&asset).only(Status::Pending))? == 0 {
            return Ok(asset);
        }
    }
    Err(Error::bug("no name is free"))
}
