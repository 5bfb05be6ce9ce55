//! Which asset a use counts for. A use that could be either of two counts for neither.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use renga_core::Agent;
use renga_core::asset::front_matter::Document;
use renga_core::asset::{AssetRef, AssetType, SKILL_FILE, marker, path};
use renga_core::error::Result;
use renga_core::reach::loaders::{When, loaders_of};
use renga_core::reach::plugin::plugin_of;
use renga_core::stash::{Stash, folder, resolve, scan};
use renga_core::system::parallel;
use renga_core::text;
use renga_core::uses::Called;

type ByName = HashMap<String, Vec<usize>>;

pub struct Attribution<'a> {
    stash: &'a Stash,
    /// The live skills and commands.
    pub assets: Vec<AssetRef>,
    by_folder: ByName,
    by_front_matter: OnceCell<ByName>,
    /// The stash's root in each working tree.
    roots: Vec<PathBuf>,
}

fn by_name(names: impl Iterator<Item = Option<String>>) -> ByName {
    let mut places = ByName::new();
    names.enumerate().for_each(|(at, name)| {
        name.into_iter().for_each(|name| places.entry(marker::id_of(&name)).or_default().push(at))
    });
    places
}

fn field(file: &Path, key: &str) -> Option<String> {
    Document::parse(&text::decode(&folder::read_file(file).ok()?.bytes)).front_matter?.text(key)
}

/// Keeps the items that `is_likelier` picks, unless it picks none.
fn prefer(assets: &mut Vec<&AssetRef>, is_likelier: impl Fn(&AssetRef) -> bool) {
    if assets.len() > 1 && assets.iter().any(|asset| is_likelier(asset)) {
        assets.retain(|asset| is_likelier(asset));
    }
}

impl<'a> Attribution<'a> {
    pub fn of(stash: &'a Stash) -> Result<Self> {
        let assets = scan::assets_of(stash, &[AssetType::Command, AssetType::Skill])?;
        let roots = stash
            .worktrees()
            .into_iter()
            .map(|tree| tree.join(stash.prefix()))
            .chain([stash.root().to_owned()])
            .collect();
        let by_folder =
            by_name(assets.iter().map(|asset| Some(asset.name().trim_end_matches(".prompt").to_owned())));
        Ok(Self { stash, assets, by_folder, by_front_matter: OnceCell::new(), roots })
    }

    pub fn asset_of(&self, called: &Called) -> Option<AssetRef> {
        let logged = Some(resolve(Path::new(&called.path))).filter(|_| called.path.starts_with('/'));
        if let Some(asset) = logged.as_deref().and_then(|folder| self.skill_at(folder)) {
            return Some(asset);
        }
        let plugin =
            if called.plugin.is_empty() { cached_plugin(&called.path) } else { called.plugin.clone() };
        let named = |places: &ByName| {
            let assets = places.get(&called.skill).into_iter().flatten().map(|at| &self.assets[*at]);
            Vec::from_iter(assets.filter(|asset| plugin.is_empty() || self.is_called_by(asset, &plugin)))
        };
        let mut assets = Some(named(&self.by_folder))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| named(self.by_front_matter()));
        // A skill that is somewhere else on this machine is another one, unless it is a copy.
        if let Some(main) =
            logged.map(|folder| folder.join(SKILL_FILE)).filter(|main| plugin.is_empty() && main.is_file())
        {
            assets.retain(|asset| self.is_copy(asset, &main));
        }
        prefer(&mut assets, |asset| path::ends_with(&called.path, asset.as_str()));
        prefer(&mut assets, AssetRef::is_skill);
        prefer(&mut assets, |asset| plugin_of(self.stash, asset).is_none());
        prefer(&mut assets, |asset| {
            loaders_of(self.stash, asset, "").iter().any(|loader| loader.when == When::Always)
        });
        prefer(&mut assets, |asset| self.is_installed(asset));
        assets.pop().filter(|_| assets.is_empty()).cloned()
    }

    fn skill_at(&self, folder: &Path) -> Option<AssetRef> {
        let inside = self.roots.iter().filter_map(|root| folder.strip_prefix(root).ok()?.to_str());
        inside
            .filter_map(|inside| self.stash.layout().ok()?.skill_at(inside))
            .find(|asset| self.stash.has(asset))
    }

    fn by_front_matter(&self) -> &ByName {
        let root = self.stash.root();
        self.by_front_matter.get_or_init(|| {
            by_name(
                parallel::map(&self.assets, |asset| field(&root.join(asset.main_path()), "name")).into_iter(),
            )
        })
    }

    /// Whether `prefix` is what comes before the asset's name: its plugin, its folders, or both.
    fn is_called_by(&self, asset: &AssetRef, prefix: &str) -> bool {
        let (folders, plugin) = (
            path::fold(path::split(asset.name()).0).replace('/', ":"),
            plugin_of(self.stash, asset).map(|name| path::fold(&name)),
        );
        prefix == folders
            || plugin.is_some_and(|plugin| prefix == plugin || prefix == format!("{plugin}:{folders}"))
    }

    fn is_copy(&self, asset: &AssetRef, main: &Path) -> bool {
        field(main, "description") == field(&self.stash.root().join(asset.main_path()), "description")
    }

    fn is_installed(&self, asset: &AssetRef) -> bool {
        let scopes = [None, self.stash.project()];
        let mut homes = Agent::ALL
            .iter()
            .flat_map(|agent| scopes.into_iter().flat_map(|scope| agent.skill_homes(&self.stash.env, scope)));
        homes.any(|home| {
            let main = home.join("skills").join(path::split(asset.name()).1).join(SKILL_FILE);
            main.is_file() && self.is_copy(asset, &main)
        })
    }
}

/// The plugin's name in a path like `~/.claude/plugins/cache/MARKETPLACE/PLUGIN/…`, or nothing.
fn cached_plugin(folder: &str) -> String {
    folder
        .split_once("/plugins/cache/")
        .and_then(|(_, rest)| rest.split('/').nth(1))
        .map(path::fold)
        .unwrap_or_default()
}
