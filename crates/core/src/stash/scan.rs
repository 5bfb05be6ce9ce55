//! Finding every asset under a folder.

use std::path::Path;

use rustix::fs::{FileType, Stat};

use super::folder;
use super::stamp::Stamper;
use crate::asset::{AssetRef, AssetType, SKILL_FILE, path};
use crate::error::Result;
use crate::limits;
use crate::system::parallel;

/// An asset's main file, by its path from the folder that was scanned.
#[derive(Debug)]
pub struct MainFile {
    pub path: String,
    pub stamp: Option<i64>,
}

/// The main file of every live asset in the stash at `root`, in no order.
pub fn main_files(root: &Path) -> Result<Vec<MainFile>> {
    let scanner = Scanner { root, stamper: Stamper::new(root)? };
    Ok(AssetType::ALL.into_iter().flat_map(|kind| scanner.folder(kind, kind.folder(), &[])).collect())
}

/// Every live asset, sorted.
pub fn assets(root: &Path) -> Result<Vec<AssetRef>> {
    let mut assets: Vec<_> =
        main_files(root)?.iter().filter_map(|file| AssetRef::of_main_path(&file.path)).collect();
    assets.sort();
    Ok(assets)
}

pub fn skills(root: &Path) -> Result<Vec<AssetRef>> {
    Ok(assets(root)?.into_iter().filter(AssetRef::is_skill).collect())
}

/// The skill folders below any folder, sorted.
pub fn skill_folders(dir: &Path) -> Result<Vec<String>> {
    let scanner = Scanner { root: dir, stamper: Stamper::new(dir)? };
    let mut folders: Vec<_> = scanner
        .folder(AssetType::Skill, "", &[])
        .iter()
        .map(|file| path::split(&file.path).0.to_owned())
        .collect();
    folders.sort();
    Ok(folders)
}

/// The name of the main file in `dir`, if `dir` is a skill.
pub fn skill_file_in(dir: &Path) -> Option<String> {
    let names = folder::entries(dir).ok()?.into_iter().map(|(name, _)| name);
    names.filter(|name| name.eq_ignore_ascii_case(SKILL_FILE) && dir.join(name).is_file()).min()
}

struct Scanner<'a> {
    root: &'a Path,
    stamper: Stamper,
}

impl Scanner<'_> {
    /// The main files under `dir`. `above` holds its ancestors, to stop at a symlink loop. An
    /// unreadable folder counts as empty, as it does for an agent.
    fn folder(&self, kind: AssetType, dir: &str, above: &[Stat]) -> Vec<MainFile> {
        let Some(stat) = self.stamper.stat(if dir.is_empty() { "." } else { dir }) else {
            return Vec::new();
        };
        if above.len() >= limits::PATH_DEPTH
            || above.iter().any(|seen| (seen.st_dev, seen.st_ino) == (stat.st_dev, stat.st_ino))
        {
            return Vec::new();
        }
        let above = [above, &[stat]].concat();
        let mut entries = folder::entries(&self.root.join(dir)).unwrap_or_default();
        entries.retain(|(name, _)| !name.starts_with('.') && !path::is_litter(name));
        let found = parallel::map(&entries, |(name, entry)| {
            let path = path::join(dir, name);
            match self.main_file(kind, &path) {
                Some(file) => vec![file],
                None if entry.is_file() => Vec::new(),
                // Links are followed only near the top, where people put them; deeper ones could
                // lead through a whole disk.
                None if entry.is_symlink() && (above.len() > 1 || self.leads_upward(&path)) => Vec::new(),
                None => self.folder(kind, &path, &above),
            }
        });
        found.into_iter().flatten().collect()
    }

    fn leads_upward(&self, link: &str) -> bool {
        self.root.join(link).canonicalize().is_ok_and(|target| self.root.starts_with(target))
    }

    fn main_file(&self, kind: AssetType, path: &str) -> Option<MainFile> {
        let file = |path: String| {
            let stat =
                self.stamper.stat(&path).filter(|stat| FileType::from_raw_mode(stat.st_mode).is_file())?;
            Some(MainFile { stamp: self.stamper.stamp_of([Some(stat)]), path })
        };
        match kind {
            AssetType::Skill => file([path, SKILL_FILE].join("/"))
                .or_else(|| file(path::join(path, &skill_file_in(&self.root.join(path))?))),
            _ => AssetRef::of_main_path(path).and_then(|_| file(path.to_owned())),
        }
    }
}
