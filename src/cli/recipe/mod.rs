//! `renga recipe …`.

mod export;
mod identity;
pub mod list;
mod remember;
mod run;

use renga_core::error::Result;
use renga_learn::recipe::record::Purpose;

use super::Context;
use super::context::Done;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Propose a procedure that worked, or find the recipe that it already is
    Remember(remember::Args),
    /// List the recipes, with state, version and trials
    #[command(after_help = "Example:\n  renga recipe list")]
    List,
    /// Show one recipe's steps and trials
    #[command(after_help = "Example:\n  renga recipe show backup")]
    Show { name: String },
    /// Print a recipe's identity, or what makes two differ
    Identity(identity::Args),
    /// Run an accepted recipe in the current folder
    #[command(after_help = "Example:\n  renga recipe run backup source=notes")]
    Run(run::Args),
    /// Run it, and mark it verified if it gives the expected result
    #[command(after_help = "Example:\n  renga recipe verify backup source=notes")]
    Verify(run::Args),
    /// Write a script or a notebook that runs the same steps
    Export(export::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    match args.command {
        Command::Remember(args) => remember::run(args, context),
        Command::List => list::run(context),
        Command::Show { name } => list::show(&name, context),
        Command::Identity(args) => identity::run(args, context),
        Command::Run(args) => run::run(args, Purpose::Run, context),
        Command::Verify(args) => run::run(args, Purpose::Verify, context),
        Command::Export(args) => export::run(args, context),
    }
}
