//! All that is known of a live asset besides its files.

use renga_core::Reader;
use renga_core::catalogue::lookup::{catalogue_with, holder_of, records_of};
use renga_core::error::Result;
use renga_core::live::show::Shown;
use renga_search::lineage::{Family, family_of};

use super::report::{UseCounts, counts_of};
use crate::recipe::live::{Known, recipe_if_any};

pub struct About {
    pub family: Family,
    pub recipe: Option<Known>,
    /// From this machine's logs.
    pub counts: Option<UseCounts>,
    /// Set if it is the catalogue's: its uses by everyone.
    pub shared_uses: Option<usize>,
}

pub fn about_asset(reader: &Reader, shown: &Shown) -> Result<About> {
    let (holder, asset) = &holder_of(reader, &shown.asset)?;
    Ok(About {
        family: family_of(reader, shown)?,
        recipe: recipe_if_any(holder, asset)?,
        counts: counts_of(holder, asset),
        shared_uses: catalogue_with(reader, asset)?.map(|catalogue| records_of(catalogue).uses(asset)),
    })
}
