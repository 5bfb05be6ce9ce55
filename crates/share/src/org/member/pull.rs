//! The member's daily round: fetch the catalogue, send counts of use, and learn what is new.

use std::collections::HashMap;

use serde::Serialize;

use renga_core::asset::{AssetRef, marker};
use renga_core::catalogue::lookup::records_of;
use renga_core::clock::Time;
use renga_core::error::{Code, Error, Result};
use renga_core::live::names::is_live;
use renga_core::propose::submit::Submitted;
use renga_core::settings::Origin;
use renga_core::stash::scan;
use renga_core::uses::Uses;
use renga_core::{Proposer, Reader};

use super::join::Member;
use super::take::{take_skill, taken_refs};
use crate::org::outbox::{UsesByDay, first_day_of_use};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pulled {
    pub skills: usize,
    /// The uses that the outbox did not have yet.
    pub sent_uses: u32,
    /// For the skills that were taken, and have changed since.
    pub updates: Vec<Submitted>,
    pub published: Vec<Standing>,
    pub new_gifts: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    /// Its ref in the catalogue, once it is there.
    pub listed_as: Option<AssetRef>,
    /// Or else what has become of its proposal, if the hub has made one.
    pub unlisted: Option<String>,
}

pub fn pull_from_org(proposer: &Proposer) -> Result<Pulled> {
    let membership = Member::required(proposer.env())?;
    if !proposer.is_dry_run() {
        membership.fetch_catalogue()?;
    }
    let catalogue = proposer.catalogue()?.ok_or_else(|| {
        Error::new(Code::StashNotFound, "the catalogue has not been fetched", "Run `renga org pull`.")
    })?;
    let skills = scan::skills(&catalogue.stash)?;
    let records = records_of(catalogue);

    let mut outbox = membership.open_outbox()?;
    let sent_uses = add_uses(proposer, &skills, &mut outbox.manifest.uses)?;
    if !proposer.is_dry_run() {
        outbox.save("Count uses", proposer.now)?;
        // Now, so that no search has to wait for the index and the Searcher::of(&vectors.catalogue).live_skills(Freshness::Exact)?;
    }
    let handles: Vec<String> = outbox.skills.keys().map(|skill| outbox.handle(skill)).collect();
    let standing = |(asset, handle): (&AssetRef, &String)| {
        let record = records.mentioning(handle).find(|record| record.handles.contains(handle));
        let unlisted = record.as_ref().and_then(|record| record.unlisted.clone());
        Standing {
            asset: asset.clone(),
            listed_as: record.map(|record| record.asset).filter(|_| unlisted.is_none()),
            unlisted,
        }
    };
    Ok(Pulled {
        skills: skills.len(),
        sent_uses,
        updates: propose_updates(proposer, catalogue)?,
        published: outbox.skills.keys().zip(&handles).map(standing).collect(),
        new_gifts: if proposer.is_dry_run() { 0 } else { membership.collect_gifts(&records, &handles)? },
    })
}

/// Several stashes may have read the same log, so a day keeps its highest count and not their sum.
fn add_uses(reader: &Reader, skills: &[AssetRef], sent: &mut UsesByDay) -> Result<u32> {
    let first_day = first_day_of_use(reader.now);
    sent.retain(|day, _| *day >= first_day);
    let Some(uses) = Uses::open_if_any(&reader.stash.state_dir())? else {
        return Ok(0);
    };
    let mut by_id: HashMap<String, &AssetRef> =
        skills.iter().map(|skill| (marker::id_of(skill.name()), skill)).collect();
    // A skill of one's own that only has the same name is nobody else's business.
    let taken = taken_refs(reader)?;
    for own in scan::skills(&reader.stash)?.iter().filter(|own| !taken.contains(own.as_str())) {
        by_id.remove(&marker::id_of(own.name()));
    }
    let mut added = 0;
    for used in uses.days(None, Some(Origin::Personal))? {
        let day = Time::from_timestamp_millis(used.last).map(|time| time.date_naive());
        let id = if used.is_of_an_asset { marker::id_of(&used.name) } else { used.name };
        if let (Some(&skill), Some(day)) = (by_id.get(&id), day.filter(|day| *day >= first_day)) {
            let count = sent.entry(day).or_default().entry(skill.clone()).or_default();
            let more = (used.uses as u32).saturating_sub(*count);
            (*count, added) = (*count + more, added + more);
        }
    }
    Ok(added)
}

fn propose_updates(proposer: &Proposer, catalogue: &Reader) -> Result<Vec<Submitted>> {
    let mut taken: Vec<AssetRef> = taken_refs(proposer)?.into_iter().flat_map(AssetRef::try_from).collect();
    taken.retain(|asset| is_live(proposer, asset) && is_live(catalogue, &asset.plain()));
    taken.sort();
    let updates: Vec<_> = taken.iter().map(|asset| take_skill(proposer, asset)).collect::<Result<_>>()?;
    Ok(updates.into_iter().flatten().filter(|update| !update.duplicate).collect())
}
