//! Whether a skill is one that the catalogue has, a derivative of one, or new.

use ndarray::s;
use serde::{Deserialize, Serialize};

use renga_core::asset::front_matter::Document;
use renga_core::asset::recipe::{RECIPE_FILE, Recipe};
use renga_core::asset::{AssetRef, Digest, Files, main_text, path};
use renga_core::error::Result;
use renga_core::settings::Hub;
use renga_core::system::parallel;
use renga_search::fingerprints::Fingerprint;
use renga_search::meaning::{Meanings, gist};

/// The share of lines that two texts must have in common to count as the same skill, or as related.
const SAME_LINES: f32 = 0.8;
const RELATED_LINES: f32 = 0.5;
/// Two people who write the same skill by themselves share fewer lines than this.
const COPIED_LINES: f32 = 0.3;
/// Below this similarity of meaning, shared lines do not make two skills the same: they may share a template.
const UNRELATED_BELOW: f32 = 0.5;

/// What skills are compared by. The ledger keeps this instead of a skill's files.
#[derive(Clone, Serialize, Deserialize)]
pub struct Features {
    gist: String,
    #[serde(flatten)]
    fingerprint: Fingerprint,
    /// The recipe's identity, if the skill is a recipe.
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

    pub(crate) fn was_copied_from(&self, other: &Self) -> bool {
        self.fingerprint.lines.similarity(&other.fingerprint.lines) >= COPIED_LINES
    }

    pub(crate) fn is_recipe(&self) -> bool {
        self.recipe.is_some()
    }

    /// How two skills are related, if at all, with a score for ranking. Without `closeness` from an
    /// embedding model, the words that their descriptions share stand in for meaning.
    fn compare(&self, other: &Self, closeness: Option<f32>, policy: &Hub) -> Option<(Relation, f32)> {
        let (ours, theirs) = (&self.fingerprint, &other.fingerprint);
        let meaning = closeness.unwrap_or_else(|| ours.description.similarity(&theirs.description));
        let lines = ours.lines.similarity(&theirs.lines);
        let is_same = match (self.recipe, other.recipe) {
            (None, None) => {
                meaning >= policy.same_from || (lines >= SAME_LINES && meaning >= UNRELATED_BELOW)
            }
            (ours, theirs) => ours == theirs,
        };
        let is_related = meaning >= policy.derived_from || lines >= RELATED_LINES;
        (is_same || is_related)
            .then_some((if is_same { Relation::Same } else { Relation::Derived }, meaning + lines))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Derived,
    Same,
}

/// For each skill in `all` after the first `known`, finds the closest related skill before it, and returns
/// the relation and that skill's index. A skill that is merged into another is never itself a match.
pub fn classify(
    all: &[&Features],
    known: usize,
    meanings: Option<&Meanings>,
    policy: &Hub,
) -> Result<Vec<Option<(Relation, usize)>>> {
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
                    .map(|(relation, score)| (relation, score, other))
            };
            let mut found: Vec<_> = (0..row).filter_map(compare).collect();
            found.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
            found
                .into_iter()
                .take(MOST_CANDIDATES)
                .map(|(relation, _, other)| (relation, other))
                .collect::<Vec<_>>()
        };
        (start..end).map(candidates_of).collect::<Vec<_>>()
    };
    let starts: Vec<usize> = (known..all.len()).step_by(ROWS_AT_ONCE).collect();
    let mut sorted: Vec<Option<(Relation, usize)>> = Vec::new();
    for candidates in parallel::map_uneven(&starts, candidates_from).into_iter().flatten() {
        let merged_into = |other: usize| {
            sorted[other.checked_sub(known)?].filter(|(relation, _)| *relation == Relation::Same)
        };
        let standing = candidates.iter().copied().find(|&(_, other)| merged_into(other).is_none());
        // Many near-copies may crowd out the one that they were all merged into.
        let through_copy =
            || candidates.first().and_then(|&(relation, copy)| Some((relation, merged_into(copy)?.1)));
        sorted.push(standing.or_else(|| through_copy().filter(|_| candidates.len() == MOST_CANDIDATES)));
    }
    Ok(sorted)
}
