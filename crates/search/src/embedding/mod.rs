//! A sentence-embedding model, run on the CPU from a folder in the sentence-transformers layout.

mod download;
mod encoder;
mod layout;
pub mod pull;
mod tokens;
pub(crate) mod vector;
mod weights;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use renga_core::Environment;
use renga_core::asset::Digest;
use renga_core::error::{Code, Error, Result};
use renga_core::system::parallel;

use self::encoder::Encoder;
use self::layout::Layout;
use self::tokens::Tokens;
use self::weights::WEIGHTS_FILE;

pub use self::vector::Vector;

/// An embedding model. Opening it reads only its configuration; the weights are loaded on first use.
pub struct Embedder {
    pub folder: PathBuf,
    /// A digest that changes whenever the model's output could, for use in cache keys.
    pub identity: Digest,
    layout: Layout,
    encoder: OnceLock<Result<Encoder>>,
    tokens: Tokens,
}

impl Embedder {
    /// The model that the personal settings name. A server keeps it loaded between calls.
    pub fn chosen(env: &Environment) -> Result<Option<Arc<Self>>> {
        static LOADED: Mutex<Option<Arc<Embedder>>> = Mutex::new(None);
        let Some(folder) = &env.personal()?.embedding_model else {
            return Ok(None);
        };
        let fresh = Self::open(folder)?;
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|loaded| loaded.identity != fresh.identity);
        Ok(Some(loaded.get_or_insert_with(|| fresh.into()).clone()))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let weights = std::fs::metadata(folder.join(WEIGHTS_FILE))
            .map_err(|error| unusable(folder, format!("{WEIGHTS_FILE}: {error}")))?;
        let layout = Layout::read(folder).map_err(|cause| unusable(folder, cause))?;
        let identity = format!("{folder:?} {} {} {layout:?}", weights.len(), weights.mtime());
        Ok(Self {
            folder: folder.to_owned(),
            identity: Digest::of(identity.as_bytes()),
            tokens: Tokens::new(folder, layout.most_tokens),
            layout,
            encoder: OnceLock::new(),
        })
    }

    /// The prompt that the model expects before a query.
    pub(crate) fn request_prefix(&self) -> &str {
        &self.layout.request_prefix
    }

    pub(crate) fn document_prefix(&self) -> &str {
        &self.layout.document_prefix
    }

    pub fn width(&self) -> usize {
        self.layout.width
    }

    pub fn test(&self) -> Result<()> {
        self.embed(&["A test.".to_owned()]).map(drop)
    }

    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vector>> {
        // The batch size: enough to keep a core busy, and small enough to fit its cache.
        const TOGETHER: usize = 8;
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let load =
            || Encoder::load(&self.folder, &self.layout).map_err(|cause| unusable(&self.folder, cause));
        let (encoder, tokens) = parallel::join(|| self.encoder.get_or_init(load), || self.tokens.of(texts));
        let encoder = encoder.as_ref().map_err(Error::clone)?;
        let tokens = tokens.map_err(|cause| unusable(&self.folder, format!("tokenizer.json: {cause}")))?;
        let groups: Vec<_> = tokens.chunks(tokens.len().div_ceil(parallel::cores()).min(TOGETHER)).collect();
        let vectors = parallel::map_uneven(&groups, |group| encoder.encode(group));
        let vectors: Result<Vec<_>, _> = vectors.into_iter().collect();
        Ok(vectors.map_err(|cause| unusable(&self.folder, cause))?.concat())
    }
}

fn unusable(folder: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::ModelNotReady,
        format!("the embedding model in {} cannot be used: {cause}", folder.display()),
        "Get one with `renga model pull`, or do without: `renga model pull none`.",
    )
}
