//! A search's query and its hits.

use serde::Serialize;
use uuid::Uuid;

use renga_core::asset::{AssetRef, AssetType};

/// How many hits a search gives unless told otherwise.
pub const USUAL_LIMIT: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Query<'a> {
    /// A blank text matches everything.
    pub text: &'a str,
    pub kind: Option<AssetType>,
    pub limit: Option<usize>,
    /// Leave the embedding model out, if there is one.
    pub words_only: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    #[serde(rename = "type")]
    pub kind: AssetType,
    pub name: String,
    pub description: String,
    pub tags: Vec<String>,
    pub score: f64,
    pub quality: Quality,
    /// The proposal, if this is not live.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Uuid>,
    /// The command that shows it.
    pub action: String,
    pub estimated_tokens: usize,
    /// How often a skill was used, once logs have been ingested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uses: Option<usize>,
    /// It comes from the organisation's catalogue, and `uses` counts all members' uses.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_catalogue: bool,
    /// Its score is a closeness in meaning, not a BM25 score.
    #[serde(skip)]
    pub(crate) is_by_meaning: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Live,
    Proposed,
}
