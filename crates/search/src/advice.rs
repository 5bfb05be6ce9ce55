//! Finding skills that overlap, and warning when a new skill is much like a live one.

use std::cell::OnceCell;

use renga_core::asset::AssetRef;
use renga_core::change::Change;
use renga_core::error::Result;
use renga_core::validate::{Finding, Rule};
use renga_core::{Advisor, Reader};

use crate::overlap::{LiveSkills, Overlap};
use crate::searcher::{Freshness, Searcher};

/// Checks new skills for overlaps with the live ones, which it loads only once.
pub struct OverlapCheck {
    searcher: Searcher<'static>,
    live: OnceCell<Result<LiveSkills<'static>>>,
}

impl OverlapCheck {
    pub fn of(reader: &Reader) -> Self {
        Self { searcher: Searcher::of(reader), live: OnceCell::new() }
    }

    /// The live skills that a new one with this main file would overlap.
    pub fn overlapped_by(&self, asset: &AssetRef, text: &str) -> Result<Vec<Overlap>> {
        let live = self.live.get_or_init(|| self.searcher.live_skills(Freshness::AsOfLastCommit));
        live.as_ref().map_err(Clone::clone)?.overlapped_by(asset, text)
    }
}

/// Overlaps are only warnings, so a failed check is ignored.
impl Advisor for OverlapCheck {
    fn warnings(&self, asset: &AssetRef, change: &Change) -> Vec<Finding> {
        let main = change.main_file(asset).filter(|_| asset.is_skill() && change.creates(asset));
        let overlaps = main.and_then(|file| self.overlapped_by(asset, file.after.as_ref()?.text()?).ok());
        let warn = |overlap: Overlap| {
            let message = format!("much like the live {} ({})", overlap.with, overlap.extent());
            Finding::new(Rule::Overlap, &asset.main_path(), 1, message)
        };
        overlaps.into_iter().flatten().map(warn).collect()
    }
}

/// The pairs of live skills that overlap, closest first.
pub fn find_overlaps(reader: &Reader) -> Result<Vec<Overlap>> {
    Ok(Searcher::of(reader).live_skills(Freshness::Exact)?.overlaps())
}
