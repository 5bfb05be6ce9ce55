//! Applies a unified diff, or old-text/new-text edits, to an asset's files.

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchKind, PatchSet};
use diffy::{Hunk, HunkRange};

use super::endings;
use crate::asset::{AssetRef, File, Files, path};
use crate::error::{Code, Error, Result};
use crate::limits;
use crate::text::one_line;

/// `base` with `patch` applied. The patch may name files from the repository's root, the stash's
/// or the asset's own folder; a plain diff of two other files is for the main file.
pub fn apply(asset: &AssetRef, main_path: &str, base: &Files, patch: &str) -> Result<Files> {
    let is_git = patch.lines().any(|line| line.starts_with("diff --git "));
    let options = if is_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    // A patch saved by a Windows editor has CRLF on its headers too.
    let saved_with_crlf =
        patch.lines().count() <= patch.matches("\r\n").count() + 1 && patch.contains("\r\n");
    let mut patch = if saved_with_crlf { endings::to_lf(patch) } else { patch.to_owned() };
    if !patch.ends_with('\n') {
        patch.push('\n');
    }
    let parts: Vec<_> = PatchSet::parse(&patch, options).collect::<Result<_, _>>().map_err(unreadable)?;
    if parts.is_empty() {
        return Err(unreadable("it changes no file"));
    }
    if let Some(line) = patch
        .lines()
        .find(|line| !is_git && (line.starts_with("Only in ") || line.starts_with("Binary files ")))
    {
        return Err(unreadable(format!("it leaves out a file ({})", one_line(line))));
    }
    // A diff of two arbitrary files does not name the asset, so it applies to the main file.
    let fallback = (parts.len() == 1).then_some(main_path);
    let mut files = base.clone();
    for part in &parts {
        let existing = |name: &str| find(asset, name, base).ok_or_else(|| unknown(asset, name));
        let (source, target) = match part.operation() {
            FileOperation::Create(name) => (None, Some(place(asset, name, 0)?)),
            FileOperation::Delete(name) => (Some(existing(name)?), None),
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
                (Some(existing(from)?), Some(place(asset, to, 0)?))
            }
            FileOperation::Modify { original, modified } => {
                // `diff -N` shows a missing file as an empty one.
                let hunks = part.patch().as_text().map_or(&[][..], |patch| patch.hunks());
                let is_absent = |range: fn(&Hunk<str>) -> HunkRange| {
                    !is_git && matches!(hunks, [hunk] if range(hunk).start() == 0 && range(hunk).is_empty())
                };
                let is_loose = !is_git
                    && !modified.starts_with("b/")
                    && ![original, modified].iter().any(|name| names_an_asset(name));
                match find(asset, original, base).or_else(|| find(asset, modified, base)) {
                    None if is_absent(|hunk| hunk.old_range()) => {
                        (None, Some(place(asset, modified, shared_depth(original, modified))?))
                    }
                    Some(path) if is_absent(|hunk| hunk.new_range()) => (Some(path), None),
                    found => {
                        let path = found
                            .or(fallback.filter(|_| is_loose).map(str::to_owned))
                            .ok_or_else(|| unknown(asset, modified))?;
                        (Some(path.clone()), Some(path))
                    }
                }
            }
        };
        let old = match &source {
            Some(path) if part.operation().is_copy() => files.get(path).cloned(),
            Some(path) => files.remove(path),
            None => None,
        };
        let name = target.as_deref().or(source.as_deref()).unwrap_or_default();
        if source.is_some() != old.is_some() || target.as_ref().is_some_and(|path| files.contains_key(path)) {
            return Err(misfit(name, "the file is missing, or is already there"));
        }
        let new = apply_part(part, old.unwrap_or_else(|| File::new([], false)))
            .map_err(|cause| misfit(name, cause))?;
        files.extend(target.map(|path| (path, new)));
    }
    Ok(files)
}

fn apply_part(part: &FilePatch<'_, str>, old: File) -> Result<File, String> {
    let executable = match part.new_mode() {
        None => old.executable,
        Some(FileMode::Regular) => false,
        Some(FileMode::Executable) => true,
        Some(FileMode::Symlink | FileMode::Gitlink) => return Err("unsafe-path: it makes a link".to_owned()),
    };
    let bytes = match part.patch() {
        PatchKind::Binary(_) => return Err("it is a binary patch; submit the folder with --from".to_owned()),
        PatchKind::Text(hunks) => {
            let text = old.text().ok_or("the file is binary")?;
            // Placing a hunk can cost a pass over the whole file.
            if hunks.hunks().len().saturating_mul(text.lines().count()) > limits::PATCH_EFFORT {
                return Err(
                    "it has too many hunks for a file this long; submit the file with --from".to_owned()
                );
            }
            let patched = diffy::apply(text, hunks).or_else(|_| diffy::apply(&endings::to_lf(text), hunks));
            patched.map_err(|error| error.to_string())?.into_bytes()
        }
    };
    Ok(File::new(bytes, executable))
}

