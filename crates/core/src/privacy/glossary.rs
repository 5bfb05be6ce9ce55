//! Learning which words are private, from where they stand once, as a user's name does in a home folder.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::details::{self, Detail};
use super::normal::Normal;
use super::ranges::first_groups;
use super::words::{is_also_a_word, is_common};
use super::{Kind, hosts, paths};
use crate::text::pattern;

/// A private word that is longer than this is found inside other words too.
const SHORT: usize = 6;

/// What a person's sentence may give away besides: two capitalised words, or one where a person or a
/// project would stand.
const IN_SPEECH: [(Kind, &str); 5] = [
    (Kind::Person, r"(\p{Lu}\p{Ll}+(?:[ -]\p{Lu}(?:'\p{Lu})?\p{Ll}+)+)"),
    (Kind::Person, r"(?i:told|from|by|for|with|dear|i am|i'm|name is),? (\p{Lu}\p{Ll}+)"),
    (Kind::Person, r"(\p{Lu}\p{Ll}+)(?:'s|’s| (?:asks|wants|needs|thinks|here))"),
    (
        Kind::Project,
        r"(?:project|repo|repository|client|customer) (?:called |named )?(\p{Lu}[\p{L}0-9_-]+|[a-z0-9]+(?:[_-][a-z0-9]+)+)",
    ),
    (Kind::Host, r"(?:host|server|machine|box|laptop) (?:called |named )?([a-z]+[0-9-][a-z0-9-]*)"),
];

fn folded(text: &str) -> String {
    Normal::of(text).text.to_lowercase()
}

/// The private words met so far.
#[derive(Default)]
pub struct Glossary {
    words: BTreeMap<String, Kind>,
    /// The names of programs and their subcommands, which no guess may make private.
    tools: HashSet<String>,
    certain: HashSet<String>,
    kept: HashSet<String>,
    shared: Vec<String>,
}

/// Knows the private words, and what is to stay.
pub struct Anonymiser {
    finder: AhoCorasick,
    kinds: Vec<Kind>,
    tools: HashSet<String>,
    kept: HashSet<String>,
    shared: Vec<String>,
}

impl Glossary {
    /// A word that is private whatever else it may be.
    pub fn insist(&mut self, kind: Kind, word: &str) {
        if word.chars().count() > 1 {
            self.certain.insert(folded(word));
            self.words.insert(folded(word), kind);
        }
    }

    /// A detail that its owner says is not private.
    pub fn keep(&mut self, detail: &str) {
        self.kept.insert(folded(detail));
    }

    /// A host with its subdomains, or a repository or an owner at one, that all readers know.
    pub fn share(&mut self, place: &str) {
        let (host, path) = hosts::split(place);
        self.shared.push(format!("{host}/{}", folded(path.trim_end_matches(".git"))));
    }

    /// A name, and each of its parts.
    pub fn add(&mut self, kind: Kind, name: &str) {
        let name = &*Normal::of(name).text;
        let parts = name.split(|c: char| !c.is_alphanumeric());
        if parts.clone().all(|part| is_common(part) || !part.contains(char::is_alphabetic)) {
            return;
        }
        // What is named after a project may change its ending: `lanternd`, of `lanterns`.
        if kind == Kind::Project && name.len() > SHORT + 1 && name.is_ascii() {
            self.words.entry(name[..name.len() - 1].to_lowercase()).or_insert(kind);
        }
        let is_personal = matches!(kind, Kind::Person | Kind::User);
        let shortest_part = if is_personal { 3 } else { usize::MAX };
        let is_telling =
            |part: &&str| part.len() >= shortest_part && !is_common(part) && !is_also_a_word(part);
        let is_korean = name.chars().count() == 3 && name.chars().all(|c| ('가'..='힣').contains(&c));
        let given_name = (is_personal && is_korean).then(|| &name['가'.len_utf8()..]);
        let words = parts.filter(is_telling).chain([name]).chain(given_name);
        let unaccented = |word: &str| word.nfd().filter(|c| !is_combining_mark(*c)).nfc().collect();
        for word in words.flat_map(|word| [word.to_owned(), unaccented(word)]) {
            if word.len() >= 3 && word.len() < 100 && word.contains(char::is_alphabetic) {
                // A project's name is written with either, and in a sentence with neither.
                let spellings =
                    ["-", "_", " ", ""].map(|joint| word.to_lowercase().replace(['-', '_', ' '], joint));
                for spelling in spellings {
                    self.words.entry(spelling).or_insert(kind);
                }
            }
        }
    }

    pub fn add_tool(&mut self, word: &str) {
        if !self.tools.contains(word) {
            self.tools.insert(word.to_owned());
        }
    }

    /// The user and the project that a working folder names.
    pub fn learn_folder(&mut self, folder: &str) {
        let mut parts: Vec<&str> =
            folder.split(['/', '\\']).filter(|part| !part.is_empty() && !part.ends_with(':')).collect();
        if let ["home" | "Users", user, ..] = parts[..] {
            self.add(Kind::User, user);
            parts.drain(..2);
        }
        let own = parts.iter().take_while(|part| !part.starts_with('.')).filter(|part| !is_common(part));
        own.take(3).for_each(|part| self.add(Kind::Project, part));
    }

    /// From a command or any other text.
    pub fn learn(&mut self, text: &str) {
        let text = &*Normal::of(text).text;
        for Detail { range, kind, .. } in details::find(text) {
            let detail = &text[range];
            match kind {
                Kind::Home | Kind::Path => {
                    paths::split_home(detail).into_iter().for_each(|(_, user, _)| self.add(Kind::User, user))
                }
                Kind::Url | Kind::DocumentLink | Kind::Email | Kind::Host | Kind::Repository => {
                    self.learn_address(kind, detail)
                }
                Kind::User | Kind::Person => self.add(kind, detail),
                _ => {}
            }
        }
    }

