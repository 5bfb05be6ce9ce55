//! `renga proposal …`, and the arguments that its commands share.

mod accept;
mod archive;
mod bulk;
mod capture;
mod check;
mod diff;
mod drain;
mod edit;
mod expire;
pub mod flags;
mod list;
pub mod new;
mod purge;
mod reject;
mod reopen;
mod revert;
mod show;
mod stats;
mod submit;

use renga_core::error::Result;

use super::Context;
use super::context::Done;

#[derive(clap::Args)]
#[command(
    after_help = "An ID is a proposal's id, any unique start of it, or a ref with one fitting proposal."
)]
pub struct Args {
    /// [default: list]
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Queue a new, changed or deleted asset
    Submit(submit::Args),
    /// Have a model draft or revise one asset; the same as `renga propose`
    New(new::Args),
    /// List proposals, highest confidence first
    List(list::Args),
    /// Show a proposal's content, reason, evidence, findings and history
    Show(show::Args),
    /// Compare what is live with what accept would write
    Diff(diff::Args),
    /// Make a proposal live, as one commit
    Accept(accept::Args),
    /// Turn a proposal down, with a reason
    Reject(reject::Args),
    /// Undo one accepted proposal, and keep later changes
    Revert(revert::Args),
    /// Change a proposal, or resolve its conflict
    Edit(edit::Args),
    /// Bring back a proposal that expired, or was rejected or reverted
    Reopen(reopen::Args),
    /// Archive the proposals that have waited too long; any command does this
    #[command(after_help = "Example:\n  renga proposal expire")]
    Expire,
    /// Erase a proposal's content for good
    Purge(purge::Args),
    /// Turn uncommitted edits into proposals, and restore the committed files
    Capture(capture::Args),
    /// Apply the auto-accept policy to what is pending
    Drain(drain::Args),
    /// Show how each generator's proposals have fared
    Stats(stats::Args),
    /// Fail if the backlog is unhealthy, or if a change was not reviewed
    Check(check::Args),
    /// Write the whole queue as JSON Lines
    Export(archive::ExportArgs),
    /// Read an export back in
    Restore(archive::RestoreArgs),
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    match args.command.unwrap_or_else(|| Command::List(list::Args::default())) {
        Command::Submit(args) => submit::run(args, context),
        Command::New(args) => new::run(args, context),
        Command::List(args) => list::run(args, context),
        Command::Show(args) => show::run(args, context),
        Command::Diff(args) => diff::run(args, context),
        Command::Accept(args) => accept::run(args, context),
        Command::Reject(args) => reject::run(args, context),
        Command::Revert(args) => revert::run(args, context),
        Command::Edit(args) => edit::run(args, context),
        Command::Reopen(args) => reopen::run(args, context),
        Command::Expire => expire::run(context),
        Command::Purge(args) => purge::run(args, context),
        Command::Capture(args) => capture::run(args, context),
        Command::Drain(args) => drain::run(args, context),
        Command::Stats(args) => stats::run(args, context),
        Command::Check(args) => check::run(args, context),
        Command::Export(args) => archive::export(args, context),
        Command::Restore(args) => archive::restore(args, context),
    }
}
