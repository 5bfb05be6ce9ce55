//! A draft: a proposal as submitted, before it is validated and stored.

use std::collections::BTreeMap;
use std::path::Path;

use super::fields::{check_fields, require_reason};
use crate::asset::{AssetRef, AssetType, File, Files};
use crate::change::Change;
use crate::error::{Error, Result};
use crate::queue::{Channel, Evidence, Generator, RunTag, Submission};
use crate::stash::folder;
use crate::validate::Rule;

/// New bytes for a file. With no `executable`, it keeps the mode of the file that it replaces.
#[derive(Clone, Debug)]
pub struct NewFile {
    pub bytes: Vec<u8>,
    pub executable: Option<bool>,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Replaces one file: the main file, unless a path inside the skill is given.
    File(Option<String>, NewFile),
    /// Replaces the whole asset. Paths start at the stash's root.
    Whole(BTreeMap<String, NewFile>),
    Patch(String),
    /// `(old, new)` replacements in one file: the main file, unless a path inside the skill is given.
    Edits(Option<String>, Vec<(String, String)>),
    Delete,
}

impl Content {
    pub fn main_file(bytes: impl Into<Vec<u8>>) -> Self {
        Self::File(None, NewFile { bytes: bytes.into(), executable: None })
    }

    pub fn whole(files: Files) -> Self {
        let new = |(path, file): (String, File)| {
            (path, NewFile { bytes: file.bytes.to_vec(), executable: Some(file.executable) })
        };
        Self::Whole(files.into_iter().map(new).collect())
    }

    /// Reads content from disk. A file replaces the main file, and a folder replaces the whole skill.
    pub fn from_path(asset: &AssetRef, source: &Path) -> Result<Self> {
        if !source.is_dir() {
            let file = folder::read_file(source)?;
            let executable = (asset.kind() == AssetType::Script && file.executable).then_some(true);
            return Ok(Self::File(None, NewFile { bytes: file.bytes.to_vec(), executable }));
        }
        if !asset.is_skill() {
            return Err(Error::usage(
                format!("{} is a folder, but {asset} is one file", source.display()),
                "Name the file.",
            ));
        }
        Ok(Self::whole(folder::read_skill(asset, source, |_| false)?))
    }
}

#[derive(Clone, Debug)]
pub struct Draft {
    pub asset: AssetRef,
    pub content: Content,
    /// A git revision, or the `revision` that `show` gave. With `None`, the base is what is live.
    pub base: Option<String>,
    pub generator: Generator,
    pub channel: Channel,
    pub confidence: Option<f64>,
    pub reason: Option<String>,
    pub evidence: Vec<Evidence>,
    pub profile: Option<String>,
    pub run: Option<RunTag>,
    /// Rules that a person overrules.
    pub allow: Vec<Rule>,
}

impl Draft {
    pub fn new(asset: AssetRef, content: Content, generator: &str, channel: Channel) -> Self {
        Self {
            asset,
            content,
            base: None,
            generator: generator.into(),
            channel,
            confidence: None,
            reason: None,
            evidence: Vec::new(),
            profile: None,
            run: None,
            allow: Vec::new(),
        }
    }

    pub fn submission(&self, change: &Change) -> Result<Submission> {
        require_reason(&self.allow, self.reason.as_deref())?;
        let submission = Submission {
            confidence: self.confidence,
            reason: self.reason.clone().filter(|reason| !reason.trim().is_empty()),
            evidence: self.evidence.clone(),
            profile: self.profile.clone(),
            run: self.run.clone(),
            ..Submission::new(self.asset.clone(), change, &self.generator, self.channel)
        };
        check_fields(&submission).map(|()| submission)
    }
}
