//! Putting a proposal's files before a person in their editor.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use renga_core::asset::{File, path};
use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::stash::folder;
use renga_core::text::shell_word;
use renga_review::decide::edit::Editing;

use super::context::{ask, can_prompt};
use super::environment::environment;
use super::page::notice;

/// Runs the editor, then `finish`. If that refuses, the person may go back to the editor; if they
/// do not, their text stays on disk and the error says where.
pub fn edit<T>(mut editing: Editing, finish: impl Fn(&Editing) -> Result<T>) -> Result<T> {
    let id = editing.proposal.short_id();
    let named = ["VISUAL", "EDITOR"].iter().find_map(|name| {
        environment()
            .raw(name)
            .and_then(std::ffi::OsStr::to_str)
            .map(str::to_owned)
            .filter(|editor| !editor.is_empty())
    });
    let editor = named
        .or_else(|| can_prompt().then(|| "vi".to_owned()))
        .filter(|_| !editing.to_open.is_empty())
        .ok_or_else(|| {
            let cause = if editing.to_open.is_empty() {
                "the proposal has no text file to edit"
            } else {
                "there is no terminal and no $EDITOR"
            };
            Error::new(
                Code::MissingRequiredArgument,
                cause,
                format!("Give the new content: renga proposal edit {id} --from PATH"),
            )
        })?;
    // Far from where an agent looks for skills, and for this user only.
    let mut scratch = tempfile::Builder::new();
    let scratch =
        scratch.prefix("renga-edit-").permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = scratch.tempdir().cannot("create", "a temporary folder")?;
    let places: Vec<PathBuf> = editing
        .to_open
        .iter()
        .map(|name| scratch.path().join(path::below(name, editing.proposal.asset.folder()).unwrap_or(name)))
        .collect();
    for (name, place) in editing.to_open.iter().zip(&places) {
        fs::create_dir_all(place.parent().unwrap_or(place))
            .and_then(|()| fs::write(place, &editing.files[name].bytes))
            .cannot("write", place)?;
    }

    let error = loop {
        let status = Command::new("sh")
            .args(["-c", &format!("{editor} \"$@\""), "editor"])
            .args(&places)
            .status()
            .cannot("run", &editor)?;
        for (name, place) in editing.to_open.iter().zip(&places) {
            let saved = File::new(folder::read_file(place)?.bytes, editing.files[name].executable);
            editing.files.insert(name.clone(), saved);
        }
        if !status.success() {
            break Error::new(
                Code::Cancelled,
                format!("the editor `{editor}` ended with {status}"),
                "Nothing was changed.",
            );
        }

        match finish(&editing) {
            Ok(finished) => return Ok(finished),
            Err(error) if can_prompt() && error.details.contains_key("findings") => {
                notice(&error.message);
                if !ask("Edit it again?") {
                    break error;
                }
            }
            Err(error) => break error,
        }
    };
    if editing.is_untouched() {
        return Err(error);
    }
    let _ = scratch.keep();
    let kept: Vec<String> = places.iter().map(|place| shell_word(&place.to_string_lossy())).collect();
    Err(error.and_then(format!("Your text is kept in {}.", kept.join(", "))))
}
