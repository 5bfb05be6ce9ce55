//! Adding up the members' uses, awarding gifts, and building the public records of both.

use std::collections::BTreeSet;

use renga_core::asset::AssetRef;
use renga_core::catalogue::records::{GiftEvent, Occasion, Record};
use renga_core::clock::Time;
use renga_core::error::Result;
use renga_core::queue::{Filter, Queue, Status};
use renga_core::settings::Hub;

use super::intake::Deliveries;
use super::ledger::{Ledger, Skill};
use crate::org::outbox::first_day_of_use;

const MILESTONES: [usize; 3] = [10, 100, 1000];

impl Ledger {
    /// Adds the members' uses to the totals, and returns how many were added. Only the growth of a
    /// count is added, so sending it again adds nothing.
    pub(crate) fn count_uses(&mut self, deliveries: &Deliveries, policy: &Hub, now: Time) -> usize {
        let (days, mut added) = (first_day_of_use(now)..=now.date_naive(), 0);
        for (name, member) in &mut self.people.members {
            // Keep a day that the outbox still has: it may only look old because this clock is fast.
            let may_be_sent_again =
                |day| deliveries.get(name).is_none_or(|sent| sent.uses.contains_key(&day));
            member.counted.retain(|day, _| day >= days.start() || may_be_sent_again(*day));
            for (day, counts) in
                deliveries.get(name).into_iter().flat_map(|sent| sent.uses.range(days.clone()))
            {
                for (asset, &count) in counts {
                    let is_others =
                        |skill: &&mut Skill| skill.contributions.iter().all(|own| own.member != *name);
                    let Some(skill) = self.skills.get_mut(asset).filter(is_others) else { continue };
                    let counted = member.counted.entry(*day).or_default().entry(asset.clone()).or_default();
                    let more = count.min(policy.max_uses_per_day).saturating_sub(*counted);
                    *counted += more;
                    skill.uses += more as usize;
                    added += more as usize;
                }
            }
        }
        added
    }

    /// Awards one gift for each occasion that has none yet. Returns how many are new.
    pub(crate) fn give_gifts(&mut self, live: &BTreeSet<AssetRef>, now: Time) -> usize {
        let mut occasions = Vec::new();
        for (asset, skill) in self.listed(live) {
            occasions.extend((skill.uses > 0).then(|| (asset.clone(), Occasion::FirstUse)));
            let reached = MILESTONES.into_iter().filter(|uses| skill.uses >= *uses);
            occasions.extend(reached.map(|uses| (asset.clone(), Occasion::Uses { uses })));
            let parents = skill.parents.iter().filter(|parent| live.contains(parent));
            occasions
                .extend(parents.map(|parent| (parent.clone(), Occasion::BuiltOn { derived: asset.clone() })));
        }
        let give = |(asset, occasion): (AssetRef, Occasion)| {
            let skill = self
                .skills
                .get_mut(&asset)
                .filter(|skill| skill.gifts.iter().all(|gift| gift.occasion != occasion))?;
            skill.gifts.push(GiftEvent { occasion, date: now.date_naive(), to: skill.handles() });
            Some(())
        };
        occasions.into_iter().filter_map(give).count()
    }

    /// The public records: one for each skill that is live, or that everyone has seen as a proposal.
    pub fn records(&self, live: &BTreeSet<AssetRef>, queue: &Queue) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for (asset, skill) in &self.skills {
            let mut record = Record {
                asset: asset.clone(),
                handles: skill.handles(),
                uses: skill.uses,
                parents: Vec::new(),
                gifts: skill.gifts.clone(),
                unlisted: None,
            };
            if live.contains(asset) {
                record.parents.extend(skill.parents.iter().filter(|parent| live.contains(parent)).cloned());
            } else if let Some(last) = queue
                .proposals(&Filter::on(asset))?
                .pop()
                .filter(|_| skill.standing().any(|own| own.proposal.is_some()))
            {
                record.unlisted = Some(match (last.status, last.note) {
                    (Status::Pending, _) => "waiting for a curator".to_owned(),
                    (Status::Rejected, Some(reason)) => format!("rejected: {reason}"),
                    (Status::Expired, _) => "expired, as no curator decided it".to_owned(),
                    _ => "taken out by a curator".to_owned(),
                });
            } else {
                continue;
            }
            records.push(record);
        }
        Ok(records)
    }

    fn listed(&self, live: &BTreeSet<AssetRef>) -> impl Iterator<Item = (&AssetRef, &Skill)> {
        self.skills.iter().filter(|(asset, _)| live.contains(asset))
    }
}
