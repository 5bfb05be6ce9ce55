//! The durable queue: events, the content that they name, and the proposals derived from them.

mod blobs;
mod event;
mod fate;
pub mod format;
mod history;
mod maintenance;
mod notes;
mod proposal;
mod provenance;
mod query;
mod recorder;
pub mod side;
mod state;
mod verdict;

use std::cell::{Cell, OnceCell};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::Backup;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use self::format::FORMAT;
use crate::error::{Code, Error, IoContext, Result};
use crate::limits;
use crate::system::{disk, failpoint};

pub use self::event::{Action, Channel, Event, Landing, StoredChange, StoredFile, Submission};
pub use self::fate::Fate;
pub use self::proposal::{Applies, Proposal, Status, short_id};
pub use self::provenance::{Evidence, Generator, LogPointer, RunTag, Signature};
pub use self::query::{Filter, Sort};
pub use self::recorder::Recorder;
pub use self::state::History;
pub use self::verdict::Verdict;

const FILE_NAME: &str = "queue.db";
const AS_LEFT: &str = "as-left";
const SCHEMA: &str = include_str!("schema.sql");
const FROM_FORMAT_1: &str = "ALTER TABLE proposals ADD COLUMN type TEXT;";

/// The WAL is checkpointed once it exceeds this size. Leaving it between commands saves each of them
/// two syncs, but each must read it at start.
const WAL_BYTES: u64 = 512 * 1024;

pub struct Queue {
    stored: Connection,
    /// In a dry run, the copy that takes its writes. Other processes never wait for it.
    copy: OnceCell<Connection>,
    path: PathBuf,
    /// Writes are seen by this process and then thrown away, which keeps a dry run truthful.
    is_dry_run: Cell<bool>,
}

impl Queue {
    pub fn exists(dir: &Path) -> bool {
        dir.join(FILE_NAME).exists()
    }

    /// The files that change whenever the queue in `dir` does.
    pub fn files(dir: &Path) -> [PathBuf; 2] {
        [dir.join(FILE_NAME), wal_path(&dir.join(FILE_NAME))]
    }

