//! What a submitter hands over, and how it becomes a change against a base.

use std::collections::BTreeMap;
use std::path::Path;

use super::Workspace;
use super::listing::check_confidence;
use crate::asset::{AssetRef, AssetType, Digest, File, Files, Live, path};
use crate::base::error::{Code, Error, Result};
use crate::base::limits;
use crate::base::text::{hidden, one_line, secrets};
use crate::change::{Change, endings, patch};
use crate::queue::{Channel, Submission};
use crate::source::git::{Checkout, Trees};
use crate::source::{View, Want, folder};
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
    /// Old and new text, in one file as above.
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

    /// A file on disk replaces the main file, and a folder the whole skill.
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
    /// A git revision, or the `revision` that `show` gave. `None` is what is live.
    pub base: Option<String>,
    pub generator: String,
    pub channel: Channel,
    pub confidence: Option<f64>,
    pub reason: Option<String>,
    pub evidence: Vec<String>,
    pub profile: Option<String>,
    /// Rules that a person overrules.
    pub allow: Vec<Rule>,
}

impl Draft {
    pub fn new(asset: AssetRef, content: Content, generator: &str, channel: Channel) -> Self {
        Self {
            asset,
            content,
            base: None,
            generator: generator.to_owned(),
            channel,
            confidence: None,
            reason: None,
            evidence: Vec::new(),
            profile: None,
            allow: Vec::new(),
        }
    }

    pub(super) fn submission(&self, change: &Change) -> Result<Submission> {
        require_reason(&self.allow, self.reason.as_deref())?;
        let submission = Submission {
            confidence: self.confidence,
            reason: self.reason.clone().filter(|reason| !reason.trim().is_empty()),
            evidence: self.evidence.clone(),
            profile: self.profile.clone(),
            ..Submission::new(self.asset.clone(), change, &self.generator, self.channel)
        };
        check_fields(&submission).map(|()| submission)
    }
}

pub(super) fn require_reason(allow: &[Rule], reason: Option<&str>) -> Result<()> {
    if allow.is_empty() || reason.is_some_and(|reason| !reason.trim().is_empty()) {
        return Ok(());
    }
    Err(Error::new(
        Code::MissingRequiredArgument,
        "overruling a finding needs a reason",
        "Add --reason TEXT; it goes on the record.",
    ))
}

/// Everything about a proposal but its files.
pub(super) fn check_fields(submission: &Submission) -> Result<()> {
    submission.confidence.map(check_confidence).transpose()?;
    let generator = &submission.generator;
    if generator.trim().is_empty() || generator.chars().count() > limits::GENERATOR_CHARS {
        let message = format!("a generator's name has from 1 to {} characters", limits::GENERATOR_CHARS);
        return Err(Error::usage(message, "Use a short name, such as reflect."));
    }
    if generator.contains(['\n', '\t']) || !hidden::find(generator).is_empty() {
        let message =
            format!("the generator `{}` has a line break or a hidden character", one_line(generator));
        return Err(Error::usage(message, "Use a short name, such as reflect."));
    }
    if submission.evidence.len() > limits::EVIDENCE_ITEMS {
        return Err(limits::exceeded("the evidence", format!("{} items", limits::EVIDENCE_ITEMS)));
    }
    let named = [
        ("generator", Some(generator)),
        ("reason", submission.reason.as_ref()),
        ("profile", submission.profile.as_ref()),
        ("run", submission.run.as_ref()),
    ];
    let mut fields = named.into_iter().chain(submission.evidence.iter().map(|item| ("evidence", Some(item))));
    fields.try_for_each(|(name, text)| text.map_or(Ok(()), |text| check_note(name, text)))
}

/// Free text is stored, committed and synced too.
pub(super) fn check_note(name: &str, text: &str) -> Result<()> {
    if text.len() > limits::NOTE_BYTES {
        return Err(limits::exceeded(format!("the {name}"), limits::size(limits::NOTE_BYTES)));
    }
    secrets::find(text).first().map_or(Ok(()), |secret| {
        Err(Error::new(
            Code::InvalidProposal,
            format!("secret: the {name} holds what looks like {}", secret.what),
            "Leave it out.",
        ))
    })
}

/// The asset before and after a draft, as far as the draft needs it read.
pub(super) struct Versions {
    pub before: Files,
    pub after: Files,
    pub endings_adjusted: bool,
}

impl Workspace {
    pub(super) fn versions(&self, view: &View, draft: &Draft) -> Result<Versions> {
        let asset = &draft.asset;
        let want = if matches!(draft.content, Content::File(None, _) | Content::Edits(None, _)) {
            Want::MainFile
        } else {
            Want::Everything
        };
        let live = self.live(view, asset, want)?;
        let target = match &draft.content {
            Content::File(Some(name), _) | Content::Edits(Some(name), _) => path_in(asset, name),
            _ => live.main_path(asset),
        };
        self.require_usable(draft, &target, &live)?;
        let before = match &draft.base {
            Some(revision) => self.base(asset, &target, revision, &live)?,
            None => live.files,
        };
        let sent = apply(asset, &draft.content, &target, &before)?;
        let after = follow_endings(&before, sent.clone());
        Ok(Versions { endings_adjusted: after != sent, before, after })
    }