    /// From a text that may name other people's sites too: only its e-mail addresses and internal hosts.
    pub fn learn_own_addresses(&mut self, text: &str) {
        let text = &*Normal::of(text).text;
        let own = details::find(text).into_iter().filter(|detail| detail.is_sure);
        for Detail { range, kind, .. } in
            own.filter(|detail| matches!(detail.kind, Kind::Email | Kind::Host | Kind::Url))
        {
            self.learn_address(kind, &text[range]);
        }
    }

    /// From what a person said.
    pub fn learn_speech(&mut self, text: &str) {
        self.learn(text);
        static PATTERNS: LazyLock<[(Kind, Regex); 5]> =
            LazyLock::new(|| IN_SPEECH.map(|(kind, source)| (kind, pattern(source))));
        for (kind, pattern) in PATTERNS.iter() {
            for detail in first_groups(pattern, text) {
                // The first word of a sentence has its capital anyway.
                let is_first =
                    !text[..detail.start].trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',');
                let words: Vec<&str> = text[detail].split(' ').collect();
                let words =
                    words[usize::from(is_first && words.len() > 2)..].iter().filter(|word| !is_common(word));
                self.add(*kind, &words.copied().collect::<Vec<_>>().join(" "));
            }
        }
    }

    /// `user@host/owner/repository`, of which any part may be missing.
    fn learn_address(&mut self, kind: Kind, address: &str) {
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let (user, place) =
            address.split_once('@').filter(|(user, _)| !user.contains('/')).unwrap_or(("", address));
        self.add(Kind::User, user.split(':').next().unwrap_or(user));
        let mut parts = place.split(['/', ':']);
        let has_host = kind != Kind::Repository
            || place.split(['/', ':']).next().is_some_and(|first| first.contains('.'));
        let host = if has_host { parts.next().unwrap_or_default() } else { "git" };
        if hosts::is_public(host) && !hosts::is_code_host(host) && has_host {
            return;
        }
        if ["git", "bitbucket", "ghcr", "quay", "docker"].iter().any(|start| host.starts_with(start)) {
            parts.take(2).for_each(|part| self.add(Kind::Project, part.trim_end_matches(".git")));
        }
        // The machine's own name, and the company's.
        let labels: Vec<&str> = host.split('.').collect();
        labels[..labels.len().saturating_sub(1).max(1)]
            .iter()
            .filter(|label| label.len() > 3)
            .for_each(|label| self.add(Kind::Project, label));
    }

    pub fn finish(mut self) -> Anonymiser {
        self.words.retain(|word, kind| {
            *kind == Kind::User
                || self.certain.contains(word)
                || !(self.tools.contains(word) || is_common(word))
        });
        // A project's name is also known without its last letter.
        self.words.retain(|word, _| {
            !self.kept.iter().any(|kept| kept.strip_prefix(word).is_some_and(|rest| rest.len() <= 1))
        });
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(self.words.keys());
        Anonymiser {
            finder: finder.expect("the words are short"),
            kinds: self.words.into_values().collect(),
            tools: self.tools,
            kept: self.kept,
            shared: self.shared,
        }
    }
}

impl Anonymiser {
    pub fn knows_a_word_in(&self, text: &str) -> bool {
        !self.known_words(&Normal::of(text).text).is_empty()
    }

    pub(crate) fn is_tool(&self, word: &str) -> bool {
        self.tools.contains(&word.to_lowercase())
    }

    /// Whether its owner or the catalogue's policy says that this detail stays.
    pub fn keeps(&self, detail: &str, kind: Kind) -> bool {
        let (host, path) = hosts::split(detail);
        let is_shared = |place: &String| {
            let (domain, folder) = place.split_once('/').unwrap_or((place, ""));
            // `--repo owner/name` names no host.
            let is_bare = kind == Kind::Repository && !host.contains('.');
            let path = if is_bare { detail } else { path }.to_lowercase();
            let is_below = path
                .strip_prefix(folder)
                .is_some_and(|rest| rest.is_empty() || rest == ".git" || rest.starts_with('/'));
            if is_bare { is_below } else { hosts::is_at(domain, &host) && (folder.is_empty() || is_below) }
        };
        let is_place = matches!(kind, Kind::Host | Kind::Url | Kind::Repository | Kind::DocumentLink);
        self.kept.contains(&detail.to_lowercase()) || (is_place && self.shared.iter().any(is_shared))
    }

    /// In a text's normal form.
    pub(crate) fn known_words(&self, text: &str) -> Vec<Detail> {
        let same_length =
            |c: char| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c);
        let lower: String = text.chars().map(same_length).collect();
        let is_edge = |at: usize| match (text[..at].chars().next_back(), text[at..].chars().next()) {
            (Some(before), Some(after)) if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() => {
                before.is_lowercase() && after.is_uppercase()
            }
            _ => true,
        };
        let found = self
            .finder
            .find_iter(&lower)
            .filter(|word| word.len() > SHORT || (is_edge(word.start()) && is_edge(word.end())));
        let whole = |word: aho_corasick::Match| {
            let end = (word.end()..=text.len()).find(|&at| is_edge(at)).unwrap_or(word.end());
            Detail { range: word.start()..end, kind: self.kinds[word.pattern()], is_sure: true }
        };
        found.map(whole).collect()
    }
}
