//! The ledger: the hub's state, and the only record that ties a skill to a person. Only admins can read it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use renga_core::asset::{AssetRef, Digest, Files};
use renga_core::catalogue::records::GiftEvent;
use renga_core::clock::Time;
use renga_core::error::{Code, Error, Result};
use renga_core::limits;

use super::classify::Features;
use crate::org::outbox::UsesByDay;
use crate::org::stored;
use crate::remote::file_store::{FileStore, Quota};

const BRANCH: &str = "main";
const MEMBERS: &str = "members.json";
/// Skills are sharded over up to 256 files in this folder, since git hosts refuse large files.
const SKILLS: &str = "skills/";
const QUOTA: Quota = Quota { files: 1000, bytes: limits::LEDGER_BYTES };

pub struct Ledger {
    branch: FileStore,
    files: Files,
    pub people: People,
    pub skills: BTreeMap<AssetRef, Skill>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct People {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub running: Option<Lease>,
    pub members: BTreeMap<String, Member>,
    /// The refs of withdrawn skills, in folded case, each with the one member who may use it again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub retired: BTreeMap<String, String>,
}

/// Keeps a hub on another machine from proposing the same texts at the same time.
#[derive(Serialize, Deserialize)]
pub struct Lease {
    pub copy: Uuid,
    pub until: Time,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Member {
    pub outbox: String,
    /// The outbox's commit when it was last taken in whole.
    pub read: Option<String>,
    /// The uses already added to the totals, kept for as long as the outbox could send them again.
    pub counted: UsesByDay,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    pub features: Features,
    pub contributions: Vec<Contribution>,
    /// A curator added it, so it stays even if every contributor withdraws.
    pub is_curated: bool,
    pub parents: Vec<AssetRef>,
    pub uses: usize,
    pub gifts: Vec<GiftEvent>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contribution {
    pub member: String,
    /// Its ref in that member's outbox.
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub handle: String,
    pub digest: Digest,
    pub state: State,
    /// Its text was put forward, and not only merged with another.
    pub gave_text: bool,
    /// The latest proposal made from its text.
    pub proposal: Option<Uuid>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_proposals: Vec<Uuid>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Its text is still to be proposed.
    Due,
    Settled,
    /// It has left the outbox, and is still to leave the catalogue.
    Withdrawn,
}

#[derive(Serialize, Deserialize)]
struct Skills<T> {
    skills: T,
}

impl Contribution {
    pub fn proposals(&self) -> impl Iterator<Item = Uuid> {
        self.earlier_proposals.iter().copied().chain(self.proposal)
    }

    /// Marks its text as due to be proposed. `gave_text` is set now, since a run may die just after
    /// proposing it.
    pub(crate) fn put_forward(&mut self) {
        (self.state, self.gave_text) = (State::Due, true);
    }
}

impl Skill {
    pub fn new(features: Features) -> Self {
        Self {
            features,
            contributions: Vec::new(),
            is_curated: false,
            parents: Vec::new(),
            uses: 0,
            gifts: Vec::new(),
        }
    }

    pub fn standing(&self) -> impl Iterator<Item = &Contribution> {
        self.contributions.iter().filter(|contribution| contribution.state != State::Withdrawn)
    }

    /// One handle for each current contributor, sorted so that the order reveals nothing.
    pub fn handles(&self) -> Vec<String> {
        let by_member: BTreeMap<_, _> =
            self.standing().map(|each| (&each.member, each.handle.clone())).collect();
        let mut handles: Vec<String> = by_member.into_values().collect();
        handles.sort();
        handles
    }
}

impl Ledger {
    pub fn fetch(url: &str) -> Result<Self> {
        let branch = FileStore::fetch(url, BRANCH, QUOTA)?;
        let mut files = branch.files()?;
        let people = files.get(MEMBERS).map(|file| stored::parse(MEMBERS, &file.bytes)).transpose()?;
        let mut skills = BTreeMap::new();
        for (path, file) in files.extract_if(.., |path, _| path.starts_with(SKILLS)) {
            skills.extend(stored::parse::<Skills<BTreeMap<_, _>>>(&path, &file.bytes)?.skills);
        }
        if people.is_none() && !skills.is_empty() {
            let hint = "Restore it from the ledger's history, or name a repository that is empty.";
            return Err(Error::new(Code::QueueDamaged, format!("the ledger has no {MEMBERS}"), hint));
        }
        Ok(Self { branch, files, people: people.unwrap_or_default(), skills })
    }

    pub fn save(&mut self, message: &str, now: Time) -> Result<()> {
        let mut shards: BTreeMap<u8, BTreeMap<_, _>> = BTreeMap::new();
        for (asset, skill) in &self.skills {
            shards.entry(Digest::of(asset.as_str().as_bytes()).0[0]).or_default().insert(asset, skill);
        }
        let mut files = self.files.clone();
        files.insert(MEMBERS.to_owned(), stored::to_file(&self.people));
        for (shard, skills) in shards {
            files.insert(format!("{SKILLS}{shard:02x}.json"), stored::to_file(&Skills { skills }));
        }
        self.branch.save(&files, message, now)
    }
}
