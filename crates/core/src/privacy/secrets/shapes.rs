//! Secrets that are known by their own form, or by their place in a URL or a command.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::secret::{KEY, PASSWORD, Secret};
use super::value::{self, Look};
use super::words;
use crate::privacy::certainty::Certainty;

/// How vendors' tokens start, the fewest characters that follow, and what they are.
const PREFIXES: &[(&str, usize, &str)] = &[
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 30, "a GitHub token"),
    ("glpat- glrt- gldt- glptt-", 20, "a GitLab token"),
    ("xoxb- xoxp- xoxa- xoxr- xoxs- xoxe xapp-", 20, "a Slack token"),
    ("sk_live_ sk_test_ rk_live_ rk_test_", 16, "a Stripe key"),
    ("sk- gsk_ xai- pplx- nvapi- r8_ tvly-", 20, "a model API key"),
    ("hf_", 30, "a Hugging Face token"),
    ("AIza GOCSPX- ya29.", 24, "a Google key"),
    ("npm_ pypi- rubygems_ dckr_pat_", 24, "a package registry's token"),
    ("SG. xkeysib- key- re_", 30, "a mail service's key"),
    ("whsec_", 24, "a webhook secret"),
    ("AGE-SECRET-KEY-", 50, "an age key"),
    ("ATATT3 ATBB", 24, "an Atlassian token"),
    ("hvs. hvb.", 20, "a Vault token"),
    ("dop_v1_ doo_v1_ dapi tskey- fo1_ nfp_ sbp_ pscale_ dp.st. dp.pt. pul-", 24, "a cloud service's token"),
    (
        "shpat_ shpss_ sq0atp- sq0csp- lin_api_ ntn_ secret_ figd_ PMAK- glsa_ glc_ sntrys_ NRAK-",
        20,
        "a service's token",
    ),
];

/// A pattern whose group is a secret. It is compiled the first time that a text has one of its cues.
struct Rule {
    cues: &'static [&'static str],
    pattern: &'static str,
    what: &'static str,
}

/// A command's argument, with or without quotes.
const ARGUMENT: &str = r#"["']?([^\s"'`]+)"#;