/// `name`, and what is left as each leading folder is dropped.
fn suffixes(name: &str) -> impl Iterator<Item = &str> {
    [name]
        .into_iter()
        .chain(name.match_indices('/').map(|(slash, _)| &name[slash + 1..]))
        .take(limits::PATH_DEPTH)
}

/// The file of the asset that `name` means: by its whole path, or by its path below one folder such
/// as `a/` or `old/`.
fn find(asset: &AssetRef, name: &str, base: &Files) -> Option<String> {
    let relative =
        suffixes(name).take(2).filter(|_| !names_an_asset(name)).map(|rest| path::join(asset.folder(), rest));
    suffixes(name).map(str::to_owned).chain(relative).find(|path| base.contains_key(path))
}

/// The path in the stash for a new file. If `depth` is not 0, the last `depth` components of `name` are
/// its path within the asset.
fn place(asset: &AssetRef, name: &str, depth: usize) -> Result<String> {
    let known = suffixes(name).find(|rest| rest.split('/').count() == depth);
    let relative =
        known.or_else(|| name.strip_prefix("a/")).or_else(|| name.strip_prefix("b/")).unwrap_or(name);
    let in_folder = (!names_an_asset(name)).then(|| path::join(asset.folder(), relative));
    suffixes(name)
        .map(str::to_owned)
        .chain(in_folder)
        .find(|path| asset.owns(path))
        .ok_or_else(|| foreign(asset, name))
}

/// How many trailing components two paths share.
fn shared_depth(a: &str, b: &str) -> usize {
    a.rsplit('/').zip(b.rsplit('/')).take_while(|(a, b)| a == b).count()
}

/// Whether `name` includes a type's folder. `scripts/` and `agents/` do not count, since a skill can
/// have folders of those names.
fn names_an_asset(name: &str) -> bool {
    name.split('/').any(|part| {
        crate::asset::AssetType::of_folder(part).is_some() && !["scripts", "agents"].contains(&part)
    })
}

/// `file` with each `(old, new)` replaced. Each old text must occur exactly once.
pub fn replace<'a>(file: &File, edits: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<File> {
    let refuse = |cause: String| {
        Error::new(Code::InvalidProposal, cause, "Read the file again and quote enough of it to be unique.")
    };
    let mut text = file.text().ok_or_else(|| refuse("the file is binary".to_owned()))?.to_owned();
    for (number, (old, new)) in (1..).zip(edits) {
        let [old, new] = [old, new].map(|part| endings::copy(file, File::new(part.as_bytes(), false)));
        let (old, new) = (old.text().unwrap_or_default(), new.text());
        match (text.find(old), text.rfind(old), new) {
            (.., None) => return Err(refuse(format!("edit {number}: the new text has a NUL byte"))),
            (Some(first), Some(last), Some(new)) if first == last && !old.is_empty() => {
                text.replace_range(first..first + old.len(), new);
            }
            (None, ..) => return Err(refuse(format!("edit {number}: the old text is not in the file"))),
            _ => return Err(refuse(format!("edit {number}: the old text is in the file more than once"))),
        }
    }
    Ok(File::new(text.into_bytes(), file.executable))
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::InvalidProposal,
        format!("the patch cannot be read: {cause}"),
        "Make it with `git diff` or `diff -ruN`.",
    )
}

fn misfit(path: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Conflict,
        format!("the patch does not apply to {}: {cause}", one_line(path)),
        "Name the version that it was made against with --base REV, or make it again.",
    )
}

/// The error for a file that the patch changes and the base does not have.
fn unknown(asset: &AssetRef, name: &str) -> Error {
    match place(asset, name, 0).ok().filter(|path| path::danger(path).is_none()) {
        Some(path) => Error::new(
            Code::InvalidProposal,
            format!("the patch changes {}, and there is no such file", one_line(&path)),
            "Check the ref and the file's name. A patch that adds a file starts from /dev/null.",
        ),
        None => foreign(asset, name),
    }
}

fn foreign(asset: &AssetRef, name: &str) -> Error {
    Error::new(
        Code::InvalidProposal,
        format!("unsafe-path: the patch changes {}, which is not part of {asset}", one_line(name)),
        "Submit one proposal for each asset.",
    )
}
