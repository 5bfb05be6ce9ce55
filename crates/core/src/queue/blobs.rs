//! File content, stored once by SHA-256 and checked against it on every read.

use rusqlite::OptionalExtension;

use super::Queue;
use super::event::{StoredChange, StoredFile};
use crate::asset::{Digest, File};
use crate::change::{Change, FileChange};
use crate::error::{Code, Error, Result};

impl Queue {
    /// Stores content under its digest. Storing it again repairs a damaged copy.
    pub fn put(&self, bytes: &[u8]) -> Result<()> {
        let mut insert = self.db().prepare_cached(
            "INSERT INTO blobs VALUES (?, ?)
             ON CONFLICT (digest) DO UPDATE SET content = excluded.content WHERE content IS NOT excluded.content",
        )?;
        insert.execute((Digest::of(bytes).0, bytes))?;
        Ok(())
    }

    /// Stores both sides of a change.
    pub fn put_change(&self, change: &Change) -> Result<()> {
        let mut sides = change.files().iter().flat_map(|file| [&file.before, &file.after]).flatten();
        sides.try_for_each(|file| self.put(&file.bytes))
    }

    /// The content with this digest, or `None` if it is missing or damaged.
    pub fn get(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let mut select =
            self.db().prepare_cached("SELECT CAST(content AS BLOB) FROM blobs WHERE digest = ?")?;
        let bytes: Option<Vec<u8>> = select.query_row([digest.0], |row| row.get(0)).optional()?;
        Ok(bytes.filter(|bytes| Digest::of(bytes) == digest))
    }

    /// Whether a proposal's submission and all the content that it refers to can be read.
    pub(crate) fn is_intact(&self, id: uuid::Uuid) -> Result<bool> {
        let history = self.history(id)?;
        let Some((submitted, _)) = history.submitted() else {
            return Ok(false);
        };
        submitted
            .action
            .digests()
            .try_fold(true, |is_intact, digest| Ok(is_intact && self.get(digest)?.is_some()))
    }

    pub fn get_file(&self, stored: StoredFile) -> Result<File> {
        let bytes = self.get(stored.sha256)?.ok_or_else(|| {
            Error::new(Code::QueueDamaged, "its stored content is damaged or missing", super::DAMAGE_HINT)
        })?;
        Ok(File::new(bytes, stored.executable))
    }

    pub fn get_change(&self, files: &[StoredChange]) -> Result<Change> {
        let side = |file: Option<StoredFile>| file.map(|file| self.get_file(file)).transpose();
        let load = |file: &StoredChange| {
            Ok(FileChange { path: file.path.clone(), before: side(file.before)?, after: side(file.after)? })
        };
        files.iter().map(load).collect()
    }
}
