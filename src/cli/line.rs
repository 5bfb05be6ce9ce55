//! One line for people. Whatever goes into it has its hidden characters drawn, so nothing that a
//! proposal says can act on the terminal.

use std::fmt::{Display, Write as _};

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use renga_core::text::hidden;

pub const PLAIN: Style = Style::new();

pub const BOLD: Style = Style::new().bold();

pub const DIM: Style = Style::new().dimmed();

pub const GOOD: Style = AnsiColor::Green.on_default();

pub const WARY: Style = AnsiColor::Yellow.on_default();

pub const BAD: Style = AnsiColor::Red.on_default();

pub const ACCENT: Style = AnsiColor::Cyan.on_default();

#[derive(Clone, Debug, Default)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn of(style: Style, text: impl Display) -> Self {
        Self(Vec::with_capacity(1)).and(style, text)
    }

    pub fn and(mut self, style: Style, text: impl Display) -> Self {
        let text = text.to_string();
        let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        self.0.push((
            style,
            if is_plain { text } else { hidden::draw(&text).replace("\r\n", " ").replace('\n', " ") },
        ));
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// Each cell starts two spaces after the column before it. A column with nothing in it takes no room.
    pub fn then_in_columns(mut self, cells: Vec<Self>, widths: &[usize]) -> Self {
        self.0.reserve(cells.len() + 1);
        let mut padding = 0;
        for (cell, width) in cells.into_iter().zip(widths) {
            let used = cell.width();
            if used > 0 {
                if let Some((_, last)) = self.0.last_mut() {
                    last.extend(std::iter::repeat_n(' ', std::mem::take(&mut padding)));
                }
                self.0.extend(cell.0);
            }
            padding += if *width + used == 0 { 0 } else { width.saturating_sub(used) + 2 };
        }
        self
    }

    pub fn is_gap(&self) -> bool {
        self.0.is_empty()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| if text.is_ascii() { text.len() } else { text.width() }).sum()
    }

    /// Breaks the line to fit `width` columns, at a space where there is one. Later rows start with
    /// `indent` spaces, so that wrapped text is never taken for a line of its own.
    pub fn wrap(&self, width: usize, indent: usize) -> Vec<Self> {
        let characters = self.0.iter().flat_map(|(style, text)| text.chars().map(move |c| (*style, c)));
        let cells: Vec<(Style, char)> = characters
            .flat_map(|(style, c)| {
                std::iter::repeat_n((style, if c == '\t' { ' ' } else { c }), if c == '\t' { 4 } else { 1 })
            })
            .collect();
        let mut rows = Vec::new();
        let mut rest = &cells[..];
        while rows.is_empty() || !rest.is_empty() {
            let lead = if rows.is_empty() { 0 } else { indent };
            let mut used = lead;
            let fits = rest.iter().position(|(_, c)| {
                used += if *c == '\u{FE0F}' { 1 } else { c.width().unwrap_or(0) };
                used > width
            });
            let at_space = |end: usize| {
                rest[..end]
                    .iter()
                    .rposition(|(_, c)| *c == ' ')
                    .filter(|space| *space > end / 2)
                    .map_or(end.max(1), |space| space + 1)
            };
            let (row, later) = rest.split_at(fits.map_or(rest.len(), at_space));
            let spans =
                row.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.iter().map(|(_, c)| c).collect()));
            rows.push(Self([(PLAIN, " ".repeat(lead))].into_iter().chain(spans).collect()));
            rest = later;
        }
        rows
    }

    /// At most `width` columns of the line.
    pub fn clip(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        self.wrap(width.saturating_sub(1), 0).swap_remove(0).and(DIM, "…")
    }

    pub fn write(&self, out: &mut String, colored: bool) {
        for (style, text) in &self.0 {
            if colored && *style != PLAIN {
                let _ = write!(out, "{style}{text}{style:#}");
            } else {
                out.push_str(text);
            }
        }
    }
}
