use std::path::PathBuf;

use super::{Overrule, submit};
use crate::base::error::Result;
use crate::cli::completions;
use crate::cli::{Context, Done, editor};
use crate::queue::Status;
use crate::review::edit::Editing;

#[derive(clap::Args)]
#[command(
    after_help = "The edit is queued as a new proposal, which supersedes this one.\n\nExample:\n  renga proposal edit 15c41cbf --from better.md"
)]
pub struct Args {
    #[arg(add = completions::ids(Some(Status::Pending)))]
    id: String,
    /// The edited main file, - or the skill's whole folder [default: open $EDITOR]
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    #[command(flatten)]
    overrule: Overrule,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let allow = args.overrule.rules()?;
    let mut editing = {
        let workspace = context.open()?;
        workspace.begin_edit(&workspace.find(&args.id, &[Status::Pending])?)?
    };
    // Opened afresh, since a person may spend any time in the editor.
    let finish =
        |editing: &Editing| context.open()?.finish_edit(editing, &allow, args.overrule.reason.as_deref());
    let submitted = match &args.from {
        Some(from) => {
            editing.replace(&submit::content_at(&editing.proposal.asset, from)?)?;
            finish(&editing)?
        }
        None => editor::edit(editing, finish)?,
    };
    submit::emit(context, &submitted)
}
