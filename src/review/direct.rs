//! A person's own writes, `remember` and `import`: validated, committed and revertible, with no wait.

use std::path::{Path, PathBuf};

use serde::Serialize;
use uuid::Uuid;

use super::draft::Versions;
use super::{Content, Draft, Workspace};
use crate::asset::{AssetRef, AssetType, Files, SKILL_FILE, path};
use crate::base::clock::Time;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::text::{one_line, secrets};
use crate::change::Change;
use crate::queue::{Action, Channel, History, Landing};
use crate::source::write::{Write, Writer, write_asset_to_source};
use crate::source::{View, folder, scan};
use crate::validate::{Finding, Level, Rule};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Replace an asset that exists.
    pub force: bool,
    pub allow: Vec<Rule>,
    pub reason: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    /// `None` if the asset was this way already, by other means.
    pub id: Option<Uuid>,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub path: PathBuf,
    pub stash_dir: PathBuf,
    pub commit: Option<String>,
    pub unchanged: bool,
    pub findings: Vec<Finding>,
}

/// An asset to write, with where it comes from. One that cannot be read is still reported by name.
pub struct Incoming {
    pub source: String,
    pub content: Result<(AssetRef, Content)>,
}

/// What `remember` is told.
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

impl Workspace {
    pub fn remember(&self, memory: &Memory, options: &Options) -> Result<Written> {
        if memory.text.trim_ascii().is_empty() {
            return Err(Error::new(
                Code::MissingRequiredArgument,
                "there is nothing to remember",
                "Give the text, or pipe it in.",
            ));
        }
        let fields = serde_json::to_value(memory).map_err(Error::bug)?;
        // JSON values are YAML too, and need no thought about quoting.
        let header: String = fields
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!("{key}: {value}\n"))
            .collect();
        let header = if header.is_empty() { header } else { format!("---\n{header}---\n") };
        let bytes = [header.as_bytes(), &memory.text].concat();
        let asset = match &memory.name {
            Some(name) => AssetRef::new(AssetType::Memory, name.strip_suffix(".md").unwrap_or(name))?,
            None => self.unused_memory(&memory.text, &bytes, self.now)?,
        };
        let incoming = Incoming { source: String::new(), content: Ok((asset, Content::main_file(bytes))) };
        self.write_directly(vec![incoming], "remember", options)?.remove(0).1
    }

    /// A name from the first words, numbered if another memory has it.
    fn unused_memory(&self, text: &[u8], content: &[u8], now: Time) -> Result<AssetRef> {
        let text = secrets::redact(&crate::base::text::decode(text)).to_lowercase();
        let words: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6).collect();
        let stem: String = words.join("-").chars().take(48).collect();
        let stem = if stem.is_empty() {
            now.date_naive().to_string()
        } else {
            stem.trim_end_matches('-').to_owned()
        };
        for number in 1.. {
            let asset = AssetRef::new(
                AssetType::Memory,
                &if number == 1 { stem.clone() } else { format!("{stem}-{number}") },
            )?;
            if folder::read_if_file(&self.stash.root().join(asset.main_path()))?
                .is_none_or(|file| *file.bytes == *content)
            {
                return Ok(asset);
            }
        }
        Err(Error::bug("no name is free"))
    }

    /// Writes every asset that passes, as one commit. Returns each one's source and result.
    pub fn write_directly(
        &self,
        incoming: Vec<Incoming>,
        generator: &str,
        options: &Options,
    ) -> Result<Vec<(String, Result<Written>)>> {
        let lock = self.lock()?;
        let writer = Writer::begin(&lock, self.repo()?, self.now)?;
        let mut view = View::strict(&self.stash);
        let mut writes = Vec::new();
        let mut results = Vec::new();
        for Incoming { source, content } in incoming {
            let result = content.and_then(|(asset, content)| {
                let draft = Draft {
                    reason: options.reason.clone(),
                    allow: options.allow.clone(),
                    ..Draft::new(asset, content, generator, Channel::Direct)
                };
                self.plan_direct(&writer, &mut view, &draft, options.force, &mut writes)
            });
            results.push((source, result));
        }
        if !writes.is_empty() {
            let commit = write_asset_to_source(writer, &self.queue, writes, Vec::new())?;
            let written = results
                .iter_mut()
                .filter_map(|(_, result)| result.as_mut().ok())
                .filter(|written| !written.unchanged);
            written.for_each(|written| written.commit.clone_from(&commit));
        }
        Ok(results)
    }

    fn plan_direct(
        &self,
        writer: &Writer,
        view: &mut View,
        draft: &Draft,
        force: bool,
        writes: &mut Vec<Write>,
    ) -> Result<Written> {
        let asset = &draft.asset;
        let Versions { before, after, .. } = self.versions(view, draft)?;
        let change = Change::between(&before, &after);
        let written = |id, findings| Written {
            id,
            asset: asset.clone(),
            path: self
                .stash
                .root()
                .join(after.keys().find(|path| asset.is_main_path(path)).unwrap_or(&asset.main_path())),
            stash_dir: self.stash.root().to_owned(),
            commit: None,
            unchanged: change.is_empty(),
            findings,
        };
        if change.is_empty() {
            writer.checkout().require_committed(asset, &change)?;
            return Ok(written(self.accepted_as(asset, &after)?, Vec::new()));
        }
        if !before.is_empty() && !force {
            let hint = "Replace it with --force, or give another --name.";
            return Err(Error::new(Code::ResourceAlreadyExists, format!("{asset} exists already"), hint));
        }
        let report = self.assess_change(view, asset, &change, &Files::new())?.report;
        let findings = report.findings().to_vec();
        let mut allowed: Vec<String> =
            report.at_level(Level::Error).map(|finding| finding.rule.name().to_owned()).collect();
        allowed.sort();
        allowed.dedup();
        let validated = report.approve(&draft.allow)?;
        if *validated.change() != change {
            return Err(Error::new(
                Code::UncommittedChanges,
                format!("{asset} was edited while renga was reading it"),
                "Run the command again.",
            ));
        }
        let submission = draft.submission(&change)?;
        let (id, subject) = (Uuid::new_v4(), (&submission).into());
        let submitted = self.event(id, &History::default(), Action::Submitted(submission));
        let accepted = self.event(
            id,
            &History::new(vec![submitted.clone()]),
            Action::Accepted(Landing { allowed, ..Landing::default() }),
        );
        writes.push(writer.prepare(validated, subject, vec![submitted, accepted])?);
        view.plan(asset, &change);
        Ok(written(Some(id), findings))
    }
}

