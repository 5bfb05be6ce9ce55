//! Times: arithmetic on them, and how they are written.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};

use crate::error::Result;

pub type Time = DateTime<Utc>;

/// One day, in milliseconds.
pub const DAY: i64 = 86_400_000;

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

/// The time from `since` to `now` in short form: "now", "5m", "3h", "12d".
pub fn age(since: Time, now: Time) -> String {
    match (now - since).num_minutes() {
        ..1 => "now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes @ 60..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
