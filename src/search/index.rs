//! One SQLite FTS5 index, kept in step with a set of documents.

use std::collections::HashMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::mpsc;

use rusqlite::{Connection, Row, TransactionBehavior, params};

use super::{Hit, Quality, Query, terms};
use crate::asset::front_matter::Document;
use crate::asset::{AssetRef, Digest, path};
use crate::base::error::{Code, IoContext, Result};
use crate::base::{limits, parallel, text};
use crate::queue::short_id;

/// Raise this when the schema or the terms change: an index of another version is built anew.
const VERSION: i64 = 1;
const SCHEMA: &str = "
    CREATE TABLE documents (id INTEGER PRIMARY KEY, key TEXT NOT NULL, stamp INTEGER, content INTEGER NOT NULL,
        ref TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL, description TEXT NOT NULL);
    CREATE INDEX documents_by_name ON documents (name);
    CREATE TABLE state (stamp INTEGER);
    INSERT INTO state VALUES (NULL);
    CREATE VIRTUAL TABLE terms USING fts5(name, description, body, content = '', contentless_delete = 1, tokenize = 'porter ascii');
    INSERT INTO terms (terms, rank) VALUES ('hashsize', 16000000);
";
/// The weights of a match in the name, the description and the body.
const SCORE: &str = "-bm25(terms, 10.0, 5.0, 1.0)";
const EXACT_NAME_SCORE: f64 = 1000.0;

/// A document that should be in the index.
#[derive(Hash)]
pub struct Item {
    /// A live file's path, or a proposal's id.
    pub key: String,
    /// `None` if the document must be read to know whether it has changed.
    pub stamp: Option<i64>,
}

struct Entry {
    asset: AssetRef,
    size: usize,
    description: String,
    terms: [String; 3],
}

/// What reading a document showed.
enum Reading {
    Gone,
    Same,
    New(i64, Entry),
}

pub struct Index(Connection);

impl Index {
    pub fn search(
        file: &Path,
        items: &[Item],
        query: &Query,
        read: impl Fn(&str) -> Option<(AssetRef, Vec<u8>)> + Sync,
    ) -> Result<Vec<Hit>> {
        let search = |index: Result<Self>| {
            let mut index = index?;
            index.refresh(items, &read)?;
            index.find(query)
        };
        match search(Self::open(file)) {
            Err(error) if error.code == Code::QueueDamaged => {
                delete(file).and_then(|()| search(Self::open(file)))
            }
            // A full disk, or a long build in another process, need not stop a search.
            Err(_) => search(Self::prepare(Connection::open_in_memory()?)),
            found => found,
        }
    }

    fn open(file: &Path) -> Result<Self> {
        if !file.exists() {
            fs::File::options().append(true).create(true).mode(0o600).open(file).cannot("create", file)?;
        }
        Self::prepare(Connection::open(file)?)
    }

    fn prepare(mut db: Connection) -> Result<Self> {
        db.busy_timeout(limits::LOCK_WAIT)?;
        let version = |db: &Connection| db.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0));
        if version(&db)? != VERSION {
            let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // On another version's tables this fails, as damage does.
            if version(&transaction)? != VERSION {
                transaction.execute_batch(&format!("{SCHEMA} PRAGMA user_version = {VERSION}"))?;
            }
            transaction.commit()?;
        }
        Ok(Self(db))
    }

    fn refresh(
        &mut self,
        items: &[Item],
        read: &(impl Fn(&str) -> Option<(AssetRef, Vec<u8>)> + Sync),
    ) -> Result<()> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let stamp = items
            .iter()
            .try_fold(0i64, |sum, item| item.stamp.map(|_| sum.wrapping_add(hasher.hash_one(item) as i64)));
        if stamp.is_some() && stamp == self.0.query_row("SELECT stamp FROM state", [], |row| row.get(0))? {
            return Ok(());
        }
        self.0.execute_batch("PRAGMA synchronous = NORMAL")?;
        let db = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut known: HashMap<String, (i64, Option<i64>, i64)> = db
            .prepare("SELECT key, id, stamp, content FROM documents")?
            .query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?, row.get(3)?))))?
            .collect::<Result<_, _>>()?;
        let paired = items.iter().map(|item| (item, known.remove(&item.key)));
        let stale: Vec<_> = paired
            .filter(|(item, old)| item.stamp.is_none() || old.is_none_or(|old| old.1 != item.stamp))
            .collect();
        known.into_values().try_for_each(|(id, ..)| remove(&db, id))?;

        // One thread reads and parses while this one indexes.
        let (sender, receiver) = mpsc::sync_channel(256);
        let stale = &stale;
        let produce = move || {
            stale
                .iter()
                .try_for_each(|(item, old)| sender.send(reading(read(&item.key), old.map(|old| old.2))).ok())
        };
        let consume = || {
            stale
                .iter()
                .zip(receiver)
                .try_for_each(|((item, old), reading)| store(&db, item, old.map(|old| old.0), reading))
        };
        parallel::join(produce, consume).1?;
        db.execute("UPDATE state SET stamp = ?1 WHERE stamp IS NOT ?1", [stamp])?;
        Ok(db.commit()?)
    }

    fn find(&self, query: &Query) -> Result<Vec<Hit>> {
        const COLUMNS: &str = "key, ref, description, size";
        let limit = query.limit.map_or(-1, |limit| limit.min(i64::MAX as usize) as i64);
        let refs = query.kind.map_or_else(|| "*".to_owned(), |kind| format!("{}/*", kind.folder()));
        let select = |sql: &str, text: &str| -> Result<Vec<Hit>> {
            let mut statement = self.0.prepare(sql)?;
            let hits = statement.query_map(params![text, refs, limit], hit)?;
            Ok(hits.filter_map(Result::transpose).collect::<Result<_, _>>()?)
        };
        if query.text.trim().is_empty() {
            return select(
                &format!("SELECT {COLUMNS}, 0.0 FROM documents WHERE ref GLOB ?2 ORDER BY ref LIMIT ?3"),
                "",
            );
        }
        let named = format!(
            "SELECT {COLUMNS}, {EXACT_NAME_SCORE:?} FROM documents WHERE name = ?1 AND ref GLOB ?2 LIMIT ?3"
        );
        let mut hits = select(&named, &path::fold(query.text.trim()))?;
        let narrowed = if query.kind.is_some() {
            "AND +rowid IN (SELECT id FROM documents WHERE ref GLOB ?2)"
        } else {
            ""
        };
        let ranked = format!(
            "SELECT {COLUMNS}, score FROM (SELECT rowid, {SCORE} AS score FROM terms WHERE terms MATCH ?1 {narrowed}
             ORDER BY score DESC LIMIT ?3) AS best JOIN documents ON id = best.rowid ORDER BY score DESC, ref"
        );
        for expression in terms::expressions(query.text) {
            let mut found = select(&ranked, &expression)?;
            found.retain(|hit| !hits.iter().any(|named| (&named.asset, named.id) == (&hit.asset, hit.id)));
            hits.extend(found);
            if !hits.is_empty() {
                break;
            }
        }
        hits.truncate(query.limit.unwrap_or(usize::MAX));
        Ok(hits)
    }
}

