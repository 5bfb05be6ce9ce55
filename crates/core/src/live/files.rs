//! An asset's files as they are in the working tree.

use crate::asset::{AssetRef, Live};
use crate::error::Result;
use crate::git::Checkout;
use crate::reader::Reader;
use crate::stash::{View, Want};

/// Lists an asset's files and loads the ones in `want`. When the whole asset is wanted, files that git
/// ignores are left out.
pub fn read_live(reader: &Reader, view: &View, asset: &AssetRef, want: Want) -> Result<Live> {
    let mut live = view.list(asset)?;
    let is_whole = match want {
        Want::MainFile => false,
        Want::TouchedBy(change) => change.deletes(asset),
        Want::Everything => true,
    };
    if is_whole && live.paths.len() > 1 && reader.stash.repository_path(asset, &asset.main_path()).is_ok() {
        let checkout = Checkout::read(reader.repo()?)?;
        let scope = checkout.scope_of(asset)?;
        let in_repository =
            |path: &String| (path.clone(), format!("{scope}{}", &path[asset.as_str().len()..]));
        let mut others: Vec<_> =
            live.paths.iter().filter(|path| !asset.is_main_path(path)).map(in_repository).collect();
        checkout.drop_ignored(&mut others, |(_, path)| path)?;
        live.paths.retain(|path| asset.is_main_path(path));
        live.paths.extend(others.into_iter().map(|(path, _)| path));
    }
    view.load(asset, live, want)
}
