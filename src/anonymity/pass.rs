//! Replacing the private details of one document by variables.

use super::patterns::{BY_SHAPE, BY_SHAPE_IN_DOCUMENTS, CAPITALISED, details};
use super::words::{is_common, is_internal_host, is_public_host};
use super::{Anonymiser, Kind};
use crate::base::text::{scrub, secrets};
use std::ops::Range;

/// Anonymises the texts of one document. Each detail becomes a variable, the same one each time:
/// `{{host}}`, and for another host `{{host_2}}`.
pub struct Pass<'a> {
    pub(super) anonymiser: &'a Anonymiser,
    pub(super) seen: Vec<(Kind, String)>,
}

impl Pass<'_> {
    /// A command, or what a model made of some.
    pub fn text(&mut self, text: &str) -> String {
        let mut text = scrub::without_secrets(text);
        // A secret in a link goes with the link, so it waits its turn.
        for (kind, pattern) in BY_SHAPE[1..].iter().chain(&BY_SHAPE[..1]) {
            let private =
                details(pattern, &text).into_iter().filter(|detail| !is_harmless(kind, detail.as_str()));
            text = self.replace(&text, private.map(|detail| (detail.range(), *kind)).collect());
        }
        self.replace(&text, self.anonymiser.known_words(&text))
    }

    /// A file of a skill. A person reads the result before it is shared, and it must still work.
    pub fn document(&mut self, text: &str) -> String {
        let mut text = scrub::without_literal_secrets(text);
        let anonymiser = self.anonymiser;
        let is_private = |kind: Kind, detail: &str| {
            let host = host_of(detail.rsplit('@').next().unwrap_or(detail));
            let is_telling = match kind {
                "url" => is_internal_host(host) || detail.contains(secrets::STAND_IN),
                "email" | "host" if detail.contains('@') => {
                    !is_public_host(host) && !is_common(detail.split('@').next().unwrap_or(detail))
                }
                "home" | "user" => !is_common(detail.rsplit(['/', '\\']).next().unwrap_or(detail)),
                _ => true,
            };
            (is_telling || anonymiser.knows_a_word_in(detail))
                && !anonymiser.kept.contains(&detail.to_lowercase())
        };
        for (kind, pattern) in BY_SHAPE_IN_DOCUMENTS.iter() {
            let private =
                details(pattern, &text).into_iter().filter(|detail| is_private(kind, detail.as_str()));
            text = self.replace(&text, private.map(|detail| (detail.range(), *kind)).collect());
        }
        self.replace(&text, anonymiser.known_words(&text))
    }

    /// What has been replaced, in lower case, but for secrets.
    pub fn into_details(self) -> Vec<String> {
        self.seen.into_iter().filter(|(kind, _)| *kind != "secret").map(|(_, detail)| detail).collect()
    }

    /// What a person said, in which a doubtful word goes too.
    pub fn speech(&mut self, text: &str) -> String {
        let text = self.text(text);
        let is_name = |word: &str| !is_common(word) && !self.anonymiser.tools.contains(&word.to_lowercase());
        let names = details(&CAPITALISED, &text).into_iter().filter(|word| is_name(word.as_str()));
        self.replace(&text, names.map(|word| (word.range(), "name")).collect())
    }

    fn replace(&mut self, text: &str, details: Vec<(Range<usize>, Kind)>) -> String {
        let (mut replaced, mut copied) = (String::new(), 0);
        let is_in_variable = |at: usize| {
            text[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').ends_with("{{")
        };
        for (range, kind) in details.into_iter().filter(|(range, _)| !is_in_variable(range.start)) {
            let detail = (kind, text[range.clone()].to_lowercase());
            if !self.seen.contains(&detail) {
                self.seen.push(detail.clone());
            }
            let number = 1 + self
                .seen
                .iter()
                .take_while(|seen| **seen != detail)
                .filter(|seen| seen.0 == kind)
                .count();
            let suffix = if number > 1 { format!("_{number}") } else { String::new() };
            replaced += &format!("{}{{{{{kind}{suffix}}}}}", &text[copied..range.start]);
            copied = range.end;
        }
        replaced + &text[copied..]
    }
}

fn host_of(address: &str) -> &str {
    address.split_once("://").map_or(address, |(_, rest)| rest).split(['/', ':']).next().unwrap_or_default()
}

fn is_harmless(kind: Kind, detail: &str) -> bool {
    let host = host_of(detail);
    match kind {
        "url" => is_public_host(host) && !detail.contains('@'),
        "host" => {
            is_public_host(host)
                || is_common(detail)
                || [".env.local", "env.local", "env.example", "env.dev"].contains(&detail)
        }
        "user" | "name" => is_common(detail),
        _ => false,
    }
}
