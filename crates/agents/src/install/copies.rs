//! The copies that `install` has made. A file is replaced or removed only while it is exactly what
//! renga wrote.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use renga_core::Reader;
use renga_core::asset::{AssetRef, File, Files, path};
use renga_core::catalogue::lookup::holder_of;
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::command;
use renga_core::live::committed::marked_files;
use renga_core::queue::StoredFile;
use renga_core::stash::folder;
use renga_core::system::{disk, failpoint, parallel};
use renga_review::Decider;
use renga_review::audit::status::has_uncommitted;

use super::outcome::Outcome;

const NOTE: &str = "installed";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub path: PathBuf,
    /// The versions that each file may have: more than one if an update was interrupted.
    files: BTreeMap<String, Vec<StoredFile>>,
    /// Not every file has been written yet.
    #[serde(default)]
    is_unfinished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Current,
    OutOfDate,
    /// Someone has changed a file of the copy, added one or deleted one.
    Edited,
    /// Its skill is on another branch than the one checked out.
    OnAnotherBranch,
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

/// The state of each installed copy that still exists, for the skills that `wanted` selects.
pub fn installed_copies(reader: &Reader, wanted: impl Fn(&AssetRef) -> bool) -> Result<Vec<Checked>> {
    let check = |copy: Installed| {
        let on_disk = copy.on_disk();
        let is_ours = |(name, file): (&String, &StoredFile)| {
            copy.files.get(name).is_some_and(|ours| ours.contains(file))
        };
        let state = match installable_files(reader, &copy.asset) {
            Err(error) if error.code == Code::AssetNotFound => {
                match is_only_on_another_branch(reader, &copy.asset) {
                    true => State::OnAnotherBranch,
                    false => State::NoLongerLive,
                }
            }
            _ if !on_disk.iter().all(is_ours) || copy.deleted_file().is_some() => State::Edited,
            Ok(files) if versions(&files) == copy.files && on_disk.len() == files.len() => State::Current,
            _ => State::OutOfDate,
        };
        Checked { asset: copy.asset.clone(), path: copy.path.clone(), state, copy }
    };
    Ok(all(reader)?.into_iter().filter(|copy| wanted(&copy.asset) && copy.path.exists()).map(check).collect())
}

pub fn stale_copies(reader: &Reader, wanted: impl Fn(&AssetRef) -> bool) -> Result<Vec<Checked>> {
    let is_stale = |copy: &Checked| !matches!(copy.state, State::Current | State::OnAnotherBranch);
    Ok(installed_copies(reader, wanted)?.into_iter().filter(is_stale).collect())
}

/// Warnings about stale copies of `assets`, for a person who has just decided proposals on them.
pub fn stale_copy_notices(reader: &Reader, assets: &HashSet<&AssetRef>) -> Result<Vec<String>> {
    let notice = |copy: Checked| {
        format!("Agents still read an older copy of {}. Run `renga install --update`.", copy.asset)
    };
    Ok(stale_copies(reader, |asset| assets.contains(asset))?.into_iter().map(notice).collect())
}

/// Whether another branch has a skill that this one has never had.
fn is_only_on_another_branch(reader: &Reader, asset: &AssetRef) -> bool {
    let was_on = |revisions: &str| {
        let arguments = ["rev-list", "-1", revisions, "--", &reader.stash.in_repository(asset.as_str())];
        command::run(reader.stash.workdir(), &arguments).is_ok_and(|commit| !commit.is_empty())
    };
    !was_on("HEAD") && was_on("--all")
}

impl Installed {
    pub(crate) fn deleted_file(&self) -> Option<PathBuf> {
        self.files.keys().map(|name| self.path.join(name)).find(|file| !self.is_unfinished && !file.exists())
    }

    /// The files that the copy's folder holds now.
    fn on_disk(&self) -> BTreeMap<String, StoredFile> {
        let read =
            |name: String| Some((name.clone(), (&folder::read_if_file(&self.path.join(name)).ok()??).into()));
        names_in(&self.path)
            .unwrap_or_default()
            .into_iter()
            .filter(|name| !is_temporary(name))
            .filter_map(read)
            .collect()
    }
}

fn names_in(dir: &Path) -> Result<Vec<String>> {
    let mut leaves = Vec::new();
    folder::walk(dir, "", &mut leaves)?;
    Ok(leaves.into_iter().map(|leaf| leaf.path).collect())
}

