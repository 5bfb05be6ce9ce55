//! Noticing that files have changed without reading them.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, FileType, Stat};

use super::folder;
use crate::asset::Digest;
use crate::error::{IoContext, Result};

/// File times advance in ticks, so a second edit within one tick leaves the metadata as it was.
const TICK: Duration = Duration::from_millis(25);
/// The tick of file systems that keep no fractions of a second.
const COARSE_TICK: Duration = Duration::from_secs(2);

pub struct Stamper {
    root: PathBuf,
    dir: fs::File,
    started: Duration,
}

impl Stamper {
    pub fn new(root: &Path) -> Result<Self> {
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self { root: root.to_owned(), dir: fs::File::open(root).cannot("open", root)?, started })
    }

    /// Waits one tick and then makes a stamper, so that files written just now can be stamped.
    pub fn after_a_tick(root: &Path) -> Result<Self> {
        std::thread::sleep(TICK);
        Self::new(root)
    }

    /// Whether this timestamp is at least a tick old, so that any later edit would change it.
    pub fn is_settled(&self, seconds: u64, nanoseconds: u32) -> bool {
        let tick = if nanoseconds == 0 { COARSE_TICK } else { TICK };
        Duration::new(seconds, nanoseconds).saturating_add(tick) <= self.started
    }

    /// The metadata of `path`, following links. `None` if nothing is there, or the links form a loop.
    pub fn stat(&self, path: &str) -> Option<Stat> {
        rustix::fs::statat(&self.dir, path, AtFlags::empty()).ok()
    }

    /// Whether `path` is a symlink. `None` if nothing is there.
    pub(super) fn is_link(&self, path: &str) -> Option<bool> {
        let stat = rustix::fs::statat(&self.dir, path, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        Some(FileType::from_raw_mode(stat.st_mode).is_symlink())
    }

    /// A hash of the paths' metadata; `None` while one is too fresh for that to be trusted.
    pub fn stamp<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Option<i64> {
        self.stamp_of(paths.map(|path| self.stat(path)))
    }

    /// The same, by the time of the last write alone. SQLite changes a file's other times just by opening it.
    pub fn stamp_of_writes<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Option<i64> {
        self.stamp_of(paths.map(|path| {
            let mut stat = self.stat(path)?;
            (stat.st_ctime, stat.st_ctime_nsec) = (stat.st_mtime, stat.st_mtime_nsec);
            Some(stat)
        }))
    }

    pub fn stamp_of(&self, stats: impl IntoIterator<Item = Option<Stat>>) -> Option<i64> {
        let mut hasher = DefaultHasher::new();
        env!("CARGO_PKG_VERSION").hash(&mut hasher);
        for stat in stats {
            if stat.is_some_and(|stat| !self.is_settled(stat.st_ctime as u64, stat.st_ctime_nsec as u32)) {
                return None;
            }
            stat.map(|s| {
                (s.st_ino, s.st_size, s.st_mode, s.st_mtime, s.st_mtime_nsec, s.st_ctime, s.st_ctime_nsec)
            })
            .hash(&mut hasher);
        }
        Some(hasher.finish() as i64)
    }

    /// A hash of what the paths hold: a file's bytes and mode, a folder's names.
    pub fn content<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Option<i64> {
        let describe = |path: &str| match self.stat(path).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
            Some(FileType::RegularFile) => folder::read_file(&self.root.join(path))
                .ok()
                .map(|file| format!("{} {}", file.digest(), file.executable)),
            Some(FileType::Directory) => {
                let mut names: Vec<_> =
                    folder::entries(&self.root.join(path)).ok()?.into_iter().map(|(name, _)| name).collect();
                names.sort();
                Some(format!("/{}", names.join("/")))
            }
            _ => Some(String::new()),
        };
        let parts: Vec<String> = paths.map(describe).collect::<Option<_>>()?;
        Some(Digest::of_parts(parts.iter().map(String::as_str).chain([env!("CARGO_PKG_VERSION")])).key())
    }
}
