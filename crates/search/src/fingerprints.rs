//! Every live skill's fingerprint, packed end to end so that one read of the index gives them all.

use rusqlite::{Connection, MAIN_DB, OptionalExtension};
use serde::{Deserialize, Serialize};

use renga_core::asset::front_matter::Document;
use renga_core::asset::{AssetRef, Files, main_text};
use renga_core::error::Result;

use crate::sketch::{SLOTS, Sketch};
use crate::terms;

const BYTES: usize = 2 * SLOTS;

#[derive(Default)]
pub struct Fingerprints {
    /// The skills' refs, one per line. `ends` has the offset of each line's end.
    refs: String,
    ends: Vec<usize>,
    packed: Vec<u8>,
}

impl Fingerprint {
    pub fn to_bytes(self) -> Vec<u8> {
        [self.description.0, self.lines.0].concat()
    }
}

impl Fingerprints {
    /// Reads all fingerprints, in the order of the `skills` table. They are repacked if a refresh changed it.
    pub fn read(db: &Connection) -> Result<Self> {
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
            return Err(crate::cache::damaged());
        }
        Ok(Self { refs, ends, packed })
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn ref_at(&self, row: usize) -> &str {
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

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Fingerprint {
    pub description: Sketch,
    pub lines: Sketch,
}

impl Fingerprint {
    pub fn of(description: &str, body: &str) -> Self {
        // Shorter lines are headings and fences, which unrelated skills share.
        const SHORTEST_LINE: usize = 20;
        const STEM: usize = 5;
        let stems =
            terms::keywords(description).into_iter().map(|word| word.chars().take(STEM).collect::<String>());
        let lines = body.lines().map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()).trim_end());
        Self {
            description: Sketch::of(stems),
            lines: Sketch::of(lines.filter(|line| line.len() >= SHORTEST_LINE)),
        }
    }

    pub fn of_skill(asset: &AssetRef, files: &Files) -> Self {
        let text = main_text(asset, files);
        let document = Document::parse(&text);
        Self::of(&document.summary(), document.body)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.compare(other, None).is_some()
    }

    /// The highest similarity that reaches its threshold for an overlap, and which measure it is.
    #[inline(always)]
    pub(crate) fn compare(&self, other: &Self, closeness: Option<f32>) -> Option<(f32, Likeness)> {
        let mut strongest: Option<(f32, Likeness)> = None;
        let mut consider = |measure: f32, least: f32, likeness| {
            if measure >= least && strongest.is_none_or(|(best, _)| measure >= best) {
                strongest = Some((measure, likeness));
            }
        };
        consider(closeness.unwrap_or_default(), 0.75, Likeness::Meaning);
        consider(self.lines.similarity(&other.lines), 0.5, Likeness::Text);
        consider(self.description.similarity(&other.description), 0.6, Likeness::Description);
        strongest
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Likeness {
    Description,
    Text,
    Meaning,
}
