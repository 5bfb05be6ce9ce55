//! The time by which excerpts age. Erasing them cannot be undone, so a clock that has jumped is
//! believed only once it has kept to its new time for a day.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use renga_core::Reader;
use renga_core::clock::Time;
use renga_core::error::Result;

const NOTE: &str = "steady-clock";
const DAY: TimeDelta = TimeDelta::days(1);
/// Less than this, or than twice the retention, is taken for time away.
const LONGEST_ABSENCE_DAYS: i64 = 180;

#[derive(Serialize, Deserialize)]
struct Readings {
    believed: Time,
    doubted: Option<Time>,
}

pub(crate) fn steady_time(reader: &Reader, retention_days: u32) -> Result<Time> {
    let (now, longest) =
        (reader.now, TimeDelta::days(LONGEST_ABSENCE_DAYS.max(2 * i64::from(retention_days))));
    let readings = match reader.queue.note::<Readings>(NOTE)? {
        Some(Readings { believed, .. }) if (now - believed).abs() < DAY => return Ok(now),
        Some(Readings { believed, doubted }) if !(believed..believed + longest).contains(&now) => {
            match doubted.filter(|since| (*since..*since + longest).contains(&now)) {
                Some(since) if now - since >= DAY => Readings { believed: now, doubted: None },
                since => Readings { believed, doubted: since.or(Some(now)) },
            }
        }
        _ => Readings { believed: now, doubted: None },
    };
    reader.queue.write(|| reader.queue.set_note(NOTE, &readings)).map(|()| readings.believed)
}
