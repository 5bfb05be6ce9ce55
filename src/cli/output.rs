//! Results for programs, and errors for anyone.

use std::ffi::OsString;
use std::io::Write;

use clap::ValueEnum;
use serde::Serialize;
use serde_json::Value;

use renga_core::error::{Error, Result};
use renga_core::text::hidden;

use super::environment::environment;
use super::line::{BAD, DIM, Line, PLAIN};
use super::page::{Page, write_stdout};

/// The version of the JSON's shapes. Adding a field does not raise it.
pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "")]
    Text,
    Json,
    Jsonl,
    Yaml,
    Github,
    #[value(alias = "md")]
    Markdown,
}

impl Format {
    pub fn is_data(self) -> bool {
        matches!(self, Self::Json | Self::Jsonl | Self::Yaml)
    }

    /// The format that a command line asks for, when it cannot be parsed as a whole.
    pub fn guess(arguments: &[OsString]) -> Self {
        let words: Vec<&str> =
            arguments.iter().filter_map(|word| word.to_str()).flat_map(|word| word.splitn(2, '=')).collect();
        let flagged =
            words.iter().skip_while(|word| **word != "--format").nth(1).map(|name| (*name).to_owned());
        let name = words.contains(&"--json").then(|| "json".to_owned()).or(flagged).or_else(|| {
            environment().raw("RENGA_FORMAT").and_then(std::ffi::OsStr::to_str).map(str::to_owned)
        });
        name.and_then(|name| Self::from_str(&name, true).ok()).unwrap_or(Self::Text)
    }
}

/// `value`'s fields and then those of `more`.
pub fn with_fields(value: impl Serialize, more: Value) -> Value {
    let mut value = serde_json::to_value(value).unwrap_or_default();
    if let (Some(fields), Value::Object(more)) = (value.as_object_mut(), more) {
        fields.extend(more);
    }
    value
}

/// A list whose items are turned into JSON one at a time, so that a long one is never held twice.
pub struct Each<'a, T, F>(pub &'a [T], pub F);

impl<T, F: Fn(&T) -> Value> Serialize for Each<'_, T, F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(&self.1))
    }
}

pub fn write_data(format: Format, data: &impl Serialize) -> Result<()> {
    write_stdout(encode(format, data)?.as_bytes())
}

fn encode(format: Format, data: &impl Serialize) -> Result<String> {
    let json = if format == Format::Jsonl {
        serde_json::to_string(data)
    } else {
        serde_json::to_string_pretty(data)
    };
    let json = json.map_err(Error::bug)? + "\n";
    if format == Format::Yaml {
        let yaml = serde_saphyr::to_string(&serde_json::from_str::<Value>(&json).map_err(Error::bug)?)
            .map_err(Error::bug)?;
        // JSON is YAML too, and can escape what a plain scalar cannot.
        if hidden::find(&yaml).is_empty() {
            return Ok(yaml);
        }
    }
    Ok(escape_hidden(json))
}

/// JSON escapes only the first 32 control characters, and is often read on a terminal.
fn escape_hidden(json: String) -> String {
    let is_hidden = |c: char| c >= '\u{7F}' && hidden::kind_of(c).is_some();
    if (json.is_ascii() && !json.contains('\u{7F}')) || !json.contains(is_hidden) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_hidden(character) {
            escaped.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

pub fn report(format: Format, error: &Error) {
    if let Some(Ok(data)) = format.is_data().then(|| encode(format, &error.to_json())) {
        let _ = std::io::stderr().write_all(data.as_bytes());
        return;
    }
    let mut page = Page::default();
    let mut lines = error.message.lines();
    page.push(Line::of(BAD, "error: ").and(PLAIN, lines.next().unwrap_or_default()));
    lines.for_each(|line| page.push(Line::of(PLAIN, line)));
    page.push(Line::of(DIM, "hint: ").and(PLAIN, error.remedy.to_string()));
    page.print_notice();
}
