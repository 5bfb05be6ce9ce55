//! Personal details that can be told by their shape, or by the words around them.

use std::ops::Range;
use std::sync::OnceLock;

use regex::Regex;

use super::ranges::first_groups;
use super::words::is_common;
use super::{Kind, hosts, names, paths};
use crate::text::{self, is_in};

#[derive(Clone, Debug)]
pub struct Detail {
    pub range: Range<usize>,
    pub kind: Kind,
    /// If not, a person may know better.
    pub is_sure: bool,
}

/// A pattern whose first group is a detail. It is compiled the first time that a text has one of its cues.
struct Rule {
    kind: Kind,
    cues: &'static [&'static str],
    pattern: &'static str,
}

const DIGITS: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

/// The first two find ways to reach a person.
const RULES: [Rule; 20] = [
    Rule {
        kind: Kind::Email,
        cues: &["@"],
        pattern: r"([a-zA-Z0-9._%+-]+@[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)*\.[a-zA-Z]{2,})",
    },
    Rule {
        kind: Kind::Phone,
        cues: DIGITS,
        pattern: r"(?:^|[^0-9a-zA-Z_./-])(\+[0-9]{1,3}[ .-]?(?:\([0-9]{1,4}\) ?)?(?:[0-9][ .-]?){6,11}[0-9]|\([0-9]{2,4}\) ?[0-9]{3,4}[ .-][0-9]{4}|0[0-9]{1,3}[ .-][0-9]{3,4}[ .-][0-9]{4}|0[1-9](?:[ .][0-9]{2}){4}|0[1-9][0-9]{1,3}[ /][0-9]{6,8}|0[1789]0[0-9]{8}|1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}|[0-9]{3}[.-][0-9]{3}[.-][0-9]{4})(?:$|[^0-9a-zA-Z_-])",
    },
    Rule {
        kind: Kind::Url,
        cues: &["://", "git@"],
        pattern: r#"((?:[a-zA-Z][a-zA-Z0-9+]{1,15}://|git@[a-zA-Z0-9.-]+:)(?:\[secret\]|[^\s"'`<>)\]|*（）、。])*[^\s"'`<>)\]|*（）、。.,;:!?])"#,
    },
    Rule {
        kind: Kind::Url,
        cues: &["."],
        pattern: r"(?:^|[^a-zA-Z0-9_.@/-])((?:[a-zA-Z0-9][a-zA-Z0-9-]*\.)+(?:com|net|org|io|dev|ai|co|so|cloud|internal|local|lan|corp|intra|intranet|svc|kr|jp|cn|de|fr|uk|eu|us|nl|ch|se|ca|au|br|ru|edu|gov|biz|xyz|tech)(?::[0-9]+)?(?:/[a-zA-Z0-9_./?=&%~-]*[a-zA-Z0-9])?)(?:$|[^a-zA-Z0-9_.(-]|\.(?:$|\s))",
    },
    Rule {
        kind: Kind::Host,
        cues: &["."],
        pattern: r"(?:^|[^0-9a-zA-Z.])((?:[0-9]{1,3}\.){3}[0-9]{1,3})(?:$|[^0-9.]|\.(?:$|\s))",
    },
    Rule {
        kind: Kind::Host,
        cues: &[":"],
        pattern: r"(?:^|[^0-9a-zA-Z:])((?:f[cd][0-9a-f]{2}|2[0-9a-f]{3}):(?:[0-9a-f]{0,4}:){2,6}[0-9a-f]{1,4})",
    },
    Rule {
        kind: Kind::Host,
        cues: &["ssh ", "scp ", "rsync ", "sftp ", "mosh "],
        pattern: r"(?:ssh|scp|rsync|sftp|mosh) (?:[^|;&\n]*? )?([a-zA-Z0-9._-]+@[a-zA-Z0-9._-]+)",
    },
    Rule {
        kind: Kind::Host,
        cues: &["ssh ", "mosh ", "--host", "HOST=", " -h"],
        pattern: r"(?:(?:^|[^a-z-])(?:ssh|mosh) (?:-[ipoFJc] \S+ |-[a-zA-Z]+ )*|--host(?:name)?[ =]|HOST=|(?:psql|pg_[a-z]+|mysql[a-z]*|redis-cli) (?:[^|;&\n]*? )?-h ?)([a-zA-Z][a-zA-Z0-9._-]*)",
    },
    Rule {
        kind: Kind::Host,
        cues: &["scp ", "rsync "],
        pattern: r"(?:scp|rsync) (?:[^|;&\n]*? )?([a-zA-Z][a-zA-Z0-9._-]*):",
    },
    Rule {
        kind: Kind::Repository,
        cues: &["--repo", "gh "],
        pattern: r"(?:--repo[ =]|gh [^|;&\n]*-R |gh repo [a-z]+ |gh api /?repos/)([a-zA-Z0-9_.-]+/[a-zA-Z0-9_.-]*[a-zA-Z0-9])",
    },
    Rule {
        kind: Kind::User,
        cues: &["--", "USER", "user.name", " -U", " -u"],
        pattern: r#"(?:--(?:user|username|author|assignee|reviewer|owner)[ =]|USER(?:NAME)?=|user\.name |(?:psql|pg_[a-z]+) (?:[^|;&\n]*? )?-U ?|(?:mysql[a-z]*|login|curl|sudo) (?:[^|;&\n]*? )?-u ?)["']?(\p{L}[\p{L}0-9._-]*)"#,
    },
    Rule {
        kind: Kind::User,
        cues: &[" @"],
        pattern: r"(?i:ask|cc|ping|contact|thanks|notify|tell|by|to|with|from|owner:|reviewer:),? @([a-zA-Z][a-zA-Z0-9_-]{2,})(?:$|[^/(a-zA-Z0-9_-])",
    },
    Rule { kind: Kind::User, cues: &[" assign "], pattern: r" assign [A-Z#0-9-]+ ([a-zA-Z][a-zA-Z0-9._-]+)" },
    Rule {
        kind: Kind::Ticket,
        cues: &["-"],
        pattern: r"(?:^|[^a-zA-Z0-9-])([A-Z][A-Z0-9]{1,9}-[1-9][0-9]{1,5})(?:$|[^a-zA-Z0-9.-]|[.-](?:$|[^0-9]))",
    },
    Rule {
        kind: Kind::Host,
        cues: &["\\\\", " //", "Server=", "Source="],
        pattern: r#"(?:(?:^|[\s"'`(])(?:\\\\|//)([a-zA-Z][a-zA-Z0-9-]{2,})[\\/][a-zA-Z]|(?:Server|Data Source)=(?:tcp:)?([a-zA-Z][a-zA-Z0-9._-]*))"#,
    },
    Rule {
        kind: Kind::User,
        cues: &["@", "~"],
        pattern: r"[\w,] @([a-z]{2,}\.[a-z]{3,})(?:$|[\s,]|\.\s)|(?:^|[\s`(])~([a-z][a-z0-9_-]{2,})/",
    },
    Rule {
        kind: Kind::Account,
        cues: &["arn:", ".dkr.ecr."],
        pattern: r"arn:[a-z-]+:[a-z0-9-]+:[a-z0-9-]*:([0-9]{12})|([0-9]{12})\.dkr\.ecr",
    },
    Rule {
        kind: Kind::Account,
        cues: &["IBAN"],
        pattern: r"IBAN:? ([A-Z]{2}[0-9]{2}(?: ?[0-9A-Z]{2,4}){3,8})",
    },
    Rule {
        kind: Kind::Address,
        cues: &[" Street", " Road", " Avenue", " Lane", " Boulevard"],
        pattern: r"\b([0-9]{1,5} (?:\p{Lu}\p{Ll}+ ){1,3}(?:Street|Road|Avenue|Lane|Boulevard)\b(?:, [\p{Lu}0-9][\p{L}0-9 ]*[\p{L}0-9])?)",
    },
    Rule { kind: Kind::Bucket, cues: &["://"], pattern: r"\b(?:s3a?|gs|az)://([a-z0-9][a-z0-9._-]+)" },
];

