//! Finding every asset under a folder.

use std::collections::HashSet;
use std::path::Path;

use rustix::fs::{FileType, Stat};

use super::stamp::Stamper;
use super::{Stash, folder, nested};
use crate::asset::{AssetRef, AssetType, SKILL_FILE, path};
use crate::error::Result;
use crate::layout::{Layout, Segment};
use crate::limits;
use crate::system::parallel;

/// An asset's main file, by its path from the folder that was scanned.
#[derive(Debug)]
pub struct MainFile {
    pub path: String,
    pub kind: AssetType,
    pub stamp: Option<i64>,
    is_linked: bool,
}

impl MainFile {
    fn home(&self) -> &str {
        if self.kind == AssetType::Skill { path::split(&self.path).0 } else { &self.path }
    }

    pub fn asset(&self) -> Option<AssetRef> {
        AssetRef::at(self.kind, self.home()).ok()
    }
}

/// The main file of every live asset, in no order.
pub fn main_files(stash: &Stash) -> Result<Vec<MainFile>> {
    main_files_in(stash.root(), stash.layout()?, &nested::tracked(stash)?, &AssetType::ALL)
}

/// The main files of the assets of `kinds`. A leading `**` is not followed through the whole tree,
/// which may be a large repository: below the root it finds only what is in `nested`.
pub fn main_files_in(
    root: &Path,
    layout: &Layout,
    nested: &[String],
    kinds: &[AssetType],
) -> Result<Vec<MainFile>> {
    let stamper = Stamper::new(root)?;
    let mut groups = Vec::new();
    for (kind, pattern) in layout.patterns().filter(|(kind, _)| kinds.contains(kind)) {
        let scanner = Scanner { root, kind, stamper: &stamper };
        let mut found = scanner.find("", pattern.after_any_depth().unwrap_or(pattern.segments()), &[], false);
        for file in nested.iter().filter(|_| pattern.after_any_depth().is_some()) {
            let home = if kind == AssetType::Skill { path::split(file).0 } else { file };
            let is_linked = || root.join(home).is_symlink();
            found.extend(pattern.matches(home).then(|| scanner.main_file(home, is_linked())).flatten());
        }
        if pattern.base().is_empty() || !layout.exclude.is_empty() {
            found.retain(|file| pattern.matches(file.home()) && !layout.excludes(file.home()));
        }
        groups.extend((!found.is_empty()).then_some(found));
    }
    let mut files: Vec<MainFile> = groups.into_iter().flatten().collect();
    if layout.is_stated {
        keep_one_of_each(root, layout, &mut files);
    }
    Ok(files)
}

/// Drops what several patterns have found, what lies inside a skill, and links to other assets.
fn keep_one_of_each(root: &Path, layout: &Layout, files: &mut Vec<MainFile>) {
    let skills: HashSet<&str> =
        files.iter().filter(|file| file.kind == AssetType::Skill).map(MainFile::home).collect();
    let mut seen = HashSet::with_capacity(files.len());
    let is_kept = files.iter().map(|file| {
        let owner = layout.home_of(&file.path, |folder| skills.contains(folder));
        let is_alias = || file.is_linked && linked_asset(root, layout, &file.path).is_some();
        owner == Some((file.kind, file.home())) && !is_alias() && seen.insert(&file.path)
    });
    let mut is_kept = is_kept.collect::<Vec<_>>().into_iter();
    files.retain(|_| is_kept.next() == Some(true));
}

/// The other asset of the stash that the main file at `path` is a link to.
pub(super) fn linked_asset(root: &Path, layout: &Layout, path: &str) -> Option<AssetRef> {
    let real = super::resolve(&root.join(path));
    layout.of_main_path(real.strip_prefix(root).ok()?.to_str().filter(|real| *real != path)?)
}

/// Every live asset, sorted.
pub fn assets(stash: &Stash) -> Result<Vec<AssetRef>> {
    Ok(sorted_assets(&main_files(stash)?))
}

/// The live assets of `kinds`, sorted.
pub fn assets_of(stash: &Stash, kinds: &[AssetType]) -> Result<Vec<AssetRef>> {
    let layout = stash.layout()?;
    let is_nested = |kind: &AssetType| {
        layout.patterns_of(*kind).iter().any(|pattern| pattern.after_any_depth().is_some())
    };
    let nested = if kinds.iter().any(is_nested) { nested::tracked(stash)? } else { Vec::new() };
    Ok(sorted_assets(&main_files_in(stash.root(), layout, &nested, kinds)?))
}

