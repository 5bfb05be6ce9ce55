//! Completion in a shell. The shell asks renga itself, so ids and refs are those of the moment.

use clap_complete::CompleteEnv;
use clap_complete::env::Shells;

use renga_core::error::{Error, Result};

use super::context::Done;
use super::page::write_stdout;

const VARIABLE: &str = "RENGA_COMPLETE";

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(renga completions bash)\n  renga completions fish | source")]
pub struct Args {
    #[arg(value_parser = ["bash", "zsh", "fish", "elvish", "powershell"])]
    shell: String,
}

pub fn run(args: Args) -> Result<Done> {
    let (shells, mut script) = (Shells::builtins(), Vec::new());
    let shell = shells.completer(&args.shell).ok_or_else(|| Error::bug("that shell has no completer"))?;
    shell.write_registration(VARIABLE, "renga", "renga", "renga", &mut script).map_err(Error::bug)?;
    write_stdout(&script).map(|()| Done::Wholly)
}

/// If a shell is asking, answers it and exits.
pub fn answer_shell(command: fn() -> clap::Command) {
    CompleteEnv::with_factory(command).var(VARIABLE).complete();
}
