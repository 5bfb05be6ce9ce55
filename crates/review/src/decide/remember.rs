//! Saving a person's own memory.

use serde::Serialize;

use renga_core::asset::front_matter::Document;
use renga_core::asset::{AssetRef, AssetType};
use renga_core::error::{Code, Error, Result};
use renga_core::privacy::secrets;
use renga_core::propose::Content;
use renga_core::stash::folder;
use renga_core::{Reader, text};

use super::direct::{Incoming, WriteOptions, Written, write_directly};
use crate::decider::Decider;

/// A memory to save. The fields that serialize become its front matter.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Memory {
    #[serde(skip)]
    pub text: Vec<u8>,
    #[serde(skip)]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
}

pub fn remember(decider: &Decider, memory: &Memory, options: &WriteOptions) -> Result<Written> {
    if memory.text.trim_ascii().is_empty() {
        return Err(Error::new(
            Code::MissingRequiredArgument,
            "there is nothing to remember",
            "Give the text, or pipe it in.",
        ));
    }
    let fields = serde_json::to_value(memory).map_err(Error::bug)?;
    // JSON values are valid YAML, so they need no further quoting.
    let header: String =
        fields.as_object().into_iter().flatten().map(|(key, value)| format!("{key}: {value}\n")).collect();
    if !header.is_empty() && Document::parse(&text::decode(&memory.text)).front_matter.is_some() {
        let hint = "Put those fields in the text's front matter, and leave out the flags.";
        return Err(Error::usage(
            "the text has front matter of its own, and the flags would add a second",
            hint,
        ));
    }
    let header = if header.is_empty() { header } else { format!("---\n{header}---\n") };
    let bytes = [header.as_bytes(), &memory.text].concat();
    let asset = match &memory.name {
        Some(name) => {
            decider.policy.layout.place(AssetType::Memory, name.strip_suffix(".md").unwrap_or(name))?
        }
        None => unused_memory(decider, &memory.text, &bytes)?,
    };
    let incoming = Incoming { source: String::new(), content: Ok((asset, Content::main_file(bytes))) };
    write_directly(decider, vec![incoming], "remember", options)?.remove(0).1
}

/// A ref made from the memory's first words, numbered if a different memory already has it.
fn unused_memory(reader: &Reader, text: &[u8], content: &[u8]) -> Result<AssetRef> {
    let stem = text::slug(&secrets::redact(&text::decode(text)));
    let stem = if stem.is_empty() { reader.now.date_naive().to_string() } else { stem };
    for name in text::numbered(&stem) {
        let asset = reader.policy.layout.place(AssetType::Memory, &name)?;
        if folder::read_if_file(&reader.stash.root().join(asset.main_path()))?
            .is_none_or(|file| *file.bytes == *content)
        {
            return Ok(asset);
        }
    }
    Err(Error::bug("no name is free"))
}
