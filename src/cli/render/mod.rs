//! The pieces of text that several commands show.

pub mod diff;
pub mod proposal;

use anstyle::Style;

use super::page::{BAD, DIM, Line, PLAIN, Page, WARY};
use crate::base::clock::Time;
use crate::base::error::Error;
use crate::validate::{Finding, Level};

/// "now", "5m", "3h", "12d".
pub fn age(since: Time, now: Time) -> String {
    match (now - since).num_minutes() {
        ..1 => "now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes @ 60..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

pub fn moment(time: Time) -> String {
    format!("{:.16}Z", time.naive_utc().to_string())
}

/// Two decimals, and more where rounding would misstate it.
pub fn confidence(confidence: Option<f64>) -> String {
    match confidence.map(|value| (value, format!("{value:.2}"))) {
        None => "-".to_owned(),
        Some((value, rounded)) if rounded.parse() == Ok(value) => rounded,
        Some((value, _)) => format!("{:.5}", value.to_string()),
    }
}

pub fn finding(finding: &Finding) -> Line {
    let style: Style = match finding.level {
        Level::Error => BAD,
        Level::Caution => WARY,
        Level::Warning => DIM,
    };
    Line::of(style, format!("{}: ", finding.level.name())).and(PLAIN, finding)
}

/// One of many that was left undone, with its cause and the way on.
pub fn refusal(page: &mut Page, what: Line, error: &Error) {
    page.push(Line::of(BAD, "Skipped ").then(what));
    page.quote("  ", &error.message);
    page.push(Line::of(DIM, format!("  {}", error.hint)));
}
