//! Where OpenCode keeps its sessions: `opencode.db`, or earlier a `storage` folder.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use renga_core::error::{Code, Error, Result};
use renga_core::stash::folder;
use renga_core::{limits, text};

use super::json::Json;
use super::readers::opencode::read_message;
use super::transcript::Transcript;

/// Each session in a database, with something that changes whenever it does.
pub fn sessions(database: &Path) -> Result<Vec<(String, String)>> {
    let sql = "SELECT session_id, count(*) || ' ' || sum(length(data)) || ' ' ||
        sum((SELECT count(*) FROM part WHERE message_id = message.id)) FROM message GROUP BY session_id";
    with(database, |db| db.prepare(sql)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect())
}

pub(crate) fn read_from_database(database: &Path, session: &str, log: &mut Transcript) -> Result<()> {
    with(database, |db| {
        let about = db.query_row("SELECT * FROM session WHERE id = ?", [session], |row| {
            Ok((
                row.get::<_, String>("directory").unwrap_or_default(),
                row.get::<_, String>("parent_id").is_ok(),
            ))
        });
        let (project, has_parent) = about.unwrap_or_default();
        begin(session, &project, has_parent, log);
        let mut messages = db.prepare("SELECT id, data FROM message WHERE session_id = ? ORDER BY rowid")?;
        let mut parts = db.prepare(
            "SELECT iif(octet_length(data) <= ?, data, '') FROM part WHERE message_id = ? ORDER BY id",
        )?;
        let mut rows = messages.query([session])?;
        while let Some(row) = rows.next()? {
            let (id, message): (String, String) = (row.get(0)?, row.get(1)?);
            let parts = parts.query_map((limits::LOG_LINE_BYTES, &id), |row| row.get(0))?;
            read_message(&id, Json(message.trim()), parts.map(Result::unwrap_or_default), log);
        }
        Ok(())
    })
}

/// `messages` is the folder `storage/message/SESSION`.
pub(crate) fn read_from_folder(messages: &Path, log: &mut Transcript) {
    let storage = messages.ancestors().nth(2).unwrap_or(messages);
    let session = messages.file_name().unwrap_or_default().to_string_lossy();
    let is_its_file = |file: &PathBuf| file.to_string_lossy().ends_with(&format!("{session}.json"));
    let about =
        files_in(&storage.join("session")).iter().flat_map(|project| files_in(project)).find(is_its_file);
    let about = about.map(|file| read_text(&file)).unwrap_or_default();
    let [project, parent] = Json(about.trim()).fields(["directory", "parentID"]);
    begin(&session, &project.text(), parent.exists(), log);
    let mut texts: Vec<String> = files_in(messages).iter().map(|file| read_text(file)).collect();
    texts.sort_by_cached_key(|message| Json(message.trim()).get("time").get("created").number());
    for message in texts.iter().map(|message| Json(message.trim())) {
        let id = message.get("id").word();
        let parts = if id.contains(['/', '.']) || id.is_empty() {
            Vec::new()
        } else {
            files_in(&storage.join("part").join(id))
        };
        read_message(id, message, parts.iter().map(|file| read_text(file)), log);
    }
}

fn begin(session: &str, project: &str, has_parent: bool, log: &mut Transcript) {
    log.state.kind = Some(super::LogFormat::Opencode);
    log.state.is_automated = has_parent;
    log.set_session(session);
    log.set_project(project);
}

pub(crate) fn files_in(dir: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        folder::entries(dir).unwrap_or_default().iter().map(|(name, _)| dir.join(name)).collect();
    files.sort();
    files
}

fn read_text(file: &Path) -> String {
    limits::read_file(file, limits::LOG_LINE_BYTES)
        .map(|(bytes, _)| text::decode(&bytes).into_owned())
        .unwrap_or_default()
}

/// Even to read, SQLite would make a write-ahead log beside the database, unless told that nobody writes.
fn with<T>(database: &Path, job: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
    let is_in_use = database.with_extension("db-wal").exists();
    let path = database.to_string_lossy().replace('%', "%25").replace('?', "%3F").replace('#', "%23");
    let address = format!("file:{path}?{}", if is_in_use { "mode=ro" } else { "immutable=1" });
    let db =
        Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI);
    db.and_then(|db| job(&db)).map_err(|error| {
        Error::new(
            Code::IoFailed,
            format!("cannot read {}: {error}", database.display()),
            "Is it OpenCode's database?",
        )
    })
}
