//! Reading akm's proposals, from 0.8's files or 0.9's database, into one record type.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use renga_core::asset::{Digest, path};
use renga_core::clock::Time;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::limits;
use renga_core::stash::folder;
use renga_core::text::{self, one_line};

use super::home::Home;
use super::report::Migrated;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: Uuid,
    #[serde(rename = "ref")]
    pub asset: String,
    pub status: String,
    pub source: String,
    pub source_run: Option<String>,
    pub confidence: Option<f64>,
    pub created_at: Time,
    pub updated_at: Time,
    pub review: Option<Review>,
    pub payload: Payload,
    /// 0.9 only. The text of the first is the payload.
    #[serde(default)]
    pub changes: Vec<FileOperation>,
    pub before_hash: Option<Digest>,
    /// 0.8: the name of the file that holds the backup.
    backup: Option<String>,
    backup_content: Option<String>,
    #[serde(skip)]
    pub backup_bytes: Option<Vec<u8>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub reason: Option<String>,
    pub decided_at: Option<Time>,
}

#[derive(Debug, Deserialize)]
pub struct Payload {
    pub content: String,
}

#[derive(Debug, Deserialize)]
pub struct FileOperation {
    pub path: String,
    pub op: String,
    pub after: Option<String>,
}

/// Reads akm's proposals, oldest first. If both 0.8's files and 0.9's database have one, the database wins.
pub fn read(home: &Home, queue_of: Option<&str>, migrated: &mut Migrated) -> Result<Vec<Record>> {
    let mut found = read_files(&home.stash.join(".akm/proposals"))?;
    if let Some(state) = &home.state {
        found.extend(read_rows(state, &home.stash, queue_of, migrated)?);
    } else if found.is_empty() {
        migrated.leave(
            "akm's proposals",
            "neither .akm/proposals nor a state.db was found; name the database with --state FILE",
        );
    }
    let mut records = BTreeMap::new();
    for (name, record) in found {
        match record {
            Ok(record) => drop(records.insert(record.id, record)),
            Err(cause) => {
                migrated.leave(format!("proposal {name}"), format!("its record cannot be read: {cause}"))
            }
        }
    }
    let mut records: Vec<Record> = records.into_values().collect();
    records.sort_by_key(|record| record.created_at);
    Ok(records)
}

type Found = Vec<(String, Result<Record, String>)>;

fn read_files(dir: &Path) -> Result<Found> {
    let read = |folder: &Path| -> Result<Record, String> {
        let file = |name: &str| {
            limits::read_file(&folder.join(name), 2 * limits::FILE_BYTES)
                .map(|(bytes, _)| bytes)
                .map_err(|error| error.message)
        };
        let mut record: Record = serde_json::from_str(&text::decode(&file("proposal.json")?))
            .map_err(|error| error.to_string())?;
        record.backup_bytes = record.backup.as_deref().and_then(|name| file(path::split(name).1).ok());
        Ok(record)
    };
    let mut found = Vec::new();
    for dir in [dir.to_owned(), dir.join("archive")] {
        let folders =
            folder::entries(&dir)?.into_iter().filter(|(name, kind)| kind.is_dir() && name != "archive");
        found.extend(folders.map(|(name, _)| (name.clone(), read(&dir.join(name)))));
    }
    Ok(found)
}

