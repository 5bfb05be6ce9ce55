//! Removing secrets from logs. A finding must be sure, since it blocks a person; here a doubt costs
//! one word, so whatever is given as a password goes, however plain it looks.

use std::sync::LazyLock;

use regex::Regex;

use super::secrets;

/// In each, the one group is the secret, and ends the match.
const GIVEN_AS_SECRET: [&str; 6] = [
    r#"(?:password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|_pass|_pwd)["']?[ ]?[=:][ ]?("[^"$\n]+"|'[^'$\n]+'|[^\s"'$<{(\[,;&=][^\s"',;&]{2,})"#,
    r#"--(?:password|passwd|pass|secret|token|api-key|client-secret) +("[^"$\n]+"|'[^'$\n]+'|[^\s"'$<{\[-][^\s"']*)"#,
    r#"(?:password|passphrase) is +([^\s\[]+)"#,
    r#"(?:://[^\s/:@]+|(?: -u| --user) ["']?[a-z0-9_.@-]+):([^\s@"'$<{\[0-9][^\s@"']*)"#,
    r#"(?:(?-i:(?-u:\b)mysql[a-z]*(?: [^|;&\n]*?)? -p|sshpass -p ?|redis-cli [^|;&\n]*?-a ))([^\s$\[-]\S*)"#,
    r#"authorization: *(?:bearer|basic|token) +([^\s"'$<{\[]+)"#,
];

pub fn without_secrets(text: &str) -> String {
    without(text, |_| true)
}

/// In code and prose, what follows `token =` is mostly a variable, a call or a type.
pub fn without_literal_secrets(text: &str) -> String {
    without(text, |value| {
        value.contains(|c: char| c.is_ascii_digit())
            && value.len() > 5
            && !value.contains(['(', '[', '{', '/', '`'])
    })
}

fn without(text: &str, is_secret: fn(&str) -> bool) -> String {
    static ANY: LazyLock<Regex> = LazyLock::new(|| compile(&GIVEN_AS_SECRET.join("|")));
    static EACH: LazyLock<[Regex; 6]> = LazyLock::new(|| GIVEN_AS_SECRET.map(compile));
    let text = secrets::redact(text);
    if !ANY.is_match(&text) {
        return text;
    }
    let hide = |found: &regex::Captures| {
        let value = if is_secret(&found[1]) { secrets::STAND_IN } else { &found[1] };
        format!("{}{value}", &found[0][..found[0].len() - found[1].len()])
    };
    EACH.iter().fold(text, |text, pattern| pattern.replace_all(&text, hide).into_owned())
}

fn compile(pattern: &str) -> Regex {
    super::pattern(&format!("(?i){pattern}"))
}
