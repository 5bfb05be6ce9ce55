//! `renga review`: one proposal at a time, one key each.

mod screen;
mod session;
mod terminal;

use std::io::IsTerminal;

use renga_core::error::{Error, Result};
use renga_core::queue::Filter;
use renga_core::stash::Stash;
use renga_core::{Reader, Run};
use renga_review::Hooks;
use renga_review::audit::inbox::open_each;

use super::Context;
use super::context::Done;
use super::proposal::flags::Filters;

#[derive(clap::Args)]
#[command(
    after_help = "Keys: a accept, r reject, e edit then accept, s skip, u undo, q quit.\nScroll with the arrows, j and k, space and b, g and G. w changes how words are marked.\n\nExample:\n  renga review --generator claude"
)]
pub struct Args {
    /// Go through every stash that renga knows
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filters: Filters,
}

pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

pub fn run(args: Args, context: &Context) -> Result<Done> {
    let hint =
        "Use `renga proposal list`, `diff`, `accept` and `reject`, which also take --dry-run and --yes.";
    if context.dry_run {
        return Err(Error::usage("a review has no dry run", hint));
    }
    if !has_terminal() {
        return Err(Error::usage("`renga review` needs a terminal", hint));
    }
    session(&context.stashes(args.all)?, &|reader| args.filters.pending(reader), context.hooks())?;
    Ok(Done::Wholly)
}

pub fn session(stashes: &[Stash], filter_in: &dyn Fn(&Reader) -> Result<Filter>, hooks: Hooks) -> Result<()> {
    let (opened, unreadable) = open_each(stashes, Run::Real, filter_in)?;
    super::render::reminders::report_unreadable(&unreadable);
    session::Session::new(opened, hooks)?.run()
}
