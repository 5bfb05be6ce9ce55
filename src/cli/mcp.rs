use renga_core::error::{Error, Result};

use super::Context;
use super::context::Done;
use super::environment::environment;
use crate::mcp::Server;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  renga mcp --stash ~/.claude")]
pub struct Args {
    /// The name on this agent's proposals [default: the client's name]
    #[arg(long, value_name = "NAME")]
    generator: Option<String>,
    /// The profile of renga.toml to submit under
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    if context.dry_run {
        return Err(Error::usage("a server has no dry run", "Leave out --dry-run."));
    }
    Server {
        env: environment().clone(),
        stash: context.named_stash().map(Into::into),
        generator: args.generator,
        profile: args.profile,
    }
    .serve()?;
    Ok(Done::Wholly)
}
