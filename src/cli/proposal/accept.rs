use super::{Filters, Overrule, bulk};
use crate::base::error::Result;
use crate::cli::completions;
use crate::cli::render::reminders::after_decisions;
use crate::cli::{Context, Done, render};
use crate::queue::Status;
use crate::review::accept::Consent;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  renga proposal accept 3f2a\n  renga proposal accept --generator reflect --max-diff-lines 20 --yes"
)]
pub struct Args {
    /// One proposal; or give --generator for many, oldest first
    #[arg(conflicts_with_all = ["Filters", "include_cautions", "limit"], add = completions::ids(Some(Status::Pending)))]
    id: Option<String>,
    /// Refuse unless the result is the one whose digest `diff --json` gave
    #[arg(long, value_name = "DIGEST", requires = "id", conflicts_with = "Filters")]
    expect: Option<String>,
    #[command(flatten)]
    overrule: Overrule,
    /// In bulk, also accept those that have a caution
    #[arg(long)]
    include_cautions: bool,
    /// In bulk, the most to accept
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: Filters,
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let consent =
        Consent { expect: args.expect, allow: args.overrule.rules()?, reason: args.overrule.reason };
    let workspace = context.open()?;
    let Some(id) = args.id else {
        consent.require_fit_for_bulk()?;
        let proposals = bulk::choose(&workspace, &args.filters, args.limit, "Accept", context)?;
        let outcomes = workspace.accept_many(&proposals, args.include_cautions, consent.reason.as_deref())?;
        return bulk::report(&workspace, &outcomes, Status::Accepted, "accept", context);
    };
    let decided = workspace.accept(&workspace.find(&id, &[Status::Pending])?, &consent)?;
    context.emit_change(true, &decided, |page| {
        page.push(render::proposal::decided(context, &decided));
        render::findings(page, &decided.cautions);
    })?;
    after_decisions(&workspace, [&decided.asset]).map(|()| Done::Wholly)
}
