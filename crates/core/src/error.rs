//! The one error type. It gives the message, the remedy, the JSON code and the exit status.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::privacy::secrets::redact;
use crate::remedy::Remedy;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as scripts see it. Where akm has a code for the same thing, the name is akm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    ProposalNotFound,
    AssetNotFound,
    FileNotFound,
    StashNotFound,
    Conflict,
    UncommittedChanges,
    ResultChanged,
    NeedsReview,
    CapReached,
    RepositoryNotReady,
    Locked,
    QueueDamaged,
    QueueNotSeen,
    NewerFormat,
    GitFailed,
    HookRefused,
    IoFailed,
    Cancelled,
    ModelFailed,
    ModelTimedOut,
    ModelCutOff,
    ModelRefused,
    ModelAnswerInvalid,
    InvalidFlagValue,
    MissingRequiredArgument,
    UnknownFlag,
    NonInteractiveRequiresYes,
    ResourceAlreadyExists,
    InvalidProposal,
    NotReusable,
    LimitExceeded,
    Internal,
    InvalidConfigFile,
    ModelNotReady,
}

impl Code {
    pub fn exit_status(self) -> u8 {
        match self {
            Self::InvalidFlagValue
            | Self::MissingRequiredArgument
            | Self::UnknownFlag
            | Self::NonInteractiveRequiresYes
            | Self::ResourceAlreadyExists
            | Self::InvalidProposal
            | Self::NotReusable
            | Self::LimitExceeded => 2,
            Self::Internal => 70,
            Self::InvalidConfigFile | Self::ModelNotReady => 78,
            _ => 1,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Error {
    #[serde(rename = "error")]
    pub message: String,
    pub code: Code,
    #[serde(rename = "hint")]
    pub remedy: Remedy,
    /// Extra JSON fields, such as the findings behind a refusal.
    #[serde(flatten)]
    pub details: Box<Map<String, Value>>,
}

impl Error {
    /// Redacts secrets from `message`, since messages quote input and input may hold a key.
    pub fn new(code: Code, message: impl Display, remedy: impl Into<Remedy>) -> Self {
        Self { message: redact(&message.to_string()), code, remedy: remedy.into(), details: Box::default() }
    }

    /// An error for a value from the user that cannot be used.
    pub fn usage(message: impl Display, remedy: impl Into<Remedy>) -> Self {
        Self::new(Code::InvalidFlagValue, message, remedy)
    }

    pub fn bug(message: impl Display) -> Self {
        let hint = "This is a bug in renga. Please report it, and run `renga doctor`.";
        Self::new(Code::Internal, message, hint)
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.details.insert(key.to_owned(), value);
        self
    }

    pub fn to_json(&self) -> Value {
        let mut fields = Map::from_iter([("ok".to_owned(), false.into())]);
        fields.extend(
            serde_json::to_value(self).ok().and_then(|error| error.as_object().cloned()).unwrap_or_default(),
        );
        fields.into()
    }

    /// Adds a sentence to the remedy, about what the failure has left behind.
    pub fn and_then(self, sentence: impl Display) -> Self {
        Self { remedy: format!("{} {sentence}", self.remedy).into(), ..self }
    }

    /// Prefixes the message with `place`.
    pub fn at(mut self, place: impl Display) -> Self {
        self.message = redact(&format!("{place}: {}", self.message));
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the action and the file in an I/O error.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let error: io::Error = error.into();
            let (code, hint) = match error.kind() {
                io::ErrorKind::NotFound => (Code::FileNotFound, "Check the path."),
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    (Code::IoFailed, "Free some space, then run the command again.")
                }
                _ => (Code::IoFailed, "Check the path and its permissions, then run the command again."),
            };
            let path = path.as_ref().display();
            Error::new(code, format!("cannot {action} {path}: {error}"), hint)
        })
    }
}

/// Rewords serde's "unknown field `x`, expected one of …" to suggest the nearest name.
pub(crate) fn suggest_field(message: &str) -> Option<(String, String)> {
    let kind =
        ["field", "variant"].into_iter().find(|kind| message.starts_with(&format!("unknown {kind}")))?;
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = names.next()?;
    let known: Vec<&str> = names.collect();
    let distance = |name: &&&str| strsim::levenshtein(&name.to_lowercase(), &unknown.to_lowercase());
    let nearest = known.iter().min_by_key(distance)?;
    let noun = if kind == "field" { "key" } else { "value" };
    Some((
        format!("unknown {noun} `{unknown}`"),
        format!("Did you mean `{nearest}`? Known here: {}.", known.join(", ")),
    ))
}
