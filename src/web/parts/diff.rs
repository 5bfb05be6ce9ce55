//! A change, unified or side by side, with each finding under its line.

use maud::{Markup, html};

use renga_core::change::diff::{Hunk, LineDiff, Side};
use renga_core::change::{Change, FileChange, deadline, unified};
use renga_core::validate::Finding;

use super::untrusted::shown;
use super::{badge, finding};

struct Row {
    side: Side,
    /// Its number before and after the change.
    old: Option<usize>,
    new: Option<usize>,
    text: Markup,
}

pub fn change(change: &Change, findings: &[Finding], is_split: bool) -> Markup {
    let deadline = deadline::deadline();
    html! {
        @for file in change.files() {
            section.file {
                (file_title(file))
                @if let Some(lines) = LineDiff::of(file, deadline) {
                    @let findings: Vec<&Finding> = findings.iter().filter(|finding| finding.file == file.path).collect();
                    @let is_split = is_split && file.before.is_some() && file.after.is_some();
                    table.diff.split[is_split] aria-label={ "Changes to " (shown(&file.path)) } {
                        colgroup { col.number; @if is_split { col; } col.number; col; }
                        @for each in lines.hunks() { (hunk(&each, &findings, is_split, deadline)) }
                    }
                } @else {
                    p.padded { (unified::describe_binary(file)) }
                }
            }
        }
    }
}

pub fn file_title(file: &FileChange) -> Markup {
    html! { h2 { code { (shown(&file.path)) } @for remark in file.remarks() { " " (badge("wary", remark)) } } }
}

fn hunk(hunk: &Hunk, findings: &[&Finding], is_split: bool, deadline: std::time::Instant) -> Markup {
    let columns = if is_split { 4 } else { 3 };
    let (mut old, mut new) = (hunk.old.start + 1.., hunk.new.start + 1..);
    let notes = |row: Option<&Row>| {
        let here = findings.iter().filter(|finding| Some(finding.line) == row.and_then(|row| row.new));
        html! { @for each in here { tr { td colspan=(columns) { (finding(each)) } } } }
    };
    html! {
        tr.hunk { td colspan=(columns) { (hunk.header()) } }
        @for block in hunk.blocks(deadline) {
            @let [kept, removed, added] = [Side::Equal, Side::Delete, Side::Insert].map(|side| {
                let row = |pieces: Vec<(bool, &str)>| Row {
                    side,
                    old: (side != Side::Insert).then(|| old.next()).flatten(),
                    new: (side != Side::Delete).then(|| new.next()).flatten(),
                    text: html! { @for (differs, piece) in pieces { @if differs { mark { (shown(piece)) } } @else { (shown(piece.trim_start_matches('\u{FEFF}'))) } } },
                };
                block.lines(side).into_iter().map(row).collect::<Vec<_>>()
            });
            @if is_split {
                @for place in 0..kept.len().max(removed.len()).max(added.len()) {
                    @let (left, right) = (kept.get(place).or(removed.get(place)), kept.get(place).or(added.get(place)));
                    tr { (number(left, |row| row.old)) (code(left)) (number(right, |row| row.new)) (code(right)) }
                    (notes(right))
                }
            } @else {
                @for row in kept.iter().chain(&removed).chain(&added).map(Some) {
                    tr { (number(row, |row| row.old)) (number(row, |row| row.new)) (code(row)) }
                    (notes(row))
                }
            }
            @if let Some(remark) = block.remark() { tr.hunk { td colspan=(columns) { (remark) } } }
        }
    }
}

fn tone(row: Option<&Row>) -> &'static str {
    match row.map(|row| row.side) {
        Some(Side::Equal) => "kept",
        Some(Side::Delete) => "removed",
        Some(Side::Insert) => "added",
        None => "absent",
    }
}

fn number(row: Option<&Row>, which: fn(&Row) -> Option<usize>) -> Markup {
    html! { td class={ "number " (tone(row)) } { @if let Some(number) = row.and_then(which) { (number) } } }
}

fn code(row: Option<&Row>) -> Markup {
    html! { td class={ "code " (tone(row)) } { @if let Some(row) = row { (row.text) } } }
}
