//! Finds credentials in text.
//!
//! `leakguard` knows the shapes of the common ones. renga adds the services that agents use, values
//! assigned to a secret's name, and the test that tells a real key from a documentation placeholder.

use std::collections::HashSet;
use std::ops::Range;

use leakguard::detectors::{self, Detector};
use leakguard::{Kind, Match};

pub const STAND_IN: &str = "[secret]";

#[derive(Clone, Debug)]
pub struct Secret {
    pub range: Range<usize>,
    pub what: &'static str,
}

/// Each detector, what it finds, and text without which it cannot match: looking for that first
/// is many times faster than running the detector. Its JWT detector can take quadratic time and its
/// URL detector can panic, so those two shapes are found below.
const DETECTORS: &[(&dyn Detector, &str, &[&str])] = &[
    (&detectors::PrivateKey, "a private key", &["PRIVATE KEY"]),
    (&detectors::AwsAccessKey, "an AWS access key", &["AKIA", "ASIA"]),
    (&detectors::GitHubToken, "a GitHub token", &["github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"]),
    (&detectors::SlackToken, "a Slack token", &["xox"]),
    (&detectors::StripeKey, "a Stripe key", &["k_live_", "k_test_"]),
    (&detectors::GoogleApiKey, "a Google API key", &["AIza"]),
    (&detectors::OpenAiKey, "a model API key", &["sk-"]),
    (&detectors::TelegramToken, "a Telegram token", &[":AA"]),
];

/// Prefixes that `leakguard` lacks, with the fewest characters that follow in a real token.
const PREFIXES: &[(&str, usize, &str)] = &[
    ("hf_", 30, "a Hugging Face token"),
    ("gsk_", 40, "a Groq key"),
    ("xai-", 40, "an xAI key"),
    ("pplx-", 40, "a Perplexity key"),
    ("r8_", 30, "a Replicate token"),
    ("glpat-", 20, "a GitLab token"),
    ("npm_", 36, "an npm token"),
    ("pypi-", 50, "a PyPI token"),
    ("SG.", 60, "a SendGrid key"),
    ("xapp-", 30, "a Slack token"),
    ("hooks.slack.com/services/", 40, "a Slack webhook"),
    ("whsec_", 24, "a webhook secret"),
    ("GOCSPX-", 24, "a Google client secret"),
    ("ya29.", 40, "a Google access token"),
    ("dop_v1_", 60, "a DigitalOcean token"),
    ("shpat_", 32, "a Shopify token"),
    ("lin_api_", 36, "a Linear key"),
    ("AGE-SECRET-KEY-", 50, "an age key"),
    ("tvly-", 30, "a Tavily key"),
    ("nvapi-", 40, "an NVIDIA key"),
    ("ntn_", 40, "a Notion token"),
    ("sbp_", 40, "a Supabase token"),
    ("dckr_pat_", 24, "a Docker token"),
    ("eyJ", 60, "a signed token (JWT)"),
    ("ATATT3", 60, "an Atlassian token"),
    ("discord.com/api/webhooks/", 60, "a Discord webhook"),
];

/// Words that a secret follows, and whether it is a password, which is shorter and has symbols.
const SECRET_NAMES: [(&str, bool); 11] = [
    ("secret", false),
    ("token", false),
    ("key", false),
    ("bearer", false),
    ("basic", false),
    ("://", true),
    ("password", true),
    ("passwd", true),
    ("_pass", true),
    ("pwd", true),
    (" -u ", true),
];
/// Keys that are no secret.
const PUBLIC_KEYS: [&str; 9] =
    ["public", "pub", "publishable", "cache", "idempotency", "partition", "primary", "site", "file"];
const LONGEST_VALUE: usize = 4096;
const PLACEHOLDER_WORDS: [&str; 12] = [
    "example",
    "your",
    "xxxxx",
    "placeholder",
    "redacted",
    "changeme",
    "dummy",
    "sample",
    "replace",
    "password",
    "abcdefg",
    "12345678",
];

/// The secrets of `text`, in order and not overlapping.
pub fn find(text: &str) -> Vec<Secret> {
    // In a string literal, the `n` of `\n` would hide where a key starts.
    let blanked = text.contains('\\').then(|| {
        ["\\n", "\\r", "\\t"].iter().fold(text.to_owned(), |text, escape| text.replace(escape, "\n\n"))
    });
    let text = blanked.as_deref().unwrap_or(text);
    let mut found = Vec::new();
    find_known_shapes(text, &mut found);
    find_prefixed(text, &mut found);
    find_named(text, &mut found);
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    found
}

