//! A change for a person to read, by lines or by words.

use std::time::Instant;

use anstyle::Style;

use renga_core::change::diff::{self, Hunk, LineDiff, Side};
use renga_core::change::{Change, FileChange, deadline, unified};

use crate::cli::line::{ACCENT, BAD, BOLD, DIM, GOOD, Line, PLAIN, WARY};
use crate::cli::page::{self, Page};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grain {
    /// Removed lines, then added ones, with the words that differ picked out.
    Lines,
    /// One running text with `[-removed-]` and `{+added+}` words.
    Words,
}

pub fn change(page: &mut Page, change: &Change, grain: Grain) {
    let deadline = deadline::deadline();
    for file in change.files() {
        page.gap();
        page.push(title(file));
        let Some(lines) = LineDiff::of(file, deadline) else {
            page.say(unified::describe_binary(file));
            continue;
        };
        for hunk in lines.hunks() {
            page.push(Line::of(ACCENT, hunk.header()));
            self::hunk(page, &hunk, grain, deadline);
        }
    }
}

pub fn stat(page: &mut Page, change: &Change) {
    let row = |file: &FileChange| {
        let is_text = [&file.before, &file.after].into_iter().flatten().all(|side| side.text().is_some());
        let size = if is_text {
            super::proposal::size(diff::measure(std::slice::from_ref(file)).0)
        } else {
            Line::of(PLAIN, unified::describe_binary(file))
        };
        vec![title(file), size]
    };
    page.table("  ", change.files().iter().map(row).collect());
}

/// The path, and whatever changes that the lines cannot show.
fn title(file: &FileChange) -> Line {
    let notes = file.remarks();
    let line = Line::of(BOLD, &file.path);
    if notes.is_empty() { line } else { line.and(WARY, format!(" ({})", notes.join(", "))) }
}

fn hunk(page: &mut Page, hunk: &Hunk, grain: Grain, deadline: Instant) {
    for block in hunk.blocks(deadline) {
        if grain == Grain::Words && block.runs.len() >= 2 {
            let marked = block.runs.iter().map(|(side, text)| (emphasis(*side), bracket(*side, text)));
            push_runs(page, Line::of(WARY, "~"), marked);
        } else {
            for side in [Side::Equal, Side::Delete, Side::Insert] {
                let add = |line: Line, (differs, piece)| {
                    line.and(if differs { emphasis(side) } else { color(side) }, piece)
                };
                let sign = || Line::of(color(side), diff::sign(side));
                page.0
                    .extend(block.lines(side).into_iter().map(|pieces| pieces.into_iter().fold(sign(), add)));
            }
        }
        page.0.extend(block.remark().map(|remark| Line::of(DIM, format!("\\ {remark}"))));
    }
}

/// Styled runs of text, which may hold line feeds, as lines that each start with `sign`.
fn push_runs(page: &mut Page, sign: Line, runs: impl IntoIterator<Item = (Style, String)>) {
    let mut open: Option<Line> = None;
    for (style, text) in runs {
        for piece in text.split_inclusive('\n') {
            let line = open.take().unwrap_or_else(|| sign.clone()).and(style, piece.trim_end_matches('\n'));
            if piece.ends_with('\n') { page.push(line) } else { open = Some(line) }
        }
    }
    page.0.extend(open);
}

/// The brackets carry the meaning where colour cannot.
fn bracket(side: Side, text: &str) -> String {
    let (open, close) = match side {
        Side::Equal => return text.to_owned(),
        Side::Delete => ("[-", "-]"),
        Side::Insert => ("{+", "+}"),
    };
    let piece = |piece: &str| {
        format!("{open}{}{close}{}", piece.replace('\n', "↵"), if piece.ends_with('\n') { "\n" } else { "" })
    };
    text.split_inclusive('\n').map(piece).collect()
}

fn color(side: Side) -> Style {
    match side {
        Side::Equal => PLAIN,
        Side::Delete => BAD,
        Side::Insert => GOOD,
    }
}

fn emphasis(side: Side) -> Style {
    if side == Side::Equal { PLAIN } else { color(side).invert() }
}

/// With colour, the picked-out words of two lines read best. Without it, only brackets show them.
pub fn word_level() -> Grain {
    if page::is_colored() { Grain::Lines } else { Grain::Words }
}