    /// Opens the queue in `dir`, making it if there has never been one.
    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join(FILE_NAME);
        // Check for the WAL first: another process may be creating the queue right now.
        let has_log = wal_path(&path).exists();
        match fs::metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !has_log => create(dir, &path)?,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(damaged("only its write-ahead log is left", &path));
            }
            // SQLite would take an empty file for a new database, and delete its WAL.
            Ok(metadata) if metadata.len() < 512 => return Err(damaged("the file is cut short", &path)),
            Err(error) => return Err(error).cannot("open", &path),
            Ok(_) => {}
        }
        Self::connect(path.clone()).map_err(|error| match error.code {
            Code::QueueDamaged => error.at(path.display()),
            _ => error,
        })
    }

    fn connect(path: PathBuf) -> Result<Self> {
        let mut db = Connection::open_with_flags(
            &path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.busy_timeout(limits::LOCK_WAIT)?;
        let version = format::of_database(&db)?;
        if version < 1 {
            return Err(Error::new(Code::QueueDamaged, "this is not a renga queue", DAMAGE_HINT));
        }
        format::require_known(path.display(), version)?;
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 0")?;
        format::upgrade(&mut db, version, FROM_FORMAT_1)?;
        Ok(Self { stored: db, copy: OnceCell::new(), path, is_dry_run: false.into() })
    }

    /// An empty queue that is never stored, for a dry run where there is none yet.
    pub fn in_memory() -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch(SCHEMA)?;
        Ok(Self {
            stored: Connection::open_in_memory()?,
            copy: db.into(),
            path: PathBuf::new(),
            is_dry_run: true.into(),
        })
    }

    fn db(&self) -> &Connection {
        self.copy.get().unwrap_or(&self.stored)
    }

    pub fn begin_dry_run(&self) {
        self.is_dry_run.set(true);
    }

    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run.get()
    }

    /// Runs `work` as one transaction, which is on disk when this returns. Calls may nest.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_dry_run() && self.copy.get().is_none() {
            // An empty name opens a temporary database, which stays in memory until it grows large.
            let mut copy = Connection::open("")?;
            Backup::new(&self.stored, &mut copy)?.step(-1)?;
            let _ = self.copy.set(copy);
        }
        if self.is_dry_run() && self.db().is_autocommit() {
            self.run("BEGIN")?;
        }
        if !self.db().is_autocommit() {
            self.run("SAVEPOINT part")?;
            let result = work();
            if result.is_err() && !self.db().is_autocommit() {
                self.run("ROLLBACK TO part")?;
            }
            let released = self.run("RELEASE part");
            return result.and_then(|value| released.map(|()| value));
        }
        failpoint::pass("queue: begin")?;
        self.run("BEGIN IMMEDIATE")?;
        let result = work().and_then(|value| {
            failpoint::pass("queue: commit")?;
            self.run("COMMIT").map(|()| value)
        });
        if !self.db().is_autocommit() {
            self.run("ROLLBACK")?;
        }
        // The commit is durable in the WAL, so a failed checkpoint loses nothing.
        if result.is_ok() && failpoint::pass("queue: checkpoint").is_ok() {
            let _ = self.checkpoint_if_long();
        }
        result
    }

    /// Runs `work` on a consistent snapshot of the queue.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let db = self.db();
        db.prepare_cached("SAVEPOINT snapshot")?.execute([])?;
        let result = work();
        db.prepare_cached("RELEASE snapshot")?.execute([])?;
        result
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.db().prepare_cached(sql)?.execute([])?;
        Ok(())
    }

    fn checkpoint_if_long(&self) -> Result<()> {
        if fs::metadata(wal_path(&self.path)).is_ok_and(|log| log.len() > WAL_BYTES) {
            self.db().busy_timeout(Duration::from_millis(20))?;
            let folded = self.checkpoint();
            self.db().busy_timeout(limits::LOCK_WAIT)?;
            folded?;
        }
        Ok(())
    }

    /// Checkpoints and truncates the WAL. Returns false if another connection blocked that.
    fn checkpoint(&self) -> Result<bool> {
        let was_as_left = self.is_unchanged_by_others();
        let is_blocked =
            self.db().query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))?;
        if was_as_left {
            self.note_file_state()?;
        }
        Ok(!is_blocked)
    }

    /// Whether only renga has written to the database file since its content was last checked, judging
    /// by its size and modification time.
    pub(crate) fn is_unchanged_by_others(&self) -> bool {
        self.note::<String>(AS_LEFT).is_ok_and(|noted| noted == Some(self.file_stamp()))
    }

    pub(crate) fn note_file_state(&self) -> Result<()> {
        self.set_note(AS_LEFT, &self.file_stamp())
    }

    fn file_stamp(&self) -> String {
        format!("{:?}", fs::metadata(&self.path).ok().map(|file| (file.len(), file.modified().ok())))
    }
}

/// Creates the database atomically, so a file without the schema always means damage.
fn create(dir: &Path, path: &Path) -> Result<()> {
    disk::create_private_dir(dir)?;
    let _lock = disk::lock(dir)?;
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("new");
    disk::create_state_file(&draft)?;
    let file = fs::File::create(&draft).cannot("create", &draft)?;
    Connection::open(&draft)?.execute_batch(&format!(
        "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;
         BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT; PRAGMA journal_mode = WAL"
    ))?;
    failpoint::pass("queue: create")?;
    disk::sync(&file).and_then(|()| fs::rename(&draft, path)).cannot("create", path)?;
    dir.ancestors()
        .take(3)
        .try_for_each(|dir| fs::File::open(dir).and_then(|dir| disk::sync(&dir)).cannot("sync", dir))
}

fn wal_path(database: &Path) -> PathBuf {
    database.with_extension("db-wal")
}

const DAMAGE_HINT: &str = "Nothing was changed. Run `renga doctor` to see what can be saved.";

fn damaged(cause: impl std::fmt::Display, path: &Path) -> Error {
    Error::new(Code::QueueDamaged, format!("{}: the queue is damaged: {cause}", path.display()), DAMAGE_HINT)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed) => {
                Self::new(Code::Locked, "another process is keeping the queue busy", "Run the command again.")
            }
            Some(DiskFull | SystemIoFailure | CannotOpen | ReadOnly | PermissionDenied | OutOfMemory) => {
                Self::new(
                    Code::IoFailed,
                    format!("cannot use the queue: {error}"),
                    "Check the free space and the permissions of the git folder, then run the command again.",
                )
            }
            _ => Self::new(Code::QueueDamaged, format!("the queue is damaged: {error}"), DAMAGE_HINT),
        }
    }
}
