//! Accepting one generator's proposals together.

use maud::html;

use super::inbox::{self};
use crate::base::error::Result;
use crate::base::text::count;
use crate::queue::{Filter, Status};
use crate::review::Workspace;
use crate::review::accept::{Outcome as Decision, bulk_generator};
use crate::review::listing::Sort;
use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, markdown, proposal_path, shown};
use crate::web::request::FILTERS;
use crate::web::request::Fields;

const MOST_AT_ONCE: usize = 500;

fn pending(query: &Fields) -> Result<Filter> {
    Ok(inbox::chosen(query)?.0.only(Status::Pending))
}

pub fn page(workspace: &Workspace, query: &Fields) -> Result<Outcome> {
    let (filter, filters) = (pending(query)?, query.only(&FILTERS));
    let generator = bulk_generator(&filter, "accept")?;
    let chosen = workspace.list(&filter, Sort::Age, Some(MOST_AT_ONCE))?;
    let title = format!("Accept {} from {}?", count(chosen.proposals.len(), "proposal"), shown(generator));
    let body = html! {
        h1 { (title) }
        p.meta {
            "They land oldest first, as one commit, and each can be reverted by itself. Those that conflict are skipped."
            @if chosen.total_count > MOST_AT_ONCE { " These are the oldest of " (chosen.total_count) "." }
        }
        form.actions method="post" action=(filters.at("bulk")) {
            // One that arrives meanwhile is not swept in unseen.
            @for listed in &chosen.proposals { input type="hidden" name="id" value=(listed.proposal.id); }
            button.primary disabled[chosen.proposals.is_empty()] { "Accept them" }
            label.check { input type="checkbox" name="cautions"; " Also those with a caution" }
            a.button.quiet href=(filters.at("inbox")) data-key="q" { "Cancel" }
        }
        (inbox::rows(workspace, &chosen.proposals, &filters))
    };
    Ok(Page::new("inbox", &title, body).into())
}

pub fn accept(workspace: &Workspace, query: &Fields, form: &Fields) -> Result<Outcome> {
    let filter = pending(query)?;
    bulk_generator(&filter, "accept")?;
    let shown_ids: std::collections::HashSet<uuid::Uuid> = form.all("id").flat_map(str::parse).collect();
    let mut proposals = workspace.matching(&filter)?;
    proposals.retain(|proposal| shown_ids.contains(&proposal.id));
    let decisions = workspace.accept_many(&proposals, form.get("cautions").is_some(), None)?;
    let skipped = decisions.iter().filter(|decision| decision.result.is_err()).count();
    let accepted = decisions.iter().filter(|decision| decision.ended_as(Status::Accepted)).count();
    let title = format!("{accepted} accepted, {skipped} skipped");
    let body = html! {
        h1 { (title) }
        div.actions { a.button href="inbox" data-key="q" { "Inbox " kbd { "q" } } }
        ul.rows {
            @for Decision { proposal, result } in &decisions {
                li {
                    div.what {
                        a.name href=(proposal_path(proposal.id)) data-row { (proposal.asset) }
                        @if let Err(error) = result { p { (markdown::inline(&error.message)) } }
                    }
                    div.facts { (result.as_ref().map_or_else(|_| parts::badge("wary", "skipped"), |decided| parts::state(&decided.proposal))) }
                }
            }
        }
    };
    Ok(Page::new("inbox", &title, body).into())
}
