//! What is stored, exported and synced: immutable events. `docs/formats.md` describes them.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::provenance::{Evidence, Generator, RunTag};
use crate::asset::{AssetRef, Digest, File};
use crate::change::diff::{self, Size};
use crate::change::{Change, FileChange};
use crate::clock::{self, Time};
use crate::git::CommitId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: Uuid,
    pub proposal: Uuid,
    /// The events that this one follows: several when it settles a contest.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Uuid>,
    #[serde(serialize_with = "clock::serialize")]
    pub at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Action {
    Submitted(Submission),
    Accepted(Landing),
    Reverted(Landing),
    Rejected {
        reason: String,
    },
    Superseded {
        successor: Uuid,
    },
    /// Its change became live by other means.
    AlreadyApplied,
    Expired,
    Reopened,
    // The variants below do not change the status.
    /// Auto-accept left it for a person.
    Held {
        reason: String,
    },
    /// A person resumed auto-accept for its generator, which reverting this proposal had paused.
    Resumed,
    /// Some of its events came from the team's queue, so no rule may accept it.
    Fetched,
    /// Its content may never be shared again.
    Purged,
    /// This clone has deleted its copy of the purged content.
    Erased,
}

/// How a proposal came into the queue. Unlike the generator, the submitter does not choose it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    #[default]
    Cli,
    Mcp,
    Improve,
    /// A person's edit of another proposal.
    Edit,
    Capture,
    /// `remember` and `import`, which do not wait.
    Direct,
    Akm,
    Hub,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Submission {
    #[serde(flatten, with = "crate::asset::with_type")]
    pub asset: AssetRef,
    pub generator: Generator,
    pub channel: Channel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunTag>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<Uuid>,
    /// The version that it was written against is lost, so it may undo later edits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unknown_base: bool,
    /// Its line endings were converted to match the files that it replaces.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub endings_adjusted: bool,
    pub files: Vec<StoredChange>,
    pub size: Size,
    /// A hash of the changed lines, which is equal for the same edit made to another base.
    pub edit_key: i64,
}

/// What an accept or a revert wrote. The `before` side of its files is the backup.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<CommitId>,
    pub files: Vec<StoredChange>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
    /// The rules that a person overruled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredChange {
    pub path: String,
    pub before: Option<StoredFile>,
    pub after: Option<StoredFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StoredFile {
    pub sha256: Digest,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
}

impl From<&File> for StoredFile {
    fn from(file: &File) -> Self {
        Self { sha256: file.digest(), executable: file.executable }
    }
}

impl StoredChange {
    pub fn all_of(change: &Change) -> Vec<Self> {
        let stored = |file: &FileChange| Self {
            path: file.path.clone(),
            before: file.before.as_ref().map(StoredFile::from),
            after: file.after.as_ref().map(StoredFile::from),
        };
        change.files().iter().map(stored).collect()
    }
}

impl Event {
    /// The earliest format that can hold this event.
    pub fn format(&self) -> u32 {
        match &self.action {
            Action::Submitted(submission) if submission.asset.stored_type().is_some() => 2,
            _ => super::format::FIRST_FORMAT,
        }
    }

    /// The same event, seen from a stash in which its own stash is the folder `prefix`.
    pub fn under(mut self, prefix: &str) -> crate::error::Result<Self> {
        let files = match &mut self.action {
            _ if prefix.is_empty() => &mut Vec::new(),
            Action::Submitted(submission) => {
                submission.asset = submission.asset.under(prefix)?;
                &mut submission.files
            }
            Action::Accepted(landing) | Action::Reverted(landing) => &mut landing.files,
            _ => &mut Vec::new(),
        };
        files.iter_mut().for_each(|file| file.path = crate::asset::path::join(prefix, &file.path));
        Ok(self)
    }
}

impl Submission {
    pub fn new(asset: AssetRef, change: &Change, generator: &str, channel: Channel) -> Self {
        let (size, edit_key) = diff::measure(change.files());
        Self {
            asset,
            generator: generator.into(),
            channel,
            confidence: None,
            reason: None,
            evidence: Vec::new(),
            profile: None,
            run: None,
            supersedes: None,
            unknown_base: false,
            endings_adjusted: false,
            files: StoredChange::all_of(change),
            size,
            edit_key,
        }
    }

