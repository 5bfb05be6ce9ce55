//! Asset types, and refs such as `skills/pdf`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::path;
use crate::error::{Code, Error, Result};
use crate::text::{self, one_line};

pub const SKILL_FILE: &str = "SKILL.md";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AssetType {
    Agent,
    Command,
    Knowledge,
    Lesson,
    Memory,
    Script,
    Skill,
    Workflow,
}

impl AssetType {
    pub const ALL: [Self; 8] = [
        Self::Agent,
        Self::Command,
        Self::Knowledge,
        Self::Lesson,
        Self::Memory,
        Self::Script,
        Self::Skill,
        Self::Workflow,
    ];

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Agent => ("agent", "agents"),
            Self::Command => ("command", "commands"),
            Self::Knowledge => ("knowledge", "knowledge"),
            Self::Lesson => ("lesson", "lessons"),
            Self::Memory => ("memory", "memories"),
            Self::Script => ("script", "scripts"),
            Self::Skill => ("skill", "skills"),
            Self::Workflow => ("workflow", "workflows"),
        }
    }

    pub fn singular(self) -> &'static str {
        self.names().0
    }

    pub fn folder(self) -> &'static str {
        self.names().1
    }

    pub fn of_folder(folder: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.folder() == folder)
    }
}

impl FromStr for AssetType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named =
            |kind: &Self| [kind.singular(), kind.folder()].iter().any(|name| name.eq_ignore_ascii_case(text));
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            Error::usage(
                format!("`{}` is not a type of asset", one_line(text)),
                format!("The types are {}.", Self::ALL.map(Self::folder).join(", ")),
            )
        })
    }
}

/// An asset's type and name. It can be constructed only for a safe path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct AssetRef {
    kind: AssetType,
    /// As printed: `skills/pdf`.
    text: String,
}

impl AssetRef {
    pub fn new(kind: AssetType, name: &str) -> Result<Self> {
        let text = [kind.folder(), name].join("/");
        let is_hidden = text.contains("/.").then_some("a name in it starts with a dot");
        match path::danger(&text).or(is_hidden) {
            None => Ok(Self { kind, text }),
            Some(why) => Err(Error::new(
                Code::InvalidProposal,
                format!("unsafe-path: `{}` cannot name an asset: {why}", one_line(&text)),
                "Use a plain name, such as skills/pdf.",
            )),
        }
    }

    /// The placeholder for a stored ref that is damaged.
    pub fn unreadable() -> Self {
        Self { kind: AssetType::Knowledge, text: "knowledge/(damaged record)".to_owned() }
    }

    /// Reads a ref exactly as renga prints and stores it.
    pub fn from_canonical(text: &str) -> Result<Self> {
        let (folder, name) = text.split_once('/').unwrap_or((text, ""));
        Self::new(folder.parse()?, name)
    }

    /// Splits akm's `STASH//REF` form into the stash's name and the ref.
    pub(crate) fn origin_in(text: &str) -> Option<(&str, &str)> {
        let is_origin =
            |origin: &str| !origin.contains(['/', ':', '.']) && origin.parse::<AssetType>().is_err();
        text.split_once("//").filter(|(origin, _)| !origin.is_empty() && is_origin(origin))
    }

    /// The asset whose main file would be at `path`, or `None` if that is not a main file's path.
    pub fn of_main_path(path: &str) -> Option<Self> {
        let (folder, rest) = path.split_once('/')?;
        let kind = AssetType::of_folder(folder)?;
        Self::new(kind, name_in_path(kind, rest)?).ok()
    }

    /// The asset that the file at `path` is part of. `is_skill` says whether a folder has a main file.
    pub fn owning(path: &str, is_skill: impl Fn(&str) -> bool) -> Option<Self> {
        if path::below(path, AssetType::Skill.folder()).is_none() {
            return Self::of_main_path(path);
        }
        Self::from_canonical(path::folders(path).skip(1).find(|folder| is_skill(folder))?).ok()
    }

    pub fn kind(&self) -> AssetType {
        self.kind
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The name without the type: `pdf`.
    pub fn name(&self) -> &str {
        &self.text[self.kind.folder().len() + 1..]
    }

    pub fn is_skill(&self) -> bool {
        self.kind == AssetType::Skill
    }

    pub fn main_path(&self) -> String {
        match self.kind {
            AssetType::Skill => [&self.text, SKILL_FILE].join("/"),
            AssetType::Script => self.text.clone(),
            _ => format!("{}.md", self.text),
        }
    }

    pub fn is_main_path(&self, path: &str) -> bool {
        let rest = path::below(path, self.kind.folder());
        rest.and_then(|rest| name_in_path(self.kind, rest)) == Some(self.name())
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

/// The asset's name, if `path` (from the type's folder) is a main file.
fn name_in_path(kind: AssetType, path: &str) -> Option<&str> {
    let suffix = match kind {
        AssetType::Skill => "/SKILL.md",
        AssetType::Script => "",
        _ => ".md",
    };
    let (name, end) = path.split_at_checked(path.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(name)
}

/// Reads every spelling: `skills/pdf`, `skill:pdf`, `stash//skills/pdf`, `skills/pdf/SKILL.md`.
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
        let kind: AssetType = kind.parse()?;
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

impl TryFrom<String> for AssetRef {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::from_canonical(&text)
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
}
