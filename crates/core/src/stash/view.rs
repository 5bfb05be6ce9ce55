//! What is live, read from the working tree, with any changes that are planned but not yet written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::spellings::Spellings;
use super::{Stash, folder, resolve, scan};
use crate::asset::{AssetRef, File, Live, SKILL_FILE, path};
use crate::change::Change;
use crate::error::Result;
use crate::validate::{Finding, Rule};

/// Which of an asset's files to read.
#[derive(Clone, Copy)]
pub enum Want<'a> {
    MainFile,
    TouchedBy(&'a Change),
    Everything,
}

pub struct View<'a> {
    stash: &'a Stash,
    /// Planned content, keyed by real path, so that two refs that lead to one folder see each other's
    /// changes.
    planned: BTreeMap<PathBuf, Option<File>>,
    spellings: Spellings,
    compares_names: bool,
}

impl<'a> View<'a> {
    pub fn new(stash: &'a Stash) -> Self {
        Self { stash, planned: BTreeMap::new(), spellings: Spellings::default(), compares_names: false }
    }

    /// A view that also checks a new asset's name for collisions with its siblings. That lists their
    /// folder, so it is used only where a change is about to be stored or written.
    pub fn strict(stash: &'a Stash) -> Self {
        Self { compares_names: true, ..Self::new(stash) }
    }

    /// The asset's paths, with no file read yet.
    pub fn list(&self, asset: &AssetRef) -> Result<Live> {
        Ok(Live { paths: self.paths(asset)?.into_iter().collect(), ..Live::default() })
    }

    pub fn load(&self, asset: &AssetRef, mut live: Live, want: Want) -> Result<Live> {
        let wanted: Vec<String> = match want {
            Want::MainFile => vec![live.main_path(asset)],
            Want::TouchedBy(change) => change.paths().map(str::to_owned).collect(),
            Want::Everything => live.paths.iter().cloned().collect(),
        };
        for path in wanted.into_iter().filter(|path| live.paths.contains(path)) {
            let real = self.stash.real_path(asset, &path);
            let file = match self.planned.get(&real) {
                Some(planned) => planned.clone(),
                None => folder::read_if_file(&real)?,
            };
            live.files.extend(file.map(|file| (path, file)));
        }
        Ok(live)
    }

    fn paths(&self, asset: &AssetRef) -> Result<Vec<String>> {
        let is_there = |path: &String| {
            let real = self.stash.real_path(asset, path);
            self.planned.get(&real).map_or_else(|| real.is_file(), Option::is_some)
        };
        if !asset.is_skill() {
            let spellings = [asset.main_path(), format!("{asset}.MD")];
            return Ok(Vec::from_iter(
                spellings.into_iter().find(|path| asset.is_main_path(path) && is_there(path)),
            ));
        }
        let dir = resolve(&self.stash.root.join(asset.as_str()));
        let mut leaves = Vec::new();
        if dir.is_dir() {
            folder::walk(&dir, asset.as_str(), &mut leaves)?;
        }
        let mut paths: Vec<String> = leaves.into_iter().map(|leaf| leaf.path).collect();
        if !self.planned.is_empty() {
            let planned =
                self.planned.range(dir.clone()..).map_while(|(real, _)| real.strip_prefix(&dir).ok());
            paths.extend(planned.map(|rest| path::join(asset.as_str(), &rest.to_string_lossy())));
            paths.retain(|path| !matches!(self.planned.get(&self.stash.real_path(asset, path)), Some(None)));
        }
        Ok(paths)
    }

    /// Lets later reads see `change`, as a bulk accept needs.
    pub fn plan(&mut self, asset: &AssetRef, change: &Change) {
        for file in change.files() {
            self.planned.insert(self.stash.real_path(asset, &file.path), file.after.clone());
        }
        if change.creates(asset) {
            let main = asset.main_path();
            for entry in path::folders(&main).chain([main.as_str()]) {
                self.spellings.claim(entry);
            }
        }
    }

    /// A finding for what on disk blocks `change`: a link, a nested repository or a colliding path.
    pub fn obstacle(&self, asset: &AssetRef, change: &Change, live: &Live) -> Option<Finding> {
        let blocked =
            change.paths().filter(|path| path::danger(path).is_none() && asset.owns(path)).find_map(|path| {
                let why = self.stash.writable_path(asset, path).err()?;
                Some(Finding::new(Rule::UnsafePath, path, 1, why))
            });
        let home = asset.home();
        if !self.stash.layout().is_ok_and(|layout| layout.covers(asset)) {
            let why = "the stash's layout does not cover it";
            return Some(Finding::new(Rule::UnsafePath, &asset.main_path(), 1, why));
        }
        let is_link = || self.stash.root.join(&home).is_symlink();
        let why = if change.creates(asset) {
            let foreign = (!live.paths.is_empty() && is_link())
                .then(|| format!("{home} links to a folder that is not a skill"));
            // Wherever a layout has skills among other things, a new one must not swallow those.
            let is_in_use =
                asset.stored_type().is_some() && !home.contains("skills/") && !live.paths.is_empty();
            let in_use = is_in_use.then(|| format!("{home} is a folder of other files"));
            foreign.or(in_use).or_else(|| self.neighbour(asset, live))
        } else {
            (change.deletes(asset) && is_link()).then(|| format!("{home} is a link; remove it by hand"))
        };
        blocked.or_else(|| Some(Finding::new(Rule::UnsafePath, &asset.main_path(), 1, why?)))
    }

    fn neighbour(&self, asset: &AssetRef, live: &Live) -> Option<String> {
        let main = asset.main_path();
        for entry in path::folders(&main).chain([main.as_str()]).filter(|_| self.compares_names) {
            if let Some(other) = self.spellings.twin_of(&self.stash.root, entry) {
                return Some(format!("it differs from {other} only in letter case or accents"));
            }
        }
        let layout = self.stash.layout().ok()?;
        for above in path::folders(&main).filter(|above| *above != asset.as_str()) {
            let dir = resolve(&self.stash.root.join(above));
            let is_planned = |path: &Path| matches!(self.planned.get(path), Some(Some(_)));
            if layout.skill_at(above).is_some()
                && (scan::skill_file_in(&dir).is_some() || is_planned(&dir.join(SKILL_FILE)))
            {
                return Some(format!("it is inside the skill {above}; propose that skill's folder instead"));
            }
            if is_planned(&dir) {
                return Some(format!("{above} is a file"));
            }
        }
        let real = self.stash.real_path(asset, &main);
        if self
            .planned
            .range(real.clone()..)
            .next()
            .is_some_and(|(other, _)| *other != real && other.starts_with(&real))
        {
            return Some(format!("{main} is a folder"));
        }
        let inner = live
            .paths
            .iter()
            .filter_map(|path| path::skill_folder(path))
            .find(|inner| *inner != asset.as_str())?;
        Some(format!("its folder holds the skill {inner}"))
    }
}
