//! Erasing content for good, and checking and rebuilding the database.

use std::collections::{BTreeSet, HashSet};

use uuid::Uuid;

use super::Action;
use super::proposal::ERASED;
use crate::asset::Digest;
use crate::error::{Code, Error, Result};

impl super::Recorder {
    /// Deletes the free text of a purged proposal, and whatever content only purged proposals
    /// name. Returns the other proposals that still hold some of what it proposed.
    pub fn erase(&self, id: Uuid) -> Result<BTreeSet<Uuid>> {
        let mut proposed = HashSet::new();
        for mut event in self.history(id)?.events().iter().cloned() {
            if let Action::Submitted(submission) = &event.action {
                proposed.extend(submission.files.iter().filter_map(|file| Some(file.after?.sha256)));
            }
            event.action.erase_text();
            let body = serde_json::to_string(&event).map_err(Error::bug)?;
            self.db().execute(
                "UPDATE events SET body = ? WHERE proposal = ? AND id = ?",
                [body, id.to_string(), event.id.to_string()],
            )?;
        }
        self.db()
            .execute("DELETE FROM events WHERE proposal = ? AND NOT json_valid(body)", [id.to_string()])?;
        self.db()
            .execute("UPDATE proposals SET reason = NULL, edit_key = 0 WHERE id = ?", [id.to_string()])?;
        self.derive(id)?;
        self.drop_unused_content(&proposed)
    }

    /// Deletes content that only erased proposals, or none, refer to. Returns the proposals that still
    /// refer to any of `wanted`.
    pub fn drop_unused_content(&self, wanted: &HashSet<Digest>) -> Result<BTreeSet<Uuid>> {
        let purged: HashSet<String> =
            self.column(&format!("SELECT id FROM proposals WHERE flags & {ERASED}"))?;
        let mut used = HashSet::new();
        let mut holders = BTreeSet::new();
        let mut unwanted = HashSet::new();
        let mut all_read = true;
        self.each_event(0, |proposal, event| {
            let digests = || event.iter().flat_map(|event| event.action.digests());
            let is_erased = purged.contains(proposal);
            let set = if is_erased { &mut unwanted } else { &mut used };
            set.extend(digests().map(|digest| digest.0.to_vec()));
            if !is_erased && digests().any(|digest| wanted.contains(&digest)) {
                holders.extend(event.as_ref().map(|event| event.proposal));
            }
            all_read &= event.is_some() || is_erased;
            Ok(())
        })?;
        // An event that cannot be read may need content that nothing else names.
        let stored = if all_read { self.column("SELECT CAST(digest AS BLOB) FROM blobs")? } else { unwanted };
        for digest in stored.difference(&used) {
            self.db().prepare_cached("DELETE FROM blobs WHERE digest = ?")?.execute([digest])?;
        }
        Ok(holders)
    }

    /// Vacuums the database and truncates the WAL, so that neither keeps what was deleted.
    pub fn scrub(&self) -> Result<()> {
        if self.is_dry_run() {
            return Ok(());
        }
        self.db().execute_batch("VACUUM")?;
        if self.checkpoint()? {
            return Ok(());
        }
        Err(Error::new(
            Code::Locked,
            "another process is reading the queue, so its log still holds the erased content",
            "Run the command again once that process has ended.",
        ))
    }

    /// What SQLite finds wrong with the file.
    pub fn integrity_faults(&self) -> Result<Vec<String>> {
        let faults: Vec<String> = self.column("PRAGMA integrity_check(20)")?;
        Ok(faults.into_iter().filter(|fault| fault != "ok").collect())
    }

    /// Rebuilds the `proposals` table from the events. A row whose submission is unreadable is kept,
    /// since it is all that is left of its proposal.
    pub fn rebuild(&self) -> Result<()> {
        let ids: Vec<String> =
            self.column("SELECT proposal FROM events GROUP BY proposal ORDER BY min(seq)")?;
        for id in ids.iter().filter_map(|id| id.parse::<Uuid>().ok()) {
            if self.history(id)?.submitted().is_some() {
                self.db().prepare_cached("DELETE FROM proposals WHERE id = ?")?.execute([id.to_string()])?;
            }
            self.derive(id)?;
        }
        self.run("DELETE FROM proposals WHERE id NOT IN (SELECT proposal FROM events)")?;
        self.clear_note(super::notes::CACHE_NOTE)?;
        self.forget_verdicts()
    }

    fn column<T: rusqlite::types::FromSql, C: FromIterator<T>>(&self, sql: &str) -> Result<C> {
        let mut select = self.db().prepare(sql)?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}
