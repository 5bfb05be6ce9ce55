//! When to send a request again, and after how long.

use std::time::Duration;

use ureq::http::HeaderMap;

pub const RETRIES: u32 = 3;
/// The longest wait before a retry. If a server asks for more, the request fails instead.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub fn is_retryable(status: u16, body: &str) -> bool {
    matches!(status, 408 | 409 | 429 | 500..) && !body.contains("insufficient_quota")
}

/// How long to wait before a retry: `Retry-After`, or else half a second, doubled for each earlier try.
pub fn wait(headers: &HeaderMap, earlier_tries: u32) -> Duration {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let span =
        |name: &str, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
    let until_date = || {
        let date = chrono::DateTime::parse_from_rfc2822(header("retry-after")?).ok()?;
        Some((date.to_utc() - chrono::Utc::now()).to_std().unwrap_or_default())
    };
    span("retry-after-ms", 0.001)
        .or_else(|| span("retry-after", 1.0))
        .or_else(until_date)
        .unwrap_or(Duration::from_millis(500 << earlier_tries))
}
