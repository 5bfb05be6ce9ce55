//! Replacing the private details of one document by variables.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::certainty::Certainty;
use super::details::{self, Detail};
use super::normal::Normal;
use super::ranges::{first_groups, replace_ranges};
use super::words::is_common;
use super::{Anonymiser, Kind, hosts, paths, secrets};
use crate::text::{is_in, pattern};

/// A detail, and the variable that now stands for it.
#[derive(Clone, Debug, Serialize)]
pub struct Replaced {
    pub variable: String,
    pub kind: Kind,
    /// What the variable is to hold, for a reader.
    pub meaning: String,
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    pub is_sure: bool,
}

/// Anonymises the texts of one document. A detail gets the same variable each time: `{{host}}`, and
/// for another host `{{host_2}}`.
pub struct Pass<'a> {
    anonymiser: &'a Anonymiser,
    replaced: Vec<Replaced>,
    /// Each detail's place in `replaced`, by its lower case.
    places: HashMap<String, usize>,
    /// How many variables have each stem.
    stems: HashMap<String, usize>,
    /// The variables that the document has of its own.
    taken: HashSet<String>,
}

impl Anonymiser {
    pub fn pass(&self) -> Pass<'_> {
        Pass {
            anonymiser: self,
            replaced: Vec::new(),
            places: HashMap::new(),
            stems: HashMap::new(),
            taken: HashSet::new(),
        }
    }
}

impl Pass<'_> {
    /// Keeps new variables from taking a name that `text` uses already.
    pub fn avoid_variables_of(&mut self, text: &str) {
        let names = text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}"));
        self.taken.extend(names.map(|(name, _)| name.trim().to_owned()));
    }

    /// A file of a skill, which must still work afterwards.
    pub fn document(&mut self, text: &str) -> String {
        self.replace(text, |text| {
            let secrets = secrets::find_from(Certainty::Possible, text)
                .into_iter()
                .filter(|secret| secret.could_be_real(text));
            let secret = |secret: secrets::Secret| Detail {
                is_sure: secret.certainty == Certainty::Sure,
                range: secret.range,
                kind: Kind::Secret,
            };
            secrets.map(secret).collect()
        })
    }

    /// A command from a log, or what a model made of some. Any local path goes too.
    pub fn text(&mut self, text: &str) -> String {
        self.replace(&secrets::scrub(text), |text| {
            let is_own = |range: &Range<usize>| {
                let path = &text[range.clone()];
                let rest = paths::split_home(path).map(|(.., rest)| rest).or(path.strip_prefix('~'));
                rest.is_some_and(|rest| !rest.starts_with("/."))
            };
            let sure = |kind| move |range| Detail { range, kind, is_sure: true };
            let paths = paths::find(text, &|_| false).into_iter().filter(is_own).map(sure(Kind::Path));
            let secrets = text.match_indices(secrets::STAND_IN).map(|(at, found)| at..at + found.len());
            paths.chain(secrets.map(sure(Kind::Secret))).collect()
        })
    }

    /// What a person said, in which any capitalised word inside a sentence is taken for a name.
    pub fn speech(&mut self, text: &str) -> String {
        static CAPITALISED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{Ll},}] (\p{Lu}\p{Ll}+)"));
        let (text, anonymiser) = (self.text(text), self.anonymiser);
        self.replace(&text, |text| {
            let is_name = |range: &Range<usize>| {
                !is_common(&text[range.clone()]) && !anonymiser.is_tool(&text[range.clone()])
            };
            let names = first_groups(&CAPITALISED, text).into_iter().filter(is_name);
            names.map(|range| Detail { range, kind: Kind::Person, is_sure: false }).collect()
        })
    }

    pub fn into_replaced(self) -> Vec<Replaced> {
        self.replaced
    }

    /// Replaces the usual details, and those that `more` finds in the text's normal form.
    fn replace(&mut self, original: &str, more: impl FnOnce(&str) -> Vec<Detail>) -> String {
        let normal = Normal::of(original);
        let text = &*normal.text;
        let mut found = [more(text), details::find(text), self.anonymiser.known_words(text)].concat();
        found.sort_by_key(|detail| (detail.range.start, Reverse(detail.range.end), !detail.is_sure));
        let (mut replacements, mut replaced_to, mut kept_to) = (Vec::new(), 0, 0);
        for detail in found {
            let Range { start, end } = detail.range;
            // What is kept may have the company's name in it, but still no secret and no person's name.
            let is_inside_kept =
                start < kept_to && matches!(detail.kind, Kind::Host | Kind::Project | Kind::Url);
            if end <= replaced_to || is_inside_kept || is_in_variable(&text[..start]) {
                continue;
            }
            if !(detail.kind == Kind::Secret && detail.is_sure)
                && self.anonymiser.keeps(&text[start..end], detail.kind)
            {
                kept_to = kept_to.max(end);
                continue;
            }
            replaced_to = end;
            replacements
                .push((normal.original(start..end), format!("{{{{{}}}}}", self.variable_for(text, &detail))));
        }
        replace_ranges(original, replacements)
    }

    fn variable_for(&mut self, text: &str, detail: &Detail) -> &str {
        let (kind, found) = (detail.kind, &text[detail.range.clone()]);
        let next = self.replaced.len();
        let place = *self.places.entry(found.to_lowercase()).or_insert(next);
        if place == next {
            let role = role_of(kind, found, &text[..detail.range.start])
                .filter(|role| !self.anonymiser.knows_a_word_in(role));
            let (stem, meaning) = match role {
                Some(role) if kind == Kind::Secret => {
                    (role.clone(), format!("your {}", role.replace('_', " ")))
                }
                Some(role) => {
                    (format!("{role}_{}", kind.name()), format!("{} (yours for {role})", kind.meaning()))
                }
                None => (kind.name().to_owned(), kind.meaning().to_owned()),
            };
            let number = self.stems.entry(stem.clone()).or_default();
            let variable = loop {
                *number += 1;
                let name = if *number > 1 { format!("{stem}_{number}") } else { stem.clone() };
                if !self.taken.contains(&name) {
                    break name;
                }
            };
            self.replaced.push(Replaced {
                variable,
                kind,
                meaning,
                text: found.to_owned(),
                is_sure: detail.is_sure,
            });
        }
        self.replaced[place].is_sure |= detail.is_sure;
        &self.replaced[place].variable
    }
}