/// The first secret of `text` that `known` does not have too.
pub fn first_new(text: &str, known: &str) -> Option<Secret> {
    let found = find(text);
    let known: HashSet<&str> = find(if found.is_empty() { "" } else { known })
        .into_iter()
        .map(|secret| &known[secret.range])
        .collect();
    found.into_iter().find(|secret| !known.contains(&text[secret.range.clone()]))
}

/// `text` with each secret replaced by `[secret]`.
pub fn redact(text: &str) -> String {
    let mut redacted = String::new();
    let mut copied = 0;
    for secret in find(text) {
        redacted.push_str(&text[copied..secret.range.start]);
        redacted.push_str(STAND_IN);
        copied = secret.range.end;
    }
    redacted + &text[copied..]
}

fn find_known_shapes(text: &str, found: &mut Vec<Secret>) {
    for &(detector, what, needles) in DETECTORS {
        if !needles.iter().any(|needle| text.contains(needle)) {
            continue;
        }
        let mut matches = Vec::new();
        detector.detect(text, &mut matches);
        let real = matches.iter().filter(|candidate| is_real(candidate, text));
        found.extend(real.map(|secret| Secret { range: secret.start..secret.end, what }));
    }
}

fn is_real(candidate: &Match, text: &str) -> bool {
    let value = candidate.text(text);
    match candidate.kind {
        Kind::PrivateKey => {
            value.split(|c| !is_token_char(c)).any(|run| run.len() >= 40 && looks_random(run))
        }
        // Sixteen capitals and digits after the prefix: too few to ask for a mix of both.
        Kind::AwsAccessKey => !is_placeholder(value),
        // A publishable key is public by design.
        Kind::StripeKey if value.starts_with("pk_") => false,
        _ => value.len() >= 20 && looks_random(value),
    }
}

fn find_prefixed(text: &str, found: &mut Vec<Secret>) {
    for &(prefix, shortest, what) in PREFIXES.iter().filter(|(prefix, ..)| text.contains(prefix)) {
        let mut scanned = 0;
        for start in memchr::memmem::find_iter(text.as_bytes(), prefix) {
            if start < scanned || text[..start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
                continue;
            }
            let value = token_at(&text[start + prefix.len()..]);
            scanned = start + prefix.len() + value.len();
            // Any JSON in base 64 starts as a JWT does.
            if value.len() >= shortest && (prefix != "eyJ" || value.contains(".eyJ")) && looks_random(value) {
                found.push(Secret { range: start..scanned, what });
            }
        }
    }
}

/// `DB_PASSWORD=…`, `"apiKey": "…"`, `--token …`, `| API key | … |` and the like.
fn find_named(text: &str, found: &mut Vec<Secret>) {
    let lower = text.to_ascii_lowercase();
    for (name, is_password) in SECRET_NAMES.into_iter().filter(|(name, _)| lower.contains(name)) {
        let mut scanned = 0;
        for at in memchr::memmem::find_iter(lower.as_bytes(), name) {
            let Some(start) = (at >= scanned).then(|| value_start(&lower, at, name)).flatten() else {
                continue;
            };
            let symbols = if name == "://" { "!$%&*^~" } else { "!#$%&*@^~?" };
            let is_value_char = |c: char| is_token_char(c) || (is_password && symbols.contains(c));
            let rest = &text[start..];
            let value = &rest[..rest.find(|c| !is_value_char(c)).unwrap_or(rest.len())];
            scanned = start + value.len();
            // A call is code, `$…` is a variable, and `0x…` is a blockchain address.
            let is_literal =
                !text[scanned..].starts_with('(') && !value.starts_with('$') && !value.starts_with("0x");
            let is_long = (if is_password { 10 } else { 16 }..=LONGEST_VALUE).contains(&value.len());
            if is_literal && is_long && looks_random(value) {
                found.push(Secret { range: start..scanned, what: "a password or key" });
            }
        }
    }
}

