//! Which agents load an asset by themselves. Places are compared with their links resolved.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::plugin::plugin_of;
use crate::Agent;
use crate::asset::front_matter::Document;
use crate::asset::{AssetRef, AssetType, path};
use crate::layout::conventions::AGENT_FILES;
use crate::layout::imports::imported_by;
use crate::stash::{MOST_IMPORT_HOPS, Stash, folder, resolve};
use crate::text;

/// The skill that `connect` installs. Where it is, an agent has been connected.
pub const CONNECT_SKILL: &str = "renga-propose";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    Always,
    /// In its folder, or on the files that it names.
    Relevant,
    PluginInstalled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Loader {
    pub agent: Agent,
    pub when: When,
}

/// The agents that load `asset`, whether or not it exists yet. `main` is its main file's text.
pub fn loaders_of(stash: &Stash, asset: &AssetRef, main: &str) -> Vec<Loader> {
    let real = resolve(&stash.root().join(asset.home()));
    let places = places_for(stash, asset);
    let is_in_plugin = !asset.is_instruction() && plugin_of(stash, asset).is_some();
    let loader = |agent: &Agent| {
        let found = places.iter().filter_map(|(project, when)| {
            let place = Place { stash, agent: *agent, project: project.as_deref() };
            let own = match asset.kind() {
                AssetType::Skill => place
                    .depth_of_skill(&real)
                    .filter(|depth| *depth <= agent.skill_depth())
                    .map(|_| When::Always),
                AssetType::Instruction if place.reads(&real) => Some(When::Always),
                AssetType::Instruction => {
                    place.lists(asset.kind(), &real).then(|| when_rule_applies(*agent, main))
                }
                AssetType::Lesson | AssetType::Memory => place.is_connected().then_some(When::Always),
                kind => place.lists(kind, &real).then_some(When::Always),
            };
            own.map(|own| own.max(*when))
        });
        let by_plugin = (is_in_plugin && *agent == Agent::Claude).then_some(When::PluginInstalled);
        found.min().or(by_plugin).map(|when| Loader { agent: *agent, when })
    };
    Agent::ALL.iter().filter_map(loader).collect()
}

/// The folders from which an agent could find `asset`: the user's own (`None`), and in a project each
/// one from the top down to the asset.
pub(super) fn places_for(stash: &Stash, asset: &AssetRef) -> Vec<(Option<PathBuf>, When)> {
    let mut places = vec![(None, When::Always)];
    if let Some(top) = stash.project() {
        let home = stash.root().join(asset.home());
        let folders = home.ancestors().skip(1).take_while(|dir| dir.starts_with(top));
        places.extend(
            folders.map(|dir| (Some(dir.to_owned()), if dir == top { When::Always } else { When::Relevant })),
        );
    }
    places
}

/// One agent, in a project's folder or in the user's home.
pub struct Place<'a> {
    pub stash: &'a Stash,
    pub agent: Agent,
    pub project: Option<&'a Path>,
}

impl Place<'_> {
    fn skill_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.agent.skill_homes(&self.stash.env, self.project).into_iter().map(|home| home.join("skills"))
    }

    pub fn is_connected(&self) -> bool {
        self.skill_folders().next().is_some_and(|skills| skills.join(CONNECT_SKILL).exists())
    }

    /// How many folders deep the agent would have to look to find the skill at `real`.
    pub(super) fn depth_of_skill(&self, real: &Path) -> Option<usize> {
        let depth = |skills: PathBuf| {
            let link = skills.join(real.file_name()?);
            if link.is_symlink() && resolve(&link) == real {
                return Some(1);
            }
            Some(real.strip_prefix(resolve(&skills)).ok()?.components().count())
        };
        self.skill_folders().filter_map(depth).min()
    }

    /// Whether `real` is in the agent's folder of commands, sub-agents or rules.
    fn lists(&self, kind: AssetType, real: &Path) -> bool {
        let (dir, name) = (
            self.agent.folder(&self.stash.env, self.project),
            self.agent.folder_name(self.project.is_some()),
        );
        AGENT_FILES.iter().filter(|(folder, _, own)| (*folder, *own) == (name, kind)).any(
            |(_, pattern, _)| {
                pattern.split_once("/**/*").is_some_and(|(inside, ending)| {
                    path::strip_ending(&real.to_string_lossy(), ending).is_some()
                        && real.starts_with(resolve(&dir.join(inside)))
                })
            },
        )
    }

    /// The instruction files that the agent starts with here. `planned` counts as if it existed.
    pub fn instruction_files(&self, planned: &Path) -> Vec<PathBuf> {
        let choices = self.agent.instruction_files(&self.stash.env, self.project).into_iter();
        let mut present = choices.map(|files| {
            Vec::from_iter(files.into_iter().filter(|file| {
                file == planned || file.exists() || (file.is_symlink() && resolve(file) == planned)
            }))
        });
        present.find(|files| !files.is_empty()).unwrap_or_default()
    }

    /// Whether the agent reads the file at `real` as one of its instruction files, or through their imports.
    fn reads(&self, real: &Path) -> bool {
        let mut files = Vec::from_iter(self.instruction_files(real).iter().map(|file| resolve(file)));
        for _ in (0..MOST_IMPORT_HOPS).filter(|_| self.agent.follows_imports()) {
            if files.iter().any(|file| file == real) {
                break;
            }
            files = files.iter().flat_map(|file| imports_of(file)).collect();
            files.sort();
            files.dedup();
        }
        files.iter().any(|file| file == real)
    }
}

fn imports_of(file: &Path) -> Vec<PathBuf> {
    let bytes = folder::read_if_file(file).ok().flatten().map(|file| file.bytes).unwrap_or_default();
    let imported = imported_by(file.to_string_lossy().trim_start_matches('/'), &text::decode(&bytes));
    imported.iter().map(|file| resolve(&Path::new("/").join(file))).collect()
}

fn when_rule_applies(agent: Agent, rule: &str) -> When {
    let matter = Document::parse(rule).front_matter;
    let field = |key| matter.as_ref().and_then(|matter| matter.fields.get(key));
    let is_always = match agent {
        Agent::Cursor => field("alwaysApply").is_some_and(|value| *value == true || *value == "true"),
        Agent::Copilot => field("applyTo").is_some_and(|value| *value == "**"),
        _ => field("paths").is_none(),
    };
    if is_always { When::Always } else { When::Relevant }
}
