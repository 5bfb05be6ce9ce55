//! Full-text search over what is live and, when asked, over what is proposed.
//!
//! Each has an index of its own, so the live one never holds a proposal. Both are caches: a search
//! first brings its index up to date, and builds it anew if it is missing or damaged.

mod index;
mod terms;

use std::fs;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;
use uuid::Uuid;

use index::{Index, Item};

use crate::asset::{AssetRef, AssetType};
use crate::base::error::Result;
use crate::base::limits;
use crate::source::{Stash, scan};

/// How many hits a search gives unless told otherwise.
pub const USUAL_LIMIT: usize = 20;
const LIVE_INDEX: &str = "search.db";
const PROPOSED_INDEX: &str = "search-proposed.db";

#[derive(Clone, Debug, Default)]
pub struct Query<'a> {
    /// Blank lists everything.
    pub text: &'a str,
    pub kind: Option<AssetType>,
    pub limit: Option<usize>,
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
    pub score: f64,
    pub quality: Quality,
    /// The proposal, if this is not live.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Uuid>,
    /// The command that shows it.
    pub action: String,
    pub estimated_tokens: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Live,
    Proposed,
}

pub fn live(stash: &Stash, query: &Query) -> Result<Vec<Hit>> {
    let files = scan::main_files(stash.root())?;
    let items: Vec<Item> = files.into_iter().map(|file| Item { key: file.path, stamp: file.stamp }).collect();
    let read = |path: &str| {
        let asset = AssetRef::of_main_path(path)?;
        let start =
            read_start(&stash.root().join(path)).or_else(|| read_start(&stash.real_path(&asset, path)))?;
        Some((asset, start))
    };
    Index::search(&stash.state_dir().join(LIVE_INDEX), &items, query, read)
}

/// `read` gives the asset and the proposed text of each of `pending`.
pub fn proposed(
    stash: &Stash,
    pending: &[Uuid],
    query: &Query,
    read: impl Fn(Uuid) -> Option<(AssetRef, Vec<u8>)> + Sync,
) -> Result<Vec<Hit>> {
    // A proposal's content never changes, so any stamp will do.
    let items: Vec<Item> = pending.iter().map(|id| Item { key: id.to_string(), stamp: Some(0) }).collect();
    Index::search(&stash.state_dir().join(PROPOSED_INDEX), &items, query, |id| read(id.parse().ok()?))
}

/// Deletes both indexes.
pub fn forget(stash: &Stash) -> Result<()> {
    [LIVE_INDEX, PROPOSED_INDEX].iter().try_for_each(|name| index::delete(&stash.state_dir().join(name)))
}

/// However large a live file is, its start is searched. Links are for `real_path` to judge.
fn read_start(path: &Path) -> Option<Vec<u8>> {
    let no_follow = rustix::fs::OFlags::NOFOLLOW.bits() as i32;
    let file = fs::File::options().read(true).custom_flags(no_follow).open(path).ok()?;
    let mut bytes = Vec::with_capacity(16 * 1024);
    file.take(limits::TEXT_BYTES as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
}
