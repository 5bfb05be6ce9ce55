//! Finding the asset that a person or an agent means.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::{Stash, folder, resolve, scan};
use crate::asset::{AssetRef, AssetType, path};
use crate::error::{Code, Error, Result};
use crate::layout::conventions::recognise;
use crate::layout::imports::only_import;
use crate::settings::{Environment, POLICY_FILE};
use crate::text::{self, one_line, shell_word};
use std::sync::Arc;

/// As many as Claude Code follows.
pub const MOST_IMPORT_HOPS: usize = 4;

impl Stash {
    /// Reads a ref in any spelling: as it is printed, as `TYPE/NAME`, as the unique ending of a live
    /// asset's ref, or as a path. A link or an import is followed to the real file.
    pub fn parse_ref(&self, text: &str) -> Result<AssetRef> {
        let origin = AssetRef::origin_in(text);
        origin.map(|(origin, _)| self.require_named(origin)).transpose()?;
        let given = origin.map_or(text.strip_prefix("./").unwrap_or(text), |(_, rest)| rest);
        let asset = self.asset_called(given.strip_suffix('/').unwrap_or(given))?;
        self.real_asset(self.as_spelt_on_disk(asset))
    }

    fn asset_called(&self, name: &str) -> Result<AssetRef> {
        let layout = self.layout()?;
        let plain = name.parse::<AssetRef>();
        let exact = self.assets_at(name, plain.as_ref().ok())?;
        // A bare word is more likely the end of a live skill's ref than a new skill at the top.
        let is_meant = |asset: &&AssetRef| asset.as_str().contains('/') || !asset.is_skill();
        if let Some(asset) = exact.iter().find(|asset| self.has(asset)).or(exact.iter().find(is_meant)) {
            return Ok(asset.clone());
        }
        let on_disk = std::path::absolute(name).ok().filter(|path| path.exists() || name.starts_with('/'));
        for file in on_disk.into_iter().flat_map(|path| [path.clone(), resolve(&path)]) {
            let Some(inside) = file.strip_prefix(&self.root).ok().and_then(Path::to_str) else { continue };
            let found = self.assets_at(inside, inside.parse().ok().as_ref())?;
            if let Some(asset) = found.into_iter().find(|asset| self.has(asset) || name.starts_with('/')) {
                return Ok(asset);
            }
        }
        let mut former = layout.former_stashes().filter_map(|prefix| plain.as_ref().ok()?.under(prefix).ok());
        if let Some(asset) = former.find(|asset| self.has(asset)) {
            return Ok(asset);
        }
        match (self.by_ending(name, plain.as_ref().ok())?.or(exact.into_iter().next()), plain) {
            (Some(asset), _) => Ok(asset),
            (None, Err(error)) if error.code == Code::InvalidProposal => Err(error),
            (None, Ok(plain)) if !self.root.join(plain.home()).exists() => {
                layout.place(plain.kind(), plain.name())
            }
            (None, plain) => Err(self.not_covered(name, plain.err())?),
        }
    }

    /// The assets that the layout would have at `name`, live or not, the likeliest first.
    fn assets_at(&self, name: &str, plain: Option<&AssetRef>) -> Result<Vec<AssetRef>> {
        let layout = self.layout()?;
        let file = layout.of_main_path(name);
        if file.as_ref().is_some_and(AssetRef::is_instruction)
            && let Some(skill) = self.asset_owning(name)?.filter(AssetRef::is_skill)
        {
            let inside = path::below(name, skill.as_str()).unwrap_or(name);
            return Err(Error::usage(
                format!("{} is a file of the skill {skill}", one_line(name)),
                format!("Name the skill, and {} as its file.", shell_word(inside)),
            ));
        }
        let is_another_type = plain.is_some_and(|plain| !plain.is_skill())
            || name.ends_with(".md")
            || self.root.join(name).is_file();
        let folder = layout.skill_at(name).filter(|skill| !is_another_type || self.has(skill));
        let plain = plain.filter(|plain| layout.covers(plain)).cloned();
        Ok([file, plain, folder].into_iter().flatten().collect())
    }

    fn by_ending(&self, name: &str, plain: Option<&AssetRef>) -> Result<Option<AssetRef>> {
        let is_named = |asset: &AssetRef| {
            let main = asset.main_path();
            [asset.as_str(), &main, path::strip_ending(&main, ".md").unwrap_or(&main)]
                .iter()
                .any(|own| path::ends_with(own, name))
                || plain.is_some_and(|plain| asset.plain() == *plain)
        };
        let mut found: Vec<AssetRef> = scan::assets(self)?.into_iter().filter(is_named).collect();
        if found.len() < 2 {
            return Ok(found.pop());
        }
        let listed: String = found.iter().take(10).map(|asset| format!("\n  {asset}")).collect();
        let message = format!("{} assets end with `{}`:{listed}", found.len(), one_line(name));
        Err(Error::usage(message, "Give more of the path.").with("candidates", found))
    }

