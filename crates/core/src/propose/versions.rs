//! An asset before and after a draft: finding its base, and applying its content.

use super::{Content, Draft, NewFile};
use crate::Reader;
use crate::asset::{AssetRef, Digest, File, Files, Live, path};
use crate::change::{endings, patch};
use crate::error::{Code, Error, Result};
use crate::git::{Checkout, Trees};
use crate::live::files::read_live;
use crate::queue::Channel;
use crate::remedy::Remedy;
use crate::stash::{Stash, View, Want};
use crate::text::one_line;

/// An asset's files before and after a draft. Only the files that the draft needs are included.
pub struct Versions {
    pub before: Files,
    pub after: Files,
    pub endings_adjusted: bool,
}

pub fn versions_of(reader: &Reader, view: &View, draft: &Draft) -> Result<Versions> {
    let asset = &draft.asset;
    let want = if matches!(draft.content, Content::File(None, _) | Content::Edits(None, _)) {
        Want::MainFile
    } else {
        Want::Everything
    };
    let live = read_live(reader, view, asset, want)?;
    let target = match &draft.content {
        Content::File(Some(name), _) | Content::Edits(Some(name), _) => path_in(asset, name),
        _ => live.main_path(asset),
    };
    require_usable(reader, draft, &target, &live)?;
    let before = match &draft.base {
        Some(revision) => base_files(reader, asset, &target, revision, &live)?,
        None => live.files,
    };
    let mut sent = apply(asset, &draft.content, &target, &before)?;
    if let Some((old, new)) =
        before.get(&target).zip(sent.get_mut(&target)).filter(|_| asset.is_instruction())
    {
        expand_own_import(&reader.stash, asset, old, new);
    }
    let after = follow_endings(&before, sent.clone());
    Ok(Versions { endings_adjusted: after != sent, before, after })
}

/// Puts `old` in place of a line of `new` that imports the file itself. Such a text was written for a
/// file that only imports this one, and means "all that is there, and this".
fn expand_own_import(stash: &Stash, asset: &AssetRef, old: &File, new: &mut File) {
    let Some((old, text)) = old.text().zip(new.text()) else { return };
    let is_own = |line: &str| {
        let Some(name) = line.trim().strip_prefix('@').map(|name| name.trim_start_matches("../")) else {
            return false;
        };
        let places = [
            path::join(asset.folder(), name.trim_start_matches("./")),
            name.trim_start_matches("./").to_owned(),
        ];
        let imported = places
            .iter()
            .find_map(|place| stash.layout().ok()?.of_main_path(place).filter(|other| stash.has(other)));
        imported.is_some_and(|imported| stash.real_asset(imported).is_ok_and(|real| real == *asset))
    };
    let old = old.trim_start_matches('\u{FEFF}');
    if let Some((at, _)) =
        text.lines().enumerate().find(|(_, line)| is_own(line)).filter(|_| !old.lines().any(is_own))
    {
        let rest: String = text.split_inclusive('\n').skip(at + 1).collect();
        let start = text
            .split_inclusive('\n')
            .take(at)
            .filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        let ending = if old.ends_with('\n') { "" } else { "\n" };
        let expanded = format!("{old}{ending}{}{rest}", start.collect::<String>());
        *new = File::new(expanded.as_bytes(), new.executable);
    }
}

/// Refuses where what is live would be the wrong base, or cannot be recorded as one.
fn require_usable(reader: &Reader, draft: &Draft, target: &str, live: &Live) -> Result<()> {
    if live.paths.is_empty() && reader.stash.is_sparse() {
        Checkout::read(reader.repo()?)?.require_checked_out(&reader.stash.in_repository(target))?;
    }
    // An agent may have read the file long ago, and would undo whatever has changed since.
    if draft.channel == Channel::Mcp
        && matches!(draft.content, Content::File(..))
        && draft.base.is_none()
        && live.files.contains_key(target)
    {
        let message =
            format!("{} exists, so replacing it needs the revision that was read", one_line(target));
        return Err(Error::new(Code::MissingRequiredArgument, message, "Read it, and pass its `revision`."));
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

fn base_files(reader: &Reader, asset: &AssetRef, target: &str, revision: &str, live: &Live) -> Result<Files> {
    let mut files = live.files.clone();
    let digest = revision.parse::<Digest>().ok();
    if digest.is_some() && files.get(target).map(File::digest) == digest {
        return Ok(files);
    }
    let executable = files.get(target).is_some_and(|file| file.executable);
    let mut file = digest
        .map(|digest| reader.queue.get(digest))
        .transpose()?
        .flatten()
        .map(|bytes| File::new(bytes, executable));
    if file.is_none() {
        let repo = reader.repo()?;
        let checkout = Checkout::read(repo)?;
        let named = repo.resolve(revision);
        let (Some(digest), Err(_)) = (digest, &named) else {
            return checkout.asset_in(&Trees::of(repo, Some(named?))?, asset, live);
        };
        for commit in repo.commits_touching(&reader.stash.repository_path(asset, target)?, 100)? {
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

/// A file's path from the stash's root, given from there or from the asset's own folder.
pub(crate) fn path_in(asset: &AssetRef, name: &str) -> String {
    let name = name.strip_prefix("./").unwrap_or(name);
    if asset.owns(name) || name.starts_with('/') { name.to_owned() } else { path::join(asset.folder(), name) }
}

/// `before` with `content` applied. `target` is the path that single-file content applies to.
pub fn apply(asset: &AssetRef, content: &Content, target: &str, before: &Files) -> Result<Files> {
    let missing = |what: &str| {
        Error::new(
            Code::AssetNotFound,
            format!("there is no {} to change", one_line(what)),
            Remedy::SearchAssets,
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

pub fn follow_endings(before: &Files, mut after: Files) -> Files {
    for (path, new) in &mut after {
        if let Some(old) = before.get(path) {
            *new = endings::follow(old, new.clone());
        }
    }
    after
}
