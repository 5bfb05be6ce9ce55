//! A stash's layout: which paths are assets, and of what type. No I/O.

pub mod conventions;
pub mod imports;
mod pattern;
mod sieve;
pub mod survey;

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::asset::{AssetRef, AssetType, path};
use crate::error::{Error, Result};
use crate::settings::POLICY_FILE;

pub use self::pattern::{Pattern, Segment};
pub use self::sieve::Sieve;

/// The `[layout]` table of the policy. A type that it does not mention has its own folder.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Table")]
pub struct Layout {
    /// A skill's pattern matches its folder, and any other matches a file.
    patterns: BTreeMap<AssetType, Vec<Pattern>>,
    pub exclude: Vec<Pattern>,
    /// The folders of the stashes that this one has taken over.
    pub widened_from: Vec<Pattern>,
    /// False if the policy has no such table.
    pub is_stated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    agents: Option<Vec<Pattern>>,
    commands: Option<Vec<Pattern>>,
    instructions: Option<Vec<Pattern>>,
    knowledge: Option<Vec<Pattern>>,
    lessons: Option<Vec<Pattern>>,
    memories: Option<Vec<Pattern>>,
    scripts: Option<Vec<Pattern>>,
    skills: Option<Vec<Pattern>>,
    workflows: Option<Vec<Pattern>>,
    exclude: Vec<Pattern>,
    widened_from: Vec<Pattern>,
}

impl From<Table> for Layout {
    fn from(table: Table) -> Self {
        let Table {
            agents,
            commands,
            instructions,
            knowledge,
            lessons,
            memories,
            scripts,
            skills,
            workflows,
            ..
        } = table;
        let stated =
            [agents, commands, instructions, knowledge, lessons, memories, scripts, skills, workflows];
        let or_usual =
            |(kind, stated): (_, Option<_>)| (kind, stated.unwrap_or_else(|| usual_patterns(kind)));
        Self {
            patterns: AssetType::ALL.into_iter().zip(stated).map(or_usual).collect(),
            exclude: table.exclude,
            widened_from: table.widened_from,
            is_stated: true,
        }
    }
}

impl Default for Layout {
    fn default() -> Self {
        let usual = Self::from(Table::default());
        Self { is_stated: false, ..usual }
    }
}

/// The patterns of a type that the layout does not mention.
pub fn usual_patterns(kind: AssetType) -> Vec<Pattern> {
    match kind {
        AssetType::Instruction => Vec::new(),
        AssetType::Skill | AssetType::Script => vec![Pattern::new(&format!("{}/**", kind.plural()))],
        _ => vec![Pattern::new(&format!("{}/**/*.md", kind.plural()))],
    }
}

impl Layout {
    pub fn patterns_of(&self, kind: AssetType) -> &[Pattern] {
        self.patterns.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn patterns(&self) -> impl Iterator<Item = (AssetType, &Pattern)> {
        self.patterns.iter().flat_map(|(kind, patterns)| patterns.iter().map(|pattern| (*kind, pattern)))
    }

    pub fn add(&mut self, kind: AssetType, pattern: Pattern) {
        let patterns = self.patterns.entry(kind).or_default();
        patterns.extend((!patterns.contains(&pattern)).then_some(pattern));
    }

    /// The layout that covers whatever either does.
    pub fn union(&self, other: &Self) -> Self {
        let mut union = Self { is_stated: self.is_stated || other.is_stated, ..self.clone() };
        other.patterns().for_each(|(kind, pattern)| union.add(kind, pattern.clone()));
        union.exclude.retain(|pattern| other.exclude.contains(pattern) || !other.is_stated);
        union
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.exclude.iter().any(|pattern| pattern.contains(path))
    }

    fn allows(&self, kind: AssetType, home: &str) -> bool {
        self.patterns_of(kind).iter().any(|pattern| pattern.matches(home))
            && !self.excludes(home)
            && !path::split(home).1.eq_ignore_ascii_case(POLICY_FILE)
    }

    pub fn covers(&self, asset: &AssetRef) -> bool {
        self.allows(asset.kind(), &asset.home())
    }

    /// The type of the asset that the file at `path` is part of, and that asset's own path. `is_skill`
    /// says whether a folder has a skill's main file.
    pub fn home_of<'a>(
        &self,
        path: &'a str,
        is_skill: impl Fn(&str) -> bool,
    ) -> Option<(AssetType, &'a str)> {
        let skill =
            path::folders(path).find(|folder| self.allows(AssetType::Skill, folder) && is_skill(folder));
        skill.map(|folder| (AssetType::Skill, folder)).or_else(|| {
            let mut kinds = AssetType::ALL.into_iter().filter(|kind| *kind != AssetType::Skill);
            // An asset in its type's own folder keeps its plain ref, whatever else matches it.
            let own = path.split_once('/').and_then(|(folder, _)| AssetType::of_folder(folder));
            let own = own.filter(|kind| *kind != AssetType::Skill && self.allows(*kind, path));
            own.or_else(|| kinds.find(|kind| self.allows(*kind, path))).map(|kind| (kind, path))
        })
    }

