//! Completion in a shell. The shell asks renga itself, so ids and refs are those of the moment.

use clap::CommandFactory;
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};

use super::output::write_stdout;
use super::{Cli, Done};
use crate::base::error::{Error, Result};
use crate::base::text::{clip, one_line};
use crate::queue::{Filter, Status};
use crate::review::listing::Sort;
use crate::review::{Run, Workspace};
use crate::source::{Stash, scan};

const VARIABLE: &str = "RENGA_COMPLETE";

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(renga completions bash)\n  renga completions fish | source")]
pub struct Args {
    #[arg(value_parser = ["bash", "zsh", "fish", "elvish", "powershell"])]
    shell: String,
}

pub fn run(args: Args) -> Result<Done> {
    let (shells, mut script) = (Shells::builtins(), Vec::new());
    let shell = shells.completer(&args.shell).ok_or_else(|| Error::bug("that shell has no completer"))?;
    shell.write_registration(VARIABLE, "renga", "renga", "renga", &mut script).map_err(Error::bug)?;
    write_stdout(&script).map(|()| Done::Wholly)
}

/// If a shell is asking, answers it and exits.
pub fn answer_shell() {
    CompleteEnv::with_factory(Cli::command).var(VARIABLE).complete();
}

pub fn refs() -> ArgValueCandidates {
    from_stash(|stash| {
        Ok(scan::assets(stash.root())?.iter().map(|asset| CompletionCandidate::new(asset.as_str())).collect())
    })
}

/// The newest proposals that have `status`.
pub fn ids(status: Option<Status>) -> ArgValueCandidates {
    const MOST: usize = 500;
    from_stash(move |stash| {
        let workspace = Workspace::open_without_expiry(stash, Run::Dry)?;
        let listing = workspace.list(&Filter { status, ..Filter::default() }, Sort::Newest, Some(MOST))?;
        let candidates = listing.proposals.iter().map(|listed| &listed.proposal).map(|proposal| {
            let help =
                one_line(&format!("{} {}", proposal.asset, proposal.reason.as_deref().unwrap_or_default()));
            CompletionCandidate::new(proposal.short_id()).help(Some(clip(&help, 70).into_owned().into()))
        });
        Ok(candidates.collect())
    })
}

/// An error in the middle of a line being typed would help nobody, so it gives no candidates.
fn from_stash(
    list: impl Fn(Stash) -> Result<Vec<CompletionCandidate>> + Send + Sync + 'static,
) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        Stash::find(super::stash_in_arguments().as_deref()).and_then(&list).unwrap_or_default()
    })
}
