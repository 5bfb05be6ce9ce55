//! How each generator's proposals have fared, and what `autoAccept` that record would justify.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Workspace;
use crate::base::error::Result;
use crate::queue::{Channel, Filter, Proposal, Status};

/// The lowest confidence of each band, from the top.
const BAND_FLOORS: [f64; 6] = [0.95, 0.9, 0.8, 0.7, 0.5, 0.0];
/// A threshold is supported when, with 95% confidence, 90% of what it lets through would be kept.
pub const REQUIRED_RATE: f64 = 0.9;
pub const CERTAINTY: f64 = 0.95;
/// The fewest decisions that can show that: 0.9 to this power is just under 0.05.
pub const FEWEST_DECISIONS: usize = 29;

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

    fn add(&mut self, proposal: &Proposal) {
        *match proposal.status {
            Status::Pending => &mut self.pending,
            Status::Accepted if proposal.is_automatic() => &mut self.automatic,
            Status::Accepted => &mut self.accepted,
            Status::Superseded if proposal.was_edited => &mut self.edited,
            Status::Superseded => return,
            Status::Rejected => &mut self.rejected,
            Status::Reverted => &mut self.reverted,
            Status::Expired => &mut self.expired,
        } += 1;
        self.automatic_reverted +=
            usize::from(proposal.status == Status::Reverted && proposal.auto_accepted_at.is_some());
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
    lowest: f64,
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
pub struct Support {
    pub threshold: f64,
    pub accepted: usize,
    pub judged: usize,
    /// The one-sided Clopper-Pearson bound on the share that is kept.
    pub lower_bound: f64,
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
        let name = band_name(band_of(proposal));
        Ok((
            record.counts,
            record.bands.iter().find(|band| band.band == name).map(|band| band.counts).unwrap_or_default(),
        ))
    }

    /// How many were waiting at the end of each of the last `days` days.
    pub fn backlog(&self, days: usize) -> Result<Vec<usize>> {
        let (changes, today) = (self.queue.backlog_changes()?, self.now.timestamp() / 86_400);
        let at_end_of =
            |day: i64| changes.iter().filter(|(when, _)| *when <= day).map(|(_, change)| change).sum::<i64>();
        Ok((today + 1 - days as i64..=today).map(|day| at_end_of(day).max(0) as usize).collect())
    }

    /// By generator. A person's own writes and edits are not a generator's work.
    pub fn stats(&self, generator: Option<&str>) -> Result<Vec<Record>> {
        let mut records: BTreeMap<String, (Counts, BTreeMap<usize, Band>)> = BTreeMap::new();
        for proposal in
            self.queue.proposals(&Filter { generator: generator.map(str::to_owned), ..Filter::default() })?
        {
            if matches!(proposal.channel, Channel::Direct | Channel::Edit) {
                continue;
            }
            let (counts, bands) = records.entry(proposal.generator.clone()).or_default();
            let index = band_of(&proposal);
            let band = bands.entry(index.unwrap_or(BAND_FLOORS.len())).or_insert_with(|| Band {
                band: band_name(index),
                counts: Counts::default(),
                lowest: 1.0,
                judged_confidence: 0.0,
            });
            let judged = band.counts.judged();
            counts.add(&proposal);
            band.counts.add(&proposal);
            if band.counts.judged() > judged {
                band.judged_confidence += proposal.confidence.unwrap_or_default();
                band.lowest = band.lowest.min(proposal.confidence.unwrap_or(1.0));
            }
        }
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

fn band_of(proposal: &Proposal) -> Option<usize> {
    BAND_FLOORS.iter().position(|floor| proposal.confidence.is_some_and(|confidence| confidence >= *floor))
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

/// Takes in bands from the top and stops at the first that fails, so trying several thresholds
/// does not weaken the bound. Each band must also be good by itself: many sound proposals at 0.99
/// say nothing for a few bad ones at 0.5.
fn lowest_supported(bands: &[&Band]) -> Option<Support> {
    let (mut accepted, mut judged, mut support) = (0, 0, None);
    for band in bands {
        accepted += band.counts.accepted;
        judged += band.counts.judged();
        let lower_bound = lower_bound(accepted, judged);
        let is_good = band.counts.accepted as f64 >= REQUIRED_RATE * band.counts.judged() as f64;
        if !is_good || (judged >= FEWEST_DECISIONS && lower_bound < REQUIRED_RATE) {
            break;
        }
        // A handful in a low band may not ride on the record of the bands above it.
        if support.is_some() && band.counts.judged() < FEWEST_DECISIONS / 3 {
            break;
        }
        if judged >= FEWEST_DECISIONS {
            support = Some(Support { threshold: band.lowest, accepted, judged, lower_bound });
        }
    }
    support
}

/// The rate under which `successes` or more in `trials` would happen less than 5% of the time.
fn lower_bound(successes: usize, trials: usize) -> f64 {
    let chance_of_as_many = |rate: f64| {
        // Terms of the binomial sum from `trials` successes downward, as logarithms.
        let mut term = trials as f64 * rate.ln();
        let mut sum = 0.0;
        for k in (successes..=trials).rev() {
            sum += term.exp();
            term += (k as f64 / (trials - k + 1) as f64 * (1.0 - rate) / rate).ln();
        }
        sum
    };
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        *if chance_of_as_many(middle) < 1.0 - CERTAINTY { &mut low } else { &mut high } = middle;
    }
    low
}

fn advice(support: Option<&Support>, judged: usize) -> String {
    let (rate, certainty) = (REQUIRED_RATE * 100.0, CERTAINTY * 100.0);
    match support {
        Some(Support { threshold, accepted, judged, lower_bound }) => format!(
            "autoAccept = {threshold} is supported: {accepted} of {judged} were kept, so at least {}% would be ({certainty}% Clopper-Pearson bound)",
            (lower_bound * 100.0).floor()
        ),
        None if judged < FEWEST_DECISIONS => {
            format!(
                "too little evidence for autoAccept: {judged} judged with a confidence, and it takes at least {FEWEST_DECISIONS}"
            )
        }
        None => format!(
            "too little evidence for autoAccept: no threshold shows, with {certainty}% confidence, that {rate}% would be kept"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_is_clopper_pearson() {
        assert!((lower_bound(29, 29) - 0.05f64.powf(1.0 / 29.0)).abs() < 1e-9);
        assert!((lower_bound(1, 10) - (1.0 - 0.95f64.powf(0.1))).abs() < 1e-9);
        assert!(lower_bound(FEWEST_DECISIONS, FEWEST_DECISIONS) >= REQUIRED_RATE);
        assert!(lower_bound(FEWEST_DECISIONS - 1, FEWEST_DECISIONS - 1) < REQUIRED_RATE);
        assert_eq!(lower_bound(0, 10), 0.0);
    }
}
