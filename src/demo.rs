//! A scratch stash with a morning's queue, from the embedded `stash/`, `proposals/` and `logs/`.

use std::fs;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use include_dir::{Dir, DirEntry, include_dir};
use serde::Deserialize;

use crate::asset::{AssetRef, File, Files, path};
use crate::base::disk;
use crate::base::error::{Code, Error, IoContext, Result};
use crate::queue::Channel;
use crate::recipe::remember::Remembering;
use crate::review::accept::Consent;
use crate::review::{Content, Draft, Run, Workspace, init};
use crate::source::git::command;
use crate::source::write::Hooks;
use crate::source::{Stash, folder};
use crate::usage::ingest;

static STASH: Dir = include_dir!("$CARGO_MANIFEST_DIR/stash");
const LOGS: &[u8] = include_bytes!("../logs/sample.jsonl");
static PROPOSALS: Dir = include_dir!("$CARGO_MANIFEST_DIR/proposals");

#[derive(Deserialize)]
struct Manifest {
    proposal: Vec<Sample>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Sample {
    #[serde(rename = "ref")]
    asset: AssetRef,
    /// A file or a folder in `proposals/`.
    from: String,
    generator: String,
    confidence: Option<f64>,
    reason: String,
    #[serde(default)]
    evidence: Vec<String>,
    hours_ago: u32,
    /// Accepted once all are queued, which is how another comes to conflict.
    #[serde(default)]
    accepted: bool,
}

pub fn require_empty(dir: &Path) -> Result<()> {
    if dir.is_file() || !folder::entries(dir)?.is_empty() {
        let message = format!("{} is not an empty folder", dir.display());
        return Err(Error::new(Code::ResourceAlreadyExists, message, "Name a new folder, or none."));
    }
    Ok(())
}

/// Builds the demo in `dir`, which must be new or empty, or else in a new temporary folder.
pub fn create(dir: Option<&Path>) -> Result<Stash> {
    let root: PathBuf = match dir {
        Some(dir) => require_empty(dir).map(|()| dir.to_owned())?,
        None => tempfile::Builder::new()
            .prefix("renga-demo-")
            .tempdir()
            .cannot("create", "a temporary folder")?
            .keep(),
    };
    fs::create_dir_all(&root).and_then(|()| STASH.extract(&root)).cannot("create", &root)?;
    // Its own repository and identity, so that it neither needs nor touches the user's.
    command::run(&root, &["init", "--quiet", "--initial-branch=main", "--template="])?;
    for (key, value) in [
        ("user.name", "renga demo"),
        ("user.email", "demo@renga.invalid"),
        ("commit.gpgsign", "false"),
        ("core.hooksPath", ".git/hooks"),
    ] {
        command::run(&root, &["config", key, value])?;
    }
    init::plan(&root)?.carry_out(Hooks::Run)?;

    let manifest = PROPOSALS.get_file("queue.toml").map_or(&[][..], |file| file.contents());
    let manifest: Manifest = toml_edit::de::from_slice(manifest).map_err(Error::bug)?;
    let mut workspace = Workspace::open(Stash::open(&root)?, Run::Real)?;
    let now = workspace.now;
    let mut to_accept = Vec::new();
    for sample in manifest.proposal {
        workspace.now = now - TimeDelta::hours(sample.hours_ago.into());
        let draft = Draft {
            confidence: sample.confidence,
            reason: Some(sample.reason),
            evidence: sample.evidence,
            ..Draft::new(
                sample.asset.clone(),
                content(&sample.asset, &sample.from)?,
                &sample.generator,
                Channel::Cli,
            )
        };
        let submitted = workspace.submit(&draft)?;
        to_accept.extend(sample.accepted.then_some(submitted.proposal.proposal));
    }
    let yaml = PROPOSALS.get_file("snapshot.yaml").map_or(&[][..], |file| file.contents());
    let request = Remembering {
        yaml,
        preferred: None,
        revises: None,
        intent: None,
        generator: "codex",
        channel: Channel::Cli,
    };
    to_accept
        .extend(workspace.remember_recipe(&request)?.proposal.map(|submitted| submitted.proposal.proposal));
    workspace.now = now;
    to_accept.iter().try_for_each(|proposal| workspace.accept(proposal, &Consent::default()).map(drop))?;
    // With a folder of its own work, the stash counts as a project's, and leaves the user's real logs alone.
    disk::replace(&root.join(".git/info/exclude"), b"/logs\n", 0o644)?;
    disk::replace(&root.join("logs/sample.jsonl"), LOGS, 0o644)?;
    workspace.ingest(&ingest::Request { paths: vec![root.join("logs")], ..Default::default() })?;
    Ok(workspace.stash)
}

fn content(asset: &AssetRef, from: &str) -> Result<Content> {
    match PROPOSALS.get_entry(from).ok_or_else(|| Error::bug(format!("proposals/{from} is not embedded")))? {
        DirEntry::File(file) => Ok(Content::main_file(file.contents())),
        DirEntry::Dir(dir) => {
            let mut files = Files::new();
            let mut folders = vec![dir];
            while let Some(folder) = folders.pop() {
                folders.extend(folder.dirs());
                for file in folder.files() {
                    let name = file.path().strip_prefix(from).unwrap_or(file.path()).to_string_lossy();
                    // Embedding drops the executable bit.
                    files.insert(
                        path::join(asset.as_str(), &name),
                        File::new(file.contents(), file.contents().starts_with(b"#!")),
                    );
                }
            }
            Ok(Content::whole(files))
        }
    }
}
