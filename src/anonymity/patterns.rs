//! Personal details that can be told by their shape, or by the words around them.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;

/// What a detail is, which is also the name of the variable that takes its place.
pub type Kind = &'static str;

const URL: &str =
    r#"(?i)((?:[a-z][a-z0-9+]{1,15}://|git@[a-z0-9.-]+:)(?:\[secret\]|[^\s"'`<>)\]])*[^\s"'`<>)\].,;:!?])"#;
const EMAIL: &str = r"([\p{L}0-9._%+-]+@[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)*\.[a-zA-Z]{2,})";
const LOGIN: &str = r#"(?:ssh|scp|rsync|sftp|mosh) (?:[^|;&\n]*? )?([a-zA-Z0-9._-]+@[a-zA-Z0-9._-]+)"#;
const PHONE: &str = r"(\+[0-9]{1,3}[ -]?(?:[0-9]{2,4}[ -]?){2,4}[0-9]{2}|(?-u:\b)0[0-9]{1,3}-[0-9]{3,4}-[0-9]{4}|(?-u:\b)[0-9]{3}-[0-9]{3}-[0-9]{4})";

/// In each, the first group is the detail. They are tried in this order.
const SHAPES: [(Kind, &str); 16] = [
    ("secret", r"(\[secret\])"),
    ("url", URL),
    ("email", EMAIL),
    ("host", LOGIN),
    ("home", r#"(/(?:home|Users)/[^/\s"'`{]+|/root)/\."#),
    ("path", r#"((?:/home/|/Users/|(?i:[a-z]:[\\/]+users[\\/]+)|/root/|(?:~|\$HOME)/[^.\s])[^\s"'`:;,)]*)"#),
    (
        "repository",
        r#"(?i)((?:github\.com|gitlab\.com|bitbucket\.org|ghcr\.io|docker\.io|quay\.io)[/:][a-z0-9_.-]+(?:/[a-z0-9_.-]*[a-z0-9])?)"#,
    ),
    (
        "repository",
        r"(?:--repo[ =]|gh [^|;&\n]*-R |gh repo [a-z]+ |repos/|repo(?:sitory)? )([a-zA-Z0-9_.-]+/[a-zA-Z0-9_.-]*[a-zA-Z0-9])",
    ),
    (
        "host",
        r"(?i)((?:[a-z0-9][a-z0-9-]*\.)+(?:com|net|org|io|dev|ai|co|cloud|internal|local|lan|corp|intra|intranet|private|example|invalid|kr|jp|cn|de|fr|uk|eu|us|nl|ch|se|ca|au|br|edu|gov|biz|xyz|tech))(?:$|[^a-z0-9_.(-]|\.(?:$|\s))",
    ),
    (
        "host",
        r"(?:^|[^0-9a-zA-Z.])((?:[0-9]{1,3}\.){3}[0-9]{1,3}|(?:[0-9a-f]{1,4}:){2,7}(?::?[0-9a-f]{0,4}){0,6}[a-f][0-9a-f:]*)(?:$|[^0-9])",
    ),
    (
        "host",
        r"(?:(?:^|[^a-z-])(?:ssh|mosh|ping) (?:-[ipoFJc] \S+ |-[a-zA-Z]+ )*|--host(?:name)?[ =]|HOST=|(?:psql|pg_[a-z]+|mysql[a-z]*|redis-cli) (?:[^|;&\n]*? )?-h ?)([a-zA-Z][a-zA-Z0-9._-]*)",
    ),
    ("host", r"(?:scp|rsync) (?:[^|;&\n]*? )?([a-zA-Z][a-zA-Z0-9._-]*):"),
    (
        "user",
        r#"(?:--(?:user|username|author|assignee|reviewer|owner)[ =]|USER(?:NAME)?=|user\.name |(?:psql|pg_[a-z]+) (?:[^|;&\n]*? )?-U ?|(?:mysql[a-z]*|login|curl|sudo) (?:[^|;&\n]*? )?-u ?)("[^"{]+"|'[^'{]+'|[\p{L}][\p{L}0-9._-]*)"#,
    ),
    ("user", r"(?:^|[\s(])@([a-zA-Z][a-zA-Z0-9_-]{2,})(?:$|[^/.a-zA-Z0-9_-]|\.(?:$|\s))"),
    ("phone", PHONE),
    (
        "name",
        r"([가-힣]{2,4}) ?(?:님|씨|팀장|과장|대리|부장|선임|책임)|([\p{Han}\p{Katakana}]{1,5})(?:さん|様|くん|氏|先生|女士|经理)",
    ),
];

/// For what was written to be read, and is full of code and public links: only what is sure.
const IN_DOCUMENTS: [(Kind, &str); 9] = [
    ("url", URL),
    ("email", EMAIL),
    ("host", LOGIN),
    ("home", r"(?:^|[^\w.\]}-])((?:/(?:home|Users)/|(?i:[a-z]:[\\/]+users[\\/]+))[\w.-]+)"),
    (
        "host",
        r"(?i)((?:[a-z0-9-]+\.)+(?:corp|intra|intranet|lan)|(?:[a-z]+[0-9-][a-z0-9-]*\.)(?:[a-z0-9-]+\.)*(?:internal|local))(?:$|[^a-z0-9_.(-]|\.(?:$|\s))",
    ),
    (
        "host",
        r"(?:^|[^0-9a-zA-Z.])((?:10\.[0-9]{1,3}|192\.168|172\.(?:1[6-9]|2[0-9]|3[01]))\.[0-9]{1,3}\.[0-9]{1,3})(?:$|[^0-9/])",
    ),
    (
        "user",
        r"(?i:ask|cc|ping|contact|thanks|notify|tell|by),? @([a-zA-Z][a-zA-Z0-9_-]{2,})(?:$|[^/(a-zA-Z0-9_-])",
    ),
    ("phone", PHONE),
    ("secret", r"(\[secret\])"),
];

/// What a person's sentence may give away besides: two capitalised words, or one where a person or a
/// project would stand.
const IN_SPEECH: [(Kind, &str); 5] = [
    ("name", r"(\p{Lu}\p{Ll}+(?:[ -]\p{Lu}(?:'\p{Lu})?\p{Ll}+)+)"),
    (
        "name",
        r"(?i:ask|asked|tell|told|cc|ping|notify|from|by|for|with|thanks|dear|i am|i'm|name is|mr\.?|ms\.?|dr\.?),? (\p{Lu}\p{Ll}+)",
    ),
    ("name", r"(\p{Lu}\p{Ll}+)(?:'s|’s| (?:said|says|asked|asks|wants|needs|told|thinks|here))"),
    (
        "project",
        r"(?:project|repo|repository|client|customer) (?:called |named )?(\p{Lu}[\p{L}0-9_-]+|[a-z0-9]+(?:[_-][a-z0-9]+)+)",
    ),
    ("host", r"(?:host|server|machine|box|laptop) (?:called |named )?([a-z]+[0-9-][a-z0-9-]*)"),
];

fn compile(patterns: &[(Kind, &str)]) -> Vec<(Kind, Regex)> {
    patterns.iter().map(|(kind, pattern)| (*kind, text::pattern(pattern))).collect()
}

pub static BY_SHAPE: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| compile(&SHAPES));
pub static BY_SHAPE_IN_DOCUMENTS: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| compile(&IN_DOCUMENTS));
pub static BY_PLACE_IN_SPEECH: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| compile(&IN_SPEECH));
/// In doubt, any capitalised word inside a sentence is a name.
pub static CAPITALISED: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"[\p{Ll},}] (\p{Lu}\p{Ll}+)"));

/// Where `pattern` finds a detail in `text`.
pub fn details<'t>(pattern: &Regex, text: &'t str) -> Vec<regex::Match<'t>> {
    let mut found: Vec<regex::Match> = Vec::new();
    // From the end of each detail, not of the match, so that what follows one may start the next.
    while let Some(detail) = pattern
        .captures_at(text, found.last().map_or(0, regex::Match::end))
        .and_then(|groups| groups.iter().skip(1).flatten().next())
    {
        found.push(detail);
    }
    found
}
