//! The Claude Code plugin that an asset is part of.

use std::path::Path;

use serde_json::Value;

use crate::asset::{AssetRef, path};
use crate::stash::{Stash, folder};
use crate::text;

/// The plugin's name: from its manifest, or a marketplace's, or else its folder under `plugins/`.
pub fn plugin_of(stash: &Stash, asset: &AssetRef) -> Option<String> {
    let home = asset.home();
    let named = path::folders(&home).rev().chain([""]).find_map(|root| {
        let dir = Some(stash.root().join(root).join(".claude-plugin")).filter(|dir| dir.is_dir())?;
        let inside = path::below(&home, root)?;
        let (own, market) = (manifest(&dir.join("plugin.json")), manifest(&dir.join("marketplace.json")));
        let listed = market["plugins"].as_array().into_iter().flatten().find(|plugin| holds(plugin, inside));
        let own = Some(&own).filter(|_| !inside.starts_with('.'));
        listed.or(own)?["name"].as_str().map(str::to_owned)
    });
    named.or_else(|| {
        let root = path::folders(&home).find(|folder| path::split(path::split(folder).0).1 == "plugins")?;
        Some(path::split(root).1.to_owned())
    })
}

fn manifest(file: &Path) -> Value {
    let bytes = folder::read_if_file(file).ok().flatten().map(|file| file.bytes).unwrap_or_default();
    serde_json::from_str(&text::decode(&bytes)).unwrap_or_default()
}

/// Whether a marketplace's entry takes in the asset at `home`. Several may share a source, and each list its skills.
fn holds(plugin: &Value, home: &str) -> bool {
    let rest = |folder: &Value, home: &str| {
        let folder = folder.as_str()?;
        path::moved(
            home,
            folder.strip_prefix("./").unwrap_or(folder).trim_end_matches('/').trim_end_matches('.'),
            "",
        )
    };
    rest(&plugin["source"], home).is_some_and(|inside| {
        !inside.starts_with('.')
            && plugin["skills"]
                .as_array()
                .is_none_or(|skills| skills.iter().any(|skill| rest(skill, &inside).is_some()))
    })
}
