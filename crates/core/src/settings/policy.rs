//! `renga.toml`: the policy that travels with a stash.
//!
//! A clone brings it along, so no key here may name a command, an endpoint or a folder outside the stash.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use serde::{Deserialize, Deserializer};

use crate::asset::{AssetRef, path};
use crate::error::{Code, Error, Result};
use crate::layout::Layout;
use crate::limits;
use crate::text::{self, LineIndex, one_line};

pub const POLICY_FILE: &str = "renga.toml";

/// The key that goes with a layout. A release that does not know it names it in its refusal.
pub const NEEDS_THIS_RELEASE: &str = "needs renga 0.4 or later";

/// What `init` starts a policy with.
pub const POLICY_TEMPLATE: &str = "\
# This folder is a renga stash, and this file is its policy. These are the defaults:
#
# [improve]
# archiveRetentionDays = 30   # a proposal that waits longer expires; 0 never expires
#
# Nothing is accepted without a person until a profile sets autoAccept.
";

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    #[serde(rename = "needs renga 0.4 or later")]
    stops_older_releases: bool,
    pub layout: Layout,
    pub improve: Improve,
    pub check: Check,
    pub hub: Hub,
}

/// The settings for a stash that is an organisation's catalogue.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Hub {
    pub min_contributors: usize,
    #[serde(deserialize_with = "closeness")]
    pub same_from: f32,
    #[serde(deserialize_with = "closeness")]
    pub derived_from: f32,
    pub max_uses_per_day: u32,
    /// Hosts and repositories that all members know, so `publish` does not redact them.
    pub shared_hosts: Vec<String>,
    pub shared_repositories: Vec<String>,
}

impl Default for Hub {
    fn default() -> Self {
        Self {
            min_contributors: 1,
            same_from: 0.92,
            derived_from: 0.75,
            max_uses_per_day: 5,
            shared_hosts: Vec::new(),
            shared_repositories: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Improve {
    pub archive_retention_days: u32,
    pub branch: Option<String>,
    pub max_auto_per_day: usize,
    pub max_auto_per_asset: usize,
    pub min_conversations: NonZeroUsize,
    pub max_proposals_per_run: usize,
    pub max_model_calls: usize,
    #[serde(deserialize_with = "ref_patterns")]
    pub always_review: Vec<String>,
    pub profiles: BTreeMap<String, Profile>,
}

impl Default for Improve {
    fn default() -> Self {
        Self {
            archive_retention_days: 30,
            branch: None,
            max_auto_per_day: 20,
            max_auto_per_asset: 3,
            min_conversations: const { NonZeroUsize::new(3).unwrap() },
            max_proposals_per_run: 10,
            max_model_calls: 20,
            always_review: Vec::new(),
            profiles: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Profile {
    pub generators: Vec<String>,
    #[serde(deserialize_with = "ref_patterns")]
    pub refs: Vec<String>,
    #[serde(deserialize_with = "threshold")]
    pub auto_accept: Option<f64>,
    pub accept_from: Vec<Trusted>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            generators: Vec::new(),
            refs: vec!["*".to_owned()],
            auto_accept: None,
            accept_from: vec![Trusted::Improve, Trusted::Hub],
        }
    }
}

/// A channel that a profile can auto-accept from.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Trusted {
    Improve,
    Cli,
    Mcp,
    Hub,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Check {
    pub max_pending: usize,
    pub max_age_days: u32,
}

impl Default for Check {
    fn default() -> Self {
        Self { max_pending: 50, max_age_days: 14 }
    }
}

impl Policy {
    /// The policy in the working tree of the stash at `root`.
    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join(POLICY_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        Self::parse(&limits::read_file(&path, limits::CONFIG_BYTES)?.0, &path.to_string_lossy())
    }

    pub fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let policy: Self = super::parse(bytes, name)?;
        let Improve { always_review, profiles, .. } = &policy.improve;
        let mut patterns = profiles.values().flat_map(|profile| &profile.refs).chain(always_review);
        // One that could never match would silently protect nothing.
        match patterns.find(|pattern| !could_match(pattern, &policy.layout)) {
            None => Ok(policy),
            Some(pattern) => {
                let text = text::decode(bytes);
                let line = LineIndex::new(&text).line_of(text.find(pattern.as_str()).unwrap_or_default());
                Err(Error::new(
                    Code::InvalidConfigFile,
                    format!("{name}:{line}: `{}` matches no ref", one_line(pattern)),
                    "Write it like skills/deploy or lessons/*, or as a path that the layout covers.",
                ))
            }
        }
    }

    /// Whether everything but the layout is as it is by default.
    pub fn has_usual_settings(&self) -> bool {
        (&self.improve, &self.check, &self.hub) == (&Improve::default(), &Check::default(), &Hub::default())
    }

    pub fn profile(&self, name: &str) -> Result<&Profile> {
        self.improve.profiles.get(name).ok_or_else(|| {
            let known: Vec<&str> = self.improve.profiles.keys().map(String::as_str).collect();
            let name = one_line(name);
            let choices = if known.is_empty() {
                String::new()
            } else {
                format!("Use one of: {}. Or: ", known.join(", "))
            };
            Error::usage(
                format!("{POLICY_FILE} has no profile `{name}`"),
                format!("{choices}Add [improve.profiles.{name}] to {POLICY_FILE}."),
            )
        })
    }
}

/// Whether a pattern names `asset`, by its ref or its plain ref. `*` also matches `/`, and letter case
/// is ignored.
pub fn matches_any(patterns: &[String], asset: &AssetRef) -> bool {
    let mode = gix::glob::wildmatch::Mode::IGNORE_CASE;
    let matches = |pattern: &String, asset: &AssetRef| {
        gix::glob::wildmatch(pattern.as_str().into(), asset.as_str().into(), mode)
    };
    patterns.iter().any(|pattern| matches(pattern, asset) || matches(pattern, &asset.plain()))
}

fn could_match(pattern: &str, layout: &Layout) -> bool {
    let fixed = pattern.split_once('*').map_or(pattern, |(start, _)| path::split(start).0);
    fixed.is_empty()
        || pattern.parse::<AssetRef>().is_ok()
        || [fixed, &pattern.replace('*', "any")].iter().any(|path| layout.reaches(path))
}

fn threshold<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let value = f64::deserialize(deserializer)?;
    if (0.0..=1.0).contains(&value) {
        return Ok(Some(value));
    }
    Err(serde::de::Error::custom(format!(
        "autoAccept is {value}, but a confidence is from 0 to 1, such as 0.95"
    )))
}

fn closeness<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    Some(f32::deserialize(deserializer)?)
        .filter(|value| *value > 0.0 && *value <= 1.0)
        .ok_or_else(|| serde::de::Error::custom("a closeness is above 0 and at most 1, such as 0.9"))
}

/// Deserialises ref patterns, with each plain ref as renga prints it.
fn ref_patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let canonical = |pattern: String| pattern.parse::<AssetRef>().map_or(pattern, String::from);
    Ok(Vec::deserialize(deserializer)?.into_iter().map(canonical).collect())
}
