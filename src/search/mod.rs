//! Search over what is live and, when asked, over what is proposed.
//!
//! Each has an index of its own, so the live one never holds a proposal. Both are caches: a search
//! first brings its index up to date, and builds it anew if it is missing or damaged.

pub mod cache;
mod fingerprints;
mod index;
pub mod meaning;
pub mod overlap;
mod rank;
mod sketch;
pub mod terms;

use std::fs;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;
use uuid::Uuid;

use index::{Index, Item};
use meaning::Meanings;
pub use rank::{fitting, merge};

use crate::asset::{AssetRef, AssetType};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::progress::Progress;
use crate::source::stamp::Stamper;
use crate::source::{Stash, scan};

/// How many hits a search gives unless told otherwise.
pub const USUAL_LIMIT: usize = 20;
const LIVE_INDEX: &str = "search.db";
const PROPOSED_INDEX: &str = "search-proposed.db";
const VECTORS: &str = "vectors.db";

#[derive(Clone, Debug, Default)]
pub struct Query<'a> {
    /// Blank lists everything.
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
    /// Of a skill, once logs have been read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uses: Option<usize>,
    /// It is the organisation's, and its uses are everyone's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_catalogue: bool,
    /// Its score is a closeness in meaning, not a BM25 score.
    #[serde(skip)]
    is_by_meaning: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Live,
    Proposed,
}

/// How hard to look for changes before trusting the index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Every file is looked at.
    Exact,
    /// Only if a skill has come or gone, or git's index has changed. That misses a hand edit that
    /// is not yet staged, and costs the same at any size.
    AsOfLastCommit,
}

pub struct Searcher<'a> {
    pub stash: Stash,
    pub progress: &'a dyn Progress,
}

impl<'a> Searcher<'a> {
    pub fn live(&self, query: &Query) -> Result<Vec<Hit>> {
        // Below these, a match of words is too weak to change the order.
        const RERANKED: usize = 500;
        let wants_meaning = !query.words_only && !query.text.trim().is_empty();
        let Some(meanings) = wants_meaning.then(|| self.meanings()).transpose()?.flatten() else {
            return self.with_live_index(Freshness::Exact, |index| index.find(query));
        };
        let (all, by_words) = self.with_live_index(Freshness::Exact, |index| {
            let all = index.find(&Query { kind: query.kind, ..Query::default() })?;
            Ok((
                all,
                index
                    .find(&Query { limit: query.limit.map(|limit| limit.max(RERANKED)), ..query.clone() })?,
            ))
        })?;
        rank::combine(&meanings, query, all, &by_words)
    }

    /// By words alone. `read` gives the asset and the proposed text of each of `pending`.
    pub fn proposed(
        &self,
        pending: &[Uuid],
        query: &Query,
        read: impl Fn(Uuid) -> Option<(AssetRef, Vec<u8>)> + Sync,
    ) -> Result<Vec<Hit>> {
        // A proposal's content never changes, so any stamp will do.
        let items: Vec<Item> =
            pending.iter().map(|id| Item { key: id.to_string(), stamp: Some(0) }).collect();
        Index::with(&self.stash.state_dir().join(PROPOSED_INDEX), |index| {
            index.refresh(&items, None, &|id| read(id.parse().ok()?))?;
            index.find(query)
        })
    }

    /// Each live asset that names a parent, with that parent.
    pub fn descents(&self) -> Result<Vec<(AssetRef, AssetRef)>> {
        self.with_live_index(Freshness::AsOfLastCommit, |index| index.descents())
    }

    pub fn meanings(&self) -> Result<Option<Meanings<'a>>> {
        Meanings::open(&self.stash.state_dir().join(VECTORS), self.progress)
    }

    /// Deletes both indexes. The vectors are of live text alone, and slow to make again.
    pub fn forget(&self) -> Result<()> {
        [LIVE_INDEX, PROPOSED_INDEX]
            .iter()
            .try_for_each(|name| cache::delete(&self.stash.state_dir().join(name)))
    }

    fn with_live_index<T>(&self, freshness: Freshness, job: impl Fn(&Index) -> Result<T>) -> Result<T> {
        let stash = &self.stash;
        let read = |path: &str| {
            let asset = AssetRef::of_main_path(path)?;
            let start = read_start(&stash.root().join(path))
                .or_else(|| read_start(&stash.real_path(&asset, path)))?;
            Some((asset, start))
        };
        let git_index = stash.git_index();
        let landmarks = [AssetType::Skill.folder(), &git_index.to_string_lossy()];
        let outline = Stamper::new(stash.root())?.stamp(landmarks.into_iter());
        Index::with(&stash.state_dir().join(LIVE_INDEX), |index| {
            if freshness == Freshness::Exact || outline.is_none() || outline != index.outline()? {
                let files = scan::main_files(stash.root())?.into_iter();
                let items: Vec<Item> = files.map(|file| Item { key: file.path, stamp: file.stamp }).collect();
                index.refresh(&items, outline.filter(|_| freshness != Freshness::Exact), &read)?;
            }
            job(index)
        })
    }
}

/// However large a live file is, its start is searched. Links are for `real_path` to judge.
fn read_start(path: &Path) -> Option<Vec<u8>> {
    let no_follow = rustix::fs::OFlags::NOFOLLOW.bits() as i32;
    let file = fs::File::options().read(true).custom_flags(no_follow).open(path).ok()?;
    let mut bytes = Vec::with_capacity(16 * 1024);
    file.take(limits::TEXT_BYTES as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
}
