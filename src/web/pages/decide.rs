//! Accepting, rejecting, reverting and the like, and going on to the next.

use uuid::Uuid;

use renga_core::Reader;
use renga_core::error::{Code, Error, Result};
use renga_core::proposal::listing::next_in_listing;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::{Proposal, Status};
use renga_review::Decider;
use renga_review::decide::accept::{Consent, accept};
use renga_review::decide::reject::turn_down;
use renga_review::decide::reopen::reopen;
use renga_review::decide::revert::revert;
use renga_review::decide::undo::undo;

use super::{inbox, proposal};
use crate::web::parts::layout::Outcome;
use crate::web::parts::proposal_path;
use crate::web::request::{FILTERS, Fields};

pub fn act(decider: &Decider, id: &str, verb: &str, query: &Fields, form: &Fields) -> Result<Outcome> {
    let (proposal, reason) = (find_proposal(decider, id, &[])?, form.get("reason"));
    let next = next_after(decider, &proposal, query)?;
    let here = proposal_path(proposal.id);
    let done = match verb {
        // With no digest it matches nothing, and is refused.
        "accept" => accept(
            decider,
            &proposal,
            &Consent {
                expect: Some(form.get("digest").unwrap_or_default().to_owned()),
                ..Consent::default()
            },
        )
        .map(|decided| (next, decided.decision)),
        "reject" => turn_down(decider, &proposal, Some(reason.unwrap_or_default()))
            .map(|decided| (next, decided.decision)),
        "revert" => revert(decider, &proposal, reason).map(|decided| (here, decided.decision)),
        "reopen" => reopen(decider, &proposal).map(|_| (here, Uuid::nil())),
        "undo" => undo(decider, &proposal, form.parsed("decision")?.unwrap_or_default())
            .map(|()| (here, Uuid::nil())),
        _ => return Err(Error::new(Code::FileNotFound, "there is no such action", "Go on from the inbox.")),
    };
    match done {
        Ok((to, decision)) => Ok(Outcome::Go(
            query.only(&FILTERS).with("done", proposal.short_id()).with("decision", decision).at(to),
        )),
        Err(error) => Ok(proposal::render(decider, id, query)?.refused(&error).into()),
    }
}

pub fn skip(reader: &Reader, id: &str, query: &Fields) -> Result<Outcome> {
    Ok(Outcome::Go(query.only(&FILTERS).at(next_after(reader, &find_proposal(reader, id, &[])?, query)?)))
}

/// The path of the pending proposal that follows this one in the inbox, or else of the inbox.
fn next_after(reader: &Reader, proposal: &Proposal, query: &Fields) -> Result<String> {
    let (filter, sort) = inbox::chosen(query)?;
    let next = next_in_listing(reader, proposal.id, &filter.only(Status::Pending), sort)?;
    Ok(next.map_or("inbox".to_owned(), proposal_path))
}
