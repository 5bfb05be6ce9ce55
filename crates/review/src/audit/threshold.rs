//! The `autoAccept` that a generator's record would justify.

use serde::Serialize;

use super::bands::Band;

/// A threshold is supported when, with 95% confidence, 90% of what it lets through would be kept.
const REQUIRED_RATE: f64 = 0.9;

const CERTAINTY: f64 = 0.95;

/// The fewest decisions that can support a threshold: 0.9 to this power is just under 0.05.
const FEWEST_DECISIONS: usize = 29;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Support {
    pub threshold: f64,
    pub accepted: usize,
    pub judged: usize,
    /// The one-sided Clopper-Pearson bound on the share that is kept.
    pub lower_bound: f64,
}

/// The lowest threshold that `bands` support, if any. Bands are added from the top until one fails,
/// so trying several thresholds does not weaken the bound. Each band must also pass by itself: many
/// good proposals at 0.99 do not excuse a few bad ones at 0.5.
pub(crate) fn lowest_supported(bands: &[&Band]) -> Option<Support> {
    let (mut accepted, mut judged, mut support) = (0, 0, None);
    for band in bands {
        accepted += band.counts.accepted;
        judged += band.counts.judged();
        let lower_bound = lower_bound(accepted, judged);
        let is_good = band.counts.accepted as f64 >= REQUIRED_RATE * band.counts.judged() as f64;
        if !is_good || (judged >= FEWEST_DECISIONS && lower_bound < REQUIRED_RATE) {
            break;
        }
        // A band with few decisions cannot lower the threshold on the strength of the bands above it.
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
        if chance_of_as_many(middle) < 1.0 - CERTAINTY {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

pub fn advice(support: Option<&Support>, judged: usize) -> String {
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
