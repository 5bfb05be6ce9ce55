//! Where an asset's files really are.
//!
//! A link is followed where it stands for a whole asset: a type's folder, a skill's folder, a main
//! file. Inside a skill no link is followed.

use std::fs;
use std::path::{Path, PathBuf};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::Stash;
use crate::asset::{AssetRef, path};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::text::one_line;

impl Stash {
    /// Where one of an asset's files really is.
    pub fn real_path(&self, asset: &AssetRef, path: &str) -> PathBuf {
        let inside = path::below(path, asset.folder()).unwrap_or(path);
        let plain = resolve(&self.root.join(asset.folder())).join(inside);
        if !asset.is_main_path(path) || !plain.is_symlink() {
            return plain;
        }
        // A link to another kind of file could pass off a key or a config file as an asset.
        let extension = |path: &Path| path.extension().map(|extension| extension.to_ascii_lowercase());
        let is_alike = |target: &PathBuf| {
            extension(target) == extension(&plain)
                && (extension(target).is_some() || target.starts_with(&self.workdir))
        };
        plain.canonicalize().ok().filter(is_alike).unwrap_or(plain)
    }

    /// Whether the asset is a link to somewhere outside the working tree.
    pub fn is_outside(&self, asset: &AssetRef) -> bool {
        !self.real_path(asset, &asset.main_path()).starts_with(&self.workdir)
    }

    /// The path in the repository at which one of an asset's files is written.
    pub fn repository_path(&self, asset: &AssetRef, path: &str) -> Result<String> {
        self.writable_path(asset, path).map_err(|why| {
            let message = format!("{}:1: unsafe-path: {why}", one_line(path));
            Error::new(Code::InvalidProposal, message, "Change that file where it really lives.")
        })
    }

    pub(crate) fn writable_path(&self, asset: &AssetRef, path: &str) -> Result<String, String> {
        let real = self.real_path(asset, path);
        let Some(inside) = real.strip_prefix(&self.workdir).ok().and_then(Path::to_str) else {
            return Err(format!(
                "{asset} is a link to {}, outside the repository; edit it there, or move it in",
                real.display()
            ));
        };
        if let Some(why) = path::danger(path::below(inside, &self.prefix).unwrap_or(inside)) {
            return Err(format!("it leads to {inside}: {why}"));
        }
        for entry in path::folders(inside)
            .chain([inside])
            .filter(|entry| path::below(&self.prefix, entry).is_none() && *entry != self.prefix)
        {
            let place = self.workdir.join(entry);
            match fs::symlink_metadata(&place).map(|metadata| metadata.file_type()) {
                Err(_) => break,
                Ok(kind) if kind.is_symlink() => {
                    return Err(format!("{entry} is a link that renga does not follow"));
                }
                Ok(kind) if entry == inside && !kind.is_file() => {
                    return Err(format!("{entry} is not a file"));
                }
                Ok(kind) if entry != inside && !kind.is_dir() => {
                    return Err(format!("{entry} is not a folder"));
                }
                Ok(kind) if kind.is_dir() && place.join(".git").exists() => {
                    return Err(format!("{entry} is a repository of its own"));
                }
                Ok(_) => {}
            }
        }
        Ok(self.as_git_spells(inside.to_owned()))
    }

    /// `path` as git spells it. macOS may list a name in NFD, which `core.precomposeUnicode` turns into NFC.
    pub fn as_git_spells(&self, path: String) -> String {
        let precomposes = || {
            Repo::open(self)
                .is_ok_and(|repo| repo.git.config_snapshot().boolean("core.precomposeUnicode") == Some(true))
        };
        if cfg!(target_os = "macos") && !is_nfc(&path) && precomposes() { path.nfc().collect() } else { path }
    }
}

/// `path` with its links resolved, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}
