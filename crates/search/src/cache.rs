//! A SQLite file of derived data, which is rebuilt if it is damaged or of another version.

use std::fs;
use std::path::Path;

use rusqlite::Connection;

use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::queue::side;
use renga_core::system::disk;

pub struct Cache {
    /// Raise this when the schema or its content changes: a file of another version is built anew.
    pub version: i64,
    pub schema: &'static str,
}

impl Cache {
    pub fn with<T>(&self, file: &Path, job: impl Fn(&mut Connection) -> Result<T>) -> Result<T> {
        let run = |db: Result<Connection>| job(&mut self.prepare(db?)?);
        match run(open(file)) {
            Err(error) if error.code == Code::QueueDamaged => delete(file).and_then(|()| run(open(file))),
            // A full disk, or a long build in another process, need not stop a search.
            Err(error) if matches!(error.code, Code::IoFailed | Code::Locked | Code::FileNotFound) => {
                run(Ok(Connection::open_in_memory()?))
            }
            done => done,
        }
    }

    fn prepare(&self, mut db: Connection) -> Result<Connection> {
        if side::prepare(&mut db, self.schema, self.version)? != self.version {
            return Err(damaged());
        }
        Ok(db)
    }
}

/// An error that makes [`Cache::with`] delete the file and rebuild it.
pub fn damaged() -> Error {
    rusqlite::Error::InvalidQuery.into()
}

fn open(file: &Path) -> Result<Connection> {
    if !file.exists() {
        disk::create_state_file(file)?;
    }
    Ok(Connection::open(file)?)
}

pub fn delete(file: &Path) -> Result<()> {
    let files = [file.with_extension("db-journal"), file.to_owned()];
    files
        .iter()
        .filter(|file| file.exists())
        .try_for_each(|file| fs::remove_file(file).cannot("remove", file))
}
