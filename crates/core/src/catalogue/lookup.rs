//! Where an asset is read from. One that is live here hides the catalogue's of the same ref.

use super::records::{self, Records};
use crate::asset::AssetRef;
use crate::error::Result;
use crate::live::names::is_live;
use crate::live::show::{Shown, show_asset};
use crate::reader::Reader;

/// The catalogue, if `asset` is there and not here.
pub fn catalogue_with<'a>(reader: &'a Reader, asset: &AssetRef) -> Result<Option<&'a Reader>> {
    let catalogue = if is_live(reader, asset) { None } else { reader.catalogue()? };
    Ok(catalogue.filter(|catalogue| is_live(catalogue, asset)))
}

/// The catalogue if only that has `asset`, and else `reader` itself.
pub fn holder_of<'a>(reader: &'a Reader, asset: &AssetRef) -> Result<&'a Reader> {
    Ok(catalogue_with(reader, asset)?.unwrap_or(reader))
}

pub fn read_here_or_in_catalogue(reader: &Reader, asset: &AssetRef, file: Option<&str>) -> Result<Shown> {
    match catalogue_with(reader, asset)? {
        Some(catalogue) => Ok(Shown { editable: false, ..show_asset(catalogue, asset, file)? }),
        None => show_asset(reader, asset, file),
    }
}

/// What the hub has published about the skills of `catalogue`, which is kept beside its copy.
pub fn records_of(catalogue: &Reader) -> Records {
    Records(std::fs::read_to_string(catalogue.stash.root().with_file_name(records::FILE)).unwrap_or_default())
}