    fn not_covered(&self, name: &str, as_plain: Option<Error>) -> Result<Error> {
        let is_loadable = [name, &path::join(name, "SKILL.md")].iter().any(|file| {
            recognise(file, &|_| false)
                .is_some_and(|(kind, _)| kind != AssetType::Skill || file.contains("skills/"))
        });
        if let Some(error) = as_plain.filter(|_| !is_loadable && !self.root.join(name).exists()) {
            return Ok(error);
        }
        let root = shell_word(&self.root.to_string_lossy());
        Ok(Error::usage(
            format!("{} is not an asset, since the stash's layout does not cover it", one_line(name)),
            format!(
                "`renga init {root}` adds the files that agents load. For any other, add a pattern under [layout] in {POLICY_FILE}."
            ),
        ))
    }

    /// Whether the asset's main file is there.
    pub fn has(&self, asset: &AssetRef) -> bool {
        self.root.join(asset.main_path()).is_file()
            || (asset.is_skill() && scan::skill_file_in(&self.root.join(asset.home())).is_some())
    }

    /// The live skill that holds the file at `path`, or else the asset that the file is or would be.
    pub fn asset_owning(&self, path: &str) -> Result<Option<AssetRef>> {
        let is_skill = |folder: &str| {
            path::skill_folder(path) == Some(folder) || scan::skill_file_in(&self.root.join(folder)).is_some()
        };
        Ok(self.layout()?.owning(path, is_skill))
    }

    /// The asset that `asset` links to or only imports, or else itself.
    pub fn real_asset(&self, mut asset: AssetRef) -> Result<AssetRef> {
        let layout = self.layout()?;
        for _ in (0..MOST_IMPORT_HOPS).filter(|_| layout.is_stated) {
            let imported = || {
                let file = asset
                    .is_instruction()
                    .then(|| folder::read_if_file(&self.root.join(asset.as_str())))?
                    .ok()??;
                let target = layout.of_main_path(&only_import(asset.as_str(), &text::decode(&file.bytes))?);
                target.filter(|target| self.has(target))
            };
            match scan::linked_asset(&self.root, layout, &asset.main_path()).or_else(imported) {
                Some(real) => asset = real,
                None => break,
            }
        }
        Ok(asset)
    }

    /// `asset` as its name is spelt on disk, where that differs only in its Unicode form.
    fn as_spelt_on_disk(&self, asset: AssetRef) -> AssetRef {
        if asset.as_str().is_ascii() || self.root.join(asset.home()).exists() {
            return asset;
        }
        let mut spelt = String::new();
        for name in asset.home().split('/') {
            let mut names = folder::entries(&self.root.join(&spelt))
                .unwrap_or_default()
                .into_iter()
                .map(|(name, _)| name);
            spelt = path::join(
                &spelt,
                &names.find(|other| other.nfc().eq(name.nfc())).unwrap_or(name.to_owned()),
            );
        }
        AssetRef::at(asset.kind(), &spelt).unwrap_or(asset)
    }

    /// The nearest stash in which the file at `file` is or would be part of an asset, and that asset.
    pub fn holding(env: &Arc<Environment>, file: &Path) -> Result<Option<(Self, AssetRef)>> {
        for (root, inside) in Self::around(file) {
            let stash = Self::open(env, &root)?;
            // A new skill's other files may be written before its main file.
            let in_new_skill = || {
                stash
                    .layout()
                    .ok()?
                    .owning(&inside, |folder| folder.contains("skills/"))
                    .filter(AssetRef::is_skill)
            };
            if let Some(asset) = stash.asset_owning(&inside)?.or_else(in_new_skill) {
                return Ok(Some((stash, asset)));
            }
        }
        Ok(None)
    }

    /// The roots of the stashes that `file` is in, nearest first, each with the file's path there.
    pub fn around(file: &Path) -> impl Iterator<Item = (PathBuf, String)> {
        let roots = file.ancestors().skip(1).filter(|dir| dir.join(POLICY_FILE).is_file());
        roots.filter_map(move |root| {
            Some((root.to_owned(), file.strip_prefix(root).ok()?.to_str()?.to_owned()))
        })
    }
}
