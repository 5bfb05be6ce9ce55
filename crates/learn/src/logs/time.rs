//! A record's time, however its log writes it.

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime};

/// In milliseconds. A time with no zone is this machine's.
pub fn parse(text: &str) -> Option<i64> {
    if let Ok(number) = text.parse::<f64>() {
        // Seconds, or thousandths, millionths or billionths of one: only one of them is a likely year.
        let likely = 1e11..1e14;
        return [1e3, 1.0, 1e-3, 1e-6]
            .into_iter()
            .map(|unit| number * unit)
            .find(|time| likely.contains(time))
            .map(|time| time as i64);
    }
    let zoned = text.parse::<DateTime<chrono::FixedOffset>>().or_else(|_| DateTime::parse_from_rfc2822(text));
    zoned.map(|time| time.timestamp_millis()).ok().or_else(|| {
        let text = text.replacen(' ', "T", 1).replace('/', "-");
        let forms = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"];
        let local = forms.iter().find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok());
        let local = local.or_else(|| text.parse::<NaiveDate>().ok()?.and_hms_opt(12, 0, 0))?;
        Some(local.and_local_timezone(Local).earliest()?.timestamp_millis())
    })
}
