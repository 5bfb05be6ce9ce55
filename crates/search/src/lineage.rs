//! Which skills a skill was made from, and which were made from it.

use serde::Serialize;

use renga_core::Reader;
use renga_core::asset::AssetRef;
use renga_core::asset::front_matter::Document;
use renga_core::asset::lineage::Lineage;
use renga_core::catalogue::lookup::{catalogue_with, records_of};
use renga_core::error::Result;
use renga_core::live::show::Shown;

use crate::searcher::Searcher;

#[derive(Debug, Default, Serialize)]
pub struct Family {
    #[serde(flatten)]
    pub lineage: Lineage,
    /// The live assets that name this one as a parent.
    pub derived: Vec<AssetRef>,
}

/// A skill's parents and derived assets, from front matter and, for a catalogue skill, the hub's records.
pub fn family_of(reader: &Reader, shown: &Shown) -> Result<Family> {
    if !shown.asset.is_skill() {
        return Ok(Family::default());
    }
    let catalogue = catalogue_with(reader, &shown.asset)?;
    let descents = Searcher::of(catalogue.unwrap_or(reader)).descents()?.into_iter();
    let mut family = Family {
        lineage: Lineage::of(&Document::parse(&shown.content)),
        derived: descents.filter(|(_, parent)| *parent == shown.asset).map(|(child, _)| child).collect(),
    };
    let Some(records) = catalogue.map(records_of) else { return Ok(family) };
    for record in records.mentioning(&serde_json::json!(shown.asset).to_string()) {
        if record.asset == shown.asset {
            family.lineage.parents.extend(record.parents);
        } else if record.parents.contains(&shown.asset) {
            family.derived.push(record.asset);
        }
    }
    for relatives in [&mut family.lineage.parents, &mut family.derived] {
        relatives.sort();
        relatives.dedup();
    }
    Ok(family)
}
