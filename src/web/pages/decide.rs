//! Accepting, rejecting, reverting and the like, and going on to the next.

use uuid::Uuid;

use super::inbox;
use super::proposal;
use crate::base::error::{Code, Error, Result};
use crate::queue::{Proposal, Status};
use crate::review::Workspace;
use crate::review::accept::Consent;
use crate::web::parts::layout::Outcome;
use crate::web::parts::proposal_path;
use crate::web::request::FILTERS;
use crate::web::request::Fields;

pub fn act(workspace: &Workspace, id: &str, verb: &str, query: &Fields, form: &Fields) -> Result<Outcome> {
    let (proposal, reason) = (workspace.find(id, &[])?, form.get("reason"));
    let next = next_after(workspace, &proposal, query)?;
    let here = proposal_path(proposal.id);
    let done = match verb {
        // With no digest it matches nothing, and is refused.
        "accept" => workspace
            .accept(
                &proposal,
                &Consent {
                    expect: Some(form.get("digest").unwrap_or_default().to_owned()),
                    ..Consent::default()
                },
            )
            .map(|decided| (next, decided.decision)),
        "reject" => {
            workspace.turn_down(&proposal, reason.unwrap_or_default()).map(|decided| (next, decided.decision))
        }
        "revert" => workspace.revert(&proposal, reason).map(|decided| (here, decided.decision)),
        "reopen" => workspace.reopen(&proposal).map(|_| (here, Uuid::nil())),
        "undo" => workspace
            .undo(&proposal, form.parsed("decision")?.unwrap_or_default())
            .map(|()| (here, Uuid::nil())),
        _ => return Err(Error::new(Code::FileNotFound, "there is no such action", "Go on from the inbox.")),
    };
    match done {
        Ok((to, decision)) => Ok(Outcome::Go(
            query.only(&FILTERS).with("done", proposal.short_id()).with("decision", decision).at(to),
        )),
        Err(error) => {
            let hint = if error.code == Code::ResultChanged && verb == "accept" {
                "Nothing was accepted. Below is the change as it is now.".to_owned()
            } else {
                error.hint
            };
            Ok(proposal::render(workspace, id, query)?.refused(&Error { hint, ..error }).into())
        }
    }
}

pub fn skip(workspace: &Workspace, id: &str, query: &Fields) -> Result<Outcome> {
    Ok(Outcome::Go(query.only(&FILTERS).at(next_after(workspace, &workspace.find(id, &[])?, query)?)))
}

/// The path of the pending proposal that follows this one in the inbox, or else of the inbox.
fn next_after(workspace: &Workspace, proposal: &Proposal, query: &Fields) -> Result<String> {
    let (filter, sort) = inbox::chosen(query)?;
    let next = workspace.following(proposal.id, &filter.only(Status::Pending), sort)?;
    Ok(next.map_or("inbox".to_owned(), proposal_path))
}
