//! A generator's proposals, counted by their confidence and by what became of them.

use serde::Serialize;

use renga_core::queue::{Fate, Status};

/// The lowest confidence of each band, from the top.
pub(crate) const BAND_FLOORS: [f64; 6] = [0.95, 0.9, 0.8, 0.7, 0.5, 0.0];

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub pending: usize,
    /// Accepted unedited by a person, and not reverted.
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

    pub(crate) fn add(&mut self, fate: &Fate) {
        match fate.status {
            Status::Pending => self.pending += 1,
            Status::Accepted if fate.was_automatic => self.automatic += 1,
            Status::Accepted => self.accepted += 1,
            Status::Superseded if fate.was_edited => self.edited += 1,
            Status::Superseded => {}
            Status::Rejected => self.rejected += 1,
            Status::Reverted => self.reverted += 1,
            Status::Expired => self.expired += 1,
        }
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
    pub lowest: f64,
    #[serde(skip)]
    pub(crate) judged_confidence: f64,
}

impl Band {
    /// The mean confidence of the proposals that a person judged, if there are any and they have one.
    pub fn mean_confidence(&self) -> Option<f64> {
        (self.counts.judged() > 0 && self.band != band_name(None))
            .then(|| self.judged_confidence / self.counts.judged() as f64)
    }
}

pub(crate) fn band_of(confidence: Option<f64>) -> Option<usize> {
    BAND_FLOORS.iter().position(|floor| confidence.is_some_and(|confidence| confidence >= *floor))
}

pub(crate) fn band_name(index: Option<usize>) -> String {
    match index {
        None => "none".to_owned(),
        Some(index) => format!(
            "{:.2}-{:.2}",
            BAND_FLOORS[index],
            index.checked_sub(1).map_or(1.0, |above| BAND_FLOORS[above])
        ),
    }
}
