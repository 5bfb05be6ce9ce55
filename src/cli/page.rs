//! Lines gathered into a page, with tables, and printed through the pager.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::process::{Command, Stdio};

use anstream::{AutoStream, ColorChoice};

use renga_core::error::{IoContext, Result};

use super::environment::environment;
use super::line::{BOLD, DIM, Line, PLAIN};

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
        if self.0.last().is_some_and(|line| !line.is_gap()) {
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
            let line = Line::of(PLAIN, lead).then_in_columns(row, &widths);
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
        .find_map(|name| environment().raw(name).and_then(std::ffi::OsStr::to_str).map(str::to_owned))
        .unwrap_or_else(|| "less".to_owned());
    let options =
        format!("{} -R", environment().raw("LESS").map_or("-FX".into(), |options| options.to_string_lossy()));
    let mut shell = Command::new("sh");
    let shell = shell.args(["-c", Some(&pager).filter(|pager| !pager.is_empty())?]).env("LESS", options);
    let mut child = shell.stdin(Stdio::piped()).spawn().ok()?;
    // The reader may quit before the end.
    let _ = child.stdin.take()?.write_all(text.as_bytes());
    (child.wait().ok()?.code() != Some(NOT_FOUND)).then_some(())
}

/// A reader that has stopped reading, as `head` does, is no failure.
pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other.cannot("write to", "standard output"),
    }
}
