use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Context, Done};
use crate::base::error::{IoContext, Result};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga man ~/.local/share/man/man1")]
pub struct Args {
    /// The folder to write them in: `man1`, in a folder on your MANPATH
    dir: PathBuf,
}

pub fn run(Args { dir }: Args, context: &Context) -> Result<Done> {
    if !context.dry_run {
        fs::create_dir_all(&dir)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &dir))
            .cannot("write in", &dir)?;
    }
    context.emit_change(true, &serde_json::json!({ "dir": dir }), |page| {
        page.say(format!("{} a page for each command in {}.", context.verb("Wrote", "write"), dir.display()));
    })?;
    Ok(Done::Wholly)
}
