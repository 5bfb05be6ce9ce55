//! Searching a stash's indexes, after bringing them up to date.

use std::fs;
use std::io::Read;
use std::path::Path;

use rustix::fs::OpenOptionsExt;
use uuid::Uuid;

use renga_core::asset::{AssetRef, AssetType};
use renga_core::error::Result;
use renga_core::limits;
use renga_core::progress::Progress;
use renga_core::stash::stamp::Stamper;
use renga_core::stash::{Stash, scan};

use crate::index::{Index, Item};
use crate::meaning::Meanings;
use crate::query::{Hit, Query};
use crate::{cache, rank};

const LIVE_INDEX: &str = "search.db";

const PROPOSED_INDEX: &str = "search-proposed.db";

const VECTORS: &str = "vectors.db";

/// How hard to look for changes before trusting the index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// Every main file is checked.
    Exact,
    /// Files are checked only if the skills folder or git's index has changed. That misses an unstaged
    /// edit, but otherwise costs the same for a stash of any size.
    AsOfLastCommit,
}

pub struct Searcher<'a> {
    pub stash: Stash,
    pub progress: &'a dyn Progress,
}

impl<'a> Searcher<'a> {
    pub fn of(reader: &renga_core::Reader) -> Self {
        Self { stash: reader.stash.clone(), progress: reader.progress }
    }

    pub fn live(&self, query: &Query) -> Result<Vec<Hit>> {
        // How many word matches are reranked. Lower ones are too weak to change the order.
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

    /// Searches pending proposals, by words only. `read` gives the asset and the proposed text of each.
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
    pub(crate) fn descents(&self) -> Result<Vec<(AssetRef, AssetRef)>> {
        self.with_live_index(Freshness::AsOfLastCommit, |index| index.descents())
    }

    pub fn meanings(&self) -> Result<Option<Meanings<'a>>> {
        Meanings::open(&self.stash.env, &self.stash.state_dir().join(VECTORS), self.progress)
    }

    /// Deletes both indexes. The vectors are kept: they are of live text only, and slow to recompute.
    pub fn forget(&self) -> Result<()> {
        [LIVE_INDEX, PROPOSED_INDEX]
            .iter()
            .try_for_each(|name| cache::delete(&self.stash.state_dir().join(name)))
    }

    pub(crate) fn with_live_index<T>(
        &self,
        freshness: Freshness,
        job: impl Fn(&Index) -> Result<T>,
    ) -> Result<T> {
        let (stash, layout) = (&self.stash, self.stash.layout()?);
        let read = |path: &str| {
            let asset = layout.of_main_path(path)?;
            let start = read_start(&stash.root().join(path))
                .or_else(|| read_start(&stash.real_path(&asset, path)))?;
            Some((asset, start))
        };
        let git_index = stash.git_index();
        let git_index = git_index.to_string_lossy();
        let folders = layout
            .patterns_of(AssetType::Skill)
            .iter()
            .map(|pattern| if pattern.base().is_empty() { "." } else { pattern.base() });
        let outline = Stamper::new(stash.root())?.stamp(folders.chain([&*git_index]));
        Index::with(&stash.state_dir().join(LIVE_INDEX), |index| {
            if freshness == Freshness::Exact || outline.is_none() || outline != index.outline()? {
                let files = scan::main_files(stash)?.into_iter();
                let items: Vec<Item> = files
                    .map(|file| Item {
                        key: file.path,
                        stamp: file.stamp.map(|stamp| stamp ^ file.kind as i64),
                    })
                    .collect();
                index.refresh(&items, outline.filter(|_| freshness != Freshness::Exact), &read)?;
            }
            job(index)
        })
    }
}

/// Reads the start of a file, up to the limit for text. Links are not followed: `Stash::real_path`
/// decides which are safe.
fn read_start(path: &Path) -> Option<Vec<u8>> {
    let no_follow = rustix::fs::OFlags::NOFOLLOW.bits() as i32;
    let file = fs::File::options().read(true).custom_flags(no_follow).open(path).ok()?;
    let mut bytes = Vec::with_capacity(16 * 1024);
    file.take(limits::TEXT_BYTES as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
}
