//! Which skills are used, and how much.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use renga_core::Reader;
use renga_core::asset::{AssetRef, AssetType};
use renga_core::clock::{DAY, Time};
use renga_core::error::Result;
use renga_core::live::show::show_asset;
use renga_core::queue::{Filter, Status};
use renga_core::uses::{Day, Uses};

use super::attribute::Attribution;

pub const WEEKS: usize = 12;
pub const LOWER_BOUND: &str = "Counts are a lower bound: they come from the logs that were ingested, and an agent may \
    follow a skill without saying so.";

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UseCounts {
    pub uses: usize,
    /// Of those, the ones that the person asked for by name. The agent chose the rest.
    pub typed: usize,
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
    /// Every live command, the most used first.
    pub commands: Vec<SkillUsage>,
    /// The skills that were accepted from the queue, and have no use.
    pub never_used: Vec<AssetRef>,
    /// The uses of skills that are not in this stash, by name.
    pub elsewhere: BTreeMap<String, usize>,
    pub has_ingested: bool,
    pub note: &'static str,
}

pub fn usage_report(reader: &Reader, only: Option<&AssetRef>) -> Result<Usage> {
    let uses = Uses::open_if_any(&reader.stash.state_dir())?;
    let attribution = Attribution::of(&reader.stash)?;
    // Skills may have come or gone since the logs were read.
    uses.iter()
        .filter(|_| !reader.is_dry_run())
        .try_for_each(|uses| uses.attribute(|called| attribution.asset_of(called)))?;
    let days = uses.iter().map(|uses| uses.days(only, None)).next().transpose()?.unwrap_or_default();
    let runs = days.chunk_by(|a, b| (&a.name, a.is_of_an_asset) == (&b.name, b.is_of_an_asset));
    let (ours, others): (Vec<_>, Vec<_>) = runs.partition(|days| days[0].is_of_an_asset);
    let mut by_ref: HashMap<&str, UseCounts> =
        ours.into_iter().map(|days| (&*days[0].name, counts(reader, days))).collect();
    let assets = match only {
        Some(asset) => vec![show_asset(reader, asset, None)?.asset],
        None => attribution.assets,
    };
    let mut all = Vec::from_iter(
        assets
            .into_iter()
            .map(|asset| SkillUsage { counts: by_ref.remove(asset.as_str()).unwrap_or_default(), asset }),
    );
    all.sort_by_key(|skill| std::cmp::Reverse((skill.counts.uses, skill.counts.last_used)));
    let (commands, skills): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|used| used.asset.kind() == AssetType::Command);
    let accepted = reader.queue.assets(&Filter::with_status(Status::Accepted))?;
    let unused =
        skills.iter().filter(|skill| skill.counts.uses == 0 && accepted.contains(skill.asset.as_str()));

    Ok(Usage {
        never_used: unused.map(|skill| skill.asset.clone()).collect(),
        elsewhere: others.into_iter().map(|days| (days[0].name.clone(), counts(reader, days).uses)).collect(),
        skills,
        commands,
        has_ingested: uses.is_some(),
        note: LOWER_BOUND,
    })
}

/// `None` for what is neither a skill nor a command, and before the first ingest.
pub fn counts_of(reader: &Reader, asset: &AssetRef) -> Option<UseCounts> {
    let uses = Uses::open_if_any(&reader.stash.state_dir())
        .ok()?
        .filter(|_| matches!(asset.kind(), AssetType::Skill | AssetType::Command))?;
    Some(counts(reader, &uses.days(Some(asset), None).ok()?))
}

fn counts(reader: &Reader, days: &[Day]) -> UseCounts {
    let mut counts = UseCounts::default();
    for day in days {
        counts.uses += day.uses;
        counts.typed += day.typed;
        counts.last_used = Time::from_timestamp_millis(day.last);
        let weeks_ago = (reader.now.timestamp_millis() / DAY - day.last / DAY).max(0) / 7;
        counts.weekly.iter_mut().rev().nth(weeks_ago as usize).into_iter().for_each(|week| *week += day.uses);
    }
    counts
}
