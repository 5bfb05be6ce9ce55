use std::fs;
use std::path::PathBuf;

use clap::Command;

use renga_core::error::{IoContext, Result};

use super::Context;
use super::context::Done;
use super::line::{DIM, Line};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga man ~/.local/share/man/man1")]
pub struct Args {
    /// The folder to write them in: `man1`, in a folder on your MANPATH
    dir: PathBuf,
}

pub fn run(Args { dir }: Args, root: Command, context: &Context) -> Result<Done> {
    if !context.dry_run {
        fs::create_dir_all(&dir)
            .and_then(|()| clap_mangen::generate_to(commands(root), &dir))
            .cannot("write in", &dir)?;
    }
    context.emit_change(true, &serde_json::json!({ "dir": dir }), |page| {
        page.say(format!("{} a page for each command in {}.", context.verb("Wrote", "write"), dir.display()));
        page.push(Line::of(DIM, "If `man renga` finds none, add the folder above that one to MANPATH."));
    })?;
    Ok(Done::Wholly)
}

/// A page's synopsis is the usage line of `--help`. Left alone, it lists each flag without its value.
fn commands(root: Command) -> Command {
    fn with_usage(mut command: Command) -> Command {
        let usage = command.render_usage().to_string();
        command.override_usage(usage.trim_start_matches("Usage: ").to_owned()).mut_subcommands(with_usage)
    }
    let mut root = root.disable_help_subcommand(true);
    root.build();
    with_usage(root)
}