/// What `import` finds at a path.
pub enum Found {
    One(Incoming),
    Tree(Vec<Incoming>),
}

/// A file, a skill's folder, or a tree of skills. `name` and `kind` replace what the path implies.
pub fn find_imports(source: &Path, name: Option<&str>, kind: Option<AssetType>) -> Result<Found> {
    let real = source.canonicalize().cannot("read", source)?;
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let one = |content| Found::One(Incoming { source: source.display().to_string(), content });
    if !real.is_dir() {
        let is_skill_file = name_of(source).eq_ignore_ascii_case(SKILL_FILE);
        let kind = kind.unwrap_or(if is_skill_file { AssetType::Skill } else { AssetType::Knowledge });
        let implied = match kind {
            AssetType::Script => name_of(source),
            _ if is_skill_file => name_of(real.parent().unwrap_or(&real)),
            _ => source.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        };
        let asset = AssetRef::new(kind, name.unwrap_or(&implied))?;
        return Ok(one(Content::from_path(&asset, source).map(|content| (asset, content))));
    }
    if scan::skill_file_in(source).is_some() {
        return Ok(one(read_skill(source, name.unwrap_or(&name_of(&real)))));
    }
    let dir = one_line(&source.to_string_lossy());
    if name.is_some() || kind.is_some_and(|kind| kind != AssetType::Skill) {
        return Err(Error::usage(
            format!("{dir} is not one skill, so --name and --type do not apply"),
            "Leave them out, or name one file or skill.",
        ));
    }
    let folders = scan::skill_folders(source)?;
    if folders.is_empty() {
        return Err(Error::new(
            Code::FileNotFound,
            format!("there is no {SKILL_FILE} in or below {dir}"),
            "Name a file, a skill's folder, or a folder of skills.",
        ));
    }
    // Agents look one level down, so each skill keeps only the name of its own folder.
    let mut taken = std::collections::HashMap::new();
    let incoming = |folder: &String| {
        let (place, name) = (source.join(folder), path::split(folder).1);
        let content = match taken.entry(path::fold(name)).or_insert(folder.clone()) {
            first if first == folder => read_skill(&place, name),
            first => Err(Error::new(
                Code::ResourceAlreadyExists,
                format!("{} has the same name as {}", one_line(folder), one_line(first)),
                "Import it by itself, with --name.",
            )),
        };
        Incoming { source: place.display().to_string(), content }
    };
    Ok(Found::Tree(folders.iter().map(incoming).collect()))
}

/// A skill that was cloned has its own `.git`, which is no part of it.
fn read_skill(dir: &Path, name: &str) -> Result<(AssetRef, Content)> {
    let asset = AssetRef::new(AssetType::Skill, name)?;
    let files = folder::read_skill(&asset, dir, |path| path == ".git")?;
    Ok((asset, Content::whole(files)))
}
