//! Three-way merge of a change with what is live.

use gix_merge::blob::Resolution;
use gix_merge::blob::builtin_driver::text::{self, Labels};

use super::{Change, FileChange, endings, lists};
use crate::asset::{AssetRef, File, Live};

/// A file that both sides changed in ways that cannot be combined.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub path: String,
    pub cause: &'static str,
    /// A starting point for resolving it: text with conflict markers, or else the proposed file.
    pub draft: Option<File>,
}

impl Conflict {
    /// The live side's lines in each conflict region.
    pub fn live_lines(&self) -> Vec<&str> {
        let text = self.draft.as_ref().and_then(File::text).unwrap_or_default();
        let regions = text.split("<<<<<<< live").skip(1);
        regions.flat_map(|region| region.lines().skip(1).take_while(|line| *line != "=======")).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Merged {
    /// The change from live to the result, for the files that merged cleanly.
    pub change: Change,
    pub conflicts: Vec<Conflict>,
}

/// How two changes to one text are combined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// As git does it.
    Git,
    /// Line by line, for an instruction file.
    Lines,
    /// The same, for a change that takes an earlier one back.
    UndoingLines,
}

impl Method {
    pub fn of(asset: &AssetRef, is_undo: bool) -> Self {
        match (asset.is_instruction(), is_undo) {
            (false, _) => Self::Git,
            (true, false) => Self::Lines,
            (true, true) => Self::UndoingLines,
        }
    }
}

/// Merges `change` into `live`, in which each file that the change touches must be loaded.
pub fn merge(asset: &AssetRef, change: &Change, live: &Live, method: Method) -> Merged {
    let mut files = Vec::new();
    let mut conflicts = Vec::new();
    for FileChange { path, before, after } in change.files() {
        let current = live.files.get(path);
        let [before, after] = in_style_of(current, before, after);
        match merge_file(before.as_ref(), current, after.as_ref(), method) {
            Ok(after) => files.push(FileChange { path: path.clone(), before: current.cloned(), after }),
            Err((cause, draft)) => conflicts.push(Conflict { path: path.clone(), cause, draft }),
        }
    }
    let whole = |path: &String, cause| Conflict { path: path.clone(), cause, draft: None };
    if change.deletes(asset) {
        let is_left = |path: &&String| change.files().binary_search_by(|file| file.path.cmp(path)).is_err();
        let left = live.paths.iter().filter(is_left);
        conflicts.extend(left.map(|path| whole(path, "was added since, and would be left behind")));
    } else if live.paths.is_empty() && change.main_file(asset).is_none() && conflicts.is_empty() {
        conflicts.push(whole(&asset.main_path(), "has been deleted since"));
    }
    Merged { change: files.into_iter().collect(), conflicts }
}

/// Both sides of a change in the line endings of `live`. Git converts those at checkout, and on a
/// teammate's machine, without anyone having changed the file.
fn in_style_of(live: Option<&File>, before: &Option<File>, after: &Option<File>) -> [Option<File>; 2] {
    let sides = [before.clone(), after.clone()];
    match (live, before) {
        (Some(live), Some(base))
            if live != base
                && endings::style_of(base).is_some_and(|style| {
                    after.iter().all(|after| endings::style_of(after) == Some(style))
                }) =>
        {
            sides.map(|side| side.map(|side| endings::copy(live, side)))
        }
        _ => sides,
    }
}

/// Merges one file. On a conflict, the error has the cause and a draft to resolve it from.
pub fn merge_file(
    base: Option<&File>,
    live: Option<&File>,
    proposed: Option<&File>,
    method: Method,
) -> Result<Option<File>, (&'static str, Option<File>)> {
    if let Some(side) = pick(&base, &live, &proposed) {
        return Ok(side.cloned());
    }
    let empty = File::new([], false);
    let (live, proposed) = match (live, proposed) {
        (Some(live), Some(proposed)) => (live, proposed),
        // Undoing the file's creation takes back only the lines that it began with.
        (Some(live), None) if method == Method::UndoingLines => (live, &empty),
        (None, _) => return Err(("has been deleted since", proposed.cloned())),
        (_, None) => return Err(("has changed since, and would be deleted", None)),
    };
    let cause = if base.is_some() { "has changed in the same place" } else { "has been created since" };
    let origin = base.unwrap_or(&empty);
    let executable =
        *pick(&origin.executable, &live.executable, &proposed.executable).unwrap_or(&live.executable);
    if let Some(bytes) = pick(&origin.bytes, &live.bytes, &proposed.bytes) {
        return Ok(Some(File::new(bytes.clone(), executable)));
    }
    let [Some(old), Some(ours), Some(theirs)] = [origin, live, proposed].map(File::text) else {
        return Err(("is binary and has changed since", Some(proposed.clone())));
    };
    if let Some(merged) = (method != Method::Git)
        .then(|| lists::merge(old, ours, theirs, method == Method::UndoingLines))
        .flatten()
    {
        return Ok(Some(File::new(merged.as_bytes(), executable)));
    }
    let (merged, resolution) = merge_text(origin, live, proposed, text::Options::default());
    let merged = Some(File::new(merged, executable));
    if resolution == Resolution::Complete { Ok(merged) } else { Err((cause, merged)) }
}

/// Merges into `typed` the changes from `base` to `live`. Where they conflict, `typed` wins.
pub fn bring_up_to_date(base: &File, live: &File, typed: &File) -> File {
    if [base, live, typed].iter().any(|file| file.text().is_none()) {
        return typed.clone();
    }
    let options = text::Options { conflict: text::Conflict::ResolveWithTheirs, ..Default::default() };
    File::new(merge_text(base, live, typed, options).0, typed.executable)
}

fn merge_text(base: &File, live: &File, proposed: &File, options: text::Options) -> (Vec<u8>, Resolution) {
    let mut merged = Vec::new();
    let labels = Labels {
        ancestor: Some("base".into()),
        current: Some("live".into()),
        other: Some("proposed".into()),
    };
    let resolution = gix_merge::blob::builtin_driver::text(
        &mut merged,
        &mut Default::default(),
        labels,
        &live.bytes,
        &base.bytes,
        &proposed.bytes,
        options,
    );
    (merged, resolution)
}

/// The side to take when at most one differs from the base, or both agree.
fn pick<'a, T: PartialEq>(base: &T, live: &'a T, proposed: &'a T) -> Option<&'a T> {
    if live == base || live == proposed { Some(proposed) } else { (proposed == base).then_some(live) }
}
