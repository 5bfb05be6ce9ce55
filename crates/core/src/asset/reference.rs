//! Refs, and the paths that they stand for.
//!
//! An asset in its type's own folder has a plain ref, with no `.md`: `skills/pdf`, `lessons/quoting`.
//! Any other asset's ref is its path: `CLAUDE.md`, `plugins/ops/skills/deploy`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{AssetType, Files, path};
use crate::error::{Code, Error, Result};
use crate::text::{self, one_line};

pub const SKILL_FILE: &str = "SKILL.md";

/// An asset's type and place. It can be constructed only for a safe path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct AssetRef {
    kind: AssetType,
    /// As printed.
    text: String,
    is_plain: bool,
}

impl AssetRef {
    /// The asset called `name` in the folder of its type.
    pub fn new(kind: AssetType, name: &str) -> Result<Self> {
        if kind == AssetType::Instruction {
            return Self::at(kind, name);
        }
        let text = [kind.plural(), name].join("/");
        let is_hidden = text.contains("/.").then_some("a name in it starts with a dot");
        Self { kind, text, is_plain: true }.unless(is_hidden)
    }

    /// The asset at `home`, which is a skill's folder or any other asset's file.
    pub fn at(kind: AssetType, home: &str) -> Result<Self> {
        let rest = path::below(home, kind.plural()).filter(|_| !home.contains("/."));
        let name = match kind {
            AssetType::Instruction => None,
            AssetType::Skill => rest,
            _ => rest.and_then(|rest| name_in_path(kind, rest)),
        };
        name.map_or_else(
            || Self { kind, text: home.to_owned(), is_plain: false }.unless(None),
            |name| Self::new(kind, name),
        )
    }

    fn unless(self, objection: Option<&str>) -> Result<Self> {
        match path::danger(&self.text).or(objection) {
            None => Ok(self),
            Some(why) => Err(Error::new(
                Code::InvalidProposal,
                format!("unsafe-path: `{}` cannot name an asset: {why}", one_line(&self.text)),
                "Use a plain name, such as skills/pdf.",
            )),
        }
    }

    /// The placeholder for a stored ref that is damaged.
    pub fn unreadable() -> Self {
        Self { kind: AssetType::Knowledge, text: "knowledge/(damaged record)".to_owned(), is_plain: true }
    }

    /// Reads a ref as it is stored: its text, and the type that [`Self::stored_type`] gave.
    pub fn from_stored(text: &str, kind: Option<AssetType>) -> Result<Self> {
        let (folder, name) = text.split_once('/').unwrap_or((text, ""));
        kind.map_or_else(|| Self::new(type_with_folder(folder)?, name), |kind| Self::at(kind, text))
    }

    /// Reads a ref as it is printed, given its type.
    pub fn of_type(kind: AssetType, text: &str) -> Result<Self> {
        let plain =
            Self::from_stored(text, None).ok().filter(|plain| plain.kind == kind && !text.ends_with(".toml"));
        plain.map_or_else(|| Self::at(kind, text), Ok)
    }

    /// The type, unless the ref's text shows it.
    pub fn stored_type(&self) -> Option<AssetType> {
        (!self.is_plain).then_some(self.kind)
    }

    /// Splits akm's `STASH//REF` form into the stash's name and the ref.
    pub(crate) fn origin_in(text: &str) -> Option<(&str, &str)> {
        let is_origin =
            |origin: &str| !origin.contains(['/', ':', '.']) && origin.parse::<AssetType>().is_err();
        text.split_once("//").filter(|(origin, _)| !origin.is_empty() && is_origin(origin))
    }

    pub fn kind(&self) -> AssetType {
        self.kind
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The name without the type or the place: `pdf`. An instruction file's is its path.
    pub fn name(&self) -> &str {
        if self.is_plain {
            return &self.text[self.kind.plural().len() + 1..];
        }
        if self.is_instruction() {
            return &self.text;
        }
        let own = path::folders(&self.text).find(|folder| path::split(folder).1 == self.kind.plural());
        let rest = own.map_or(path::split(&self.text).1, |folder| &self.text[folder.len() + 1..]);
        match self.kind {
            AssetType::Skill | AssetType::Script => rest,
            _ => rest.rsplit_once('.').map_or(rest, |(stem, _)| stem),
        }
    }

    /// The ref that this asset would have in its type's own folder, as it does in a catalogue.
    pub fn plain(&self) -> Self {
        Self::new(self.kind, self.name()).unwrap_or_else(|_| self.clone())
    }

    /// The same asset, seen from a stash in which its own stash is the folder `prefix`.
    pub fn under(&self, prefix: &str) -> Result<Self> {
        Self::at(self.kind, &path::join(prefix, &self.home()))
    }

    /// This skill's `files`, as the files of `other`.
    pub fn move_files(&self, files: Files, other: &Self) -> Files {
        let moved = |name: &str| path::join(other.folder(), path::below(name, self.folder()).unwrap_or(name));
        files.into_iter().map(|(name, file)| (moved(&name), file)).collect()
    }

    pub fn is_skill(&self) -> bool {
        self.kind == AssetType::Skill
    }

    pub fn is_instruction(&self) -> bool {
        self.kind == AssetType::Instruction
    }

    /// What follows the ref in the main file's path, in any letter case.
    fn ending(&self) -> &'static str {
        if self.is_plain || self.is_skill() { ending_of(self.kind) } else { "" }
    }

    pub fn main_path(&self) -> String {
        [&self.text, self.ending()].concat()
    }