    /// Refuses where what is live would be the wrong base, or cannot be recorded as one.
    fn require_usable(&self, draft: &Draft, target: &str, live: &Live) -> Result<()> {
        if live.paths.is_empty() && self.stash.is_sparse() {
            Checkout::read(self.repo()?)?.require_checked_out(&self.stash.in_repository(target))?;
        }
        // An agent may have read the file long ago, and would undo whatever has changed since.
        if draft.channel == Channel::Mcp
            && matches!(draft.content, Content::File(..))
            && draft.base.is_none()
            && live.files.contains_key(target)
        {
            let message =
                format!("{} exists, so replacing it needs the revision that was read", one_line(target));
            return Err(Error::new(
                Code::MissingRequiredArgument,
                message,
                "Read it, and pass its `revision`.",
            ));
        }
        match live
            .paths
            .iter()
            .find(|path| matches!(draft.content, Content::Delete) && !live.files.contains_key(*path))
        {
            Some(link) => Err(Error::new(
                Code::InvalidProposal,
                format!(
                    "{}:1: unsafe-path: it is a link or a repository, which renga cannot back up",
                    one_line(link)
                ),
                "Remove it with git first.",
            )),
            None => Ok(()),
        }
    }

    fn base(&self, asset: &AssetRef, target: &str, revision: &str, live: &Live) -> Result<Files> {
        let mut files = live.files.clone();
        let digest = revision.parse::<Digest>().ok();
        if digest.is_some() && files.get(target).map(File::digest) == digest {
            return Ok(files);
        }
        let executable = files.get(target).is_some_and(|file| file.executable);
        let mut file = digest
            .map(|digest| self.queue.get(digest))
            .transpose()?
            .flatten()
            .map(|bytes| File::new(bytes, executable));
        if file.is_none() {
            let repo = self.repo()?;
            let checkout = Checkout::read(repo)?;
            let (Some(digest), Err(_)) = (digest, repo.resolve(revision)) else {
                return checkout.asset_in(&Trees::of(repo, Some(repo.resolve(revision)?))?, asset, live);
            };
            for commit in repo.commits_touching(&self.stash.repository_path(asset, target)?, 100)? {
                file = checkout
                    .asset_in(&Trees::of(repo, Some(commit))?, asset, live)?
                    .remove(target)
                    .filter(|file| file.digest() == digest);
                if file.is_some() {
                    break;
                }
            }
        }
        let file = file.ok_or_else(|| {
            Error::usage(
                format!("{target} has no revision {revision:.12} on record"),
                "Read it again, and make the change to what is live now.",
            )
        })?;
        files.insert(target.to_owned(), file);
        Ok(files)
    }
}

/// A file's path from the stash's root, given from there or from the asset's own folder.
pub(super) fn path_in(asset: &AssetRef, name: &str) -> String {
    let name = name.strip_prefix("./").unwrap_or(name);
    if asset.owns(name) || name.starts_with('/') { name.to_owned() } else { path::join(asset.folder(), name) }
}

/// `before` with `content` applied. `target` is the file that content for one file is for.
pub(super) fn apply(asset: &AssetRef, content: &Content, target: &str, before: &Files) -> Result<Files> {
    let missing = |what: &str| {
        Error::new(
            Code::AssetNotFound,
            format!("there is no {} to change", one_line(what)),
            "Find what is there with `renga search`.",
        )
    };
    let file = |path: &str, new: &NewFile| {
        let executable = new.executable.unwrap_or_else(|| before.get(path).is_some_and(|old| old.executable));
        File::new(new.bytes.as_slice(), executable)
    };
    let with = |file: File| before.clone().into_iter().chain([(target.to_owned(), file)]).collect::<Files>();
    Ok(match content {
        Content::File(_, new) => with(file(target, new)),
        Content::Edits(_, edits) => {
            let old = before.get(target).ok_or_else(|| missing(target))?;
            with(patch::replace(old, edits.iter().map(|(old, new)| (old.as_str(), new.as_str())))?)
        }
        Content::Patch(text) => patch::apply(asset, target, before, text)?,
        Content::Delete if before.is_empty() => return Err(missing(asset.as_str())),
        Content::Delete => Files::new(),
        Content::Whole(files) if !files.keys().any(|path| asset.is_main_path(path)) => {
            let message = format!(
                "{}:1: missing-main-file: these files replace all of {asset}, and this one is not among them",
                asset.main_path()
            );
            return Err(Error::new(
                Code::InvalidProposal,
                message,
                "Include it. To delete the asset, use --delete.",
            ));
        }
        Content::Whole(files) => {
            // The main file keeps the spelling that it has.
            let place = |path: &String| {
                if asset.is_main_path(path) && before.contains_key(target) && !files.contains_key(target) {
                    target.to_owned()
                } else {
                    path.clone()
                }
            };
            files.iter().map(|(path, new)| (place(path), file(&place(path), new))).collect()
        }
    })
}

pub(super) fn follow_endings(before: &Files, mut after: Files) -> Files {
    for (path, new) in &mut after {
        if let Some(old) = before.get(path) {
            *new = endings::follow(old, new.clone());
        }
    }
    after
}