const RULES: [Rule; 19] = [
    Rule { cues: &["sessionid="], pattern: r"\bsessionid=(\w{20,})", what: "a session's cookie" },
    Rule { cues: &["@"], pattern: r"://([0-9A-Za-z_-]{24,})@", what: KEY },
    Rule { cues: &[":5432:", ":*:"], pattern: r"(?m)^[\w.*-]+:[\d*]+:[\w*-]+:[\w*-]+:(\S+)", what: PASSWORD },
    Rule {
        cues: &["sudo -S", "-stdin", "chpasswd"],
        pattern: r#"(?:echo|printf) (?:-n )?["']?(?:\w+:)?([^\s"'`]+)["']? *\| *(?:sudo -S|[^|\n]*(?:-stdin|chpasswd))"#,
        what: PASSWORD,
    },
    Rule {
        cues: &["add_user ", "add-generic-password"],
        pattern: r"(?:add_user \S+|add-generic-password[^|;&\n]*? -w) §",
        what: PASSWORD,
    },
    Rule { cues: &[" /p:"], pattern: r" /u:\S+ /p:§", what: PASSWORD },
    Rule {
        cues: &["PRIVATE KEY"],
        pattern: r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\w\s+/=\\:,>#.]|-[^-])*(?:-----END [A-Z ]*-----)?)",
        what: PRIVATE_KEY,
    },
    Rule { cues: &["AKIA", "ASIA"], pattern: r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b", what: AWS_KEY },
    Rule { cues: &[".eyJ"], pattern: r"(eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{16,})", what: "a signed token (JWT)" },
    Rule { cues: &[":AA"], pattern: r"(\d{8,10}:AA[\w-]{30,})", what: "a Telegram token" },
    Rule { cues: &["@"], pattern: r#"://[^\s/:@"'`]*:([^\s/"'`]+)@"#, what: PASSWORD },
    Rule { cues: &["@tcp("], pattern: r#"\w:([^\s"'`]+)@tcp\("#, what: PASSWORD },
    Rule {
        cues: &["sqlplus", "expdp", "impdp", "rman ", "oracle:"],
        pattern: r#"(?:sqlplus|expdp|impdp|rman|oracle)(?:[^\n/]*\w/([^\s"'`]+)@| \w+/([^\s"'`]+))"#,
        what: PASSWORD,
    },
    Rule {
        cues: &["curl", "http -", "lftp", "smbclient", "creds", "--auth"],
        pattern: r#"\s(?:-[uUa] ?|--(?:[a-z]+-)?(?:user|creds|auth)[ =])["']?[\w.@\\/-]+[:,%]([^\s"'`]+)"#,
        what: PASSWORD,
    },
    Rule {
        cues: &["mysql", "mariadb", "7z", "rar "],
        pattern: r"(?:mysql|mariadb|7z|rar )[^|;&\n]*? -p§",
        what: PASSWORD,
    },
    Rule {
        cues: &["login", "sshpass", "mongo", "cqlsh", "psexec", "-u "],
        pattern: r"(?:(?:login|mongo|cqlsh|psexec)[^|;&\n]*?|sshpass| -u \S+) -p ?§",
        what: PASSWORD,
    },
    Rule {
        cues: &["zip ", "sqlcmd", "bcp ", "ipmitool", "mosquitto"],
        pattern: r"(?:zip|sqlcmd|bcp|ipmitool|mosquitto)[^|;&\n]*? -P ?§",
        what: PASSWORD,
    },
    Rule {
        cues: &["redis-cli", "ldap"],
        pattern: r"(?:redis-cli[^|;&\n]*? -a|ldap[^|;&\n]*? -w) §",
        what: PASSWORD,
    },
    Rule { cues: &["htpasswd -"], pattern: r"htpasswd -\w*b\w* (?:-\S+ )*\S+ \S+ §", what: PASSWORD },
];
const PRIVATE_KEY: &str = "a private key";
const AWS_KEY: &str = "an AWS access key";

pub fn find(text: &str) -> Vec<Secret> {
    static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let mut found = Vec::new();
    // Most texts are short, and lack a letter of most cues. That is quicker to see than to search.
    let bit = |byte: u8| 1u128 << (byte & 127);
    let present = text.bytes().fold(0, |present, byte| present | bit(byte));
    let has = |cue: &str| cue.bytes().all(|byte| present & bit(byte) != 0) && text.contains(cue);
    for (rule, compiled) in RULES
        .iter()
        .zip(&COMPILED)
        .filter(|(rule, _)| rule.cues.iter().any(|cue| has(cue)) && (rule.cues != ["@"] || has("://")))
    {
        let compile = || RegexBuilder::new(&rule.pattern.replace('§', ARGUMENT)).unicode(false).build();
        let pattern = compiled.get_or_init(|| compile().expect("the pattern is valid"));
        for value in
            pattern.captures_iter(text.as_bytes()).filter_map(|groups| groups.iter().skip(1).flatten().next())
        {
            let certainty = text.get(value.range()).and_then(|value| rule.certainty_of(value));
            found.extend(certainty.map(|certainty| Secret {
                range: value.range(),
                what: rule.what,
                certainty,
            }));
        }
    }
    found
}

pub(crate) fn by_prefix(text: &str, word: std::ops::Range<usize>) -> Option<Secret> {
    let whole = &text[word.clone()];
    if whole.len() < 20 || !whole.bytes().any(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()) {
        return None;
    }
    // A token may be a part of a path or of a file's name.
    let mut starts =
        [0].into_iter().chain(whole.match_indices(['/', '@', '.', '_', '-']).map(|(at, _)| at + 1)).take(32);
    starts.find_map(|start| {
        let token =
            whole[start..].split(|c: char| !c.is_ascii_alphanumeric() && !"_-.+".contains(c)).next()?;
        let is_of = |prefixes: &str, fewest: usize| {
            prefixes
                .split(' ')
                .filter_map(|prefix| token.strip_prefix(prefix))
                .any(|rest| rest.len() >= fewest && value::is_generated(rest))
        };
        let (.., what) = PREFIXES
            .iter()
            .filter(|_| token.len() >= 20)
            .find(|(prefixes, fewest, _)| is_of(prefixes, *fewest))?;
        let range = word.start + start..word.start + start + token.len();
        (!value::is_stand_in(token)).then_some(Secret { range, what, certainty: Certainty::Sure })
    })
}

impl Rule {
    fn certainty_of(&self, value: &str) -> Option<Certainty> {
        let sure_if = |is_real: bool| is_real.then_some(Certainty::Sure);
        match self.what {
            PRIVATE_KEY => {
                sure_if(words::of(value).any(|run| run.len() >= 40 && value::is_generated(&value[run])))
            }
            PASSWORD
                if value.starts_with(['$', '{', '<', '[', '-', '*'])
                    && value::look(value).is_none_or(|look| look < Look::Complex) =>
            {
                None
            }
            PASSWORD if value.starts_with("//") => None,
            PASSWORD if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b':') => None,
            PASSWORD => Some(match value::look(value) {
                Some(look)
                    if (look > Look::Plain || value.len() >= 16 && value.matches('-').count() > 2)
                        && !value::is_stand_in(value)
                        && !value.contains('{') =>
                {
                    Certainty::Sure
                }
                _ => Certainty::Likely,
            }),
            _ => sure_if(!value::is_stand_in(value)),
        }
    }
}
