//! Learning which words are private, from where they stand once, as a user's name does in a home folder.

use super::patterns::{BY_PLACE_IN_SPEECH, BY_SHAPE, details};
use super::words::{is_also_a_word, is_common, is_public_host};
use super::{Anonymiser, Kind, SHORT};
use aho_corasick::{AhoCorasick, MatchKind};
use std::collections::{BTreeMap, HashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The private words met so far.
#[derive(Default)]
pub struct Glossary {
    words: BTreeMap<String, Kind>,
    /// The names of programs and their subcommands, which no guess may make private.
    tools: HashSet<String>,
    certain: HashSet<String>,
    kept: HashSet<String>,
}

impl Glossary {
    /// A word that is private whatever else it may be.
    pub fn insist(&mut self, kind: Kind, word: &str) {
        if word.chars().count() > 1 {
            self.certain.insert(word.to_lowercase());
            self.words.insert(word.to_lowercase(), kind);
        }
    }

    /// A detail that its owner says is not private.
    pub fn keep(&mut self, detail: &str) {
        self.kept.insert(detail.to_lowercase());
    }

    /// A name, and each of its parts.
    pub fn add(&mut self, kind: Kind, name: &str) {
        let parts = name.split(|c: char| !c.is_alphanumeric());
        if parts.clone().all(|part| is_common(part) || !part.contains(char::is_alphabetic)) {
            return;
        }
        // What is named after a project may change its ending: `lanternd`, of `lanterns`.
        if kind == "project" && name.len() > SHORT + 1 && name.is_ascii() {
            self.words.entry(name[..name.len() - 1].to_lowercase()).or_insert(kind);
        }
        let is_personal = matches!(kind, "name" | "user");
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
            self.add("user", user);
            parts.drain(..2);
        }
        let own = parts.iter().take_while(|part| !part.starts_with('.')).filter(|part| !is_common(part));
        own.take(3).for_each(|part| self.add("project", part));
    }

    /// From a command or any other text.
    pub fn learn(&mut self, text: &str) {
        for (kind, pattern) in BY_SHAPE.iter() {
            for detail in
                details(pattern, text).iter().map(|detail| detail.as_str().trim_matches(['"', '\'']))
            {
                match *kind {
                    "secret" | "phone" => {}
                    "home" | "path" => self.learn_folder(
                        &detail
                            .splitn(4, ['/', '\\'])
                            .take(3)
                            .collect::<Vec<_>>()
                            .join("/")
                            .replace("~/", "."),
                    ),
                    "url" | "email" | "host" | "repository" => self.learn_address(kind, detail),
                    _ => self.add(kind, detail),
                }
            }
        }
    }

    /// From what a person said.
    pub fn learn_speech(&mut self, text: &str) {
        self.learn(text);
        for (kind, pattern) in BY_PLACE_IN_SPEECH.iter() {
            for detail in details(pattern, text) {
                // The first word of a sentence has its capital anyway.
                let is_first =
                    !text[..detail.start()].trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',');
                let words: Vec<&str> = detail.as_str().split(' ').collect();
                let words =
                    words[usize::from(is_first && words.len() > 2)..].iter().filter(|word| !is_common(word));
                self.add(kind, &words.copied().collect::<Vec<_>>().join(" "));
            }
        }
    }

    /// `user@host/owner/repository`, of which any part may be missing.
    fn learn_address(&mut self, kind: Kind, address: &str) {
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let (user, place) =
            address.split_once('@').filter(|(user, _)| !user.contains('/')).unwrap_or(("", address));
        self.add("user", user.split(':').next().unwrap_or(user));
        let mut parts = place.split(['/', ':']);
        let has_host =
            kind != "repository" || place.split(['/', ':']).next().is_some_and(|first| first.contains('.'));
        let host = if has_host { parts.next().unwrap_or_default() } else { "git" };
        if is_public_host(host) {
            return;
        }
        if ["git", "bitbucket", "ghcr", "quay", "docker"].iter().any(|start| host.starts_with(start)) {
            parts.take(2).for_each(|part| self.add("project", part.trim_end_matches(".git")));
        }
        // The machine's own name, and the company's.
        let labels: Vec<&str> = host.split('.').collect();
        labels[..labels.len().saturating_sub(1).max(1)]
            .iter()
            .filter(|label| label.len() > 3)
            .for_each(|label| self.add("host", label));
    }

    pub fn finish(mut self) -> Anonymiser {
        self.words.retain(|word, kind| {
            *kind == "user" || self.certain.contains(word) || !(self.tools.contains(word) || is_common(word))
        });
        self.words.retain(|word, _| !self.kept.iter().any(|kept| kept.starts_with(word)));
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(self.words.keys());
        Anonymiser {
            finder: finder.expect("the words are short"),
            kinds: self.words.into_values().collect(),
            tools: self.tools,
            kept: self.kept,
        }
    }
}