fn read_rows(state: &Path, stash: &Path, queue_of: Option<&str>, migrated: &mut Migrated) -> Result<Found> {
    // Opening a database in WAL mode creates files beside it, so a copy is opened instead.
    let scratch = tempfile::tempdir().cannot("create", "a temporary folder")?;
    let copy = scratch.path().join("state.db");
    let mut log = state.as_os_str().to_owned();
    log.push("-wal");
    for (from, to) in [(state, copy.clone()), (Path::new(&log), scratch.path().join("state.db-wal"))] {
        if from == state || from.exists() {
            fs::File::open(from)
                .and_then(|mut from| std::io::copy(&mut from, &mut fs::File::create(to)?))
                .cannot("read", from)?;
        }
    }
    let unreadable = |error: rusqlite::Error| {
        Error::new(
            Code::IoFailed,
            format!("cannot read akm's queue in {}: {error}", state.display()),
            "Name akm's state.db with --state FILE.",
        )
    };
    let db = Connection::open(&copy).map_err(unreadable)?;
    let stashes =
        || db.prepare("SELECT DISTINCT stash_dir FROM proposals")?.query_map([], |row| row.get(0))?.collect();
    let stashes: Vec<String> = rusqlite::Result::map_err(stashes(), unreadable)?;
    let has_files = stash.join(".akm/proposals").exists();
    let chosen = choose(&stashes, stash, queue_of, has_files)?;
    for other in stashes.iter().filter(|other| !chosen.contains(other)) {
        migrated.leave(
            format!("the proposals of {other}"),
            "they belong to another akm stash; migrate that with --from",
        );
    }
    let sql = "SELECT id, ref, status, source, created_at, updated_at, content, metadata_json FROM proposals WHERE stash_dir = ?";
    let mut select = db.prepare(sql).map_err(unreadable)?;
    let mut found = Vec::new();
    for stash_dir in chosen {
        let rows = select.query_map([stash_dir], |row| {
            let columns: [Option<String>; 8] = std::array::from_fn(|column| row.get(column).ok());
            Ok((columns[0].clone().unwrap_or_default(), record_of(columns)))
        });
        found.extend(rows.and_then(Iterator::collect::<rusqlite::Result<Found>>).map_err(unreadable)?);
    }
    Ok(found)
}

/// Picks the `stash_dir` values in akm's database that mean this stash. Only that path ties a row
/// to its stash, so a stash that has moved matches none. Its rows are then taken if the database
/// has no others; otherwise the user must name the old path.
fn choose<'a>(
    stashes: &'a [String],
    stash: &Path,
    queue_of: Option<&str>,
    has_files: bool,
) -> Result<Vec<&'a String>> {
    let is_ours = |dir: &&String| match queue_of {
        Some(named) => *dir == named.trim_end_matches('/'),
        None => Path::new(dir)
            .canonicalize()
            .is_ok_and(|dir| stash.canonicalize().is_ok_and(|stash| stash == dir)),
    };
    let chosen: Vec<&String> = stashes.iter().filter(is_ours).collect();
    let moved: Vec<&String> = stashes.iter().filter(|dir| !Path::new(dir).exists()).collect();
    match (queue_of, moved.len()) {
        _ if !chosen.is_empty() => Ok(chosen),
        (None, 0) => Ok(chosen),
        (None, 1) if stashes.len() == 1 => Ok(moved),
        (None, _) if has_files => Ok(chosen),
        _ => Err(Error::usage(
            format!(
                "akm's database has no proposals under that path. It has some for: {}",
                one_line(&stashes.join(", "))
            ),
            "Say which are this stash's with --queue-of PATH.",
        )),
    }
}

fn record_of(
    [id, asset, status, source, created_at, updated_at, content, metadata]: [Option<String>; 8],
) -> Result<Record, String> {
    let mut fields: serde_json::Map<String, Value> =
        serde_json::from_str(metadata.as_deref().unwrap_or("{}")).map_err(|error| error.to_string())?;
    let columns = [
        ("id", id),
        ("ref", asset),
        ("status", status),
        ("source", source),
        ("createdAt", created_at),
        ("updatedAt", updated_at),
    ];
    fields.extend(columns.map(|(name, value)| (name.to_owned(), json!(value))));
    fields.insert("payload".to_owned(), json!({ "content": content }));
    let mut record: Record = serde_json::from_value(fields.into()).map_err(|error| error.to_string())?;
    record.backup_bytes = record.backup_content.take().map(String::into_bytes);
    Ok(record)
}

impl Record {
    pub(crate) fn names_a_backup(&self) -> bool {
        self.backup.is_some()
    }
}
