//! Reads the YAML at the top of a Markdown file. Nothing here writes it back.
//!
//! Agents load front matter that is not valid YAML, so when the parser gives up, the keys are
//! read line by line, as they do.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::limits;

#[derive(Debug, Default)]
pub struct Document<'a> {
    pub front_matter: Option<FrontMatter<'a>>,
    pub body: &'a str,
}

#[derive(Debug)]
pub struct FrontMatter<'a> {
    source: &'a str,
    pub fields: Map<String, Value>,
    pub fault: Option<Fault>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    NotYaml { line: usize },
    RepeatedKey { key: String, line: usize },
    OverLimit,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        match split(text) {
            Some((source, body)) => Self { front_matter: Some(FrontMatter::parse(source)), body },
            None => Self { front_matter: None, body: text },
        }
    }

    /// The description, or else the first line of prose.
    pub fn summary(&self) -> String {
        let described = self.front_matter.as_ref().and_then(|matter| matter.text("description"));
        described.unwrap_or_else(|| {
            let mut lines = self.body.lines().map(str::trim).filter(|line| !line.is_empty());
            let first =
                lines.clone().find(|line| !line.starts_with(['#', '-', '`'])).or_else(|| lines.next());
            first.unwrap_or_default().chars().take(200).collect()
        })
    }

    /// The tags, from `tags` or `metadata.tags`, which may be a list or a comma-separated string.
    pub fn tags(&self) -> Vec<String> {
        let fields = self.front_matter.as_ref().map(|matter| &matter.fields);
        let tags =
            fields.and_then(|fields| fields.get("tags").or_else(|| fields.get("metadata")?.get("tags")));
        let items = tags
            .map(|tags| tags.as_array().map_or(std::slice::from_ref(tags), Vec::as_slice))
            .unwrap_or_default();
        let words = items
            .iter()
            .filter_map(Value::as_str)
            .flat_map(|item| item.split(','))
            .map(|tag| tag.trim_matches([' ', '[', ']']));
        words.filter(|tag| !tag.is_empty()).map(str::to_owned).collect()
    }
}

/// Splits `text` into its front matter, exactly as written and with its fences, and its body.
pub fn head_and_body(text: &str) -> (&str, &str) {
    text.split_at(text.len() - Document::parse(text).body.len())
}

fn split(text: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let start = lines.next().filter(|line| is_fence(line))?.len();
    let mut end = start;
    for line in lines {
        if is_fence(line) {
            return Some((&text[start..end], &text[end + line.len()..]));
        }
        end += line.len();
    }
    None
}

impl<'a> FrontMatter<'a> {
    fn parse(source: &'a str) -> Self {
        let (fields, fault) = match parse_yaml(source) {
            Ok(fields) => (fields, None),
            Err(fault @ Fault::NotYaml { .. }) => {
                (parse_lines(source), Some(repeated_key(source).unwrap_or(fault)))
            }
            Err(fault) => (parse_lines(source), Some(fault)),
        };
        Self { source, fields, fault }
    }

    /// A key's value, if it is a scalar that is not blank.
    pub fn text(&self, key: &str) -> Option<String> {
        let text = match self.fields.get(key)? {
            Value::String(text) => text.trim().to_owned(),
            // Keep `12.50` and `yes` as written, not as YAML would normalise them.
            Value::Number(_) | Value::Bool(_) => self.as_written(key)?,
            _ => return None,
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// A key's raw value, read line by line without the YAML parser.
    pub(crate) fn as_written(&self, key: &str) -> Option<String> {
        Some(parse_lines(self.source).get(key)?.as_str()?.to_owned())
    }

    /// The line of the file that a key is on.
    pub fn line_of(&self, key: &str) -> usize {
        keys(self.source).find(|(name, _)| *name == key).map_or(1, |(_, line)| line)
    }
}

/// Parser options with tight limits, since aliases can expand a few lines of YAML to gigabytes.
pub(crate) fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: limits::FRONT_MATTER_DEPTH,
            max_aliases: limits::FRONT_MATTER_ALIASES,
            max_anchors: limits::FRONT_MATTER_ALIASES,
            max_nodes: 20_000,
            max_events: 50_000,
            max_total_scalar_bytes: 4 * limits::FRONT_MATTER_BYTES,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
        with_snippet: false,
    }
}

fn parse_yaml(source: &str) -> Result<Map<String, Value>, Fault> {
    if source.len() > limits::FRONT_MATTER_BYTES {
        return Err(Fault::OverLimit);
    }
    let parsed: Result<Option<Map<String, Value>>, _> =
        serde_saphyr::from_str_with_options(source, yaml_options());
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        use serde_saphyr::Error;
        let line = error.location().map_or(1, |location| location.line() as usize) + 1;
        match error {
            Error::DuplicateMappingKey { key, .. } => {
                Fault::RepeatedKey { key: key.unwrap_or_default(), line }
            }
            Error::Budget { .. } => Fault::OverLimit,
            // A limit that is reached during alias expansion is reported only in the error's text.
            other if ["budget", "limit"].iter().any(|word| other.to_string().contains(word)) => {
                Fault::OverLimit
            }
            _ => Fault::NotYaml { line },
        }
    })
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '#', '-']))?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    (!key.is_empty() && !key.contains(' ')).then_some((key, value))
}

fn keys(source: &str) -> impl Iterator<Item = (&str, usize)> {
    let numbered = source.lines().zip(2..);
    numbered.filter_map(|(line, number)| Some((key_and_value(line)?.0, number)))
}

fn repeated_key(source: &str) -> Option<Fault> {
    let mut seen = HashSet::new();
    let (key, line) = keys(source).find(|(key, _)| !seen.insert(*key))?;
    Some(Fault::RepeatedKey { key: key.to_owned(), line })
}

fn parse_lines(source: &str) -> Map<String, Value> {
    let mut entries: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in source.lines() {
        match (key_and_value(line), entries.last_mut()) {
            (Some((key, value)), _) => {
                let is_block_header = matches!(value.trim(), ">" | "|" | ">-" | "|-" | ">+" | "|+");
                entries.push((key, if is_block_header { Vec::new() } else { vec![value.trim()] }));
            }
            (None, Some((_, lines))) if !line.starts_with('#') => lines.push(line.trim()),
            (None, _) => {}
        }
    }
    let field = |(key, lines): (&str, Vec<&str>)| {
        let joined = lines.join(" ");
        let text = joined.trim();
        let unquoted = ['"', '\''].iter().find_map(|&quote| {
            text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote))
        });
        (key.to_owned(), Value::from(unquoted.unwrap_or(text)))
    };
    entries.into_iter().map(field).collect()
}
