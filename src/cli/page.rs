//! Text for people. Whatever goes into a line has its hidden characters drawn, so nothing that a
//! proposal says can act on the terminal.

use std::fmt::{Display, Write as _};
use std::io::{IsTerminal, Write};
use std::process::{Command, Stdio};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::output::write_stdout;
use crate::base::error::Result;
use crate::base::text::hidden;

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

#[derive(Clone, Debug, Default)]
pub struct Page(pub Vec<Line>);

impl Page {
    pub fn push(&mut self, line: Line) {
        self.0.push(line);
    }

    pub fn say(&mut self, text: impl Display) {
        self.push(Line::of(PLAIN, text));
    }

    /// An empty line, unless the page is empty or ends in one.
    pub fn gap(&mut self) {
        if self.0.last().is_some_and(|line| !line.0.is_empty()) {
            self.push(Line::default());
        }
    }

    pub fn heading(&mut self, text: impl Display) {
        self.gap();
        self.push(Line::of(BOLD, text));
    }

    /// Each line of `text`, after `lead`.
    pub fn quote(&mut self, lead: &str, text: &str) {
        text.lines().for_each(|line| self.push(Line::of(DIM, lead).and(PLAIN, line)));
    }

    /// Rows of cells in aligned columns. On a terminal, each row is cut to fit.
    pub fn table(&mut self, lead: &str, rows: Vec<Vec<Line>>) {
        const WIDEST: usize = 56;
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest = |column| {
            rows.iter()
                .filter_map(|row: &Vec<Line>| row.get(column))
                .map(Line::width)
                .filter(|width| *width <= WIDEST)
                .max()
        };
        let widths: Vec<usize> = (0..columns).map(|column| widest(column).unwrap_or(0)).collect();
        let room = terminal_size().map(|(width, _)| width);
        for row in rows {
            let mut line = Line(Vec::with_capacity(columns + 2)).and(PLAIN, lead);
            let mut padding = 0;
            for (cell, width) in row.into_iter().zip(&widths) {
                let used = cell.width();
                if used > 0 {
                    if let Some((_, last)) = line.0.last_mut() {
                        last.extend(std::iter::repeat_n(' ', std::mem::take(&mut padding)));
                    }
                    line.0.extend(cell.0);
                }
                padding += if *width + used == 0 { 0 } else { width.saturating_sub(used) + 2 };
            }
            self.push(if let Some(room) = room { line.clip(room) } else { line });
        }
    }

    fn render(&self, colored: bool) -> String {
        let mut text = String::new();
        for line in &self.0 {
            line.write(&mut text, colored);
            text.push('\n');
        }
        text
    }

    /// To standard output, through the pager if it is taller than the terminal.
    pub fn print(&self) -> Result<()> {
        let text = self.render(is_colored());
        let rows = |width: usize| {
            self.0.iter().map(|line| line.width().div_ceil(width.max(1)).max(1)).sum::<usize>()
        };
        if terminal_size().is_some_and(|(width, height)| rows(width) >= height)
            && page_through(&text).is_some()
        {
            return Ok(());
        }
        write_stdout(text.as_bytes())
    }

    /// To standard error.
    pub fn print_notice(&self) {
        let colored = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
        let _ = std::io::stderr().write_all(self.render(colored).as_bytes());
    }
}

pub fn notice(text: impl Display) {
    Page(vec![Line::of(PLAIN, text)]).print_notice();
}

pub fn is_colored() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// Columns and rows, if standard output is a terminal.
pub fn terminal_size() -> Option<(usize, usize)> {
    let size = std::io::stdout().is_terminal().then(|| crossterm::terminal::window_size().ok())?;
    Some(
        size.filter(|size| size.columns > 0 && size.rows > 0)
            .map_or((80, 24), |size| (size.columns.into(), size.rows.into())),
    )
}

/// `None` if there is no pager to run.
fn page_through(text: &str) -> Option<()> {
    const NOT_FOUND: i32 = 127;
    let pager = ["RENGA_PAGER", "PAGER"]
        .iter()
        .find_map(|name| std::env::var(name).ok())
        .unwrap_or_else(|| "less".to_owned());
    let options = format!("{} -R", std::env::var("LESS").unwrap_or_else(|_| "-FX".to_owned()));
    let mut shell = Command::new("sh");
    let shell = shell.args(["-c", Some(&pager).filter(|pager| !pager.is_empty())?]).env("LESS", options);
    let mut child = shell.stdin(Stdio::piped()).spawn().ok()?;
    // The reader may quit before the end.
    let _ = child.stdin.take()?.write_all(text.as_bytes());
    (child.wait().ok()?.code() != Some(NOT_FOUND)).then_some(())
}
