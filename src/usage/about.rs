//! All that is known of a live asset besides its files.

use super::report::UseCounts;
use crate::base::error::Result;
use crate::recipe::live::Known;
use crate::review::Workspace;
use crate::review::kin::Family;
use crate::review::show::Shown;

pub struct About {
    pub family: Family,
    pub recipe: Option<Known>,
    /// From this machine's logs.
    pub counts: Option<UseCounts>,
    /// Set if it is the catalogue's: its uses by everyone.
    pub shared_uses: Option<usize>,
}

impl Workspace {
    pub fn about(&self, shown: &Shown) -> Result<About> {
        let (asset, holder) = (&shown.asset, self.holder(&shown.asset)?);
        Ok(About {
            family: self.family(shown)?,
            recipe: holder.recipe_if_any(asset)?,
            counts: holder.counts_of(asset),
            shared_uses: self.catalogue_with(asset)?.map(|catalogue| catalogue.uses(asset)),
        })
    }
}
