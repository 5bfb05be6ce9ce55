//! Choosing between the stash and the catalogue. A live asset hides the catalogue's asset of that ref.

use super::records::{self, Records};
use crate::asset::AssetRef;
use crate::error::Result;
use crate::live::names::is_live;
use crate::live::show::{Shown, show_asset};
use crate::reader::Reader;

/// The catalogue's reader, if `asset` is in the catalogue and not in this stash.
pub fn catalogue_with<'a>(reader: &'a Reader, asset: &AssetRef) -> Result<Option<&'a Reader>> {
    let catalogue = if is_live(reader, asset) { None } else { reader.catalogue()? };
    Ok(catalogue.filter(|catalogue| is_live(catalogue, &asset.plain())))
}

/// The reader to read `asset` from, and its ref there: the catalogue's if only the catalogue has it.
pub fn holder_of<'a>(reader: &'a Reader, asset: &AssetRef) -> Result<(&'a Reader, AssetRef)> {
    Ok(catalogue_with(reader, asset)?
        .map_or_else(|| (reader, asset.clone()), |catalogue| (catalogue, asset.plain())))
}

pub fn read_here_or_in_catalogue(reader: &Reader, asset: &AssetRef, file: Option<&str>) -> Result<Shown> {
    match catalogue_with(reader, asset)? {
        Some(catalogue) => Ok(Shown { editable: false, ..show_asset(catalogue, &asset.plain(), file)? }),
        None => show_asset(reader, asset, file),
    }
}

/// The hub's records for the skills of `catalogue`, from the file beside the local copy.
pub fn records_of(catalogue: &Reader) -> Records {
    Records(std::fs::read_to_string(catalogue.stash.root().with_file_name(records::FILE)).unwrap_or_default())
}
