//! How each generator's proposals have fared.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Workspace;
use super::threshold::{Support, advice, lowest_supported};
use crate::base::clock::DAY;
use crate::base::error::Result;
use crate::queue::Fate;
use crate::queue::{Channel, Proposal, Status};

/// The lowest confidence of each band, from the top.
const BAND_FLOORS: [f64; 6] = [0.95, 0.9, 0.8, 0.7, 0.5, 0.0];

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub pending: usize,
    /// By a person, as proposed, and still standing.
    pub accepted: usize,
    pub edited: usize,
    pub rejected: usize,
    pub reverted: usize,
    pub expired: usize,
    pub automatic: usize,
    /// The reverted ones that a rule had accepted.
    #[serde(skip)]
    automatic_reverted: usize,
}

impl Counts {
    /// How many a person judged. What a rule accepted is no evidence for the rule.
    pub fn judged(&self) -> usize {
        self.accepted + self.edited + self.rejected + self.reverted - self.automatic_reverted
    }

    fn add(&mut self, fate: &Fate) {
        *match fate.status {
            Status::Pending => &mut self.pending,
            Status::Accepted if fate.was_automatic => &mut self.automatic,
            Status::Accepted => &mut self.accepted,
            Status::Superseded if fate.was_edited => &mut self.edited,
            Status::Superseded => return,
            Status::Rejected => &mut self.rejected,
            Status::Reverted => &mut self.reverted,
            Status::Expired => &mut self.expired,
        } += 1;
        self.automatic_reverted += usize::from(fate.status == Status::Reverted && fate.was_automatic);
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Band {
    /// `0.8-0.9`, or `none` for proposals with no confidence.
    pub band: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// The lowest confidence in it that a person judged.
    #[serde(skip)]
    pub(super) lowest: f64,
    #[serde(skip)]
    judged_confidence: f64,
}

impl Band {
    /// Of those that a person judged, if they had one.
    pub fn mean_confidence(&self) -> Option<f64> {
        (self.counts.judged() > 0 && self.band != band_name(None))
            .then(|| self.judged_confidence / self.counts.judged() as f64)
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub generator: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub bands: Vec<Band>,
    pub auto_accept: Option<Support>,
    /// The same in words.
    pub advice: String,
}

impl Workspace {
    /// How a proposal's generator has fared: in all, and in the band of this one's confidence.
    pub fn record_of(&self, proposal: &Proposal) -> Result<(Counts, Counts)> {
        let Some(record) = self.stats(Some(&proposal.generator))?.pop() else {
            return Ok(Default::default());
        };
        let name = band_name(band_of(proposal.confidence));
        Ok((
            record.counts,
            record.bands.iter().find(|band| band.band == name).map(|band| band.counts).unwrap_or_default(),
        ))
    }

    /// How many were waiting at the end of each of the last `days` days.
    pub fn backlog(&self, days: usize) -> Result<Vec<usize>> {
        let first_day = self.now.timestamp_millis() / DAY + 1 - days as i64;
        let place = |time: i64| (time / DAY - first_day).clamp(0, days as i64) as usize;
        let mut changes = vec![0isize; days + 1];
        for (came, left) in self.queue.waits(first_day * DAY)? {
            changes[place(came)] += 1;
            changes[left.map_or(days, place)] -= 1;
        }
        let waiting = changes[..days].iter().scan(0, |waiting, change| {
            *waiting += change;
            Some((*waiting).max(0).unsigned_abs())
        });
        Ok(waiting.collect())
    }

    /// By generator. A person's own writes and edits are not a generator's work.
    pub fn stats(&self, generator: Option<&str>) -> Result<Vec<Record>> {
        let mut records: BTreeMap<String, (Counts, BTreeMap<usize, Band>)> = BTreeMap::new();
        self.queue.each_fate(generator, |fate| {
            if matches!(fate.channel, Channel::Direct | Channel::Edit) {
                return;
            }
            let (counts, bands) = records.entry(fate.generator.to_owned()).or_default();
            let index = band_of(fate.confidence);
            let band = bands.entry(index.unwrap_or(BAND_FLOORS.len())).or_insert_with(|| Band {
                band: band_name(index),
                counts: Counts::default(),
                lowest: 1.0,
                judged_confidence: 0.0,
            });
            let judged = band.counts.judged();
            counts.add(&fate);
            band.counts.add(&fate);
            if band.counts.judged() > judged {
                band.judged_confidence += fate.confidence.unwrap_or_default();
                band.lowest = band.lowest.min(fate.confidence.unwrap_or(1.0));
            }
        })?;
        let record = |(generator, (counts, bands)): (String, (Counts, BTreeMap<usize, Band>))| {
            let rated: Vec<&Band> = bands
                .range(..BAND_FLOORS.len())
                .map(|(_, band)| band)
                .filter(|band| band.counts.judged() > 0)
                .collect();
            let auto_accept = lowest_supported(&rated);
            let advice = advice(auto_accept.as_ref(), rated.iter().map(|band| band.counts.judged()).sum());
            Record { generator, counts, bands: bands.into_values().collect(), auto_accept, advice }
        };
        Ok(records.into_iter().map(record).collect())
    }
}

fn band_of(confidence: Option<f64>) -> Option<usize> {
    BAND_FLOORS.iter().position(|floor| confidence.is_some_and(|confidence| confidence >= *floor))
}

fn band_name(index: Option<usize>) -> String {
    match index {
        None => "none".to_owned(),
        Some(index) => format!(
            "{:.2}-{:.2}",
            BAND_FLOORS[index],
            index.checked_sub(1).map_or(1.0, |above| BAND_FLOORS[above])
        ),
    }
}