    pub fn is_main_path(&self, path: &str) -> bool {
        path.strip_prefix(&self.text).is_some_and(|rest| rest.eq_ignore_ascii_case(self.ending()))
    }

    /// Whether the file at `path` is, or would be, part of this asset.
    pub fn owns(&self, path: &str) -> bool {
        if self.is_skill() { path::below(path, &self.text).is_some() } else { self.is_main_path(path) }
    }

    /// The folder that the asset's own file names are relative to.
    pub fn folder(&self) -> &str {
        if self.is_skill() { &self.text } else { path::split(&self.text).0 }
    }

    /// The asset's path in the stash: a skill's folder, or any other asset's single file.
    pub fn home(&self) -> String {
        if self.is_skill() { self.text.clone() } else { self.main_path() }
    }
}

fn ending_of(kind: AssetType) -> &'static str {
    match kind {
        AssetType::Skill => "/SKILL.md",
        AssetType::Script | AssetType::Instruction => "",
        _ => ".md",
    }
}

/// The asset's name, if `path` (from the type's folder) is a main file.
fn name_in_path(kind: AssetType, path: &str) -> Option<&str> {
    path::strip_ending(path, ending_of(kind))
}

fn type_with_folder(name: &str) -> Result<AssetType> {
    match name.parse()? {
        AssetType::Instruction => {
            Err(Error::usage("an instruction file's ref is its path", "Name it like CLAUDE.md."))
        }
        kind => Ok(kind),
    }
}

/// Reads every spelling of a plain ref: `skills/pdf`, `skill:pdf`, `stash//skills/pdf`, `skills/pdf/SKILL.md`.
impl FromStr for AssetRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let short = Self::origin_in(text).map_or(text.strip_prefix("./").unwrap_or(text), |(_, rest)| rest);
        let Some((kind, rest)) = short.split_once(['/', ':']).filter(|(kind, _)| !kind.is_empty()) else {
            return Err(Error::usage(
                format!("`{}` is not a ref", one_line(text)),
                format!(
                    "A ref is a type and a name, such as skills/{}.",
                    Some(text::slug(text)).filter(|name| !name.is_empty()).unwrap_or("pdf".to_owned())
                ),
            ));
        };
        let kind = type_with_folder(kind)?;
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        Self::new(kind, name_in_path(kind, rest).unwrap_or(rest))
    }
}

impl fmt::Display for AssetRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl From<AssetRef> for String {
    fn from(asset: AssetRef) -> Self {
        asset.text
    }
}

/// Only a skill's ref is ever stored without its type, so one that is not plain is a skill's.
impl TryFrom<String> for AssetRef {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::from_stored(&text, None).or_else(|_| Self::at(AssetType::Skill, &text))
    }
}

/// Stores a ref of any type as two fields, `ref` and `type`. Use it with `#[serde(flatten, with)]`.
pub(crate) mod with_type {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{AssetRef, AssetType};

    #[derive(Serialize, Deserialize)]
    struct Stored {
        #[serde(rename = "ref")]
        text: String,
        #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
        kind: Option<AssetType>,
    }

    pub fn serialize<S: Serializer>(asset: &AssetRef, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { text: asset.text.clone(), kind: asset.stored_type() }.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<AssetRef, D::Error> {
        let Stored { text, kind } = Stored::deserialize(deserializer)?;
        AssetRef::from_stored(&text, kind).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_names_the_same_asset() {
        for text in
            ["skill:pdf", "stash//skills/pdf", "local//skill:pdf", "./skills/pdf/", "Skills/pdf/skill.md"]
        {
            assert_eq!(text.parse::<AssetRef>().unwrap().as_str(), "skills/pdf", "{text}");
        }
        assert_eq!("memory:a/b".parse::<AssetRef>().unwrap().main_path(), "memories/a/b.md");
        assert_eq!("lessons/한글.md".parse::<AssetRef>().unwrap().name(), "한글");
        assert_eq!("script:x.sh".parse::<AssetRef>().unwrap().main_path(), "scripts/x.sh");
    }

    #[test]
    fn unsafe_names_are_refused() {
        for text in [
            "pdf",
            "skills/",
            "skills/../x",
            "/skills/x",
            "skills//x",
            "skills/.GIT",
            "skills/a\\b",
            "skills/a\nb",
            "env/x",
        ] {
            assert!(text.parse::<AssetRef>().is_err(), "{text}");
        }
    }

    #[test]
    fn an_asset_outside_its_types_folder_is_named_by_its_path() {
        for (kind, home, text, name) in [
            (AssetType::Lesson, "lessons/a/b.md", "lessons/a/b", "a/b"),
            (AssetType::Command, ".claude/commands/git/ship.md", ".claude/commands/git/ship.md", "git/ship"),
            (AssetType::Command, "commands/ship.toml", "commands/ship.toml", "ship"),
            (AssetType::Skill, "plugins/ops/skills/next.js", "plugins/ops/skills/next.js", "next.js"),
            (AssetType::Skill, "agents/planner", "agents/planner", "planner"),
            (AssetType::Instruction, "scripts/AGENTS.md", "scripts/AGENTS.md", "scripts/AGENTS.md"),
        ] {
            let asset = AssetRef::at(kind, home).unwrap();
            assert_eq!((asset.as_str(), asset.home().as_str()), (text, home));
            assert_eq!(asset.name(), name);
            assert_eq!(AssetRef::from_stored(text, asset.stored_type()).unwrap(), asset);
        }
    }
}
