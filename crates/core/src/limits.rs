//! Size and time limits. `docs/safety.md` lists them for users.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use crate::error::{Code, Error, IoContext, Result};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

pub const FILE_BYTES: usize = 16 * MIB;
pub const TEXT_BYTES: usize = 2 * MIB;
pub(crate) const TEXT_LINES: usize = 50_000;
pub const LINE_BYTES: usize = 256 * KIB;
pub const PROPOSAL_BYTES: usize = 64 * MIB;
pub const PROPOSAL_FILES: usize = 2_000;
pub(crate) const PATH_BYTES: usize = 1_024;
pub const PATH_DEPTH: usize = 32;
pub const FRONT_MATTER_BYTES: usize = 64 * KIB;
pub(crate) const FRONT_MATTER_DEPTH: usize = 32;
pub(crate) const FRONT_MATTER_ALIASES: usize = 64;
pub const DESCRIPTION_CHARS: usize = 1_024;
pub const GENERATOR_CHARS: usize = 128;
pub(crate) const NOTE_BYTES: usize = 16 * KIB;
pub(crate) const EVIDENCE_ITEMS: usize = 64;
pub const BATCH_BYTES: usize = 128 * MIB;
pub(crate) const BATCH_LINES: usize = 100_000;
pub const CONFIG_BYTES: usize = MIB;
pub const EVENT_BYTES: usize = 4 * MIB;
pub const PROPOSAL_EVENTS: usize = 200;
pub const REQUEST_BYTES: usize = 8 * KIB;
/// The largest file that a model is asked to revise.
pub const PROMPT_BYTES: usize = 128 * KIB;
pub const LOG_LINE_BYTES: usize = 16 * MIB;
/// The largest log in a format that must be read whole.
pub const LOG_DOCUMENT_BYTES: usize = 64 * MIB;
/// The largest web request. A form takes up to three bytes for each byte of a text file, and also
/// carries the file's base.
pub const WEB_REQUEST_BYTES: usize = 5 * TEXT_BYTES;
pub const OUTBOX_FILES: usize = 10_000;
pub const OUTBOX_BYTES: usize = 32 * MIB;
pub const LEDGER_BYTES: usize = 1024 * MIB;
pub const QUERY_TERMS: usize = 256;
/// How long a command waits for another renga, and for a lock that git holds.
pub const LOCK_WAIT: Duration = Duration::from_secs(10);
pub const GIT_LOCK_WAIT: Duration = Duration::from_secs(2);
/// How long one of the repository's hooks may run.
pub const HOOK_WAIT: Duration = Duration::from_secs(600);
/// How long one exchange with an outbox or the ledger may take.
pub const REMOTE_WAIT: Duration = Duration::from_secs(120);
/// The limit on a patch's number of hunks times the number of lines in its file.
pub(crate) const PATCH_EFFORT: usize = 20_000_000;
/// How long a diff may search for a minimal result. After that it is correct, but may be longer.
pub(crate) const DIFF_EFFORT: Duration = Duration::from_millis(200);

pub fn exceeded(what: impl Display, limit: impl Display) -> Error {
    Error::new(
        Code::LimitExceeded,
        format!("{what} is over the limit of {limit}"),
        "Split it into smaller parts, or leave out what is not needed.",
    )
}

/// A byte count as people write it.
pub fn size(bytes: usize) -> String {
    let (unit, name) = match bytes {
        0..KIB => return format!("{bytes} B"),
        KIB..MIB => (KIB, "KiB"),
        _ => (MIB, "MiB"),
    };
    let amount = format!("{:.1}", bytes as f64 / unit as f64);
    format!("{} {name}", amount.trim_end_matches(".0"))
}

/// Reads to the end, and fails if there are more than `limit` bytes. `expected` is the likely size.
pub fn read_stream(reader: impl Read, name: &Path, expected: usize, limit: usize) -> Result<Vec<u8>> {
    let too_large = || exceeded(name.display(), size(limit));
    if expected > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected + 1);
    let mut reader = reader.take(limit as u64 + 1);
    reader.read_to_end(&mut bytes).cannot("read", name)?;
    if bytes.len() > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Reads a file of at most `limit` bytes, with its metadata.
pub fn read_file(path: &Path, limit: usize) -> Result<(Vec<u8>, std::fs::Metadata)> {
    let file = std::fs::File::open(path).cannot("read", path)?;
    let metadata = file.metadata().cannot("read", path)?;
    let bytes = read_stream(file, path, metadata.len() as usize, limit)?;
    Ok((bytes, metadata))
}
