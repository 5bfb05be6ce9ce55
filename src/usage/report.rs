//! Which skills are used, and how much.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::asset::AssetRef;
use crate::base::clock::DAY;
use crate::base::clock::Time;
use crate::base::error::Result;
use crate::logs::marker;
use crate::logs::uses::{Day, Uses};
use crate::queue::{Filter, Status};
use crate::review::Workspace;
use crate::source::scan;

pub const WEEKS: usize = 12;
pub const LOWER_BOUND: &str = "Counts are a lower bound: they come from the logs that were ingested, and an agent may \
    follow a skill without saying so.";

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UseCounts {
    pub uses: usize,
    pub last_used: Option<Time>,
    /// Oldest first; the last ends today.
    pub weekly: [usize; WEEKS],
}

#[derive(Clone, Debug, Serialize)]
pub struct SkillUsage {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    #[serde(flatten)]
    pub counts: UseCounts,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Every live skill, the most used first.
    pub skills: Vec<SkillUsage>,
    /// Those that were accepted from the queue, and have no use.
    pub never_used: Vec<AssetRef>,
    /// The uses of skills that are not in this stash, by name.
    pub elsewhere: BTreeMap<String, usize>,
    pub has_ingested: bool,
    pub note: &'static str,
}

impl Workspace {
    pub fn usage(&self, only: Option<&AssetRef>) -> Result<Usage> {
        let uses = Uses::open_if_any(&self.stash.state_dir())?;
        let id = only.map(|asset| marker::id_of(asset.name()));
        let days =
            uses.iter().map(|uses| uses.days(id.as_deref(), None)).next().transpose()?.unwrap_or_default();
        let mut by_id: HashMap<&str, (UseCounts, bool)> = days
            .chunk_by(|a, b| a.skill == b.skill)
            .map(|days| (&*days[0].skill, (self.counts(days), false)))
            .collect();
        let assets = match only {
            Some(asset) => vec![self.show(asset, None)?.asset],
            None => scan::skills(self.stash.root())?,
        };
        let of_skill = |asset: AssetRef| {
            let counts = by_id.get_mut(&*marker::id_of(asset.name())).map(|(counts, is_ours)| {
                *is_ours = true;
                counts.clone()
            });
            SkillUsage { asset, counts: counts.unwrap_or_default() }
        };
        let mut skills: Vec<SkillUsage> = assets.into_iter().map(of_skill).collect();
        skills.sort_by_key(|skill| std::cmp::Reverse((skill.counts.uses, skill.counts.last_used)));
        let accepted = self.queue.assets(&Filter::with_status(Status::Accepted))?;
        let unused =
            skills.iter().filter(|skill| skill.counts.uses == 0 && accepted.contains(skill.asset.as_str()));
        let others = by_id.into_iter().filter(|(_, (_, is_ours))| !is_ours);
        Ok(Usage {
            never_used: unused.map(|skill| skill.asset.clone()).collect(),
            elsewhere: others.map(|(id, (counts, _))| (id.to_owned(), counts.uses)).collect(),
            skills,
            has_ingested: uses.is_some(),
            note: LOWER_BOUND,
        })
    }

    /// `None` for what is not a skill, and before the first ingest.
    pub fn counts_of(&self, asset: &AssetRef) -> Option<UseCounts> {
        let uses = Uses::open_if_any(&self.stash.state_dir()).ok()?.filter(|_| asset.is_skill())?;
        Some(self.counts(&uses.days(Some(&marker::id_of(asset.name())), None).ok()?))
    }

    fn counts(&self, days: &[Day]) -> UseCounts {
        let mut counts = UseCounts::default();
        for day in days {
            counts.uses += day.uses;
            counts.last_used = Time::from_timestamp_millis(day.last);
            let weeks_ago = (self.now.timestamp_millis() / DAY - day.last / DAY).max(0) / 7;
            counts
                .weekly
                .iter_mut()
                .rev()
                .nth(weeks_ago as usize)
                .into_iter()
                .for_each(|week| *week += day.uses);
        }
        counts
    }
}