    pub fn is_from_community_logs(&self) -> bool {
        self.evidence.iter().any(Evidence::is_from_community_logs)
    }

    /// Whether it stays in this clone until it is accepted.
    pub fn stays_local(&self) -> bool {
        self.channel == Channel::Improve || self.generator.stays_local()
    }

    pub fn creates(&self) -> bool {
        self.files.iter().any(|file| file.before.is_none() && self.asset.is_main_path(&file.path))
    }

    /// A hash of the new content, which is equal whatever the base.
    pub(crate) fn content_key(&self) -> i64 {
        content_key(self.files.iter().map(|file| (file.path.as_str(), file.after)))
    }

    /// The paths whose state decides whether this applies. For a folder, that state is its list of names.
    pub(crate) fn watched_paths(&self) -> Vec<String> {
        let mut paths = std::collections::BTreeSet::from([self.asset.main_path()]);
        for file in &self.files {
            paths.insert(file.path.clone());
            if file.before.is_none() || file.after.is_none() {
                let own = |folder: &&str| self.asset.is_skill() && folder.len() >= self.asset.as_str().len();
                paths.extend(crate::asset::path::folders(&file.path).filter(own).map(str::to_owned));
            }
        }
        paths.into_iter().collect()
    }
}

pub(crate) fn content_key<'a>(files: impl Iterator<Item = (&'a str, Option<StoredFile>)>) -> i64 {
    let describe = |(path, file): (&str, Option<StoredFile>)| match file {
        Some(file) => format!("{path} {} {}", file.sha256, file.executable),
        None => path.to_owned(),
    };
    Digest::of_parts(files.map(describe)).key()
}

impl Action {
    pub fn files(&self) -> &[StoredChange] {
        match self {
            Self::Submitted(Submission { files, .. })
            | Self::Accepted(Landing { files, .. })
            | Self::Reverted(Landing { files, .. }) => files,
            _ => &[],
        }
    }

    /// The digests of the content that this action refers to.
    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        self.files().iter().flat_map(|file| [file.before, file.after]).flatten().map(|file| file.sha256)
    }

    pub fn landing(&self) -> Option<&Landing> {
        match self {
            Self::Accepted(landing) | Self::Reverted(landing) => Some(landing),
            _ => None,
        }
    }

    pub fn landing_mut(&mut self) -> Option<&mut Landing> {
        match self {
            Self::Accepted(landing) | Self::Reverted(landing) => Some(landing),
            _ => None,
        }
    }

    /// Whether this action concerns one clone only, and is never synced.
    pub fn is_local(&self) -> bool {
        matches!(self, Self::Held { .. } | Self::Resumed | Self::Fetched | Self::Erased)
    }

    pub fn kind(&self) -> String {
        serde_json::to_value(self).unwrap_or_default()["kind"].as_str().unwrap_or_default().to_owned()
    }

    /// The details that a history shows beside the action's kind.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Self::Submitted(submission) = self {
            remarks.extend(submission.supersedes.map(|id| format!("an edit of {id}")));
        }
        if let Some(landing) = self.landing() {
            remarks.extend(landing.automatic.then(|| "automatically".to_owned()));
            remarks.extend(landing.commit.as_ref().map(|commit| format!("commit {commit:.8}")));
            remarks.extend(landing.allowed.iter().map(|rule| format!("overruled {rule}")));
        }
        remarks.extend(self.note());
        remarks
    }

    /// Why it happened, in words.
    pub fn note(&self) -> Option<String> {
        match self {
            Self::Rejected { reason } | Self::Held { reason } => Some(reason.clone()),
            Self::Accepted(landing) => landing.reason.clone(),
            Self::Reverted(landing) => {
                landing.reason.clone().or_else(|| Some("its change was undone".to_owned()))
            }
            Self::Superseded { successor } => Some(format!("edited as {successor}")),
            Self::AlreadyApplied => Some("already applied by other means".to_owned()),
            _ => None,
        }
    }

    /// Drops all free text, which may repeat what a purge erases.
    pub fn erase_text(&mut self) {
        match self {
            Self::Submitted(submission) => {
                submission.reason = None;
                submission.evidence.clear();
                submission.edit_key = 0;
            }
            Self::Accepted(landing) | Self::Reverted(landing) => landing.reason = None,
            Self::Rejected { reason } | Self::Held { reason } => "purged".clone_into(reason),
            _ => {}
        }
    }
}
