//! Rules about a change as a whole: its paths, its size, and what it removes or makes runnable.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Finding, Rule};
use crate::asset::recipe::{RECIPE_FILE, Recipe};
use crate::asset::{AssetRef, AssetType, File, Files, path};
use crate::change::{Change, FileChange};
use crate::limits;
use crate::privacy::secrets;
use crate::text::count;

const SCRIPT_EXTENSIONS: [&str; 21] = [
    "sh", "bash", "zsh", "fish", "ps1", "bat", "cmd", "py", "rb", "pl", "php", "lua", "js", "mjs", "cjs",
    "ts", "jar", "exe", "so", "dll", "wasm",
];

/// Runs the rules on the change as a whole. `paths` are all the files that the asset has afterwards.
pub fn check(asset: &AssetRef, change: &Change, paths: &BTreeSet<String>, restored: &Files) -> Vec<Finding> {
    if let Some(finding) = over_limit(asset, change) {
        return vec![finding];
    }
    let mut findings = clashes(change, paths);
    for file in change.files() {
        findings.extend(unsafe_path(asset, file, restored));
        findings.extend(runnable(asset, file).or_else(|| recipe(asset, file)));
        if file.after.as_ref().is_some_and(|after| after.text().is_none()) {
            findings.push(Finding::new(
                Rule::Binary,
                &file.path,
                1,
                "not text, so no diff can show what it holds",
            ));
        }
    }
    if !paths.is_empty() && !paths.iter().any(|path| asset.is_main_path(path)) {
        findings.push(Finding::new(Rule::MissingMainFile, &asset.main_path(), 1, "a skill needs this file"));
    }
    findings.extend(removals(asset, change, paths));
    findings
}

fn over_limit(asset: &AssetRef, change: &Change) -> Option<Finding> {
    let sizes =
        || change.files().iter().filter_map(|file| Some((&file.path, file.after.as_ref()?.bytes.len())));
    let (path, what) = if change.files().len() > limits::PROPOSAL_FILES {
        (asset.main_path(), format!("{} files in a proposal", limits::PROPOSAL_FILES))
    } else if sizes().map(|(_, size)| size).sum::<usize>() > limits::PROPOSAL_BYTES {
        (asset.main_path(), format!("{} in a proposal", limits::size(limits::PROPOSAL_BYTES)))
    } else {
        let (path, _) = sizes().find(|(_, size)| *size > limits::FILE_BYTES)?;
        (path.clone(), format!("{} in a file", limits::size(limits::FILE_BYTES)))
    };
    Some(Finding::new(Rule::Limit, &path, 1, format!("over the limit of {what}")))
}

fn unsafe_path(asset: &AssetRef, file: &FileChange, restored: &Files) -> Option<Finding> {
    let foreign = (!asset.owns(&file.path)).then_some("it is not part of this asset");
    let is_new = file.before.is_none() && !restored.contains_key(&file.path);
    match foreign.or(path::danger(&file.path)).or(path::unportable(&file.path).filter(|_| is_new)) {
        Some(why) => Some(Finding::new(Rule::UnsafePath, &file.path, 1, why)),
        None if is_new && path::is_env_file(&file.path) => {
            Some(Finding::new(Rule::Secret, &file.path, 1, "a file of this name holds secrets; leave it out"))
        }
        None => {
            let secret = secrets::find(&file.path).pop().filter(|_| is_new)?;
            Some(Finding::new(Rule::Secret, &file.path, 1, format!("the name looks like {}", secret.what)))
        }
    }
}

