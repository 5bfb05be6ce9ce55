//! A progress bar on standard error, where that is a terminal.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use renga_core::progress::{Amount, Progress};

/// Jobs may nest; the innermost is the one that advances.
pub struct Bars(Mutex<Vec<ProgressBar>>);

pub static BARS: Bars = Bars(Mutex::new(Vec::new()));

impl Bars {
    fn with(&self, act: impl FnOnce(&mut Vec<ProgressBar>)) {
        act(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

impl Progress for Bars {
    fn begin(&self, job: &str, amount: Amount) {
        let (length, template) = match amount {
            Amount::Bytes(bytes) => (bytes, "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left"),
            Amount::Items(items) => (items as u64, "{msg} {wide_bar} {pos}/{len}, {eta} left"),
            Amount::Unknown => (0, "{spinner} {msg} ({elapsed})"),
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(length).with_style(style).with_message(job.to_owned());
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        self.with(|bars| bars.push(bar));
    }

    fn advance(&self, done: u64) {
        self.with(|bars| bars.last().into_iter().for_each(|bar| bar.inc(done)));
    }

    fn end(&self) {
        self.with(|bars| bars.pop().into_iter().for_each(|bar| bar.finish_and_clear()));
    }
}
