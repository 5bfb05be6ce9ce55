//! The member's daily round: fetch the catalogue, send counts of use, and learn what is new.

use std::collections::HashMap;

use serde::Serialize;

use crate::asset::AssetRef;
use crate::base::clock::Time;
use crate::base::error::{Code, Error, Result};
use crate::config::Membership;
use crate::config::Origin;
use crate::logs::marker;
use crate::logs::uses::Uses;
use crate::org::outbox::{UsesByDay, first_day_of_use};
use crate::review::Workspace;
use crate::review::catalogue::Catalogue;
use crate::review::submit::Submitted;
use crate::search::Freshness;
use crate::source::scan;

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

impl Workspace {
    pub fn pull_from_org(&self) -> Result<Pulled> {
        let membership = Membership::required()?;
        if !self.is_dry_run() {
            membership.fetch_catalogue()?;
        }
        let catalogue = self.catalogue()?.ok_or_else(|| {
            Error::new(Code::StashNotFound, "the catalogue has not been fetched", "Run `renga org pull`.")
        })?;
        let skills = scan::skills(catalogue.workspace.stash.root())?;

        let mut outbox = membership.open_outbox()?;
        let sent_uses = self.add_uses(&skills, &mut outbox.manifest.uses)?;
        if !self.is_dry_run() {
            outbox.save("Count uses", self.now)?;
            // Now, so that no search has to wait for the index and the vectors.
            catalogue.workspace.searcher().live_skills(Freshness::Exact)?;
        }
        let handles: Vec<String> = outbox.skills.keys().map(|skill| outbox.handle(skill)).collect();
        let standing = |(asset, handle): (&AssetRef, &String)| {
            let record =
                catalogue.records().mentioning(handle).find(|record| record.handles.contains(handle));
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
            updates: self.propose_updates(catalogue)?,
            published: outbox.skills.keys().zip(&handles).map(standing).collect(),
            new_gifts: if self.is_dry_run() {
                0
            } else {
                membership.collect_gifts(catalogue.records(), &handles)?
            },
        })
    }

    /// Several stashes may have read the same log, so a day keeps its highest count and not their sum.
    fn add_uses(&self, skills: &[AssetRef], sent: &mut UsesByDay) -> Result<u32> {
        let first_day = first_day_of_use(self.now);
        sent.retain(|day, _| *day >= first_day);
        let Some(uses) = Uses::open_if_any(&self.stash.state_dir())? else {
            return Ok(0);
        };
        let mut by_id: HashMap<String, &AssetRef> =
            skills.iter().map(|skill| (marker::id_of(skill.name()), skill)).collect();
        // A skill of one's own that only has the same name is nobody else's business.
        let taken = self.taken()?;
        for own in scan::skills(self.stash.root())?.iter().filter(|own| !taken.contains(own.as_str())) {
            by_id.remove(&marker::id_of(own.name()));
        }
        let mut added = 0;
        for used in uses.days(None, Some(Origin::Personal))? {
            let day = Time::from_timestamp_millis(used.last).map(|time| time.date_naive());
            if let (Some(&skill), Some(day)) = (by_id.get(&used.skill), day.filter(|day| *day >= first_day)) {
                let count = sent.entry(day).or_default().entry(skill.clone()).or_default();
                let more = (used.uses as u32).saturating_sub(*count);
                (*count, added) = (*count + more, added + more);
            }
        }
        Ok(added)
    }

    fn propose_updates(&self, catalogue: &Catalogue) -> Result<Vec<Submitted>> {
        let mut taken: Vec<AssetRef> = self.taken()?.iter().filter_map(|asset| asset.parse().ok()).collect();
        taken.retain(|asset| self.is_live(asset) && catalogue.workspace.is_live(asset));
        taken.sort();
        let updates: Vec<_> = taken.iter().map(|asset| self.take(asset)).collect::<Result<_>>()?;
        Ok(updates.into_iter().flatten().filter(|update| !update.duplicate).collect())
    }
}
