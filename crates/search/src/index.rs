//! One SQLite FTS5 index, kept in step with a set of documents.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::mpsc;

use rusqlite::{Connection, Row, TransactionBehavior, params};

use renga_core::asset::front_matter::Document;
use renga_core::asset::lineage::Lineage;
use renga_core::asset::{AssetRef, AssetType, Digest, path};
use renga_core::error::Result;
use renga_core::queue::short_id;
use renga_core::system::parallel;
use renga_core::text;

use crate::cache::Cache;
use crate::fingerprints::{Fingerprint, Fingerprints};
use crate::query::{Hit, Quality, Query};
use crate::terms;

const CACHE: Cache = Cache { version: 5, schema: SCHEMA };
const SCHEMA: &str = "
    CREATE TABLE documents (id INTEGER PRIMARY KEY, key TEXT NOT NULL, stamp INTEGER, content INTEGER NOT NULL,
        ref TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL, description TEXT NOT NULL, tags TEXT NOT NULL,
        type TEXT NOT NULL);
    CREATE INDEX documents_by_name ON documents (name);
    CREATE TABLE skills (id INTEGER PRIMARY KEY, ref TEXT NOT NULL, fingerprint BLOB NOT NULL);
    CREATE TABLE packed (refs TEXT NOT NULL, fingerprints BLOB NOT NULL);
    CREATE TABLE parents (id INTEGER NOT NULL, parent TEXT NOT NULL, PRIMARY KEY (id, parent)) WITHOUT ROWID;
    CREATE TABLE state (stamp INTEGER, outline INTEGER);
    INSERT INTO state VALUES (NULL, NULL);
    CREATE VIRTUAL TABLE terms USING fts5(name, description, body, content = '', contentless_delete = 1, tokenize = 'porter ascii');
    INSERT INTO terms (terms, rank) VALUES ('hashsize', 16000000);
";
/// The BM25 score, with the weights of a match in the name, the description and the body.
const SCORE: &str = "-bm25(terms, 4.0, 2.0, 0.4)";
const MOST_TAGS: usize = 12;
pub(crate) const EXACT_NAME_SCORE: f64 = 1000.0;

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
    tags: String,
    terms: [String; 3],
    fingerprint: Option<Fingerprint>,
    parents: Vec<AssetRef>,
}

/// What reading a document showed.
enum Reading {
    Gone,
    Same,
    New(i64, Box<Entry>),
}

pub struct Index<'a>(&'a mut Connection);

