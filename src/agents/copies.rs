//! The copies that `install` has made. A file is replaced or removed only while it is exactly what
//! renga wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::install::Outcome;
use crate::asset::{AssetRef, Files, path};
use crate::base::error::{Code, Error, IoContext, Result};
use crate::base::parallel;
use crate::base::{disk, failpoint};
use crate::queue::StoredFile;
use crate::review::Workspace;
use crate::source::folder;

const NOTE: &str = "installed";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub path: PathBuf,
    /// What each file may hold: two versions, if an update was interrupted.
    files: BTreeMap<String, Vec<StoredFile>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Current,
    OutOfDate,
    /// Its skill was reverted or deleted, and agents still read the copy.
    NoLongerLive,
}

#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub path: PathBuf,
    pub state: State,
    #[serde(skip)]
    pub copy: Installed,
}

impl Workspace {
    /// The copies that are still there, of the skills that are `wanted`.
    pub fn installed(&self, wanted: impl Fn(&AssetRef) -> bool) -> Result<Vec<Checked>> {
        let check = |copy: Installed| {
            let state = match self.installable(&copy.asset) {
                Err(error) if error.code == Code::AssetNotFound => State::NoLongerLive,
                Ok(files) if versions(&files) == copy.files => State::Current,
                _ => State::OutOfDate,
            };
            Checked { asset: copy.asset.clone(), path: copy.path.clone(), state, copy }
        };
        Ok(all(self)?
            .into_iter()
            .filter(|copy| wanted(&copy.asset) && copy.path.exists())
            .map(check)
            .collect())
    }

    pub fn stale_copies(&self, wanted: impl Fn(&AssetRef) -> bool) -> Result<Vec<Checked>> {
        Ok(self.installed(wanted)?.into_iter().filter(|copy| copy.state != State::Current).collect())
    }
}

pub(super) fn all(workspace: &Workspace) -> Result<Vec<Installed>> {
    Ok(workspace.queue.note(NOTE)?.unwrap_or_default())
}

fn versions(files: &Files) -> BTreeMap<String, Vec<StoredFile>> {
    files.iter().map(|(name, file)| (name.clone(), vec![file.into()])).collect()
}

pub(super) fn put(workspace: &Workspace, asset: &AssetRef, dir: &Path, files: &Files) -> Result<Outcome> {
    let is_new = !dir.exists();
    let (path, uncommitted) = (dir.to_owned(), workspace.has_uncommitted(asset)?);
    Ok(match replace(workspace, asset, dir, files)? {
        false => Outcome::Unchanged { path },
        true if is_new => Outcome::Installed { path, uncommitted },
        true => Outcome::Updated { path, uncommitted },
    })
}

pub(super) fn remove(workspace: &Workspace, copy: &Installed) -> Result<Outcome> {
    replace(workspace, &copy.asset, &copy.path, &Files::new())
        .map(|_| Outcome::Removed { path: copy.path.clone() })
}

/// Makes renga's files in `dir` be `files`, or changes nothing. False if they were so already.
fn replace(workspace: &Workspace, asset: &AssetRef, dir: &Path, files: &Files) -> Result<bool> {
    let _lock = workspace.lock()?;
    let earlier = all(workspace)?.into_iter().find(|copy| copy.path == dir && copy.asset == *asset);
    let mut ours = earlier.map(|copy| copy.files).unwrap_or_default();
    let names: BTreeSet<String> = ours.keys().chain(files.keys()).cloned().collect();
    let mut to_change = Vec::new();
    for name in &names {
        let target = dir.join(name);
        let is_linked = target.ancestors().take_while(|above| above.starts_with(dir)).any(Path::is_symlink);
        let present = folder::read_if_file(&target)?.as_ref().map(StoredFile::from);
        let wanted = files.get(name).map(StoredFile::from);
        let is_ours = |present| ours.get(name).is_some_and(|versions| versions.contains(&present));
        if is_linked || (target.exists() && !present.is_some_and(is_ours)) {
            let why = if ours.contains_key(name) {
                "has been changed since renga wrote it"
            } else {
                "was not written by renga"
            };
            let hint =
                "Nothing was changed. Move that file away, or first propose what it says to the stash.";
            return Err(Error::new(Code::Conflict, format!("{} {why}", target.display()), hint));
        }
        to_change.extend((present != wanted).then_some(name));
    }
    if workspace.is_dry_run() {
        return Ok(!to_change.is_empty());
    }
    versions(files).into_iter().for_each(|(name, version)| ours.entry(name).or_default().extend(version));
    note(workspace, Installed { asset: asset.clone(), path: dir.to_owned(), files: ours })?;
    let write = |name: &&String| {
        let target = dir.join(name);
        failpoint::pass("install: write")?;
        match files.get(*name) {
            Some(file) => disk::replace(&target, &file.bytes, if file.executable { 0o755 } else { 0o644 }),
            None => fs::remove_file(&target).cannot("remove", &target),
        }
    };
    // An agent sees a skill by its main file, so that is the last to come and the first to go.
    let (first, last): (Vec<_>, Vec<_>) = to_change
        .iter()
        .partition(|name| asset.is_main_path(&path::join(asset.as_str(), name)) == files.is_empty());
    for names in [first, last] {
        parallel::map_syncing(&names, write).into_iter().collect::<Result<()>>()?;
    }
    for name in to_change.iter().filter(|name| !files.contains_key(**name)) {
        let target = dir.join(name);
        let emptied = target.ancestors().skip(1).take_while(|above| above.starts_with(dir));
        emptied.map(fs::remove_dir).take_while(Result::is_ok).for_each(drop);
    }
    note(workspace, Installed { asset: asset.clone(), path: dir.to_owned(), files: versions(files) })?;
    Ok(!to_change.is_empty())
}

fn note(workspace: &Workspace, copy: Installed) -> Result<()> {
    workspace.queue.write(|| {
        let mut copies = all(workspace)?;
        copies.retain(|other| other.path != copy.path);
        copies.extend((!copy.files.is_empty()).then_some(copy));
        workspace.queue.set_note(NOTE, &copies)
    })
}
