//! Rules that turn a change into findings, and the proof that a change has passed them. No I/O.

pub mod as_is;
mod commands;
mod content;
mod finding;
mod front_matter;
mod links;
mod shape;

use std::collections::{BTreeSet, HashMap};

use self::finding::Hit;
use crate::asset::{AssetRef, File, Files, Live};
use crate::change::{Change, FileChange};
use crate::error::{Code, Error, Result};
use crate::remedy::Remedy;
use crate::text::count;

pub use self::commands::pipes_to_shell;
pub use self::content::NOT_UTF8;
pub use self::finding::{Finding, Level, Rule};

/// The most findings to report for one rule in one file.
const MOST_PER_RULE: usize = 10;

/// A change and everything that the rules found in it.
#[derive(Clone, Debug)]
pub struct Report {
    asset: AssetRef,
    change: Change,
    findings: Vec<Finding>,
}

/// A change that may be written. Only [`Report::approve`] makes one.
#[derive(Debug)]
pub struct Validated(Report);

impl Validated {
    pub fn asset(&self) -> &AssetRef {
        &self.0.asset
    }

    pub fn change(&self) -> &Change {
        &self.0.change
    }
}

/// Runs every rule on `change`, which leads from `live` to the result.
///
/// Findings that the live files already have are downgraded. So are those in `restored`, the backup
/// that a revert brings back.
pub fn validate(asset: &AssetRef, change: Change, live: &Live, restored: &Files) -> Report {
    let mut result = Live { paths: live.paths.clone(), files: Files::new() };
    change.apply_to(&mut result);
    let mut findings = shape::check(asset, &change, &result.paths, restored);
    if !findings.iter().any(|finding| finding.rule == Rule::Limit) {
        for file in change.files() {
            findings.extend(check_file(asset, file, &result.paths, restored.get(&file.path)));
        }
    }
    findings.sort_by(|a, b| (a.level, &a.file, a.line).cmp(&(b.level, &b.file, b.line)));
    Report { asset: asset.clone(), change, findings }
}

fn hits(asset: &AssetRef, path: &str, file: &File, paths: &BTreeSet<String>) -> Vec<Hit> {
    let mut hits = content::check(asset, path, file);
    if let Some(text) = file.text().filter(|_| hits.iter().all(|hit| hit.rule != Rule::Limit)) {
        hits.extend(front_matter::check(asset, path, text));
        hits.extend(links::check(asset, path, text, paths));
    }
    hits
}

fn check_file(
    asset: &AssetRef,
    file: &FileChange,
    paths: &BTreeSet<String>,
    restored: Option<&File>,
) -> Vec<Finding> {
    let new = file.after.as_ref().map_or_else(Vec::new, |after| hits(asset, &file.path, after, paths));
    let mut inherited: HashMap<(Rule, String), usize> = HashMap::new();
    for earlier in file.before.iter().chain(restored).filter(|_| !new.is_empty()) {
        for hit in hits(asset, &file.path, earlier, paths) {
            *inherited.entry((hit.rule, hit.subject)).or_default() += 1;
        }
    }
    let mut shown: HashMap<(Rule, bool), usize> = HashMap::new();
    let mut findings = Vec::new();
    for Hit { rule, line, message, subject } in new {
        let is_old =
            inherited.get_mut(&(rule, subject)).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
        let seen = shown.entry((rule, is_old)).or_default();
        *seen += 1;
        if *seen > MOST_PER_RULE || (is_old && rule == Rule::OutsideLink) {
            continue;
        }
        let mut finding = Finding::new(rule, &file.path, line, message);
        // Only a skill is found by its front matter.
        if rule == Rule::InvalidYaml && !asset.is_skill() {
            finding.level = Level::Warning;
        }
        if is_old {
            // These two stop other rules from checking the file, so a person must still review it.
            finding.level =
                if matches!(rule, Rule::Limit | Rule::Encoding) { Level::Caution } else { Level::Warning };
            finding.message += " (already live)";
        }
        findings.push(finding);
    }
    findings
}

impl Report {
    pub fn change(&self) -> &Change {
        &self.change
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Adds a finding that needs I/O or other context, such as a colliding name on disk.
    pub fn add(&mut self, finding: Finding) {
        let place = self.findings.partition_point(|other| other.level <= finding.level);
        self.findings.insert(place, finding);
    }

    pub fn at_level(&self, level: Level) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.level == level)
    }

    /// The names of the rules that have errors. If the change is approved, a person has overruled these.
    pub fn broken_rules(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.at_level(Level::Error).map(|error| error.rule.name()).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    /// Passes the change if it has no error but those that a person has `allowed`.
    pub fn approve(self, allowed: &[Rule]) -> Result<Validated> {
        let is_allowed = |rule: Rule| rule.can_be_overruled() && allowed.contains(&rule);
        let errors: Vec<&Finding> =
            self.at_level(Level::Error).filter(|error| !is_allowed(error.rule)).collect();
        if errors.is_empty() { Ok(Validated(self)) } else { Err(refusal(&self.asset, &errors)) }
    }
}

/// The error for a change that has `errors`.
pub fn refusal(asset: &AssetRef, errors: &[&Finding]) -> Error {
    let listed = errors.iter().take(2 * MOST_PER_RULE).map(|error| format!("\n  {error}"));
    let message = format!("{asset} has {}:{}", count(errors.len(), "error"), listed.collect::<String>());
    let rules: BTreeSet<_> = errors.iter().map(|error| error.rule.name()).collect();
    let hint = if errors.iter().all(|error| error.rule.can_be_overruled()) {
        Remedy::MendOrOverrule(Vec::from_iter(rules))
    } else {
        "Put right what is named, and try again. This cannot be overruled.".into()
    };
    let over_limit = errors.iter().any(|error| error.rule == Rule::Limit);
    Error::new(if over_limit { Code::LimitExceeded } else { Code::InvalidProposal }, message, hint)
        .with("findings", errors)
}
