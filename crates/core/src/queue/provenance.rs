//! Where a proposal came from: its generator, its evidence and its run. Each is stored as text.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::settings::Origin;

/// The name of whatever made a proposal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Generator(String);

/// The generators, of renga and of akm, that work from logs or from a person's question.
#[derive(strum::EnumString)]
#[strum(ascii_case_insensitive)]
enum FromPrivateMaterial {
    Distill,
    Reflect,
    Ask,
    Improve,
    Extract,
    Consolidate,
}

impl Generator {
    /// Whether its proposals stay in this clone until they are accepted.
    pub fn stays_local(&self) -> bool {
        self.0.parse::<FromPrivateMaterial>().is_ok()
    }
}

impl From<&str> for Generator {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl std::ops::Deref for Generator {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Evidence {
    /// What a submitter wrote.
    Note(String),
    Log(LogPointer),
}

/// A pointer to an entry in this machine's logs, written `log:ORIGIN:CONVERSATION:ENTRY`. It holds none
/// of the entry's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LogPointer {
    pub origin: Origin,
    pub conversation: i64,
    pub entry: i64,
}

impl Evidence {
    pub fn is_from_community_logs(&self) -> bool {
        matches!(self, Self::Log(LogPointer { origin: Origin::Community, .. }))
    }
}

impl From<String> for Evidence {
    fn from(text: String) -> Self {
        let pointer = || {
            let ["log", origin, conversation, entry] = text.split(':').collect::<Vec<_>>()[..] else {
                return None;
            };
            let number = |digits| u64::from_str_radix(digits, 16).ok().map(u64::cast_signed);
            Some(Self::Log(LogPointer {
                origin: origin.parse().ok()?,
                conversation: number(conversation)?,
                entry: number(entry)?,
            }))
        };
        pointer().filter(|pointer| pointer.to_string() == text).unwrap_or(Self::Note(text))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Note(text) => f.write_str(text),
            Self::Log(LogPointer { origin, conversation, entry }) => {
                write!(f, "log:{origin}:{conversation:x}:{entry:x}")
            }
        }
    }
}

impl From<Evidence> for String {
    fn from(evidence: Evidence) -> Self {
        evidence.to_string()
    }
}

/// A tag from the run that made a proposal. It is never synced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum RunTag {
    /// The run's own name, as akm gives it.
    Named(String),
    Signature(Signature),
}

/// What a proposal from logs is about, as hashes of its features.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature(BTreeSet<u32>);

impl Signature {
    pub fn of(kind: &str, features: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let hash = |feature: &str| crc32fast::hash(format!("{kind} {feature}").as_bytes());
        Self(features.into_iter().take(64).map(|feature| hash(feature.as_ref())).collect())
    }

    /// Whether the Jaccard similarity of the two sets of features is at least 0.7.
    pub fn is_like(&self, other: &Self) -> bool {
        let shared = self.0.intersection(&other.0).count();
        10 * shared >= 7 * (self.0.len() + other.0.len() - shared).max(1)
    }
}

impl RunTag {
    pub fn into_signature(self) -> Option<Signature> {
        match self {
            Self::Signature(signature) => Some(signature),
            Self::Named(_) => None,
        }
    }
}

impl From<String> for RunTag {
    fn from(text: String) -> Self {
        let hashes: Option<_> = text.split(' ').map(|hash| u32::from_str_radix(hash, 16).ok()).collect();
        let signature = hashes.map(|hashes| Self::Signature(Signature(hashes)));
        signature.filter(|signature| signature.to_string() == text).unwrap_or(Self::Named(text))
    }
}

impl fmt::Display for RunTag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Signature(Signature(hashes)) => {
                f.write_str(&Vec::from_iter(hashes.iter().map(|hash| format!("{hash:x}"))).join(" "))
            }
        }
    }
}

impl From<RunTag> for String {
    fn from(tag: RunTag) -> Self {
        tag.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_text_comes_back_as_it_was() {
        for text in
            ["log:community:1f:ffffffffffffffff", "log:Community:1F:2", "log: see above", "0a 1b", "a 1b", ""]
        {
            assert_eq!(Evidence::from(text.to_owned()).to_string(), text);
            assert_eq!(RunTag::from(text.to_owned()).to_string(), text);
        }
    }

    #[test]
    fn only_a_pointer_into_a_communitys_log_is_from_community_logs() {
        let texts = ["log:community:1:2", "log:personal:1:2", "community"];
        assert_eq!(
            texts.map(|text| Evidence::from(text.to_owned()).is_from_community_logs()),
            [true, false, false]
        );
    }

    #[test]
    fn a_generator_that_reads_logs_stays_local_in_any_letter_case() {
        assert_eq!(
            ["distill", "Reflect", "claude"].map(|name| Generator::from(name).stays_local()),
            [true, true, false]
        );
    }
}
