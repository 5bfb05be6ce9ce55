//! The assets that only a leading `**` finds, such as a package's own `AGENTS.md`. They are taken from
//! git's index, which is much quicker than walking a large repository.

use std::fs;

use super::Stash;
use super::stamp::Stamper;
use crate::asset::{AssetType, path};
use crate::error::Result;
use crate::git::{Checkout, Repo};
use crate::settings::POLICY_FILE;

const CACHE_FILE: &str = "nested";

/// The tracked main files below the stash's root that a leading `**` matches.
pub(super) fn tracked(stash: &Stash) -> Result<Vec<String>> {
    let patterns =
        Vec::from_iter(stash.layout()?.patterns().filter(|(_, pattern)| pattern.after_any_depth().is_some()));
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let stamp =
        Stamper::new(stash.root())?.stamp([POLICY_FILE, &stash.git_index().to_string_lossy()].into_iter());
    // The stamp comes last, so a file that was cut short is never trusted.
    let (cache, seal) = (stash.state_dir().join(CACHE_FILE), stamp.map(|stamp| format!("\n{stamp}")));
    let cached = fs::read_to_string(&cache).unwrap_or_default();
    if let Some(list) = seal.as_ref().and_then(|seal| cached.strip_suffix(seal)) {
        return Ok(list.lines().map(str::to_owned).collect());
    }
    let repo = Repo::open(stash)?;
    let checkout = Checkout::read(&repo)?;
    let is_match = |file: &&str| {
        patterns.iter().any(|(kind, pattern)| match kind {
            AssetType::Skill => path::skill_folder(file).is_some_and(|folder| pattern.matches(folder)),
            _ => pattern.matches(file),
        })
    };
    let found = checkout.tracked_in_stash().filter(is_match).filter(|file| path::danger(file).is_none());
    let found: Vec<String> = found.map(str::to_owned).collect();
    // It is only a cache, so a failure to save it is ignored.
    let _ = seal.map(|seal| fs::write(cache, found.join("\n") + &seal));
    Ok(found)
}