fn is_temporary(name: &str) -> bool {
    disk::is_temporary(path::split(name).1)
}

pub fn all(reader: &Reader) -> Result<Vec<Installed>> {
    Ok(reader.queue.note(NOTE)?.unwrap_or_default())
}

fn versions(files: &Files) -> BTreeMap<String, Vec<StoredFile>> {
    files.iter().map(|(name, file)| (name.clone(), vec![file.into()])).collect()
}

pub fn put(decider: &Decider, asset: &AssetRef, dir: &Path, files: &Files) -> Result<Outcome> {
    let is_new = !dir.exists();
    let (path, uncommitted) = (dir.to_owned(), has_uncommitted(decider, asset)?);
    Ok(match replace(decider, asset, dir, files)? {
        false => Outcome::Unchanged { path, uncommitted },
        true if is_new => Outcome::Installed { path, uncommitted },
        true => Outcome::Updated { path, uncommitted },
    })
}

pub fn remove(decider: &Decider, copy: &Installed) -> Result<Outcome> {
    replace(decider, &copy.asset, &copy.path, &Files::new())
        .map(|_| Outcome::Removed { path: copy.path.clone() })
}

/// Makes the copy in `dir` hold exactly `files`, and returns whether that is a change. Refuses,
/// changing nothing, if a file is in the way that renga did not write or that has been edited.
fn replace(decider: &Decider, asset: &AssetRef, dir: &Path, files: &Files) -> Result<bool> {
    let _lock = decider.lock()?;
    let earlier = all(decider)?.into_iter().find(|copy| copy.path == dir && copy.asset == *asset);
    let mut ours = earlier.map(|copy| copy.files).unwrap_or_default();
    let (drafts, others): (Vec<_>, Vec<_>) = names_in(dir)?.into_iter().partition(|name| is_temporary(name));
    // Any other file in the folder would become part of the skill.
    let strays = others.into_iter().filter(|_| !files.is_empty());
    let names: BTreeSet<String> = ours.keys().chain(files.keys()).cloned().chain(strays).collect();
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
    if decider.is_dry_run() {
        return Ok(!to_change.is_empty());
    }
    versions(files).into_iter().for_each(|(name, version)| ours.entry(name).or_default().extend(version));
    note(
        decider,
        Installed { asset: asset.clone(), path: dir.to_owned(), files: ours, is_unfinished: true },
    )?;
    drafts
        .iter()
        .map(|name| dir.join(name))
        .try_for_each(|draft| fs::remove_file(&draft).cannot("remove", &draft))?;
    let source = decider.stash.root().join(asset.as_str());
    let write = |name: &&String| {
        let target = dir.join(name);
        failpoint::pass("install: write")?;
        match files.get(*name) {
            Some(file) => disk::replace(&target, &file.bytes, mode_for(file, &source.join(name))),
            None => fs::remove_file(&target).cannot("remove", &target),
        }
    };
    // An agent finds a skill by its main file, so that is written last and removed first.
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
    note(
        decider,
        Installed {
            asset: asset.clone(),
            path: dir.to_owned(),
            files: versions(files),
            is_unfinished: false,
        },
    )?;
    Ok(!to_change.is_empty())
}

/// The mode for a copied file, which grants others no more access than its source does.
fn mode_for(file: &File, source: &Path) -> u32 {
    let readers = fs::metadata(source).map_or(0o666, |source| source.permissions().mode() & 0o666 | 0o600);
    if file.executable { readers | (readers & 0o444) >> 2 } else { readers }
}

fn note(reader: &Reader, copy: Installed) -> Result<()> {
    reader.queue.write(|| {
        let mut copies = all(reader)?;
        copies.retain(|other| other.path != copy.path);
        copies.extend((!copy.files.is_empty()).then_some(copy));
        reader.queue.set_note(NOTE, &copies)
    })
}

/// A skill's files with its marker added, by path inside the skill. The skill may come from the catalogue.
pub(crate) fn installable_files(reader: &Reader, asset: &AssetRef) -> Result<Files> {
    let (holder, asset) = holder_of(reader, asset)?;
    let inside = |(path, file): (String, File)| (path[asset.as_str().len() + 1..].to_owned(), file);
    Ok(marked_files(holder, &asset)?.into_iter().map(inside).collect())
}