/// Where the value would start that belongs to the `name` at `at`.
fn value_start(lower: &str, at: usize, name: &str) -> Option<usize> {
    let is_separator = |c: char| " \t\"'`*]|:=>：".contains(c);
    let (before, after) = (&lower[..at], &lower[at + name.len()..]);
    let value = match name {
        "://" => {
            let user = &after[..after
                .find(|c: char| c.is_whitespace() || "/@".contains(c))
                .filter(|end| after[*end..].starts_with('@'))?];
            &after[user.find(':').map_or(0, |colon| colon + 1)..]
        }
        " -u " => after.trim_start_matches(|c| is_token_char(c) || "\"'@".contains(c)).strip_prefix(':')?,
        "key" if PUBLIC_KEYS.iter().any(|kind| before.trim_end_matches(['_', '-', ' ']).ends_with(kind)) => {
            return None;
        }
        // By itself, "key" is more often a map's than a service's.
        "key"
            if !before.ends_with(['_', '-'])
                && !["api", "api ", "access", "secret", "private", "auth", "account"]
                    .iter()
                    .any(|kind| before.ends_with(kind)) =>
        {
            return None;
        }
        _ => {
            let after = after.strip_prefix("_base").unwrap_or(after);
            let after = after
                .strip_prefix(": str")
                .or_else(|| after.strip_prefix(" is"))
                .filter(|rest| rest.starts_with(' '))
                .unwrap_or(after);
            after.strip_prefix(is_separator)?.trim_start_matches(is_separator)
        }
    };
    Some(lower.len() - value.len())
}

fn is_token_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-+/.".contains(character)
}

fn token_at(text: &str) -> &str {
    &text[..text.find(|c| !is_token_char(c)).unwrap_or(text.len())]
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word)) || value.contains("...")
}

/// Generated keys switch between capitals, small letters and digits far more often than words
/// do. A placeholder's word may turn up in a real key by chance, so it counts only where it makes
/// up much of the value.
fn looks_random(value: &str) -> bool {
    let mut rest = value.to_ascii_lowercase();
    for word in PLACEHOLDER_WORDS {
        rest = rest.replace(word, "");
    }
    if (value.len() - rest.len()) * 6 > value.len() || value.contains("...") {
        return false;
    }
    let switches = value.as_bytes().windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (a, b) => {
            a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit()
        }
    });
    let switches = switches.count();
    let distinct = value.bytes().fold(0u128, |seen, byte| seen | 1 << (byte & 127)).count_ones();
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let needed = if has_digit { (value.len() / 10).clamp(3, 6) } else { (value.len() / 6).clamp(4, 8) };
    switches >= needed && distinct >= 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_every_generated_key_is_found_and_redacted() {
        let mut random = fastrand::Rng::with_seed(7);
        let shapes = [
            ("ghp_", 36),
            ("sk-ant-api03-", 93),
            ("sk-proj-", 48),
            ("hf_", 34),
            ("AIza", 35),
            ("API_KEY=", 32),
            ("a\\nghp_", 36),
            ("**API key:** ", 32),
            ("| API key | ", 32),
            ("API_KEY：", 32),
            ("env[\"OPENAI_KEY\"] = \"", 32),
            ("api_key: str = \"", 32),
            ("--password ", 24),
            ("authorization: bearer ", 40),
            ("curl -u admin:", 24),
            ("DB_PASS=x#", 24),
            ("AccountKey=", 86),
            ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", 43),
            ("\"password\": \"", 24),
        ];
        for (prefix, length) in shapes {
            let missed = (0..1000).filter(|_| {
                let key: String = (0..length).map(|_| random.alphanumeric()).collect();
                redact(&format!("use {prefix}{key} here")).contains(&key)
            });
            let missed = missed.count();
            assert!(missed <= 5, "{prefix}: {missed} of 1000 missed");
        }
    }

    #[test]
    fn a_password_in_a_url_is_found() {
        assert_eq!(redact("redis://app:q7Zk2Lw9Xc4V@db/0 x@y://"), "redis://app:[secret]@db/0 x@y://");
    }

    #[test]
    fn placeholders_and_code_pass() {
        for text in [
            "OPENAI_API_KEY=sk-your-key-here",
            "sk-ant-api03-xxxxxxxxxxxxxxxxxxxxxxxx",
            "ghp_1234567890abcdefghijklmnopqrstuvwxyz",
            "AKIAIOSFODNN7EXAMPLE",
            "postgres://user:password@localhost/db",
            "token = process.env.GITHUB_ACCESS_TOKEN",
            "const token = getOAuth2AccessTokenV2(user)",
            "a risk-based-approach-to-testing-everything",
            "-----BEGIN RSA PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
