//! A skill as it is installed or shared: its committed files, with the request for the use marker.

use super::show::show_asset;
use crate::Reader;
use crate::asset::{AssetRef, File, Files, marker};
use crate::change::endings;
use crate::error::{Code, Error, Result};
use crate::git::Checkout;
use crate::stash::folder;
use crate::text::shell_word;

/// A skill's committed files, with the line that asks for the marker.
pub fn marked_files(reader: &Reader, asset: &AssetRef) -> Result<Files> {
    if !asset.is_skill() {
        return Err(Error::usage(format!("{asset} is not a skill"), "Only skills are installed and shared."));
    }
    let mark = |(path, file): (String, File)| {
        let file = if asset.is_main_path(&path) { with_marker(asset, file) } else { file };
        (path, file)
    };
    Ok(committed_skill(reader, asset)?.into_iter().map(mark).collect())
}

/// A skill's files at HEAD, since uncommitted edits have not been reviewed. A skill that is a link to
/// outside the repository is read from disk.
fn committed_skill(reader: &Reader, asset: &AssetRef) -> Result<Files> {
    if reader.stash.is_outside(asset) {
        show_asset(reader, asset, None)?;
        return folder::read_skill(asset, &reader.stash.root().join(asset.as_str()), |path| path == ".git");
    }
    let files = Checkout::read(reader.repo()?)?.skill_with_links(asset)?;
    if files.keys().any(|path| asset.is_main_path(path)) {
        return Ok(files);
    }
    show_asset(reader, asset, None)?;
    Err(Error::new(
        Code::UncommittedChanges,
        format!("{asset} has never been committed, and only what is committed leaves the stash"),
        format!("Commit it, or queue it with `renga proposal capture {}`.", shell_word(asset.as_str())),
    ))
}

pub fn with_marker(asset: &AssetRef, main: File) -> File {
    match main.text() {
        Some(text) if !marker::is_requested_in(text, asset.name()) => {
            endings::with_paragraph(&main, &marker::request(asset.name()))
        }
        _ => main,
    }
}
