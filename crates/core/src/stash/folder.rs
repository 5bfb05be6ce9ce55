//! Reading files and folders as assets, inside a stash or out.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::asset::{AssetRef, File, Files, path};
use crate::error::{Code, Error, IoContext, Result};
use crate::git::command;
use crate::limits;
use crate::text::one_line;

/// An entry that [`walk`] does not descend into.
#[derive(Debug)]
pub struct Leaf {
    pub path: String,
    /// False for a symlink, a device and a nested `.git`.
    pub is_file: bool,
}

pub fn is_missing(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The names in a folder, with their types. A folder that is not there is empty.
pub fn entries(dir: &Path) -> Result<Vec<(String, fs::FileType)>> {
    let listing = match fs::read_dir(dir) {
        Err(error) if is_missing(&error) => return Ok(Vec::new()),
        other => other.cannot("read", dir)?,
    };
    let describe = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry?;
        let name = entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
        Ok((name, entry.file_type()?))
    };
    listing.map(describe).collect::<std::io::Result<_>>().cannot("read", dir)
}

/// Adds everything under `dir` to `found`, with `name` as the prefix of each path. Links are not followed.
pub fn walk(dir: &Path, name: &str, found: &mut Vec<Leaf>) -> Result<()> {
    for (entry, kind) in entries(dir)?.into_iter().filter(|(entry, _)| !path::is_litter(entry)) {
        let path = path::join(name, &entry);
        if kind.is_dir() && entry != ".git" {
            walk(&dir.join(&entry), &path, found)?;
        } else {
            found.push(Leaf { path, is_file: kind.is_file() && entry != ".git" });
        }
    }
    Ok(())
}

pub fn read_file(path: &Path) -> Result<File> {
    let (bytes, metadata) = limits::read_file(path, limits::FILE_BYTES)?;
    Ok(File::new(bytes, metadata.permissions().mode() & 0o100 != 0))
}

/// The regular file at `path`, if there is one.
pub fn read_if_file(path: &Path) -> Result<Option<File>> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_file() => read_file(path).map(Some),
        Err(error) if !is_missing(&error) => Err(error).cannot("read", path),
        _ => Ok(None),
    }
}

/// Replaces each symlink in `leaves` with the files at its target, if the same repository tracks them.
/// Skills use links to share files.
fn follow_links(dir: &Path, leaves: &mut Vec<Leaf>) -> Result<()> {
    let mut at = 0;
    while at < leaves.len() && leaves.len() <= limits::PROPOSAL_FILES {
        let link = dir.join(&leaves[at].path);
        let tracked = link.is_symlink().then(|| tracked_through(dir, &link)).flatten().unwrap_or_default();
        if tracked.is_empty() {
            at += 1;
            continue;
        }
        let name = leaves.swap_remove(at).path;
        let paths =
            tracked.iter().map(|rest| if rest.is_empty() { name.clone() } else { path::join(&name, rest) });
        let found: Vec<Leaf> =
            paths.map(|path| Leaf { is_file: is_plain_file(dir, &name, &path), path }).collect();
        at += found.len();
        leaves.splice(at - found.len()..at - found.len(), found);
    }
    Ok(())
}

fn is_plain_file(dir: &Path, link: &str, path: &str) -> bool {
    dir.join(path).is_file() && (path == link || !dir.join(path).is_symlink())
}

/// The files at the target of `link` that the repository of `dir` tracks, relative to that target.
fn tracked_through(dir: &Path, link: &Path) -> Option<Vec<String>> {
    let target = link
        .canonicalize()
        .ok()
        .filter(|target| dir.canonicalize().is_ok_and(|dir| !dir.starts_with(target)))?;
    let top = command::run(dir, &["rev-parse", "--show-toplevel"]).ok()?;
    let inside = target.strip_prefix(top.trim_end()).ok()?.to_str()?;
    let listing = command::run(Path::new(top.trim_end()), &["ls-files", "-z", "--", inside]).ok()?;
    Some(
        listing
            .split_terminator('\0')
            .map(|file| path::below(file, inside).unwrap_or_default().to_owned())
            .collect(),
    )
}

/// A folder from outside the stash, as the files of the skill `asset`.
pub fn read_skill(asset: &AssetRef, dir: &Path, skip: impl Fn(&str) -> bool) -> Result<Files> {
    let mut leaves = Vec::new();
    walk(dir, "", &mut leaves)?;
    leaves.retain(|leaf| !skip(&leaf.path));
    follow_links(dir, &mut leaves)?;
    if leaves.len() > limits::PROPOSAL_FILES {
        return Err(limits::exceeded(dir.display(), format!("{} files", limits::PROPOSAL_FILES)));
    }
    let mut files = Files::new();
    let mut total = 0;
    for Leaf { path: name, is_file } in leaves {
        let source = dir.join(&name);
        if let Some(why) = path::danger(&name).or((!is_file)
            .then_some("it is a device, or a link to something that the skill's repository does not hold"))
        {
            return Err(Error::new(
                Code::InvalidProposal,
                format!("{}:1: unsafe-path: {why}", one_line(&source.to_string_lossy())),
                "Remove it, or put a plain file in its place.",
            ));
        }
        let file = read_file(&source)?;
        total += file.bytes.len();
        if total > limits::PROPOSAL_BYTES {
            return Err(limits::exceeded(dir.display(), limits::size(limits::PROPOSAL_BYTES)));
        }
        files.insert(path::join(asset.as_str(), &name), file);
    }
    Ok(files)
}