impl Index<'_> {
    pub fn with<T>(file: &Path, job: impl Fn(&mut Index) -> Result<T>) -> Result<T> {
        CACHE.with(file, |db| job(&mut Index(db)))
    }

    /// The `outline` passed to the last refresh that had one or changed anything. It is a stamp of the
    /// skills folder and git's index, which lets a caller skip the scan.
    pub fn outline(&self) -> Result<Option<i64>> {
        Ok(self.0.query_row("SELECT outline FROM state", [], |row| row.get(0))?)
    }

    pub fn refresh(
        &mut self,
        items: &[Item],
        outline: Option<i64>,
        read: &(impl Fn(&str) -> Option<(AssetRef, Vec<u8>)> + Sync),
    ) -> Result<()> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let stamp = items
            .iter()
            .try_fold(0i64, |sum, item| item.stamp.map(|_| sum.wrapping_add(hasher.hash_one(item) as i64)));
        if outline.is_none()
            && stamp.is_some()
            && stamp == self.0.query_row("SELECT stamp FROM state", [], |row| row.get(0))?
        {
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
        let mut has_changed = !known.is_empty();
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
            stale.iter().zip(receiver).try_for_each(|((item, old), reading)| {
                has_changed |= !matches!(reading, Reading::Same);
                store(&db, item, old.map(|old| old.0), reading)
            })
        };
        parallel::join(produce, consume).1?;
        if has_changed {
            db.execute("DELETE FROM packed", [])?;
        }
        db.execute(
            "UPDATE state SET stamp = ?1, outline = ?2 WHERE (stamp, outline) IS NOT (?1, ?2)",
            [stamp, outline],
        )?;
        Ok(db.commit()?)
    }

    /// Each skill's fingerprint, and if wanted, the descriptions in the same order.
    pub fn skills(&self, with_descriptions: bool) -> Result<(Fingerprints, Vec<String>)> {
        let db = self.0.unchecked_transaction()?;
        let mut descriptions = Vec::new();
        if with_descriptions {
            let mut select =
                db.prepare("SELECT description FROM skills JOIN documents USING (id) ORDER BY id")?;
            descriptions = select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        }
        let fingerprints = Fingerprints::read(&db)?;
        let _ = db.commit();
        Ok((fingerprints, descriptions))
    }

    pub(crate) fn descents(&self) -> Result<Vec<(AssetRef, AssetRef)>> {
        let mut select = self
            .0
            .prepare("SELECT ref, parent FROM parents CROSS JOIN documents USING (id) ORDER BY 1, 2")?;
        let rows = select.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
        rows.map(|row| {
            row.map_err(Into::into).and_then(|(child, parent)| Ok((child.try_into()?, parent.try_into()?)))
        })
        .collect()
    }

    pub fn find(&self, query: &Query) -> Result<Vec<Hit>> {
        const COLUMNS: &str = "key, ref, description, size, tags, type";
        let limit = query.limit.map_or(-1, |limit| limit.min(i64::MAX as usize) as i64);
        let kind = query.kind.map_or("*", AssetType::singular);
        let select = |sql: &str, text: &str| -> Result<Vec<Hit>> {
            let mut statement = self.0.prepare(sql)?;
            let hits = statement.query_map(params![text, kind, limit], hit)?;
            Ok(hits.filter_map(Result::transpose).collect::<Result<_, _>>()?)
        };
        if query.text.trim().is_empty() {
            return select(
                &format!("SELECT {COLUMNS}, 0.0 FROM documents WHERE type GLOB ?2 ORDER BY ref LIMIT ?3"),
                "",
            );
        }
        let named = format!(
            "SELECT {COLUMNS}, {EXACT_NAME_SCORE:?} FROM documents WHERE name = ?1 AND type GLOB ?2 LIMIT ?3"
        );
        let mut hits = select(&named, &path::fold(query.text.trim()))?;
        let narrowed = if query.kind.is_some() {
            "AND +rowid IN (SELECT id FROM documents WHERE type GLOB ?2)"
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
    let content = Digest::of(&bytes).key() ^ asset.kind() as i64;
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
    let (description, tags) = (document.summary(), document.tags().join(","));
    let terms = [
        terms::indexable(&terms::name_forms(&format!("{} {}", asset.name(), field("name")))),
        terms::indexable(&format!("{description} {} {tags}", field("when_to_use"))),
        terms::indexable(document.body),
    ];
    let fingerprint = asset.is_skill().then(|| Fingerprint::of(&description, document.body));
    let parents = Lineage::of(&document).parents;
    Reading::New(
        content,
        Entry { asset, size: bytes.len(), description, tags, terms, fingerprint, parents }.into(),
    )
}

fn store(db: &Connection, item: &Item, old: Option<i64>, reading: Reading) -> Result<()> {
    if let Reading::Same = reading {
        db.prepare_cached("UPDATE documents SET stamp = ?1 WHERE id = ?2 AND stamp IS NOT ?1")?
            .execute((item.stamp, old))?;
        return Ok(());
    }
    old.map(|id| remove(db, id)).transpose()?;
    if let Reading::New(content, entry) = reading {
        let Entry { asset, size, description, tags, terms, fingerprint, parents } = *entry;
        let name = path::fold(path::split(asset.name()).1);
        let mut insert =
            db.prepare_cached("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        let id = insert.insert((
            &item.key,
            item.stamp,
            content,
            asset.as_str(),
            name,
            size,
            description,
            tags,
            asset.kind().singular(),
        ))?;
        let mut insert =
            db.prepare_cached("INSERT INTO terms (rowid, name, description, body) VALUES (?, ?, ?, ?)")?;
        insert.execute((id, &terms[0], &terms[1], &terms[2]))?;
        if let Some(fingerprint) = fingerprint {
            db.prepare_cached("INSERT INTO skills VALUES (?, ?, ?)")?.execute((
                id,
                asset.as_str(),
                fingerprint.to_bytes(),
            ))?;
        }
        for parent in parents {
            db.prepare_cached("INSERT OR IGNORE INTO parents VALUES (?, ?)")?
                .execute((id, parent.as_str()))?;
        }
    }
    Ok(())
}

fn remove(db: &Connection, id: i64) -> Result<()> {
    for rows in ["documents WHERE id", "skills WHERE id", "parents WHERE id", "terms WHERE rowid"] {
        db.prepare_cached(&format!("DELETE FROM {rows} = ?"))?.execute([id])?;
    }
    Ok(())
}

fn hit(row: &Row) -> rusqlite::Result<Option<Hit>> {
    let Ok(asset) = AssetRef::of_type(
        row.get_ref(5)?.as_str()?.parse().unwrap_or(AssetType::Knowledge),
        row.get_ref(1)?.as_str()?,
    ) else {
        return Ok(None);
    };
    let id = row.get::<_, String>(0)?.parse().ok();
    Ok(Some(Hit {
        kind: asset.kind(),
        name: asset.name().to_owned(),
        description: row.get(2)?,
        tags: row.get_ref(4)?.as_str()?.split_terminator(',').take(MOST_TAGS).map(str::to_owned).collect(),
        score: row.get(6)?,
        quality: if id.is_some() { Quality::Proposed } else { Quality::Live },
        action: id.map_or_else(
            || format!("renga show {}", text::shell_word(asset.as_str())),
            |id| format!("renga proposal show {}", short_id(id)),
        ),
        id,
        estimated_tokens: row.get::<_, usize>(3)?.div_ceil(4),
        uses: None,
        in_catalogue: false,
        is_by_meaning: false,
        asset,
    }))
}
