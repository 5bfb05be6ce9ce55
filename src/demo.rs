//! A scratch stash with a morning's queue, from the embedded `stash/`, `proposals/` and `logs/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::TimeDelta;
use include_dir::{Dir, DirEntry, include_dir};
use serde::Deserialize;

use renga_core::asset::{AssetRef, File, Files, path};
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::command;
use renga_core::progress::Silent;
use renga_core::propose::submit::submit;
use renga_core::propose::{Content, Draft};
use renga_core::queue::Channel;
use renga_core::stash::{Stash, folder};
use renga_core::system::disk;
use renga_core::{Environment, Run};
use renga_learn::recipe::remember::{Remembering, remember_recipe};
use renga_learn::usage::ingest::{self, ingest};
use renga_review::Hooks;
use renga_review::decide::accept::{Consent, accept};
use renga_review::upkeep::init;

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
pub fn create(env: &Arc<Environment>, dir: Option<&Path>) -> Result<Stash> {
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
    init::plan(env, &root)?.carry_out(Hooks::Run)?;

    let manifest = PROPOSALS.get_file("queue.toml").map_or(&[][..], |file| file.contents());
    let manifest: Manifest = toml_edit::de::from_slice(manifest).map_err(Error::bug)?;
    let mut decider = renga_review::open(Stash::open(env, &root)?, Run::Real, &Silent)?;
    let now = decider.now;
    let mut to_accept = Vec::new();
    for sample in manifest.proposal {
        decider.now = now - TimeDelta::hours(sample.hours_ago.into());
        let draft = Draft {
            confidence: sample.confidence,
            reason: Some(sample.reason),
            evidence: sample.evidence.into_iter().map(Into::into).collect(),
            ..Draft::new(
                sample.asset.clone(),
                content(&sample.asset, &sample.from)?,
                &sample.generator,
                Channel::Cli,
            )
        };
        let submitted = submit(&decider, &draft)?;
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
        .extend(remember_recipe(&decider, &request)?.proposal.map(|submitted| submitted.proposal.proposal));
    decider.now = now;
    to_accept.iter().try_for_each(|proposal| accept(&decider, proposal, &Consent::default()).map(drop))?;
    // With a folder of its own work, the stash counts as a project's, and leaves the user's real logs alone.
    disk::replace(&root.join(".git/info/exclude"), b"/logs\n", 0o644)?;
    disk::replace(&root.join("logs/sample.jsonl"), LOGS, 0o644)?;
    ingest(&decider, &ingest::IngestOptions { paths: vec![root.join("logs")], ..Default::default() })?;
    Ok(decider.stash.clone())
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