/// What is numbered like a ticket, and is a standard or a product.
const NOT_TICKETS: &str = "AES AGPL BSD CC CVE CWE DIP ECMA EIP ERC ES EUC FIPS GPL GPT HTTP IEC IEEE ISO JSR MD NIST PEP RFC RSA \
    SHA SOC SP TLS UCS UTC UTF WCAG ABC COVID";

/// Every detail of a text in its normal form. They may overlap.
pub fn find(text: &str) -> Vec<Detail> {
    let names =
        names::find(text).into_iter().map(|range| Detail { range, kind: Kind::Person, is_sure: false });
    let homes = paths::find(text, &|_| false).into_iter().filter_map(|range| in_home(text, range));
    by_rules(text, RULES.len()).into_iter().chain(names).chain(homes).collect()
}

/// The e-mail addresses and phone numbers.
pub(crate) fn contacts(text: &str) -> Vec<Detail> {
    by_rules(text, if text.bytes().filter(u8::is_ascii_digit).count() < 9 { 1 } else { 2 })
}

fn by_rules(text: &str, how_many: usize) -> Vec<Detail> {
    static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let cued = RULES[..how_many]
        .iter()
        .zip(&COMPILED)
        .filter(|(rule, _)| rule.cues.iter().any(|cue| text.contains(cue)));
    let matches = cued.flat_map(|(rule, compiled)| {
        let ranges = first_groups(compiled.get_or_init(|| text::pattern(rule.pattern)), text);
        ranges.into_iter().filter_map(|range| judge(rule.kind, text, range))
    });
    matches.collect()
}

