//! The full screen and the keyboard. However a review ends, the terminal is put back.

use std::io::{IsTerminal, Write, stdin, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{
    self, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use renga_core::error::{IoContext, Result};

use crate::cli::line::Line;
use crate::cli::page;

pub enum Input {
    Key(KeyCode),
    /// Pasted text is never taken for keys.
    Paste(String),
    Resize,
    /// Ctrl-C, a signal to end, or a closed terminal. Once it has come, it is all that comes.
    Interrupt,
}

pub struct Terminal {
    interrupted: Arc<AtomicBool>,
}

const NAME: &str = "the terminal";

impl Terminal {
    pub fn enter() -> Result<Self> {
        let terminal = Self { interrupted: Arc::default() };
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&terminal.interrupted)).cannot("set up", NAME)?;
        }
        take_screen().cannot("set up", NAME)?;
        Ok(terminal)
    }

    /// Hands the terminal to `work`, such as an editor, and then takes it back.
    pub fn lend<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        give_back();
        let result = work();
        // Ctrl-C there was meant for the editor.
        self.interrupted.store(false, Ordering::SeqCst);
        take_screen().cannot("set up", NAME)?;
        Ok(result)
    }

    pub fn size(&self) -> (usize, usize) {
        page::terminal_size().unwrap_or((80, 24))
    }

    pub fn draw(&self, rows: &[Line]) -> Result<()> {
        let (mut frame, colored) = (String::new(), page::is_colored());
        for (number, row) in (1..).zip(rows) {
            frame += &format!("\x1b[{number};1H\x1b[2K");
            row.write(&mut frame, colored);
        }
        let mut out = stdout().lock();
        out.write_all(frame.as_bytes()).and_then(|()| out.flush()).cannot("write to", NAME)
    }

    pub fn input(&self) -> Result<Input> {
        while !self.interrupted.load(Ordering::SeqCst) && stdin().is_terminal() {
            if !event::poll(Duration::from_millis(100)).cannot("read", NAME)? {
                continue;
            }
            match event::read().cannot("read", NAME)? {
                Event::Key(key) if key.modifiers.contains(KeyModifiers::CONTROL) => match key.code {
                    KeyCode::Char('c' | 'd') => self.interrupted.store(true, Ordering::SeqCst),
                    KeyCode::Char('j') => return Ok(Input::Key(KeyCode::Enter)),
                    KeyCode::Char('h') => return Ok(Input::Key(KeyCode::Backspace)),
                    _ => {}
                },
                Event::Key(key) if !key.modifiers.contains(KeyModifiers::ALT) => {
                    return Ok(Input::Key(key.code));
                }
                Event::Paste(text) => return Ok(Input::Paste(text)),
                Event::Resize(..) => return Ok(Input::Resize),
                _ => {}
            }
        }
        Ok(Input::Interrupt)
    }

    /// Drops the keys typed ahead: they were meant for a screen that did not come.
    pub fn discard_input(&self) {
        while event::poll(Duration::from_millis(20)).unwrap_or(false) && event::read().is_ok() {}
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

fn take_screen() -> std::io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(stdout(), EnterAlternateScreen, DisableLineWrap, EnableBracketedPaste, cursor::Hide)
}

fn give_back() {
    let _ = execute!(stdout(), cursor::Show, DisableBracketedPaste, EnableLineWrap, LeaveAlternateScreen);
    let _ = terminal::disable_raw_mode();
}
