//! The time, which `RENGA_NOW` stands in for.

use chrono::{DateTime, SecondsFormat, SubsecRound, TimeDelta, Utc};

use super::error::{Error, Result};

pub type Time = DateTime<Utc>;

/// In milliseconds.
pub const DAY: i64 = 86_400_000;

/// Whole milliseconds, which is what the queue stores.
pub fn now() -> Result<Time> {
    let time = match std::env::var("RENGA_NOW") {
        Ok(text) if !text.is_empty() => DateTime::parse_from_rfc3339(&text)
            .map_err(|error| {
                Error::usage(
                    format!("RENGA_NOW is not an RFC 3339 time: {error}"),
                    "Write it like 2027-01-31T09:00:00Z, or unset it.",
                )
            })?
            .to_utc(),
        _ => Utc::now(),
    };
    Ok(time.trunc_subsecs(3))
}

pub fn start_of_day(time: Time) -> Time {
    time.date_naive().and_time(chrono::NaiveTime::MIN).and_utc()
}

pub fn days_before(time: Time, days: u32) -> Time {
    time.checked_sub_signed(TimeDelta::days(days.into())).unwrap_or(Time::MIN_UTC)
}

/// Serialises a time with exactly three decimals, so that times also sort as text.
pub fn serialize<S: serde::Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time.to_rfc3339_opts(SecondsFormat::Millis, true))
}

/// "now", "5m", "3h", "12d".
pub fn age(since: Time, now: Time) -> String {
    match (now - since).num_minutes() {
        ..1 => "now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes @ 60..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