fn is_in_variable(before: &str) -> bool {
    let name = before
        .bytes()
        .rev()
        .take(64)
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count();
    before[..before.len() - name].ends_with("{{")
}

/// What a detail is for, in words that tell nothing: `jenkins` of `jenkins.acme.internal`, `db_password`
/// of `DB_PASSWORD=…`.
fn role_of(kind: Kind, detail: &str, before: &str) -> Option<String> {
    let role = match kind {
        Kind::Host | Kind::Url => hosts::split(detail).0.split(['.', '-']).next()?.to_owned(),
        Kind::Email => detail.split('@').next()?.to_lowercase(),
        Kind::Secret => {
            let label = before.trim_end_matches([' ', '"', '\'', '=', ':', '`']);
            let length = label
                .bytes()
                .rev()
                .take(40)
                .take_while(|byte| byte.is_ascii_alphabetic() || b"_-".contains(byte))
                .count();
            let name = label[label.len() - length..].trim_matches('-').replace('-', "_").to_lowercase();
            is_in("password passphrase token secret key", name.rsplit('_').next()?).then_some(name)?
        }
        _ => return None,
    };
    let is_harmless = |word: &str| is_common(word) || is_in("password passphrase token secret", word);
    (role != "www" && role.split('_').all(is_harmless)).then_some(role)
}

#[cfg(test)]
mod tests {
    use crate::privacy::Glossary;

    fn published(text: &str) -> String {
        let anonymiser = Glossary::default().finish();
        let mut pass = anonymiser.pass();
        pass.avoid_variables_of(text);
        pass.document(text)
    }

    #[test]
    fn a_detail_becomes_a_variable_and_the_rest_stays_usable() {
        for (text, expected) in [
            ("https://db1.acme.internal/api/v2/{path}?x=1", "https://{{host}}/api/v2/{path}?x=1"),
            ("https://ci.acme.internal/job/bluebird", "{{ci_url}}"),
            ("Use {{host}}, or ssh buildbox", "Use {{host}}, or ssh {{host_2}}"),
            (r"\\nas02\finance, Server=SQLPROD01;", r"\\{{host}}\finance, Server={{host_2}};"),
            ("Tel: 06 12 34 56 78", "Tel: {{phone}}"),
            ("and @dmitri.volkov in ~tobias/bin", "and @{{user}} in ~{{user_2}}/bin"),
            ("arn:aws:iam::481516234299:role/x", "arn:aws:iam::{{account}}:role/x"),
        ] {
            assert_eq!(published(text), expected);
        }
    }

    #[test]
    fn code_and_figures_are_left_alone() {
        for text in [
            "torch.optim.Adam(model)",
            "apiVersion: networking.istio.io/v1beta1",
            "\"pass@1\": 0.354",
            "$90K-$120K, radius**2, torch==2.1.0+cu121",
            "TL;DR Summary of 01 Jan 2026",
        ] {
            assert_eq!(published(text), text);
        }
    }
}
