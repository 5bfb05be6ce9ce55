//! The options that every command takes, and what commands do with them.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use renga_core::error::{Code, Error, Result};
use renga_core::stash::{Stash, known};
use renga_core::text::one_line;
use renga_core::{Proposer, Reader, Run, limits};
use renga_review::{Decider, Hooks};

use super::environment::environment;
use super::line::{DIM, Line};
use super::output::{self, Format};
use super::page::Page;
use super::progress::BARS;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Context {
    /// The stash [default: the nearest one, then the one in your settings]
    #[arg(long, global = true, env = "RENGA_STASH", value_name = "DIR", value_parser = clap::builder::OsStringValueParser::new())]
    stash: Option<std::ffi::OsString>,
    /// How to print the result
    #[arg(
        long,
        global = true,
        env = "RENGA_FORMAT",
        default_value = "text",
        ignore_case = true,
        hide_default_value = true
    )]
    format: Format,
    /// Short for --format json
    #[arg(long, global = true)]
    json: bool,
    /// How much to print
    #[arg(long, global = true, default_value = "normal", hide_default_value = true)]
    pub detail: Verbosity,
    /// Report what would be done, and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Commit without running the repository's hooks
    #[arg(long, global = true)]
    no_verify: bool,
    /// akm's way to choose among its stashes.
    #[arg(long, global = true, hide = true, alias = "queue")]
    target: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Verbosity {
    Brief,
    Normal,
    Full,
}

impl Context {
    pub fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }

    pub fn in_json(&self) -> Self {
        Self { json: true, ..self.clone() }
    }

    pub fn named_stash(&self) -> Option<&Path> {
        self.stash.as_deref().filter(|dir| !dir.is_empty()).map(Path::new)
    }

    pub fn run(&self) -> Run {
        if self.dry_run { Run::Dry } else { Run::Real }
    }

    pub fn stash(&self) -> Result<Stash> {
        let stash = Stash::find(environment(), self.named_stash())?;
        self.target.as_deref().map(|name| stash.require_named(name)).transpose()?;
        if !self.dry_run {
            known::remember(&stash);
        }
        Ok(stash)
    }

    /// The stash, or `None` if none is named and none is found.
    pub fn stash_if_any(&self) -> Result<Option<Stash>> {
        match self.stash() {
            Err(error) if error.code == Code::StashNotFound && self.named_stash().is_none() => Ok(None),
            found => found.map(Some),
        }
    }

    /// The stash, and with `all` every other that renga knows. There is at least one.
    pub fn stashes(&self, all: bool) -> Result<Vec<Stash>> {
        let known = if all { known::all(environment(), self.stash_if_any()?) } else { Vec::new() };
        if known.is_empty() { Ok(vec![self.stash()?]) } else { Ok(known) }
    }

    pub fn in_stash(&self, stash: &Stash) -> Self {
        Self { stash: Some(stash.root().into()), ..self.clone() }
    }

    pub fn reader(&self) -> Result<Reader> {
        self.decider().map(Decider::into_reader)
    }

    pub fn proposer(&self) -> Result<Proposer> {
        self.decider().map(Decider::into_proposer)
    }

    pub fn decider(&self) -> Result<Decider> {
        self.open_at(self.stash()?)
    }

    pub fn open_at(&self, stash: Stash) -> Result<Decider> {
        Ok(renga_review::open(stash, self.run(), &BARS)?.with_hooks(self.hooks()))
    }

    pub fn decider_without_expiry(&self) -> Result<Decider> {
        Ok(Decider::open_without_expiry(self.stash()?, self.run(), &BARS)?.with_hooks(self.hooks()))
    }

    pub fn hooks(&self) -> Hooks {
        if self.no_verify { Hooks::Skip } else { Hooks::Run }
    }

    /// For a command that reads only assets, and so works even if the queue is damaged.
    pub fn assets(&self) -> Result<Reader> {
        renga_review::open_assets(self.stash()?, self.run(), &BARS)
    }

    /// Prints a result: `data` for programs, or the page that `text` makes for people.
    pub fn emit(&self, data: &impl Serialize, text: impl FnOnce(&mut Page)) -> Result<()> {
        if self.format().is_data() {
            return output::write_data(self.format(), data);
        }
        let mut page = Page::default();
        text(&mut page);
        page.print()
    }

    /// Prints the result of a command that changes something, and says so if it was a dry run.
    pub fn emit_change(&self, ok: bool, data: &impl Serialize, text: impl FnOnce(&mut Page)) -> Result<()> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Envelope<T> {
            ok: bool,
            #[serde(flatten)]
            data: T,
            dry_run: bool,
            schema_version: u32,
        }
        self.emit(
            &Envelope { ok, data, dry_run: self.dry_run, schema_version: output::SCHEMA_VERSION },
            |page| {
                text(page);
                if self.dry_run {
                    page.push(Line::of(DIM, "This was a dry run: nothing was changed."));
                }
            },
        )
    }

    /// "Accepted", or in a dry run "Would accept".
    pub fn verb(&self, done: &str, to_do: &str) -> String {
        if self.dry_run { format!("Would {to_do}") } else { done.to_owned() }
    }

    pub fn must_ask(&self) -> bool {
        !self.yes && !self.dry_run
    }

    /// Shows `preview` and asks, unless `--yes` or `--dry-run` has made that needless.
    pub fn confirm(&self, question: &str, preview: impl FnOnce(&mut Page)) -> Result<()> {
        if !self.must_ask() {
            return Ok(());
        }
        let mut page = Page::default();
        if !self.format().is_data() || can_prompt() {
            preview(&mut page);
            page.print_notice();
        }
        if !can_prompt() {
            let message = format!("{question} There is no terminal to ask on.");
            return Err(Error::new(
                Code::NonInteractiveRequiresYes,
                message,
                "Add --yes to go ahead, or --dry-run to see what would happen.",
            ));
        }
        if ask(question) { Ok(()) } else { Err(cancelled()) }
    }
}

/// Parses one of the names of `T`, which help and completions list.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

pub fn can_prompt() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Yes or no, and no unless told.
pub fn ask(question: &str) -> bool {
    ask_or(question, false)
}

/// Yes or no. Any answer that is neither is `usual`.
pub fn ask_or(question: &str, usual: bool) -> bool {
    eprint!("{} {} ", one_line(question), if usual { "[Y/n]" } else { "[y/N]" });
    let answer = std::io::stdin().lines().next().and_then(std::io::Result::ok).unwrap_or_default();
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => true,
        "n" | "no" => false,
        _ => usual,
    }
}

pub fn cancelled() -> Error {
    Error::new(Code::Cancelled, "cancelled", "Nothing was changed.")
}

/// A file's bytes, or standard input's for `-`.
pub fn read_input(path: &Path, limit: usize) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return limits::read_stream(std::io::stdin().lock(), &PathBuf::from("standard input"), 0, limit);
    }
    Ok(limits::read_file(path, limit)?.0)
}

/// How a command that ran to its end went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Done {
    Wholly,
    /// A check failed, or part of a bulk was left undone. The output has said which.
    Partly,
}

impl Done {
    pub(crate) fn wholly_if(is_whole: bool) -> Self {
        if is_whole { Self::Wholly } else { Self::Partly }
    }
}