fn reading(document: Option<(AssetRef, Vec<u8>)>, known_content: Option<i64>) -> Reading {
    let Some((asset, bytes)) = document else {
        return Reading::Gone;
    };
    let content = Digest::of(&bytes).key();
    if Some(content) == known_content {
        return Reading::Same;
    }
    let text = text::decode(&bytes);
    let document = Document::parse(&text);
    let field = |key| {
        document
            .front_matter
            .as_ref()
            .and_then(|matter| matter.fields.get(key))
            .map(ToString::to_string)
            .unwrap_or_default()
    };
    let description = document.summary();
    let terms = [
        terms::indexable(&format!("{} {}", asset.name(), field("name"))),
        terms::indexable(&format!("{description} {} {}", field("when_to_use"), field("tags"))),
        terms::indexable(document.body),
    ];
    Reading::New(content, Entry { asset, size: bytes.len(), description, terms })
}

fn store(db: &Connection, item: &Item, old: Option<i64>, reading: Reading) -> Result<()> {
    if let Reading::Same = reading {
        db.prepare_cached("UPDATE documents SET stamp = ?1 WHERE id = ?2 AND stamp IS NOT ?1")?
            .execute((item.stamp, old))?;
        return Ok(());
    }
    old.map(|id| remove(db, id)).transpose()?;
    if let Reading::New(content, Entry { asset, size, description, terms }) = reading {
        let name = path::fold(path::split(asset.name()).1);
        let mut insert = db.prepare_cached("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        let id = insert.insert((&item.key, item.stamp, content, asset.as_str(), name, size, description))?;
        let mut insert =
            db.prepare_cached("INSERT INTO terms (rowid, name, description, body) VALUES (?, ?, ?, ?)")?;
        insert.execute((id, &terms[0], &terms[1], &terms[2]))?;
    }
    Ok(())
}

fn remove(db: &Connection, id: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM documents WHERE id = ?")?.execute([id])?;
    db.prepare_cached("DELETE FROM terms WHERE rowid = ?")?.execute([id])?;
    Ok(())
}

fn hit(row: &Row) -> rusqlite::Result<Option<Hit>> {
    let Ok(asset) = AssetRef::from_canonical(&row.get::<_, String>(1)?) else {
        return Ok(None);
    };
    let id = row.get::<_, String>(0)?.parse().ok();
    Ok(Some(Hit {
        kind: asset.kind(),
        name: asset.name().to_owned(),
        description: row.get(2)?,
        score: row.get(4)?,
        quality: if id.is_some() { Quality::Proposed } else { Quality::Live },
        action: id.map_or_else(
            || format!("renga show {}", text::shell_word(asset.as_str())),
            |id| format!("renga proposal show {}", short_id(id)),
        ),
        id,
        estimated_tokens: row.get::<_, usize>(3)?.div_ceil(4),
        asset,
    }))
}

pub fn delete(file: &Path) -> Result<()> {
    let files = [file.with_extension("db-journal"), file.to_owned()];
    files
        .iter()
        .filter(|file| file.exists())
        .try_for_each(|file| fs::remove_file(file).cannot("remove", file))
}
