//! How skills are related: by descent, and by saying much the same.

use serde::Serialize;

use super::Workspace;
use super::show::Shown;
use crate::asset::AssetRef;
use crate::asset::front_matter::Document;
use crate::asset::lineage::Lineage;
use crate::base::error::Result;
use crate::change::Change;
use crate::search::Freshness;
use crate::search::overlap::{LiveSkills, Overlap};
use crate::validate::{Finding, Rule};

#[derive(Debug, Default, Serialize)]
pub struct Family {
    #[serde(flatten)]
    pub lineage: Lineage,
    /// The live assets that name this one as a parent.
    pub derived: Vec<AssetRef>,
}

impl Workspace {
    pub fn family(&self, shown: &Shown) -> Result<Family> {
        if !shown.asset.is_skill() {
            return Ok(Family::default());
        }
        if let Some(catalogue) = self.catalogue_with(&shown.asset)? {
            return catalogue.family(shown);
        }
        let descents = self.searcher().descents()?.into_iter();
        Ok(Family {
            lineage: Lineage::of(&Document::parse(&shown.content)),
            derived: descents.filter(|(_, parent)| *parent == shown.asset).map(|(child, _)| child).collect(),
        })
    }

    /// The pairs of live skills that overlap, closest first.
    pub fn overlaps(&self) -> Result<Vec<Overlap>> {
        Ok(self.searcher().live_skills(Freshness::Exact)?.overlaps())
    }

    /// The live skills that a new one with this main file would overlap.
    pub fn overlapped_by(&self, asset: &AssetRef, text: &str) -> Result<Vec<Overlap>> {
        let load = || self.searcher().live_skills(Freshness::AsOfLastCommit);
        let skills: &LiveSkills = self.live_skills.get_or_init(load).as_ref().map_err(Clone::clone)?;
        skills.overlapped_by(asset, text)
    }

    /// A warning for each live skill that `change`, if it makes a new one, overlaps. A warning
    /// stops nothing, so neither does a failure to look.
    pub(super) fn overlap_warnings(&self, asset: &AssetRef, change: &Change) -> Vec<Finding> {
        let main = change.main_file(asset).filter(|_| asset.is_skill() && change.creates(asset));
        let overlaps = main.and_then(|file| self.overlapped_by(asset, file.after.as_ref()?.text()?).ok());
        let warn = |overlap: Overlap| {
            let message = format!("much like the live {} ({})", overlap.with, overlap.extent());
            Finding::new(Rule::Overlap, &asset.main_path(), 1, message)
        };
        overlaps.into_iter().flatten().map(warn).collect()
    }
}
