use serde_json::json;

use renga_core::error::{Error, Result};

use super::Context;
use super::context::{Done, can_prompt};
use super::page::notice;
use crate::web::Dashboard;

const USUAL_PORT: u16 = 7364;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga serve --port 0 --no-open")]
pub struct Args {
    /// 0 picks a free one [default: 7364, or a free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    /// Put every stash that renga knows in the inbox
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    if context.dry_run {
        return Err(Error::usage("a server has no dry run", "Leave out --dry-run."));
    }
    let stashes = context.stashes(args.all)?;
    context.open_at(stashes[0].clone())?;
    let bind = |port| Dashboard::bind(stashes.clone(), context.hooks(), port);
    let dashboard = args.port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind)?;
    context.emit(&json!({ "url": dashboard.url() }), |page| page.say(dashboard.url()))?;
    notice("Whoever has that address can decide proposals. Ctrl-C stops the server.");
    if !args.no_open && can_prompt() && open::that_detached(dashboard.launch_url()).is_err() {
        notice("No browser could be opened; open the address yourself.");
    }
    dashboard.serve().map(|()| Done::Wholly)
}
