//! What the rules report.

use std::fmt;
use std::str::FromStr;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::error::Error;
use crate::privacy::secrets;
use crate::text::one_line;

/// A finding's severity, most severe first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Refused at submit and at every write.
    Error,
    /// Can be accepted only after a person has reviewed it.
    Caution,
    Warning,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Caution => "caution",
            Self::Warning => "warning",
        }
    }
}

macro_rules! rules {
    ($($rule:ident $name:literal $level:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Rule { $($rule,)* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name,)* }
            }

            pub fn level(self) -> Level {
                match self { $(Self::$rule => Level::$level,)* }
            }
        }
    };
}

rules! {
    UnsafePath "unsafe-path" Error,
    Limit "limit" Error,
    Damaged "damaged" Error,
    MissingMainFile "missing-main-file" Error,
    EmptyContent "empty-content" Error,
    Encoding "encoding" Error,
    ConflictMarkers "conflict-markers" Error,
    MissingFrontMatter "missing-front-matter" Error,
    MissingDescription "missing-description" Error,
    DescriptionTooLong "description-too-long" Error,
    DuplicateKey "duplicate-key" Error,
    Secret "secret" Error,
    HiddenCharacters "hidden-characters" Error,
    ZeroWidth "zero-width" Caution,
    Binary "binary" Caution,
    Script "script" Caution,
    RunsCommands "runs-commands" Caution,
    DownloadToShell "download-to-shell" Caution,
    OverridesInstructions "overrides-instructions" Caution,
    Deletion "deletion" Caution,
    LargeRemoval "large-removal" Caution,
    UnknownBase "unknown-base" Caution,
    InvalidYaml "invalid-yaml" Caution,
    NotLoaded "not-loaded" Caution,
    AgentLimit "agent-limit" Caution,
    Spec "spec" Warning,
    BrokenLink "broken-link" Warning,
    OutsideLink "outside-link" Warning,
    InvalidRecipe "invalid-recipe" Warning,
    Overlap "overlap" Warning,
}

impl Rule {
    /// Whether a person may overrule this rule. Heuristics can be wrong; the rules excluded here state facts.
    pub(crate) fn can_be_overruled(self) -> bool {
        !matches!(self, Self::UnsafePath | Self::Limit | Self::Damaged | Self::MissingMainFile)
    }
}

/// Reads the name given to `--allow`.
impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let overrulable =
            Self::ALL.iter().filter(|rule| rule.level() == Level::Error && rule.can_be_overruled());
        let names: Vec<_> = overrulable.map(|rule| rule.name()).collect();
        let hint = format!("These errors can be overruled: {}.", names.join(", "));
        match Self::ALL.iter().find(|rule| rule.name() == name) {
            Some(&rule) if rule.can_be_overruled() => Ok(rule),
            Some(_) => Err(Error::usage(format!("`{name}` can never be overruled"), hint)),
            None => Err(Error::usage(format!("there is no rule `{}`", one_line(name)), hint)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl Finding {
    pub fn new(rule: Rule, file: &str, line: usize, message: impl AsRef<str>) -> Self {
        let shown = |text| secrets::redact(&one_line(text));
        Self { rule, level: rule.level(), file: shown(file), line, message: shown(message.as_ref()) }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}: {}", self.file, self.line, self.rule.name(), self.message)
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Finding", 6)?;
        fields.serialize_field("rule", self.rule.name())?;
        // akm's name for the rule.
        fields.serialize_field("kind", self.rule.name())?;
        fields.serialize_field("level", &self.level)?;
        fields.serialize_field("file", &self.file)?;
        fields.serialize_field("line", &self.line)?;
        fields.serialize_field("message", &self.message)?;
        fields.end()
    }
}

/// A rule's match in one file, before it is compared with what the live file already has.
pub struct Hit {
    pub rule: Rule,
    pub line: usize,
    pub message: String,
    /// What matched. Hits on the same subject in two versions are the same finding.
    pub subject: String,
}

impl Hit {
    pub fn new(rule: Rule, line: usize, message: impl Into<String>) -> Self {
        Self { rule, line, message: message.into(), subject: String::new() }
    }

    pub fn on(mut self, subject: impl Into<String>) -> Self {
        self.subject = subject.into();
        self
    }
}
