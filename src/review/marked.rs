//! A skill as it leaves the stash: with the line that has its uses counted.

use super::Workspace;
use crate::asset::{AssetRef, File, Files};
use crate::base::error::{Error, Result};
use crate::change::endings;
use crate::logs::marker;

impl Workspace {
    /// A live skill's files, with the line that asks for the marker.
    pub(crate) fn marked_files(&self, asset: &AssetRef) -> Result<Files> {
        if !asset.is_skill() {
            return Err(Error::usage(
                format!("{asset} is not a skill"),
                "Only skills are installed and shared.",
            ));
        }
        let mark = |(path, file): (String, File)| {
            let file = if asset.is_main_path(&path) { with_marker(asset, file) } else { file };
            (path, file)
        };
        Ok(self.files_of(asset)?.into_iter().map(mark).collect())
    }
}

pub fn with_marker(asset: &AssetRef, main: File) -> File {
    match main.text() {
        Some(text) if !marker::is_requested_in(text, asset.name()) => {
            endings::with_paragraph(&main, &marker::request(asset.name()))
        }
        _ => main,
    }
}
