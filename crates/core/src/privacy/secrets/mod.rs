//! Finds credentials in text, by their shape and by the words around them.

mod context;
mod labels;
mod quoted;
mod secret;
mod shapes;
mod value;
mod words;

use std::collections::HashSet;

use super::certainty::Certainty;
use super::normal::Normal;
use super::ranges::replace_ranges;

pub use self::secret::Secret;

pub const STAND_IN: &str = "[secret]";

/// The secrets that are sure enough to refuse a text for, in order and not overlapping.
pub fn find(text: &str) -> Vec<Secret> {
    find_from(Certainty::Sure, text)
}

/// The secrets that are at least this certain.
pub(crate) fn find_from(least: Certainty, text: &str) -> Vec<Secret> {
    let normal = Normal::of(text);
    let mut found = shapes::find(&normal.text);
    found.extend(context::find(&normal.text, least).into_iter().chain(quoted::find(&normal.text)));
    found.retain(|secret| secret.certainty >= least);
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
            earlier.certainty = earlier.certainty.max(later.certainty);
        }
        overlaps
    });
    found.into_iter().map(|secret| Secret { range: normal.original(secret.range), ..secret }).collect()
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

/// `text` with each sure secret replaced. This is for text that must still work, such as a skill.
pub fn redact(text: &str) -> String {
    redact_from(Certainty::Sure, text)
}

/// `text` without whatever is given as a secret, however plain it looks. This is for logs and
/// requests, where a doubt costs only one word.
pub fn scrub(text: &str) -> String {
    redact_from(Certainty::Likely, text)
}

fn redact_from(least: Certainty, text: &str) -> String {
    replace(text, &find_from(least, text))
}

pub fn replace(text: &str, secrets: &[Secret]) -> String {
    replace_ranges(text, secrets.iter().map(|secret| (secret.range.clone(), STAND_IN)))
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
    fn a_password_is_found_by_where_it_stands() {
        for form in [
            "docker login -u ci -p § registry",
            "psql postgres://app:§@localhost/orders",
            "curl -u ci:§ localhost:8080",
            "openssl pkcs12 -export -passout pass:§",
            "zip -P § a.zip",
            "keytool -storepass §",
            "sqlplus scott/§@orcl",
            "mysql -uroot -p§ shop",
            "ftp.login(\"app\", \"§\")",
            "GET /report?pass=§&page=2",
            "비밀번호는 § 입니다",
            "\u{1107}\u{1175}\u{1106}\u{1175}\u{11AF}\u{1107}\u{1165}\u{11AB}\u{1112}\u{1169}: §",
            "ｐａｓｓｗｏｒｄ：§",
            "| Host | Password |\n|---|---|\n| db | § |",
        ] {
            for password in ["Qw83kd2zP", "Harb0r!lamp", "otter4821"] {
                assert_eq!(redact(&form.replace('§', password)), form.replace('§', STAND_IN));
            }
        }
    }

    #[test]
    fn a_plain_word_that_is_given_as_a_password_is_scrubbed_and_not_refused() {
        for form in ["mysql -p§ shop", "PGPASSWORD=§ psql", "the password is §", "redis://app:§@db"] {
            let text = form.replace('§', "swordfish");
            assert_eq!(scrub(&text), form.replace('§', STAND_IN));
            assert_eq!(redact(&text), text);
        }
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
            "Hash each password with argon2id or pbkdf2-sha256.",
            "docker run -p 8080:80 -e DB_PASSWORD=$DB_PASSWORD app:v1.2.3",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn no_text_is_a_panic() {
        let mut random = fastrand::Rng::with_seed(11);
        let pieces = [
            "password",
            "-p",
            " ",
            "=",
            ":",
            "\"",
            "'",
            "\\",
            "\n",
            "|",
            "://",
            "@",
            "암호",
            "é",
            "Qw83kd2zP",
            "&",
            "mysql",
        ];
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..12)).filter_map(|_| random.choice(pieces)).collect();
            for secret in find_from(Certainty::Possible, &text) {
                assert!(text.get(secret.range).is_some_and(|value| !value.is_empty()), "in {text:?}");
            }
        }
    }
}
