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

use renga_core::error::{Code, Result};
use renga_review::audit::elsewhere::stash_with_proposal;

use super::Context;
use super::context::Done;
use super::environment::environment;
use super::page::notice;

#[derive(clap::Args)]
#[command(
    after_help = "An ID is a proposal's id, any unique start of it, or a ref with one fitting proposal."
)]
pub struct Args {
    /// [default: list]
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Clone, clap::Subcommand)]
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

impl Command {
    fn id(&self) -> Option<&str> {
        match self {
            Self::Show(show::Args { id })
            | Self::Edit(edit::Args { id, .. })
            | Self::Reopen(reopen::Args { id, .. })
            | Self::Purge(purge::Args { id, .. }) => Some(id),
            Self::Diff(diff::Args { id, .. })
            | Self::Accept(accept::Args { id, .. })
            | Self::Reject(reject::Args { id, .. }) => id.as_deref(),
            Self::Revert(revert::Args { ids, .. }) => ids.first().map(String::as_str),
            _ => None,
        }
    }
}

/// Runs the command here, or in the stash that has the proposal that it names.
pub fn run(args: Args, context: &Context) -> Result<Done> {
    let command = args.command.unwrap_or_else(|| Command::List(list::Args::default()));
    let result = run_here(command.clone(), context);
    let is_lost = result
        .as_ref()
        .is_err_and(|error| matches!(error.code, Code::ProposalNotFound | Code::StashNotFound));
    let Some(id) = command.id().filter(|_| is_lost && context.named_stash().is_none()) else {
        return result;
    };
    let Some(stash) = stash_with_proposal(environment(), context.stash_if_any()?.as_ref(), id)? else {
        return result;
    };
    if !context.format().is_data() {
        notice(format!("In the stash at {}:", environment().abbreviated(stash.root())));
    }
    run_here(command, &context.in_stash(&stash))
}

fn run_here(command: Command, context: &Context) -> Result<Done> {
    match command {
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
