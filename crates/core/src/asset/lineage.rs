//! Where a generated skill came from. It is written in the skill's own `metadata`, so it is
//! reviewed with the skill and goes wherever the file goes.

use serde::Serialize;

use super::AssetRef;
use super::front_matter::Document;

const PARENTS: &str = "renga-parents";
const REQUEST: &str = "renga-request";
const MOST_PARENTS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Lineage {
    pub parents: Vec<AssetRef>,
    /// A summary of the request that the skill was generated for.
    pub request: Option<String>,
}

impl Lineage {
    pub fn of(document: &Document) -> Self {
        let entry = |key: &str| document.front_matter.as_ref()?.fields.get("metadata")?.get(key)?.as_str();
        let parents =
            entry(PARENTS).unwrap_or_default().split(',').filter_map(|parent| parent_named(parent.trim()));
        Self { parents: parents.take(MOST_PARENTS).collect(), request: entry(REQUEST).map(str::to_owned) }
    }

    /// The `metadata` entries that record this lineage.
    pub fn entries(&self) -> Vec<(&'static str, String)> {
        let entries = [(PARENTS, self.parent_list()), (REQUEST, self.request.clone())];
        entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    pub fn parent_list(&self) -> Option<String> {
        (!self.parents.is_empty())
            .then(|| self.parents.iter().map(AssetRef::as_str).collect::<Vec<_>>().join(", "))
    }
}

fn parent_named(text: &str) -> Option<AssetRef> {
    text.parse().or_else(|_| AssetRef::try_from(text.to_owned())).ok()
}
