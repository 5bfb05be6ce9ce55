//! A new asset as a generator describes it. Code, never a model, writes the front matter, so no
//! answer can add a key that runs commands.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;

use renga_core::asset::{AssetRef, AssetType, path};
use renga_core::error::Result;
use renga_core::limits;
use renga_core::text::{self, one_line};

use crate::language_model::{fault, schema};

pub(crate) const GUIDANCE: &str = "\
`description` is one or two sentences: what it does, and when to use it. `steps` are in order; each is an \
instruction in Markdown, with the exact command where there is one. `notes` are pitfalls, and may be empty. Be \
specific and brief. State only what you know or were shown: one invented fact misleads every later reader.";

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Outline {
    pub description: String,
    pub steps: Vec<String>,
    #[serde(default)]
    pub notes: Vec<String>,
}

impl Outline {
    pub fn fields() -> [(&'static str, Value); 3] {
        [
            ("description", schema::text(500)),
            ("steps", schema::list(schema::text(800), 1, 12)),
            ("notes", schema::list(schema::text(400), 0, 4)),
        ]
    }

    pub(crate) fn is_complete(&self) -> bool {
        !self.description.trim().is_empty() && self.steps.iter().any(|step| !step.trim().is_empty())
    }

    /// Renders the asset's main file. Fails if there is no description or no step.
    pub fn render(&self, asset: &AssetRef, metadata: &[(&str, String)]) -> Result<String> {
        if !self.is_complete() {
            return Err(fault("it needs a description and at least one step"));
        }
        let mut text = front_matter(asset, &self.description, metadata);
        let _ = write!(text, "\n# {}\n\n{}", title(asset), numbered_list(&self.steps));
        if self.notes.iter().any(|note| !note.trim().is_empty()) {
            let _ = write!(text, "\n## Notes\n\n{}", bulleted_list(&self.notes));
        }
        Ok(text)
    }
}

/// The front matter of a new asset. Values are written as JSON strings, which are always valid YAML.
pub fn front_matter(asset: &AssetRef, description: &str, metadata: &[(&str, String)]) -> String {
    let quoted = |text: &str| Value::from(text::clip(&one_line(text), limits::DESCRIPTION_CHARS));
    let mut text = "---\n".to_owned();
    if matches!(asset.kind(), AssetType::Skill | AssetType::Agent) {
        let _ = writeln!(text, "name: {}", quoted(path::split(asset.name()).1));
    }
    let _ = writeln!(text, "description: {}", quoted(description));
    if !metadata.is_empty() {
        text.push_str("metadata:\n");
        text.extend(metadata.iter().map(|(key, value)| format!("  {key}: {}\n", quoted(value))));
    }
    text + "---\n"
}

/// A title made from the asset's name: `Deploy to staging` for `skills/deploy-to-staging`.
pub fn title(asset: &AssetRef) -> String {
    text::capitalised(&path::split(asset.name()).1.replace(['-', '_'], " "))
}

pub(crate) fn numbered_list(items: &[String]) -> String {
    list(items, |number| format!("{number}. "))
}

pub(crate) fn bulleted_list(items: &[String]) -> String {
    list(items, |_| "- ".to_owned())
}

fn list(items: &[String], marker: impl Fn(usize) -> String) -> String {
    let item = |(number, item): (usize, &String)| {
        let marker = marker(number);
        // A model may number its own steps.
        let own_number = item.trim().strip_prefix(&format!("{number}. "));
        let lines = own_number.unwrap_or(item).trim().lines().collect::<Vec<_>>();
        format!("{marker}{}\n", lines.join(&format!("\n{}", " ".repeat(marker.len()))))
    };
    (1..).zip(items.iter().filter(|item| !item.trim().is_empty())).map(item).collect()
}
