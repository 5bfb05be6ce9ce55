//! Telling an author that a skill of theirs was used.

use std::fmt;
use std::path::PathBuf;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use renga_core::asset::AssetRef;
use renga_core::catalogue::records::{Occasion, Records};
use renga_core::error::Result;
use renga_core::system::disk;
use renga_core::{Environment, limits};

use super::join::Member;
use crate::org::stored;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gift {
    #[serde(flatten)]
    pub occasion: Occasion,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub date: NaiveDate,
    pub seen: bool,
}

impl fmt::Display for Gift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.occasion {
            Occasion::FirstUse => write!(f, "Someone used your {} for the first time.", self.asset),
            Occasion::Uses { uses } => write!(f, "Your {} has been used {uses} times.", self.asset),
            Occasion::BuiltOn { derived } => write!(f, "Someone built {derived} on your {}.", self.asset),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Received {
    gifts: Vec<Gift>,
}

/// None in personal mode.
pub fn unseen(env: &Environment) -> Result<Vec<Gift>> {
    let all = Member::current(env)?.map(|membership| membership.gifts()).transpose()?;
    Ok(all.into_iter().flatten().filter(|gift| !gift.seen).collect())
}

impl Member<'_> {
    /// Oldest first. They are kept here, so a gift outlasts its skill.
    pub fn gifts(&self) -> Result<Vec<Gift>> {
        let path = self.gifts_file();
        if !path.exists() {
            return Ok(Vec::new());
        }
        let (bytes, _) = limits::read_file(&path, limits::FILE_BYTES)?;
        Ok(stored::parse::<Received>(&path.to_string_lossy(), &bytes)?.gifts)
    }

    /// Of the first `count`, since more may have come after those were shown.
    pub fn mark_seen(&self, count: usize) -> Result<()> {
        self.change_gifts(|gifts| {
            gifts.iter_mut().filter(|gift| !gift.seen).take(count).for_each(|gift| gift.seen = true)
        })
    }

    /// Returns how many are new.
    pub(crate) fn collect_gifts(&self, records: &Records, handles: &[String]) -> Result<usize> {
        let is_mine = |these: &[String]| these.iter().any(|handle| handles.contains(handle));
        let mut mine: Vec<_> = records.all().filter(|record| is_mine(&record.handles)).collect();
        let own: Vec<AssetRef> = mine.iter().map(|record| record.asset.clone()).collect();
        // The hub records these too: if it did not, the gap would show that two skills have one author.
        let is_own_doing =
            |occasion: &Occasion| matches!(occasion, Occasion::BuiltOn { derived } if own.contains(derived));
        self.change_gifts(|gifts| {
            let earlier = gifts.len();
            for record in &mut mine {
                for event in record
                    .gifts
                    .drain(..)
                    .filter(|event| is_mine(&event.to) && !is_own_doing(&event.occasion))
                {
                    if !gifts.iter().any(|gift| gift.asset == record.asset && gift.occasion == event.occasion)
                    {
                        gifts.push(Gift {
                            occasion: event.occasion,
                            asset: record.asset.clone(),
                            date: event.date,
                            seen: false,
                        });
                    }
                }
            }
            gifts[earlier..].sort_by_key(|gift| gift.date);
            gifts.len() - earlier
        })
    }

    fn change_gifts<T>(&self, change: impl FnOnce(&mut Vec<Gift>) -> T) -> Result<T> {
        let _lock = self.lock()?;
        let mut received = Received { gifts: self.gifts()? };
        let result = change(&mut received.gifts);
        disk::replace(&self.gifts_file(), &stored::to_file(&received).bytes, 0o600).map(|()| result)
    }

    fn gifts_file(&self) -> PathBuf {
        self.dir().join("gifts.json")
    }
}
