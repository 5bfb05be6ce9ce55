//! Submitting many proposals from JSON Lines. A bad line is reported, and the others are still queued.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};

use super::submit::{Submitted, queue_draft};
use super::versions::path_in;
use super::{Content, Draft, NewFile};
use crate::asset::AssetRef;
use crate::error::{Code, Result};
use crate::json::{self, invalid};
use crate::proposer::Proposer;
use crate::queue::{Channel, Evidence};
use crate::stash::View;
use crate::{Reader, limits, text};

/// An open transaction blocks other writers, so a long batch is stored in parts.
const LINES_PER_TRANSACTION: usize = 1000;

/// The values for the fields that a line leaves out.
#[derive(Clone, Debug)]
pub struct Defaults {
    pub generator: String,
    pub confidence: Option<f64>,
    pub reason: Option<String>,
    pub profile: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    #[serde(rename = "ref")]
    asset: String,
    content: Option<String>,
    files: Option<LineFiles>,
    patch: Option<String>,
    #[serde(default)]
    delete: bool,
    base: Option<String>,
    generator: Option<String>,
    confidence: Option<f64>,
    reason: Option<String>,
    #[serde(default)]
    evidence: LineEvidence,
    profile: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct LineFile {
    path: Option<String>,
    content: Option<String>,
    base64: Option<String>,
    executable: Option<bool>,
}

/// A map from each path to its text or to an object, or a list of objects that have a `path`. It is
/// read as a list either way, so that a path which is given twice is noticed.
#[derive(Default)]
struct LineFiles(Vec<(Option<String>, LineFile)>);

/// A file given as a string or as an object. Any other JSON value is refused without being buffered.
struct TextOrFile(LineFile);

impl<'de> Deserialize<'de> for TextOrFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(LineFile::default()))
    }
}

impl<'de> Visitor<'de> for TextOrFile {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a file's text, or an object")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(LineFile { content: Some(text.to_owned()), ..self.0 }))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        LineFile::deserialize(MapAccessDeserializer::new(map)).map(Self)
    }
}

/// Appends `item`, and fails as soon as the list has more than `most`. A short JSON item can take many
/// times its size in memory.
fn push_within<T, E: serde::de::Error>(list: &mut Vec<T>, item: T, most: usize, noun: &str) -> Result<(), E> {
    list.push(item);
    if list.len() > most { Err(E::custom(format!("it is over the limit of {most} {noun}"))) } else { Ok(()) }
}

#[derive(Default)]
struct LineEvidence(Vec<Evidence>);

impl<'de> Deserialize<'de> for LineEvidence {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for LineEvidence {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of texts")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element()? {
            push_within(&mut self.0, item, limits::EVIDENCE_ITEMS, "pieces of evidence")?;
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for LineFiles {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for LineFiles {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((path, TextOrFile(file))) = map.next_entry()? {
            push_within(&mut self.0, (Some(path), file), limits::PROPOSAL_FILES, "files")?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(file) = list.next_element()? {
            push_within(&mut self.0, (None, file), limits::PROPOSAL_FILES, "files")?;
        }
        Ok(self)
    }
}

/// Queues a proposal for each line that is not blank, and returns each line's number and result.
pub fn submit_batch(
    proposer: &Proposer,
    bytes: &[u8],
    defaults: &Defaults,
) -> Result<Vec<(usize, Result<Submitted>)>> {
    let text = text::decode(bytes);
    let lines = || (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    if lines().nth(limits::BATCH_LINES).is_some() {
        return Err(limits::exceeded("the batch", format!("{} lines", limits::BATCH_LINES)));
    }
    let is_intact = text::decode_exactly(bytes).is_some();
    let view = View::strict(&proposer.stash);
    let submit = |line: &str| {
        if !is_intact && line.contains(char::REPLACEMENT_CHARACTER) {
            return Err(invalid("it is not UTF-8", "Save the batch as UTF-8."));
        }
        let draft = draft_of(proposer, json::parse_line(line.trim_start_matches('\u{FEFF}'))?, defaults)?;
        queue_draft(proposer, &view, &draft)
    };
    let mut results = Vec::new();
    for part in lines().collect::<Vec<_>>().chunks(LINES_PER_TRANSACTION) {
        proposer.queue.write(|| {
            for (number, line) in part {
                match submit(line) {
                    Err(error) if matches!(error.code, Code::IoFailed | Code::QueueDamaged) => {
                        return Err(error);
                    }
                    result => results.push((*number, result)),
                }
            }
            Ok(())
        })?;
    }
    Ok(results)
}

fn draft_of(reader: &Reader, line: Line, defaults: &Defaults) -> Result<Draft> {
    let asset = reader.stash.parse_ref(&line.asset)?;
    let content = match (line.content, line.files, line.patch, line.delete) {
        (Some(text), None, None, false) => Content::main_file(text),
        (None, Some(files), None, false) => Content::Whole(files_of(&asset, files)?),
        (None, None, Some(patch), false) => Content::Patch(patch),
        (None, None, None, true) => Content::Delete,
        (None, None, None, false) => {
            return Err(invalid(
                "the field `content` is missing",
                "Give `content`, `files`, `patch` or `delete`.",
            ));
        }
        _ => {
            return Err(invalid(
                "it has more than one of `content`, `files`, `patch` and `delete`",
                "Keep one.",
            ));
        }
    };
    Ok(Draft {
        base: line.base,
        confidence: line.confidence.or(defaults.confidence),
        reason: line.reason.or_else(|| defaults.reason.clone()),
        evidence: line.evidence.0,
        profile: line.profile.or_else(|| defaults.profile.clone()),
        ..Draft::new(asset, content, line.generator.as_ref().unwrap_or(&defaults.generator), Channel::Cli)
    })
}

fn files_of(asset: &AssetRef, LineFiles(entries): LineFiles) -> Result<BTreeMap<String, NewFile>> {
    const HINT: &str =
        r#"Write `files` as {"SKILL.md": "…", "run.sh": {"content": "…", "executable": true}}."#;

    let mut new_files = BTreeMap::new();
    for (path, file) in entries {
        let path = path.or(file.path).ok_or_else(|| invalid("a file has no `path`", HINT))?;
        let bytes = match (file.content, file.base64) {
            (Some(text), None) => text.into_bytes(),
            (None, Some(code)) => BASE64_STANDARD
                .decode(code)
                .map_err(|error| invalid(format!("bad `base64`: {error}"), HINT))?,
            _ => return Err(invalid("each file needs either `content` or `base64`", HINT)),
        };
        if new_files.insert(path_in(asset, &path), NewFile { bytes, executable: file.executable }).is_some() {
            return Err(invalid(format!("{} is given twice", text::one_line(&path)), "Keep one."));
        }
    }
    Ok(new_files)
}
