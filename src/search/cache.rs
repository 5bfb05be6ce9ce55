//! A SQLite file that holds only what can be worked out again.

use std::fs;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use crate::base::error::{Code, IoContext, Result};
use crate::base::limits;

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
        db.busy_timeout(limits::LOCK_WAIT)?;
        let version = |db: &Connection| db.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0));
        if version(&db)? != self.version {
            let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            // On another version's tables this fails, as damage does.
            if version(&transaction)? != self.version {
                transaction
                    .execute_batch(&format!("{} PRAGMA user_version = {}", self.schema, self.version))?;
            }
            transaction.commit()?;
        }
        Ok(db)
    }
}

fn open(file: &Path) -> Result<Connection> {
    if !file.exists() {
        fs::File::options().append(true).create(true).mode(0o600).open(file).cannot("create", file)?;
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
