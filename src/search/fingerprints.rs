//! Every live skill's fingerprint, packed end to end so that one read of the index gives them all.

use rusqlite::{Connection, MAIN_DB, OptionalExtension};

use super::overlap::Fingerprint;
use super::sketch::{SLOTS, Sketch};
use crate::base::error::Result;

const BYTES: usize = 2 * SLOTS;

#[derive(Default)]
pub struct Fingerprints {
    /// One to a line, and where each line ends.
    refs: String,
    ends: Vec<usize>,
    packed: Vec<u8>,
}

impl Fingerprint {
    pub(super) fn to_bytes(self) -> Vec<u8> {
        [self.description.0, self.lines.0].concat()
    }
}

impl Fingerprints {
    /// In the order of the table `skills`. They are packed again if a refresh has changed that.
    pub(super) fn read(db: &Connection) -> Result<Self> {
        let (refs, packed) = match db.query_row("SELECT refs FROM packed", [], |row| row.get(0)).optional()? {
            Some(refs) => {
                let blob = db.blob_open(MAIN_DB, "packed", "fingerprints", 1, true)?;
                let mut packed = vec![0; blob.len()];
                blob.read_at_exact(&mut packed, 0)?;
                (refs, packed)
            }
            None => pack(db)?,
        };
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', refs.as_bytes()).collect();
        if packed.len() != ends.len() * BYTES {
            return Err(super::cache::damaged());
        }
        Ok(Self { refs, ends, packed })
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn ref_at(&self, row: usize) -> &str {
        &self.refs[row.checked_sub(1).map_or(0, |before| self.ends[before] + 1)..self.ends[row]]
    }

    #[inline(always)]
    pub fn at(&self, row: usize) -> Fingerprint {
        let sketches = self.packed.as_chunks().0;
        Fingerprint { description: Sketch(sketches[2 * row]), lines: Sketch(sketches[2 * row + 1]) }
    }
}

fn pack(db: &Connection) -> Result<(String, Vec<u8>)> {
    let (mut refs, mut packed) = (String::new(), Vec::new());
    let mut select = db.prepare("SELECT ref, fingerprint FROM skills ORDER BY id")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        refs.extend([&row.get::<_, String>(0)?, "\n"]);
        packed.extend(row.get::<_, [u8; BYTES]>(1)?);
    }
    // If another process is writing, the next reader packs them.
    let _ = db.execute("INSERT INTO packed (rowid, refs, fingerprints) VALUES (1, ?, ?)", (&refs, &packed));
    Ok((refs, packed))
}