/// `None` for a match that tells nothing of the writer.
fn judge(kind: Kind, text: &str, range: Range<usize>) -> Option<Detail> {
    let (detail, after) = (&text[range.clone()], &text[range.end..]);
    let (host, path) = hosts::split(detail);
    let is_placeholder =
        |name: &str| name.split(['-', '_', '.', '/']).all(|part| is_common(part) || part.len() < 2);
    let line = text[..range.start].rsplit('\n').next().unwrap_or_default().trim_start();
    let is_module =
        ["import ", "from ", "use ", "using ", "package "].iter().any(|keyword| line.starts_with(keyword))
            && line.split_once(' ').is_some_and(|(_, names)| {
                names.split(' ').all(|name| name.is_empty() || name.ends_with(','))
            })
            && !detail.contains('/');
    let (kind, is_sure) = match kind {
        Kind::Url if is_module || line.trim_end().trim_start_matches("- ") == "apiVersion:" => return None,
        Kind::Account if detail.starts_with("123456789") => return None,
        Kind::User if after.starts_with("://") => return None,
        Kind::Host
            if is_in("into onto is to in on and or key keys agent config access session tunnel", detail) =>
        {
            return None;
        }
        Kind::Email
            if detail.starts_with("git@")
                || text[..range.start].ends_with(':') && after.starts_with([':', '/']) =>
        {
            return None;
        }
        Kind::Email
            if host.split('.').any(|label| label == "example")
                && is_placeholder(detail.split('@').next()?) =>
        {
            return None;
        }
        Kind::Email | Kind::Phone => (kind, true),
        Kind::Url
            if ["s3", "gs:", "az:", "file:"]
                .iter()
                .any(|scheme| detail.starts_with(scheme) && detail.contains("://")) =>
        {
            return None;
        }
        Kind::Url if hosts::is_code_host(&host) && hosts::is_public_repository(path) => return None,
        Kind::Url if hosts::is_code_host(&host) => (Kind::Repository, false),
        Kind::Url if hosts::is_workplace(&host) && !path.is_empty() => (Kind::DocumentLink, false),
        Kind::Url | Kind::Host
            if host.is_empty() || host.contains(['{', '$', '[']) || hosts::is_public(&host) =>
        {
            return None;
        }
        // A range of addresses, such as 10.0.0.0/8, is the same everywhere.
        Kind::Host if host.ends_with(".0") && after.starts_with('/') => return None,
        Kind::Url if !detail.contains('/') => {
            (Kind::Host, hosts::is_internal(&host) && host.matches('.').count() > 1)
        }
        // Without its host a path says little, and it tells a reader what to call. An internal one may name a project.
        Kind::Url
            if let Some(start) =
                detail.to_ascii_lowercase().find(&host).filter(|_| !detail.contains('@'))
                && (!hosts::is_internal(&host)
                    || path
                        .split(['?', '#', '{'])
                        .next()?
                        .split(|c: char| !c.is_alphabetic())
                        .all(|word| word.len() < 3 || is_common(word))) =>
        {
            let range = range.start + start..range.start + start + host.len();
            return Some(Detail { range, kind: Kind::Host, is_sure: hosts::is_internal(&host) });
        }
        Kind::Url | Kind::Host => (kind, hosts::is_internal(&host)),
        Kind::Repository if hosts::is_public_repository(detail) => return None,
        Kind::Ticket if is_in(NOT_TICKETS, detail.split('-').next()?) || detail.ends_with("-123") => {
            return None;
        }
        _ if is_placeholder(detail) => return None,
        _ => (kind, false),
    };
    Some(Detail { range, kind, is_sure })
}

/// The home folder alone, if the rest of the path is the same for everyone, and else all of it.
fn in_home(text: &str, range: Range<usize>) -> Option<Detail> {
    let path = &text[range.clone()];
    let (home, user, rest) = paths::split_home(path).or_else(|| Some(("", "", path.strip_prefix('~')?)))?;
    let mut folders: Vec<&str> = rest.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    folders.pop();
    let is_plain = |part: &&str| part.split(['-', '_']).all(is_common) || part.starts_with(['{', '<', '$']);
    let is_telling = !folders.iter().take_while(|part| !part.starts_with('.')).all(is_plain);
    let is_named = !user.is_empty() && !is_plain(&user);
    match (is_named, is_telling) {
        (_, true) => Some(Detail { range, kind: Kind::Path, is_sure: is_named }),
        (true, false) => {
            Some(Detail { range: range.start..range.start + home.len(), kind: Kind::Home, is_sure: true })
        }
        (false, false) => None,
    }
}