/// New paths that another path would collide with: by letter case, or a file against a folder.
fn clashes(change: &Change, paths: &BTreeSet<String>) -> Vec<Finding> {
    let added: Vec<&str> =
        change.files().iter().filter(|file| file.before.is_none()).map(|file| &*file.path).collect();
    if added.is_empty() {
        return Vec::new();
    }
    fn entries(path: &str) -> impl Iterator<Item = (&str, bool)> {
        path::folders(path).map(|folder| (folder, true)).chain([(path, false)])
    }
    // Removed paths count too: where case is ignored, such a rename would write and delete one file.
    let mut spellings: HashMap<String, BTreeSet<(&str, bool)>> = HashMap::new();
    for entry in paths.iter().map(String::as_str).chain(change.paths()).flat_map(entries) {
        spellings.entry(path::fold(entry.0)).or_default().insert(entry);
    }
    let clash = |new: &str| {
        entries(new).find_map(|entry| {
            let (other, _) = spellings[&path::fold(entry.0)].iter().find(|other| **other != entry)?;
            let why = if *other == entry.0 {
                format!("{other} would be both a file and a folder")
            } else {
                format!("it differs from {other} only in letter case or accents")
            };
            Some(Finding::new(Rule::UnsafePath, new, 1, why))
        })
    };
    added.into_iter().filter_map(clash).collect()
}

fn runnable(asset: &AssetRef, file: &FileChange) -> Option<Finding> {
    let after = file.after.as_ref()?;
    let extension = file.path.rsplit_once('.').map_or(String::new(), |(_, end)| end.to_ascii_lowercase());
    let is_script = asset.kind() == AssetType::Script
        || SCRIPT_EXTENSIONS.contains(&extension.as_str())
        || after.bytes.starts_with(b"#!");
    let message = match (&file.before, is_script, after.executable) {
        (None, true, _) => "a new script that an agent may run",
        (Some(_), true, _) => "changes a script that an agent may run",
        (before, false, true) if !before.as_ref().is_some_and(|before| before.executable) => {
            "sets the executable bit"
        }
        _ => return None,
    };
    Some(Finding::new(Rule::Script, &file.path, 1, message))
}

/// A caution for a changed recipe. Other tools use the same file name, so an invalid one is only a warning.
fn recipe(asset: &AssetRef, file: &FileChange) -> Option<Finding> {
    let after =
        file.after.as_ref().filter(|_| path::below(&file.path, asset.as_str()) == Some(RECIPE_FILE))?;
    Some(match Recipe::parse(&after.bytes) {
        Ok(_) => {
            Finding::new(Rule::Script, &file.path, 1, "a recipe, whose commands `renga recipe run` runs")
        }
        Err(error) => Finding::new(Rule::InvalidRecipe, &file.path, 1, error.message),
    })
}

fn removals(asset: &AssetRef, change: &Change, paths: &BTreeSet<String>) -> Vec<Finding> {
    if paths.is_empty() && !change.is_empty() {
        let message = format!("deletes {asset} ({})", count(change.files().len(), "file"));
        return vec![Finding::new(Rule::Deletion, &asset.main_path(), 1, message)];
    }
    let removal = |file: &FileChange| match &file.after {
        None => Some(Finding::new(Rule::Deletion, &file.path, 1, "deletes this file")),
        Some(after) => large_removal(&file.path, file.before.as_ref()?, after),
    };
    change.files().iter().filter_map(removal).collect()
}

/// A finding if at least ten non-blank lines, and over half of them all, are removed. Lines that only
/// move or change their ending do not count.
fn large_removal(path: &str, before: &File, after: &File) -> Option<Finding> {
    const FEWEST_LINES: usize = 10;
    let kept: HashSet<&str> = after.text()?.lines().collect();
    let old: Vec<&str> = before.text()?.lines().collect();
    let written = old.iter().filter(|line| !line.trim().is_empty());
    let (total, lost) = (written.clone().count(), written.filter(|line| !kept.contains(*line)).count());
    (lost >= FEWEST_LINES && lost * 2 > total).then(|| {
        let message = format!("removes {lost} of {total} lines ({}%)", lost * 100 / total);
        Finding::new(Rule::LargeRemoval, path, 1, message)
    })
}
