//! Applies a unified diff, or old-text/new-text edits, to an asset's files.

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchKind, PatchSet};

use super::endings;
use crate::asset::{AssetRef, File, Files, path};
use crate::base::error::{Code, Error, Result};
use crate::base::limits;
use crate::base::text::one_line;

/// `base` with `patch` applied. The patch may name files from the repository's root, the stash's
/// or the asset's own folder; a patch of one file under any other name is for the main file.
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
    let resolve = |name: &str| resolve(asset, name, base, (parts.len() == 1).then_some(main_path));
    let mut files = base.clone();
    for part in &parts {
        let (source, target) = match part.operation() {
            FileOperation::Create(name) => (None, Some(resolve_new(asset, name)?)),
            FileOperation::Delete(name) => (Some(resolve(name)?), None),
            FileOperation::Modify { modified, .. } => (Some(resolve(modified)?), Some(resolve(modified)?)),
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
                (Some(resolve(from)?), Some(resolve_new(asset, to)?))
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

/// The part of `name` that is a path of this asset, if it has one.
fn owned_suffix<'a>(asset: &AssetRef, name: &'a str) -> Option<&'a str> {
    let starts = [0].into_iter().chain(name.match_indices('/').map(|(slash, _)| slash + 1));
    starts.map(|start| &name[start..]).find(|suffix| asset.owns(suffix))
}

fn resolve_new(asset: &AssetRef, name: &str) -> Result<String> {
    let relative = name.strip_prefix("a/").or_else(|| name.strip_prefix("b/")).unwrap_or(name);
    let path = owned_suffix(asset, name).map_or_else(|| path::join(asset.folder(), relative), str::to_owned);
    if asset.owns(&path) && !(names_an_asset(name) && owned_suffix(asset, name).is_none()) {
        return Ok(path);
    }
    Err(foreign(asset, name))
}

fn resolve(asset: &AssetRef, name: &str, base: &Files, only_file: Option<&str>) -> Result<String> {
    let guess = only_file.filter(|_| !names_an_asset(name) && !name.split('/').any(|part| part == ".."));
    match resolve_new(asset, name) {
        Ok(path) if base.contains_key(&path) || guess.is_none() => Ok(path),
        other => guess.map(str::to_owned).map_or(other, Ok),
    }
}

/// Whether `name` runs through a type's folder. A skill has `scripts/` and `agents/` of its own.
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
        "Make it with `git diff` or `diff -u`.",
    )
}

fn misfit(path: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Conflict,
        format!("the patch does not apply to {}: {cause}", one_line(path)),
        "Name the version that it was made against with --base REV, or make it again.",
    )
}

fn foreign(asset: &AssetRef, name: &str) -> Error {
    Error::new(
        Code::InvalidProposal,
        format!("unsafe-path: the patch changes {}, which is not part of {asset}", one_line(name)),
        "Submit one proposal for each asset.",
    )
}