    /// The asset that the file at `path` is part of.
    pub fn owning(&self, path: &str, is_skill: impl Fn(&str) -> bool) -> Option<AssetRef> {
        self.home_of(path, is_skill).and_then(|(kind, home)| AssetRef::at(kind, home).ok())
    }

    /// The asset whose main file would be at `path`.
    pub fn of_main_path(&self, path: &str) -> Option<AssetRef> {
        self.owning(path, |folder| path::skill_folder(path) == Some(folder))
    }

    /// The skill that a folder would be.
    pub fn skill_at(&self, folder: &str) -> Option<AssetRef> {
        self.allows(AssetType::Skill, folder).then(|| AssetRef::at(AssetType::Skill, folder).ok())?
    }

    /// Whether `path` is an asset's, or a folder on the way to assets.
    pub fn reaches(&self, path: &str) -> bool {
        self.patterns().any(|(_, pattern)| pattern.matches(path) || pattern.leads_through(path))
            && !self.excludes(path)
    }

    /// Whether the file at `path` lies among assets of its kind, though it may be none, as in a hidden folder.
    pub fn is_among_assets(&self, path: &str) -> bool {
        let is_alike = |kind| {
            path::strip_ending(path, if kind == AssetType::Skill { "/SKILL.md" } else { ".md" }).is_some()
        };
        self.patterns().any(|(kind, pattern)| is_alike(kind) && pattern.encloses(path))
            && !self.excludes(path)
    }

    /// Where a new asset goes: by the first of its type's patterns that names a folder.
    pub fn place(&self, kind: AssetType, name: &str) -> Result<AssetRef> {
        let plain = AssetRef::new(kind, name)?;
        if plain.is_instruction() {
            return Ok(plain);
        }
        let home =
            self.patterns_of(kind).iter().find_map(|pattern| pattern.place(name)).ok_or_else(|| {
                let (key, usual) = (kind.plural(), usual_patterns(kind).remove(0));
                Error::usage(
                    format!("the stash's layout has no folder for a new {}", kind.singular()),
                    format!(
                        "Give its whole path, or add \"{usual}\" to `{key}` under [layout] in {POLICY_FILE}."
                    ),
                )
            })?;
        AssetRef::at(kind, &home)
    }

    /// The folders that used to be stashes, from this stash's root.
    pub fn former_stashes(&self) -> impl Iterator<Item = &str> {
        self.widened_from.iter().map(Pattern::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(table: &str) -> Layout {
        toml_edit::de::from_str(table).unwrap()
    }

    fn owner(layout: &Layout, path: &str) -> Option<String> {
        layout.owning(path, |folder| folder.ends_with("pdf")).map(String::from)
    }

    #[test]
    fn a_type_that_is_not_mentioned_keeps_its_folder() {
        let layout =
            layout("scripts = []\nskills = ['*']\ninstructions = ['**/CLAUDE.md']\nexclude = ['old']");
        assert_eq!(owner(&layout, "lessons/a.md").unwrap(), "lessons/a");
        assert_eq!(owner(&layout, "scripts/ci/lint.sh"), None);
        assert_eq!(owner(&layout, "src/CLAUDE.md").unwrap(), "src/CLAUDE.md");
        assert_eq!(owner(&layout, "pdf/CLAUDE.md").unwrap(), "pdf");
        assert_eq!(owner(&layout, "old/a/CLAUDE.md"), None);
    }

    #[test]
    fn the_policy_is_never_an_asset() {
        assert_eq!(owner(&layout("scripts = ['**']"), "renga.toml"), None);
    }

    #[test]
    fn a_union_covers_what_one_side_has_dropped() {
        let (old, new) = (layout("skills = ['*']"), layout("skills = []\nexclude = ['pdf']"));
        assert_eq!(owner(&new.union(&old), "pdf/SKILL.md").unwrap(), "pdf");
    }

    #[test]
    fn every_asset_that_a_path_gives_owns_that_path_and_is_covered() {
        let layout = layout(
            "skills = ['*', 'plugins/*/skills/**', 'skills/**']\ninstructions = ['**/*.mdc', '**/AGENTS.md']",
        );
        let names = [
            "skills",
            "plugins",
            "pdf",
            "lessons",
            "scripts",
            ".x",
            "a.md",
            "AGENTS.md",
            "SKILL.md",
            "r.mdc",
            "..",
            "é",
        ];
        let (mut random, mut found) = (fastrand::Rng::with_seed(19), 0);
        for _ in 0..20_000 {
            let parts: Vec<&str> =
                (0..random.usize(1..6)).map(|_| names[random.usize(..names.len())]).collect();
            let path = parts.join("/");
            let Some(asset) = layout.owning(&path, |folder| folder.ends_with("pdf")) else { continue };
            assert!(asset.owns(&path), "{asset} {path}");
            assert!(layout.covers(&asset), "{asset}");
            assert_eq!(AssetRef::from_stored(asset.as_str(), asset.stored_type()).unwrap(), asset);
            found += 1;
        }
        assert!(found > 1000);
    }
}
