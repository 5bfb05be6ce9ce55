//! Whether a change will reach an agent, and what it costs in that agent's context.

pub mod briefing;
mod cautions;
pub mod loaders;
pub mod plugin;

use serde::Serialize;

use self::loaders::{Loader, When, loaders_of};
use crate::asset::front_matter::Document;
use crate::asset::{AssetRef, AssetType, File};
use crate::change::Change;
use crate::stash::Stash;
use crate::text;

pub(crate) use self::cautions::cautions;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    pub loaded_by: Vec<Loader>,
    /// What the change adds to the context of a conversation that loads the asset; negative if it frees some.
    pub estimated_tokens: i64,
}

impl Reach {
    pub fn of(stash: &Stash, asset: &AssetRef, change: &Change) -> Self {
        let main = change.main_file(asset);
        let [before, after] =
            [main.and_then(|file| file.before.as_ref()), main.and_then(|file| file.after.as_ref())]
                .map(|side| side.and_then(File::text).unwrap_or_default());
        Self {
            loaded_by: loaders_of(stash, asset, if after.is_empty() { before } else { after }),
            estimated_tokens: standing_tokens(asset, after) as i64 - standing_tokens(asset, before) as i64,
        }
    }
}

/// The tokens of an asset's main file that an agent has in its context before it uses the asset.
pub fn standing_tokens(asset: &AssetRef, main: &str) -> usize {
    let document = Document::parse(main);
    match asset.kind() {
        _ if main.is_empty() => 0,
        AssetType::Instruction | AssetType::Lesson | AssetType::Memory => text::tokens(document.body),
        AssetType::Skill | AssetType::Command | AssetType::Agent => {
            text::tokens(asset.name()) + text::tokens(&document.summary())
        }
        AssetType::Knowledge | AssetType::Script | AssetType::Workflow => 0,
    }
}

/// One line, such as "about +12 tokens in every conversation of claude, copilot".
impl std::fmt::Display for Reach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.loaded_by.is_empty() {
            return f.write_str("no agent loads it by itself; a connected one can search for it");
        }
        let groups = [
            (When::Always, "in every conversation of"),
            (When::Relevant, "when the work calls for it, in"),
            (When::PluginInstalled, "once its plugin is installed in"),
        ];
        let groups = groups.into_iter().filter_map(|(when, lead)| {
            let agents = self.loaded_by.iter().filter(|loader| loader.when == when);
            let names = Vec::from_iter(agents.map(|loader| loader.agent.to_string()));
            (!names.is_empty()).then(|| format!("{lead} {}", names.join(", ")))
        });
        let amount = match self.estimated_tokens {
            0 => "no more tokens".to_owned(),
            tokens => format!("about {tokens:+} tokens"),
        };
        write!(f, "{amount} {}", groups.collect::<Vec<_>>().join("; "))
    }
}
