//! A model's change to a live file, as a list of replacements that leave the rest untouched.

use serde::Deserialize;
use serde_json::Value;

use renga_core::change::{endings, patch};
use renga_core::error::Result;
use renga_core::live::show::Shown;

use crate::language_model::{fault, schema};

pub(crate) const GUIDANCE: &str = "\
Make the smallest change that does it. In each of `edits`, `oldText` is copied exactly from the file and occurs \
in it once, and `newText` replaces it; an empty `oldText` adds `newText` at the end. `reason` tells the reviewer \
why, in one sentence. State only what you know or were shown.";

#[derive(Debug, Deserialize)]
pub struct Amendment {
    pub edits: Vec<Edit>,
    pub reason: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    pub old_text: String,
    pub new_text: String,
}

impl Amendment {
    pub fn schema(fewest_edits: usize) -> Value {
        let edit = schema::object([("oldText", schema::text(1000)), ("newText", schema::text(1900))]);
        schema::object([("edits", schema::list(edit, fewest_edits, 6)), ("reason", schema::text(300))])
    }

    pub fn apply(&self, live: &Shown) -> Result<Vec<u8>> {
        let (additions, replacements): (Vec<_>, Vec<_>) =
            self.edits.iter().partition(|edit| edit.old_text.is_empty());
        let replacements = replacements.iter().map(|edit| (edit.old_text.as_str(), edit.new_text.as_str()));
        let mut file = patch::replace(&live.file, replacements)?;
        for addition in additions.iter().map(|edit| edit.new_text.trim()).filter(|text| !text.is_empty()) {
            file = endings::with_paragraph(&file, addition);
        }
        if file == live.file { Err(fault("its edits change nothing")) } else { Ok(file.bytes.to_vec()) }
    }
}
