//! The types of asset.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AssetType {
    Agent,
    Command,
    /// A file that an agent reads without being asked, such as `CLAUDE.md`.
    Instruction,
    Knowledge,
    Lesson,
    Memory,
    Script,
    Skill,
    Workflow,
}

impl AssetType {
    pub const ALL: [Self; 9] = [
        Self::Agent,
        Self::Command,
        Self::Instruction,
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
            Self::Instruction => ("instruction", "instructions"),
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

    pub fn plural(self) -> &'static str {
        self.names().1
    }

    /// The types that have a folder of their own, named by their plural: all but instructions.
    pub fn with_folders() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|kind| *kind != Self::Instruction)
    }

    pub fn of_folder(folder: &str) -> Option<Self> {
        Self::with_folders().find(|kind| kind.plural() == folder)
    }
}

impl FromStr for AssetType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named =
            |kind: &Self| [kind.singular(), kind.plural()].iter().any(|name| name.eq_ignore_ascii_case(text));
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            Error::usage(
                format!("`{}` is not a type of asset", one_line(text)),
                format!("The types are {}.", Self::ALL.map(Self::plural).join(", ")),
            )
        })
    }
}
