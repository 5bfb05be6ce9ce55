//! The outbox, in which a member sends the hub skills and counts of use. Only the member and the
//! hub can read it.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use renga_core::asset::{AssetRef, AssetType, Digest, Files, Live};
use renga_core::change::Change;
use renga_core::clock::Time;
use renga_core::error::{Code, Error, Result};
use renga_core::{limits, validate};

use super::stored;
use crate::remote::file_store::{FileStore, Quota};

pub const BRANCH: &str = "main";
const MANIFEST: &str = "outbox.json";
const QUOTA: Quota = Quota { files: limits::OUTBOX_FILES, bytes: limits::OUTBOX_BYTES };
/// A use that is older than this many days is neither sent nor counted.
const DAYS_OF_USE: u64 = 30;

pub type UsesByDay = BTreeMap<NaiveDate, BTreeMap<AssetRef, u32>>;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Handles are made from it, so only the member and the hub can tell which are the member's.
    key: Uuid,
    #[serde(default)]
    pub uses: UsesByDay,
    /// For each skill that began as one of the catalogue's, its ref there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub taken: BTreeMap<AssetRef, AssetRef>,
}

pub struct Outbox {
    branch: FileStore,
    pub manifest: Manifest,
    pub skills: BTreeMap<AssetRef, Files>,
    /// Files that are kept as they are, such as a README that the git host made.
    other_files: Files,
}

impl Outbox {
    pub fn fetch(url: &str) -> Result<Self> {
        let branch = FileStore::fetch(url, BRANCH, QUOTA)?;
        let (mut skills, mut other_files) = (BTreeMap::<_, Files>::new(), Files::new());
        for (path, file) in branch.files()? {
            let files = match path.splitn(3, '/').collect::<Vec<_>>()[..] {
                ["skills", name, _] => skills.entry(AssetRef::new(AssetType::Skill, name)?).or_default(),
                _ => &mut other_files,
            };
            files.insert(path, file);
        }
        let manifest = match other_files.remove(MANIFEST) {
            Some(file) => stored::parse(MANIFEST, &file.bytes)?,
            None if skills.is_empty() => {
                Manifest { key: Uuid::new_v4(), uses: UsesByDay::new(), taken: BTreeMap::new() }
            }
            None => {
                return Err(Error::new(
                    Code::InvalidProposal,
                    format!("it has skills but no {MANIFEST}, so it is not an outbox"),
                    "Use a repository that is empty, and let `renga org join` fill it.",
                ));
            }
        };
        Ok(Self { branch, manifest, skills, other_files })
    }

    pub fn version(&self) -> Option<String> {
        self.branch.tip().map(|tip| tip.to_string())
    }

    pub fn save(&mut self, message: &str, now: Time) -> Result<()> {
        let mut files: Files = self
            .skills
            .values()
            .chain([&self.other_files])
            .flatten()
            .map(|(path, file)| (path.clone(), file.clone()))
            .collect();
        files.insert(MANIFEST.to_owned(), stored::to_file(&self.manifest));
        // Half the quota, since a fetch also counts folders and the overhead of packing.
        let (most_files, most_bytes) = (QUOTA.files / 2, QUOTA.bytes / 2);
        if files.len() > most_files || files.values().map(|file| file.bytes.len()).sum::<usize>() > most_bytes
        {
            return Err(limits::exceeded(
                "the outbox",
                format!("{most_files} files and {}", limits::size(most_bytes)),
            ));
        }
        self.branch.save(&files, message, now)
    }

    pub fn handle(&self, skill: &AssetRef) -> String {
        format!(
            "{:.16}",
            Digest::of_parts([self.manifest.key.as_bytes(), skill.as_str().as_bytes()]).to_string()
        )
    }
}

/// Validates a skill, before it is sent and again at the hub. No finding can be overruled.
pub(crate) fn require_fit(asset: &AssetRef, files: &Files) -> Result<()> {
    validate::validate(asset, Change::creating(files), &Live::default(), &Files::new()).approve(&[]).map(drop)
}

pub(crate) fn first_day_of_use(now: Time) -> NaiveDate {
    now.date_naive() - Days::new(DAYS_OF_USE)
}
