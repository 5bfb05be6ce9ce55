//! Skills that say much the same: in their descriptions' words, in their lines, or in meaning.

use ndarray::{Array2, s};
use serde::Serialize;

use renga_core::asset::AssetRef;
use renga_core::asset::front_matter::Document;
use renga_core::error::Result;
use renga_core::system::parallel;

use crate::fingerprints::{Fingerprint, Fingerprints, Likeness};
use crate::meaning::{Meanings, gist};
use crate::searcher::Searcher;

/// How many overlaps are named for one skill.
const MOST: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Overlap {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub with: AssetRef,
    pub similarity: f64,
    pub by: Likeness,
}

impl Overlap {
    pub fn extent(&self) -> String {
        let what = match self.by {
            Likeness::Description => "description",
            Likeness::Text => "text",
            Likeness::Meaning => "meaning",
        };
        format!("{:.0}% alike in {what}", 100.0 * self.similarity)
    }
}

/// The live skills, ready to be compared with.
#[derive(Default)]
pub struct LiveSkills<'a> {
    skills: Fingerprints,
    vectors: Option<(Meanings<'a>, Array2<f32>)>,
}

impl<'a> Searcher<'a> {
    pub fn live_skills(&self, freshness: crate::Freshness) -> Result<LiveSkills<'a>> {
        let meanings = self.meanings()?;
        let (skills, descriptions) =
            self.with_live_index(freshness, |index| index.skills(meanings.is_some()))?;
        let gist = |(row, description): (usize, &String)| Ok(gist(&skills.ref_at(row).parse()?, description));
        let gists: Vec<String> = descriptions.iter().enumerate().map(gist).collect::<Result<_>>()?;
        let vectors = meanings.map(|meanings| meanings.cached(&gists).map(|vectors| (meanings, vectors)));
        Ok(LiveSkills { skills, vectors: vectors.transpose()? })
    }
}

impl LiveSkills<'_> {
    /// What a skill whose main file is `text` would overlap, closest first.
    pub fn overlapped_by(&self, asset: &AssetRef, text: &str) -> Result<Vec<Overlap>> {
        let document = Document::parse(text);
        let description = document.summary();
        let closeness = match &self.vectors {
            Some((meanings, vectors)) if self.skills.len() > 0 => Some(
                meanings.closeness_to(meanings.of_draft(&gist(asset, &description))?.view(), vectors.view()),
            ),
            _ => None,
        };
        let fingerprint = Fingerprint::of(&description, document.body);
        Ok(self.closest(asset.as_str(), &fingerprint, 0, |other| Some(closeness.as_ref()?[other])))
    }

    /// The pairs of live skills that overlap, closest first.
    pub fn overlaps(&self) -> Vec<Overlap> {
        const ROWS_AT_ONCE: usize = 64;
        let starts: Vec<usize> = (0..self.skills.len()).step_by(ROWS_AT_ONCE).collect();
        let of_rows = |start: usize| {
            let rows = start..self.skills.len().min(start + ROWS_AT_ONCE);
            let closeness = self.vectors.as_ref().map(|(meanings, vectors)| {
                meanings.closeness(vectors.slice(s![rows.clone(), ..]), vectors.slice(s![start.., ..]))
            });
            let of_row = |row: usize| {
                self.closest(self.skills.ref_at(row), &self.skills.at(row), row + 1, |other| {
                    Some(closeness.as_ref()?[[row - start, other - start]])
                })
            };
            rows.flat_map(of_row).collect::<Vec<_>>()
        };
        let mut overlaps = parallel::map_uneven(&starts, |&start| of_rows(start)).concat();
        overlaps.sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then_with(|| a.asset.cmp(&b.asset)));
        overlaps
    }

    fn closest(
        &self,
        asset: &str,
        fingerprint: &Fingerprint,
        from: usize,
        closeness: impl Fn(usize) -> Option<f32>,
    ) -> Vec<Overlap> {
        let compare = |row: usize| {
            Some((fingerprint.compare(&self.skills.at(row), closeness(row))?, self.skills.ref_at(row)))
        };
        let mut found: Vec<_> =
            (from..self.skills.len()).filter_map(compare).filter(|(_, with)| *with != asset).collect();
        found.sort_by(|a, b| b.0.0.total_cmp(&a.0.0));
        let overlap = |((similarity, by), with): ((f32, Likeness), &str)| {
            let similarity = (f64::from(similarity) * 100.0).round() / 100.0;
            Some(Overlap { asset: asset.parse().ok()?, with: with.parse().ok()?, similarity, by })
        };
        found.into_iter().filter_map(overlap).take(MOST).collect()
    }
}
