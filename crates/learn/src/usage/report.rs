//! Which skills are used, and how much.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use renga_core::Reader;
use renga_core::asset::{AssetRef, marker};
use renga_core::clock::{DAY, Time};
use renga_core::error::Result;
use renga_core::live::show::show_asset;
use renga_core::queue::{Filter, Status};
use renga_core::stash::scan;
use renga_core::uses::{Day, Uses};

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

pub fn usage_report(reader: &Reader, only: Option<&AssetRef>) -> Result<Usage> {
    let uses = Uses::open_if_any(&reader.stash.state_dir())?;
    let id = only.map(|asset| marker::id_of(asset.name()));
    let days = uses.iter().map(|uses| uses.days(id.as_deref(), None)).next().transpose()?.unwrap_or_default();
    let mut by_id: HashMap<&str, (UseCounts, bool)> = days
        .chunk_by(|a, b| a.skill == b.skill)
        .map(|days| (&*days[0].skill, (counts(reader, days), false)))
        .collect();
    let assets = match only {
        Some(asset) => vec![show_asset(reader, asset, None)?.asset],
        None => scan::skills(reader.stash.root())?,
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
    let accepted = reader.queue.assets(&Filter::with_status(Status::Accepted))?;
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
pub fn counts_of(reader: &Reader, asset: &AssetRef) -> Option<UseCounts> {
    let uses = Uses::open_if_any(&reader.stash.state_dir()).ok()?.filter(|_| asset.is_skill())?;
    Some(counts(reader, &uses.days(Some(&marker::id_of(asset.name())), None).ok()?))
}

fn counts(reader: &Reader, days: &[Day]) -> UseCounts {
    let mut counts = UseCounts::default();
    for day in days {
        counts.uses += day.uses;
        counts.last_used = Time::from_timestamp_millis(day.last);
        let weeks_ago = (reader.now.timestamp_millis() / DAY - day.last / DAY).max(0) / 7;
        counts.weekly.iter_mut().rev().nth(weeks_ago as usize).into_iter().for_each(|week| *week += day.uses);
    }
    counts
}