pub fn skills(stash: &Stash) -> Result<Vec<AssetRef>> {
    assets_of(stash, &[AssetType::Skill])
}

pub fn sorted_assets(files: &[MainFile]) -> Vec<AssetRef> {
    let mut assets: Vec<_> = files.iter().filter_map(MainFile::asset).collect();
    assets.sort();
    assets
}

/// The skill folders below any folder, sorted.
pub fn skill_folders(dir: &Path) -> Result<Vec<String>> {
    let scanner = Scanner { root: dir, kind: AssetType::Skill, stamper: &Stamper::new(dir)? };
    let found = scanner.find("", &[Segment::AnyDepth, Segment::Glob("*".to_owned())], &[], false);
    let mut folders: Vec<_> = found.iter().map(|file| file.home().to_owned()).collect();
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
    kind: AssetType,
    stamper: &'a Stamper,
}

impl Scanner<'_> {
    /// The main files at `segments` below `dir`. `above` holds the folders that `**` has passed through,
    /// to stop at a symlink loop. An unreadable folder counts as empty, as it does for an agent.
    fn find(&self, dir: &str, segments: &[Segment], above: &[Stat], is_linked: bool) -> Vec<MainFile> {
        match segments {
            [] => Vec::from_iter(self.main_file(dir, is_linked)),
            [Segment::Name(name), rest @ ..] => {
                let path = path::join(dir, name);
                let is_link = self.stamper.is_link(&path);
                is_link.map_or_else(Vec::new, |is_link| self.find(&path, rest, above, is_linked || is_link))
            }
            _ => self.list(dir, segments, above, is_linked),
        }
    }

    fn list(&self, dir: &str, segments: &[Segment], above: &[Stat], is_linked: bool) -> Vec<MainFile> {
        let is_seen =
            |stat: &Stat| above.iter().any(|seen| (seen.st_dev, seen.st_ino) == (stat.st_dev, stat.st_ino));
        let stat = self.stamper.stat(if dir.is_empty() { "." } else { dir });
        let after_any_depth = segments.strip_prefix(&[Segment::AnyDepth]);
        let (Some(stat), [next, rest @ ..]) = (
            stat.filter(|stat| above.len() < limits::PATH_DEPTH && !is_seen(stat)),
            after_any_depth.unwrap_or(segments),
        ) else {
            return Vec::new();
        };
        let inside = [above, &[stat]].concat();
        let found =
            parallel::map(&folder::entries(&self.root.join(dir)).unwrap_or_default(), |(name, entry)| {
                let (path, is_linked) = (path::join(dir, name), is_linked || entry.is_symlink());
                let is_too_shallow = entry.is_file() && (self.kind == AssetType::Skill || !rest.is_empty());
                let is_match = next.matches(name) && !is_too_shallow;
                let mut found = if is_match { self.find(&path, rest, above, is_linked) } else { Vec::new() };
                // Links are followed only near the top, where people put them; deeper ones could lead
                // through a whole disk.
                let can_enter = || {
                    entry.is_dir() || (entry.is_symlink() && above.is_empty() && !self.leads_upward(&path))
                };
                let is_asset = rest.is_empty() && !found.is_empty();
                if after_any_depth.is_some() && !is_asset && Segment::AnyDepth.matches(name) && can_enter() {
                    found.extend(self.list(&path, segments, &inside, is_linked));
                }
                found
            });
        found.into_iter().flatten().collect()
    }

    fn leads_upward(&self, link: &str) -> bool {
        self.root.join(link).canonicalize().is_ok_and(|target| self.root.starts_with(target))
    }

    fn main_file(&self, home: &str, is_linked: bool) -> Option<MainFile> {
        let file = |path: String| {
            let stat =
                self.stamper.stat(&path).filter(|stat| FileType::from_raw_mode(stat.st_mode).is_file())?;
            Some(MainFile { stamp: self.stamper.stamp_of([Some(stat)]), kind: self.kind, path, is_linked })
        };
        match self.kind {
            AssetType::Skill => file([home, SKILL_FILE].join("/"))
                .or_else(|| file(path::join(home, &skill_file_in(&self.root.join(home))?))),
            _ => file(home.to_owned()),
        }
    }
}
