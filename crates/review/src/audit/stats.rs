//! How each generator's proposals have fared.

use std::collections::BTreeMap;

use serde::Serialize;

use renga_core::Reader;
use renga_core::clock::DAY;
use renga_core::error::Result;
use renga_core::queue::{Channel, Proposal};

use super::bands::{BAND_FLOORS, Band, Counts, band_name, band_of};
use super::threshold::{Support, advice, lowest_supported};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub generator: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub bands: Vec<Band>,
    pub auto_accept: Option<Support>,
    /// `auto_accept` explained in a sentence.
    pub advice: String,
}

/// The counts for a proposal's generator: overall, and within this proposal's confidence band.
pub fn record_of(reader: &Reader, proposal: &Proposal) -> Result<(Counts, Counts)> {
    let Some(record) = generator_stats(reader, Some(&proposal.generator))?.pop() else {
        return Ok(Default::default());
    };
    let name = band_name(band_of(proposal.confidence));
    Ok((
        record.counts,
        record.bands.iter().find(|band| band.band == name).map(|band| band.counts).unwrap_or_default(),
    ))
}

/// How many proposals were pending at the end of each of the last `days` days.
pub fn backlog_by_day(reader: &Reader, days: usize) -> Result<Vec<usize>> {
    let first_day = reader.now.timestamp_millis() / DAY + 1 - days as i64;
    let place = |time: i64| (time / DAY - first_day).clamp(0, days as i64) as usize;
    let mut changes = vec![0isize; days + 1];
    for (came, left) in reader.queue.waits(first_day * DAY)? {
        changes[place(came)] += 1;
        changes[left.map_or(days, place)] -= 1;
    }
    let waiting = changes[..days].iter().scan(0, |waiting, change| {
        *waiting += change;
        Some((*waiting).max(0).unsigned_abs())
    });
    Ok(waiting.collect())
}

/// The record of each generator, or only of the one named. A person's direct writes and edits are
/// not counted.
pub fn generator_stats(reader: &Reader, generator: Option<&str>) -> Result<Vec<Record>> {
    let mut records: BTreeMap<String, (Counts, BTreeMap<usize, Band>)> = BTreeMap::new();
    reader.queue.each_fate(generator, |fate| {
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
