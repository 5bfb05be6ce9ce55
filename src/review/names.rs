//! Which names are taken.

use crate::asset::AssetRef;
use crate::asset::AssetType;
use crate::base::error::Error;
use crate::base::error::Result;
use crate::base::text;
use crate::queue::{Filter, Status};
use crate::review::Workspace;

impl Workspace {
    pub(crate) fn is_live(&self, asset: &AssetRef) -> bool {
        self.stash.root().join(asset.home()).exists()
    }

    /// `stem`, numbered if a live asset or a pending proposal has that name.
    pub(crate) fn free_name(&self, kind: AssetType, stem: &str) -> Result<AssetRef> {
        for name in text::numbered(if stem.is_empty() { kind.singular() } else { stem }) {
            let asset = AssetRef::new(kind, &name)?;
            if !self.is_live(&asset) && self.queue.count(&Filter::on(&asset).only(Status::Pending))? == 0 {
                return Ok(asset);
            }
        }
        Err(Error::bug("no name is free"))
    }
}
