//! Which names are taken.

use crate::asset::AssetRef;
use crate::asset::AssetType;
use crate::base::error::Error;
use crate::base::error::Result;
use crate::base::text;
use crate::queue::{Filter, Status};
use crate::review::Workspace;
use crate::source::scan;

impl Workspace {
    pub(crate) fn is_live(&self, asset: &AssetRef) -> bool {
        let root = self.stash.root();
        root.join(asset.main_path()).is_file()
            || (asset.is_skill() && scan::skill_file_in(&root.join(asset.home())).is_some())
    }

    /// A folder of other skills takes a name too.
    pub(crate) fn is_taken(&self, asset: &AssetRef) -> bool {
        self.stash.root().join(asset.home()).exists()
    }

    /// `stem`, numbered if a live asset or a pending proposal has that name.
    pub(crate) fn free_name(&self, kind: AssetType, stem: &str) -> Result<AssetRef> {
        for name in text::numbered(if stem.is_empty() { kind.singular() } else { stem }) {
            let asset = AssetRef::new(kind, &name)?;
            if !self.is_taken(&asset) && self.queue.count(&Filter::on(&asset).only(Status::Pending))? == 0 {
                return Ok(asset);
            }
        }
        Err(Error::bug("no name is free"))
    }
}
