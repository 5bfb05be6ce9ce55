use std::path::PathBuf;

use renga_core::error::Result;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::Status;
use renga_review::decide::edit::{Editing, begin_edit, finish_edit};

use super::flags::Overrule;
use super::submit;
use crate::cli::context::Done;
use crate::cli::{Context, candidates, editor};

#[derive(Clone, clap::Args)]
#[command(
    after_help = "The edit is queued as a new proposal, which supersedes this one.\n\nExample:\n  renga proposal edit 15c41cbf --from better.md"
)]
pub struct Args {
    #[arg(add = candidates::ids(Some(Status::Pending)))]
    pub(super) id: String,
    /// The edited main file, - or the skill's whole folder [default: open $EDITOR]
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
    #[command(flatten)]
    overrule: Overrule,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let allow = args.overrule.rules()?;
    let mut editing = {
        let decider = context.decider()?;
        begin_edit(&decider, &find_proposal(&decider, &args.id, &[Status::Pending])?)?
    };
    // ReadableEvidence afresh, since a person may spend any time in the editor.
    let finish = |editing: &Editing| {
        finish_edit(&context.decider()?, editing, &allow, args.overrule.reason.as_deref())
    };
    let submitted = match &args.from {
        Some(from) => {
            editing.replace(&submit::content_at(&editing.proposal.asset, from)?)?;
            finish(&editing)?
        }
        None => editor::edit(editing, finish)?,
    };
    submit::emit(context, &submitted)
}
