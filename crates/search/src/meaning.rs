//! How close two texts are in meaning, by an embedding model, with vectors cached by content hash.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::{Array2, ArrayView1, ArrayView2};
use rusqlite::{Connection, OptionalExtension};

use renga_core::asset::{AssetRef, Digest};
use renga_core::error::{Error, Result};
use renga_core::progress::{Amount, Progress, Silent};
use renga_core::{Environment, text};

use crate::cache::Cache;
use crate::embedding::vector::unit;
use crate::embedding::{Embedder, Vector};
use crate::terms;

const CACHE: Cache =
    Cache { version: 1, schema: "CREATE TABLE vectors (key INTEGER PRIMARY KEY, vector BLOB NOT NULL);" };

/// Sample texts for measuring a model's cosine between unrelated texts, which varies from 0.1 to 0.6.
const UNRELATED: [&str; 8] = [
    "Rotate the database credentials and restart the service.",
    "Plan a week of vegetarian dinners for a family.",
    "Draw a bar chart of last quarter's sales.",
    "Find train times and book a seat.",
    "Explain a failing unit test and suggest a fix.",
    "Write a polite reply to a customer's complaint.",
    "Convert photographs to another size and format.",
    "Summarise recent research on sleep.",
];

pub struct Meanings<'a> {
    embedder: Arc<Embedder>,
    file: PathBuf,
    progress: &'a dyn Progress,
    unrelated: f32,
    embedded: AtomicUsize,
}

/// The text that is embedded for an asset: its name and description.
pub fn gist(asset: &AssetRef, description: &str) -> String {
    format!("{}: {description}", terms::name_words(asset.name()))
}

impl<'a> Meanings<'a> {
    /// Opens the chosen model with its vector cache at `file`. `None` until a model has been pulled.
    pub fn open(env: &Environment, file: &Path, progress: &'a dyn Progress) -> Result<Option<Self>> {
        let Some(embedder) = Embedder::chosen(env)? else {
            return Ok(None);
        };
        let silent =
            Self { embedder, file: file.to_owned(), progress: &Silent, unrelated: 0.0, embedded: 0.into() };
        let samples = silent.cached(&UNRELATED.map(str::to_owned))?;
        let count = UNRELATED.len() as f32;
        let unrelated = (samples.dot(&samples.t()).sum() - count) / (count * (count - 1.0));
        Ok(Some(Self { progress, unrelated, embedded: 0.into(), ..silent }))
    }

    /// How many texts were missing from the cache and had to be embedded.
    pub fn embedded(&self) -> usize {
        self.embedded.load(Relaxed)
    }

    /// The matrix of closeness, with a row for each of `these` and a column for each of `those`. It is
    /// the cosine, rescaled so that unrelated texts score about 0 with any model.
    pub fn closeness(&self, these: ArrayView2<f32>, those: ArrayView2<f32>) -> Array2<f32> {
        these.dot(&those.t()).mapv_into(|cosine| self.rescale(cosine))
    }

    pub fn closeness_to(&self, one: ArrayView1<f32>, those: ArrayView2<f32>) -> Vector {
        those.dot(&one).mapv_into(|cosine| self.rescale(cosine))
    }

    fn rescale(&self, cosine: f32) -> f32 {
        ((cosine - self.unrelated) / (1.0 - self.unrelated).max(f32::EPSILON)).min(1.0)
    }

    /// Embeds a query. Queries and drafts are never cached.
    pub(crate) fn of_request(&self, text: &str) -> Result<Vector> {
        Ok(self.embed(self.embedder.request_prefix(), &[text])?.remove(0))
    }

    pub(crate) fn of_draft(&self, text: &str) -> Result<Vector> {
        Ok(self.embed(self.embedder.document_prefix(), &[text])?.remove(0))
    }

    /// Embeds each text as the mean of two vectors: that of the whole text, and that of the text
    /// without its stop words.
    fn embed(&self, prefix: &str, texts: &[&str]) -> Result<Vec<Vector>> {
        const LONGEST: usize = 2000;
        let views = |text: &&str| {
            let text = text::clip(text, LONGEST);
            [format!("{prefix}{text}"), format!("{prefix}{}", terms::without_stop_words(&text))]
        };
        let vectors = self.embedder.embed(&texts.iter().flat_map(views).collect::<Vec<_>>())?;
        Ok(vectors.as_chunks().0.iter().map(|[whole, keywords]| unit(whole + keywords)).collect())
    }

    /// The embeddings of `texts`, one row each. Missing ones are computed and cached in batches, so an
    /// interrupted run resumes.
    pub fn cached(&self, texts: &[String]) -> Result<Array2<f32>> {
        const PER_TRANSACTION: usize = 32;
        let keys: Vec<i64> = texts.iter().map(|text| self.key(text)).collect();
        CACHE.with(&self.file, |db| {
            db.execute_batch("PRAGMA synchronous = NORMAL")?;
            let mut vectors = stored(db, &keys)?;
            let missing: Vec<usize> = (0..keys.len()).filter(|&row| vectors[row].is_none()).collect();
            let mut embed = |rows: &[usize]| -> Result<()> {
                let part: Vec<&str> = rows.iter().map(|&row| texts[row].as_str()).collect();
                let embedded = self.embed(self.embedder.document_prefix(), &part)?;
                let db = db.transaction()?;
                for (&row, vector) in rows.iter().zip(embedded) {
                    let bytes: Vec<u8> = vector.iter().flat_map(|number| number.to_le_bytes()).collect();
                    db.prepare_cached("INSERT OR REPLACE INTO vectors VALUES (?, ?)")?
                        .execute((keys[row], bytes))?;
                    vectors[row] = Some(vector.to_vec());
                }
                self.progress.advance(rows.len() as u64);
                self.embedded.fetch_add(rows.len(), Relaxed);
                Ok(db.commit()?)
            };
            if !missing.is_empty() {
                let work = || missing.chunks(PER_TRANSACTION).try_for_each(&mut embed);
                self.progress.during("Embedding", Amount::Items(missing.len()), work)?;
            }
            let numbers = vectors.into_iter().flatten().collect::<Vec<_>>().concat();
            Array2::from_shape_vec((keys.len(), self.embedder.width()), numbers)
                .map_err(|_| crate::cache::damaged())
        })
    }

    /// Drops the vectors of all other texts, once they are most of the cache.
    pub(crate) fn keep_only(&self, texts: &[String]) -> Result<()> {
        CACHE.with(&self.file, |db| {
            let pages: usize = db.query_row("PRAGMA page_count", [], |row| row.get(0))?;
            if pages > 4 * texts.len() + 1000 {
                let texts = texts.iter().map(String::as_str).chain(UNRELATED);
                let keys: HashSet<i64> = texts.map(|text| self.key(text)).collect();
                let keys = serde_json::to_string(&keys).map_err(Error::bug)?;
                db.execute("DELETE FROM vectors WHERE key NOT IN (SELECT value FROM json_each(?))", [keys])?;
                db.execute_batch("VACUUM")?;
            }
            Ok(())
        })
    }

    fn key(&self, text: &str) -> i64 {
        Digest::of_parts([&self.embedder.identity.0, text.as_bytes()]).key()
    }
}

fn stored(db: &mut Connection, keys: &[i64]) -> Result<Vec<Option<Vec<f32>>>> {
    let db = db.transaction()?;
    let mut select = db.prepare("SELECT vector FROM vectors WHERE key = ?")?;
    let read = |row: &rusqlite::Row| {
        Ok(row.get_ref(0)?.as_blob()?.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect())
    };
    keys.iter().map(|key| Ok(select.query_row([key], read).optional()?)).collect()
}
