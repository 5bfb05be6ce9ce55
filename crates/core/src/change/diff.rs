//! What differs between two versions of a file, by lines and by words.

use std::ops::Range;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag, DiffOp, DiffTag};

use super::deadline::deadline;
use super::{Change, FileChange};
use crate::asset::{Digest, File};

pub use similar::ChangeTag as Side;

const CONTEXT_LINES: usize = 3;

pub struct LineDiff<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    ops: Vec<DiffOp>,
}

pub struct Hunk<'a> {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// Each line with its ending, if it has one.
    pub lines: Vec<(Side, &'a str)>,
}

impl<'a> LineDiff<'a> {
    /// Compares the two sides of `file` by lines. `None` if either side is binary.
    pub fn of(file: &'a FileChange, deadline: Instant) -> Option<Self> {
        // Only a line feed ends a line, as in git.
        let lines = |side: &'a Option<File>| match side {
            Some(file) => Some(file.text()?.split_inclusive('\n').collect()),
            None => Some(Vec::new()),
        };
        let (old, new): (Vec<_>, Vec<_>) = (lines(&file.before)?, lines(&file.after)?);
        let ops = compare(&old, &new, deadline);
        Some(Self { old, new, ops })
    }

    /// The removed and the added lines.
    pub fn changed(&self) -> impl Iterator<Item = (Side, &'a str)> {
        self.lines(self.ops.iter().filter(|op| op.tag() != DiffTag::Equal))
    }

    pub fn hunks(&self) -> Vec<Hunk<'a>> {
        let hunk = |ops: Vec<DiffOp>| {
            let (first, last) = (ops.first()?, ops.last()?);
            Some(Hunk {
                old: first.old_range().start..last.old_range().end,
                new: first.new_range().start..last.new_range().end,
                lines: self.lines(ops.iter()).collect(),
            })
        };
        similar::group_diff_ops(self.ops.clone(), CONTEXT_LINES).into_iter().filter_map(hunk).collect()
    }

    fn lines<'o>(&self, ops: impl Iterator<Item = &'o DiffOp>) -> impl Iterator<Item = (Side, &'a str)> {
        ops.flat_map(|op| op.iter_changes(&self.old, &self.new)).map(|line| (line.tag(), line.value()))
    }
}

impl Hunk<'_> {
    pub fn header(&self) -> String {
        let range = |lines: &Range<usize>| match lines.len() {
            0 => format!("{},0", lines.start),
            1 => format!("{}", lines.start + 1),
            length => format!("{},{length}", lines.start + 1),
        };
        format!("@@ -{} +{} @@", range(&self.old), range(&self.new))
    }
}

pub fn sign(side: Side) -> &'static str {
    match side {
        Side::Equal => " ",
        Side::Delete => "-",
        Side::Insert => "+",
    }
}

fn compare(old: &[&str], new: &[&str], deadline: Instant) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
}

/// The word diff from `old` to `new`. Chinese and Japanese are compared by character.
pub fn words(old: &str, new: &str, deadline: Instant) -> Vec<(Side, String)> {
    let (old, new) = (split_words(old), split_words(new));
    let ops = compare(&old, &new, deadline);
    let mut runs = Vec::new();
    let (mut removed, mut added) = (String::new(), String::new());
    for (index, op) in ops.iter().enumerate() {
        let (before, after) = (old[op.old_range()].concat(), new[op.new_range()].concat());
        // Two changes with one space between them are merged, since a phrase is easier to read than
        // single words.
        let is_bridge = before == " " && index > 0 && index + 1 < ops.len();
        if op.tag() != DiffTag::Equal || is_bridge {
            removed += &before;
            added += &after;
        } else {
            runs.push((ChangeTag::Delete, std::mem::take(&mut removed)));
            runs.push((ChangeTag::Insert, std::mem::take(&mut added)));
            runs.push((ChangeTag::Equal, before));
        }
    }
    runs.extend([(ChangeTag::Delete, removed), (ChangeTag::Insert, added)]);
    runs.retain(|(_, text)| !text.is_empty());
    runs
}

pub fn split_words(text: &str) -> Vec<&str> {
    let joins = |c: char| c.is_alphanumeric() && !matches!(c, '\u{3040}'..='\u{9FFF}');
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end =
            if joins(first) { rest.find(|c| !joins(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        words.push(&rest[..end]);
        rest = &rest[end..];
    }
    words
}

/// Lines added and removed. A binary file counts as one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub added: u32,
    pub removed: u32,
}

impl Size {
    pub fn lines(self) -> u32 {
        self.added.saturating_add(self.removed)
    }
}

/// A change's size, and a key that is the same for the same edit made to another base.
pub fn measure(files: &[FileChange]) -> (Size, i64) {
    let deadline = deadline();
    let mut size = Size::default();
    let mut parts: Vec<&[u8]> = Vec::new();
    for file in files {
        parts.push(file.path.as_bytes());
        let Some(diff) = LineDiff::of(file, deadline) else {
            size.removed += u32::from(file.before.is_some());
            size.added += u32::from(file.after.is_some());
            parts.extend(file.after.as_ref().map(|after| &*after.bytes));
            continue;
        };
        for (side, line) in diff.changed() {
            if side == Side::Insert {
                size.added += 1;
            } else {
                size.removed += 1;
            }
            parts.extend([sign(side).as_bytes(), line.as_bytes()]);
        }
    }
    (size, Digest::of_parts(parts).key())
}

/// The text of every line that a change adds or removes.
pub fn changed_text(change: &Change) -> String {
    let deadline = deadline();
    let diffs = change.files().iter().filter_map(|file| LineDiff::of(file, deadline));
    diffs.flat_map(|diff| diff.changed().collect::<Vec<_>>()).map(|(_, line)| line).collect()
}
