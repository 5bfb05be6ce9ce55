//! Text as a model's token ids.
//!
//! Building a tokenizer of 250,000 pieces takes many times longer than embedding a request. So a
//! process's first few texts get one built from only the pieces that occur in them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};

const FEW_TEXTS: usize = 8;
/// The pieces that start XLM-RoBERTa's vocabulary, and that the rest of its file names by id.
const SPECIAL: [&str; 4] = ["<s>", "<pad>", "</s>", "<unk>"];

pub struct Tokens {
    file: PathBuf,
    most: usize,
    texts_so_far: AtomicUsize,
    whole: OnceLock<Result<Tokenizer, String>>,
}

impl Tokens {
    pub fn new(folder: &Path, most: usize) -> Self {
        Self { file: folder.join("tokenizer.json"), most, texts_so_far: 0.into(), whole: OnceLock::new() }
    }

    pub fn of(&self, texts: &[String]) -> Result<Vec<Vec<u32>>, String> {
        let is_early = self.texts_so_far.fetch_add(texts.len(), Ordering::Relaxed) + texts.len() <= FEW_TEXTS;
        if let Some((tokenizer, true_ids)) = is_early.then(|| self.cut_down_to(texts)).flatten() {
            let restore = |ids: Vec<u32>| ids.iter().map(|&id| true_ids[id as usize] as u32).collect();
            return Ok(self.encode(&tokenizer, texts)?.into_iter().map(restore).collect());
        }
        let load = || tokenizers::from_file(&self.file).map_err(|error| error.to_string());
        self.encode(self.whole.get_or_init(load).as_ref()?, texts)
    }

    fn encode(&self, tokenizer: &Tokenizer, texts: &[String]) -> Result<Vec<Vec<u32>>, String> {
        let mut truncation = TruncationParams::default();
        truncation.max_length = self.most;
        let options = EncodeOptions::default().without_padding().with_truncation(truncation);
        let encodings =
            tokenizer.encode(texts.to_vec(), &options).wait().map_err(|error| error.to_string())?;
        Ok(encodings.iter().map(|encoding| encoding.ids().to_vec()).collect())
    }

    /// A reduced tokenizer that splits `texts` as the full one would, with the full vocabulary's id for
    /// each of its pieces. `None` unless the tokenizer is of XLM-RoBERTa's kind.
    fn cut_down_to(&self, texts: &[String]) -> Option<(Tokenizer, Vec<usize>)> {
        let json = std::fs::read_to_string(&self.file).ok()?;
        let file: File = serde_json::from_str(&json).ok()?;
        let pieces = &file.model.vocab;
        if !pieces.iter().take(SPECIAL.len()).map(|piece| &piece.0).eq(SPECIAL) {
            return None;
        }
        // An unknown character is scored from the rarest piece.
        let rarest = (0..pieces.len()).min_by(|&a, &b| pieces[a].1.total_cmp(&pieces[b].1))?;
        let added = file.added_tokens.iter().filter_map(|token| Some(token["id"].as_u64()? as usize));
        let mut kept: Vec<usize> = (0..SPECIAL.len()).chain(added).chain([rarest]).collect();
        let (bare, _) = file.with_only(kept.clone())?;
        let normalise = |text: &String| {
            Some(format!("▁{}", tokenizers::pipeline::normalize_all(bare.get_normalizers(), text).ok()?))
        };
        let text = texts.iter().map(normalise).collect::<Option<String>>()?;
        let characters: HashSet<char> = text.chars().collect();
        let occurs = |piece: &str| {
            piece.chars().last().is_some_and(|last| characters.contains(&last)) && text.contains(piece)
        };
        let occurring = pieces.iter().map(|piece| piece.0.trim_start_matches('▁')).enumerate();
        kept.extend(occurring.filter(|(_, piece)| piece.is_empty() || occurs(piece)).map(|(id, _)| id));
        file.with_only(kept)
    }
}

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    model: Unigram<'a>,
    added_tokens: Vec<Value>,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Unigram<'a> {
    #[serde(borrow)]
    vocab: Vec<Piece<'a>>,
    unk_id: usize,
}

#[derive(Deserialize, Serialize)]
struct Piece<'a>(#[serde(borrow)] Cow<'a, str>, f64);

impl File<'_> {
    fn with_only(&self, mut ids: Vec<usize>) -> Option<(Tokenizer, Vec<usize>)> {
        ids.sort();
        ids.dedup();
        let vocab: Vec<&Piece> = ids.iter().map(|&id| self.model.vocab.get(id)).collect::<Option<_>>()?;
        let mut added = self.added_tokens.clone();
        for token in &mut added {
            token["id"] = ids.binary_search(&(token["id"].as_u64()? as usize)).ok()?.into();
        }
        let mut file = self.rest.clone();
        file.insert("added_tokens".to_owned(), added.into());
        let model = serde_json::json!({ "type": "Unigram", "unk_id": self.model.unk_id, "vocab": vocab });
        file.insert("model".to_owned(), model);
        Some((tokenizers::from_str(&serde_json::to_string(&file).ok()?).ok()?, ids))
    }
}
