//! Whether a skill is one that the catalogue has, a derivative of one, or new.

use ndarray::s;
use serde::{Deserialize, Serialize};

use crate::asset::front_matter::Document;
use crate::asset::recipe::{RECIPE_FILE, Recipe};
use crate::asset::{AssetRef, Digest, Files, main_text, path};
use crate::base::error::Result;
use crate::base::parallel;
use crate::config::Hub;
use crate::search::meaning::{Meanings, gist};
use crate::search::overlap::Fingerprint;

/// The share of their lines from which two texts are the same skill, or akin.
const SAME_LINES: f32 = 0.8;
const AKIN_LINES: f32 = 0.5;
/// Two people who write the same skill by themselves share fewer lines than this.
const COPIED_LINES: f32 = 0.3;
/// Skills made from one template share their lines, and differ in what they are for.
const UNRELATED_BELOW: f32 = 0.5;

/// What is compared. The ledger keeps this, and no skill's text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Features {
    gist: String,
    #[serde(flatten)]
    fingerprint: Fingerprint,
    /// Its identity, if it is one.
    recipe: Option<Digest>,
}

impl Features {
    pub fn of(asset: &AssetRef, files: &Files) -> Self {
        let recipe = files.get(&path::join(asset.as_str(), RECIPE_FILE));
        Self {
            gist: gist(asset, &Document::parse(&main_text(asset, files)).summary()),
            fingerprint: Fingerprint::of_skill(asset, files),
            recipe: recipe
                .map(|file| Recipe::parse(&file.bytes).map_or(file.digest(), |recipe| recipe.identity())),
        }
    }

    pub fn was_copied_from(&self, other: &Self) -> bool {
        self.fingerprint.lines.similarity(&other.fingerprint.lines) >= COPIED_LINES
    }

    pub fn is_recipe(&self) -> bool {
        self.recipe.is_some()
    }

    /// With no model, the words that the descriptions share stand in for their meaning.
    fn compare(&self, other: &Self, closeness: Option<f32>, policy: &Hub) -> Option<(Kinship, f32)> {
        let (ours, theirs) = (&self.fingerprint, &other.fingerprint);
        let meaning = closeness.unwrap_or_else(|| ours.description.similarity(&theirs.description));
        let lines = ours.lines.similarity(&theirs.lines);
        let is_same = match (self.recipe, other.recipe) {
            (None, None) => {
                meaning >= policy.same_from || (lines >= SAME_LINES && meaning >= UNRELATED_BELOW)
            }
            (ours, theirs) => ours == theirs,
        };
        let is_akin = meaning >= policy.derived_from || lines >= AKIN_LINES;
        (is_same || is_akin)
            .then_some((if is_same { Kinship::Same } else { Kinship::Derived }, meaning + lines))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    Derived,
    Same,
}

/// For each of `all` after the first `known`: its closest kin among those before it, by place.
/// One that is the same as another is kin to none that follows.
pub fn sort(
    all: &[&Features],
    known: usize,
    meanings: Option<&Meanings>,
    policy: &Hub,
) -> Result<Vec<Option<(Kinship, usize)>>> {
    const ROWS_AT_ONCE: usize = 128;
    const MOST_CANDIDATES: usize = 16;
    let gists: Vec<String> = all.iter().map(|features| features.gist.clone()).collect();
    let vectors =
        meanings.filter(|_| all.len() > known).map(|meanings| meanings.cached(&gists)).transpose()?;
    let candidates_from = |&start: &usize| {
        let end = all.len().min(start + ROWS_AT_ONCE);
        let closeness = meanings.zip(vectors.as_ref()).map(|(meanings, vectors)| {
            meanings.closeness(vectors.slice(s![start..end, ..]), vectors.slice(s![..end, ..]))
        });
        let candidates_of = |row: usize| {
            let compare = |other: usize| {
                let closeness = closeness.as_ref().map(|closeness| closeness[[row - start, other]]);
                all[row]
                    .compare(all[other], closeness, policy)
                    .map(|(kinship, score)| (kinship, score, other))
            };
            let mut found: Vec<_> = (0..row).filter_map(compare).collect();
            found.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
            found
                .into_iter()
                .take(MOST_CANDIDATES)
                .map(|(kinship, _, other)| (kinship, other))
                .collect::<Vec<_>>()
        };
        (start..end).map(candidates_of).collect::<Vec<_>>()
    };
    let starts: Vec<usize> = (known..all.len()).step_by(ROWS_AT_ONCE).collect();
    let mut sorted: Vec<Option<(Kinship, usize)>> = Vec::new();
    for candidates in parallel::map_uneven(&starts, candidates_from).into_iter().flatten() {
        let merged_into =
            |other: usize| sorted[other.checked_sub(known)?].filter(|(kinship, _)| *kinship == Kinship::Same);
        let standing = candidates.iter().copied().find(|&(_, other)| merged_into(other).is_none());
        // Many near-copies may crowd out the one that they were all merged into.
        let through_copy =
            || candidates.first().and_then(|&(kinship, copy)| Some((kinship, merged_into(copy)?.1)));
        sorted.push(standing.or_else(|| through_copy().filter(|_| candidates.len() == MOST_CANDIDATES)));
    }
    Ok(sorted)
}
