//! A diff for display: blocks of lines, with the changed words highlighted.

use std::time::Instant;

use super::FileChange;
use super::diff::{self, Hunk, Side};
use crate::asset::File;

/// A run of unchanged lines, or of lines that are replaced by others. CRLF is normalised to LF.
pub struct Block {
    pub kept: String,
    pub removed: String,
    pub added: String,
    /// The word diff from `removed` to `added`. Empty unless the block has both.
    pub runs: Vec<(Side, String)>,
}

impl Hunk<'_> {
    pub fn blocks(&self, deadline: Instant) -> impl Iterator<Item = Block> {
        self.lines.chunk_by(|a, b| (a.0 == Side::Equal) == (b.0 == Side::Equal)).map(move |lines| {
            let text = |side: Side| {
                lines
                    .iter()
                    .filter(|line| line.0 == side)
                    .map(|line| line.1)
                    .collect::<String>()
                    .replace("\r\n", "\n")
            };
            let (removed, added) = (text(Side::Delete), text(Side::Insert));
            let runs = if removed.is_empty() || added.is_empty() {
                Vec::new()
            } else {
                diff::words(&removed, &added, deadline)
            };
            Block { kept: text(Side::Equal), removed, added, runs }
        })
    }
}

impl Block {
    /// The lines of one side, each as `(is_highlighted, text)` pieces. Words are highlighted only if
    /// about a third or more of the text is unchanged.
    pub fn lines(&self, side: Side) -> Vec<Vec<(bool, &str)>> {
        let staying: usize = self
            .runs
            .iter()
            .filter(|(side, _)| *side == Side::Equal)
            .map(|(_, text)| text.trim().len())
            .sum();
        let runs = match side {
            Side::Equal => vec![(false, self.kept.as_str())],
            _ if self.runs.len() >= 2 && staying * 3 >= self.removed.len().min(self.added.len()) => self
                .runs
                .iter()
                .filter(|(run, _)| [side, Side::Equal].contains(run))
                .map(|(run, text)| (*run == side, text.as_str()))
                .collect(),
            Side::Delete => vec![(false, self.removed.as_str())],
            Side::Insert => vec![(false, self.added.as_str())],
        };
        let pieces: Vec<_> = runs
            .into_iter()
            .flat_map(|(differs, text)| text.split_inclusive('\n').map(move |piece| (differs, piece)))
            .collect();
        let lines = pieces.split_inclusive(|(_, piece)| piece.ends_with('\n'));
        lines
            .map(|line| {
                line.iter().map(|(differs, piece)| (*differs, piece.trim_end_matches('\n'))).collect()
            })
            .collect()
    }

    pub fn remark(&self) -> Option<&'static str> {
        let ending = |text: &str| (!text.is_empty()).then(|| text.ends_with('\n'));
        match (ending(&self.removed)?, ending(&self.added)?) {
            (false, true) => Some("now ends with a newline"),
            (true, false) => Some("no longer ends with a newline"),
            _ => None,
        }
    }
}

impl FileChange {
    /// Describes what a line diff cannot show: creation, deletion, mode, line endings and byte-order mark.
    pub fn remarks(&self) -> Vec<&'static str> {
        let crlf = |side: &File| side.text().is_some_and(|text| text.contains("\r\n"));
        let has_mark = |side: &File| side.bytes.starts_with("\u{FEFF}".as_bytes());
        match (&self.before, &self.after) {
            (None, Some(new)) => vec![if new.executable { "new, executable" } else { "new" }],
            (_, None) => vec!["deleted"],
            (Some(old), Some(new)) => {
                let changes = [
                    (old.executable, new.executable, "now executable", "no longer executable"),
                    (crlf(old), crlf(new), "now has CRLF line endings", "now has LF line endings"),
                    (has_mark(old), has_mark(new), "gains a byte-order mark", "loses its byte-order mark"),
                ];
                changes
                    .into_iter()
                    .filter(|(was, is, ..)| was != is)
                    .map(|(_, is, on, off)| if is { on } else { off })
                    .collect()
            }
        }
    }
}
