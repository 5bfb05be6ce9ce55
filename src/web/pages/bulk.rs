//! Accepting one generator's proposals together.

use maud::html;

use renga_core::error::{Code, Result};
use renga_core::proposal::listing::matching_proposals;
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::{Filter, Proposal, Status};
use renga_core::text::count;
use renga_review::Decider;
use renga_review::decide::bulk::{BulkConsent, Forecast, accept_many, bulk_generator, forecast_bulk};
use renga_review::decide::outcome::Outcome as Decision;

use super::inbox;
use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, markdown, proposal_path, shown};
use crate::web::request::{FILTERS, Fields};

const MOST_AT_ONCE: usize = 500;

fn pending(query: &Fields) -> Result<Filter> {
    Ok(inbox::chosen(query)?.0.only(Status::Pending))
}

pub fn page(decider: &Decider, query: &Fields) -> Result<Outcome> {
    let (filter, filters) = (pending(query)?, query.only(&FILTERS));
    let generator = bulk_generator(&filter, "accept")?;
    let (matching, with_cautions) = (matching_proposals(decider, &filter)?, query.get("cautions").is_some());
    let forecasts = forecast_bulk(decider, &matching[..matching.len().min(MOST_AT_ONCE)], with_cautions)?;
    let (landing, others): (Vec<_>, Vec<_>) = forecasts.iter().partition(|forecast| forecast.lands());
    let needs_a_look =
        |forecast: &&Forecast| forecast.result.as_ref().is_err_and(|error| error.code == Code::NeedsReview);
    let title = format!("Accept {} from {}?", count(landing.len(), "proposal"), shown(generator));
    let body = html! {
        h1 { (title) }
        p.meta {
            "They land oldest first, as one commit, and each can be reverted by itself."
            @if matching.len() > MOST_AT_ONCE { " These are the oldest of " (matching.len()) "." }
        }
        form.actions method="post" action=(filters.at("bulk")) data-decides {
            // One that arrives or changes meanwhile is not swept in unseen.
            @for Forecast { listed, result } in &forecasts {
                input type="hidden" name="id" value=(listed.proposal.id);
                @if let Ok(digest) = result { input type="hidden" name=(listed.proposal.id) value=(digest); }
            }
            @if with_cautions { input type="hidden" name="cautions" value="on"; }
            button.primary disabled[landing.is_empty()] { "Accept them" }
            @if !with_cautions && others.iter().any(needs_a_look) {
                a.button href=(filters.with("cautions", "on").at("bulk")) { "Include those with a caution" }
            }
            a.button.quiet href=(filters.at("inbox")) data-key="q" { "Cancel" }
        }
        @if !landing.is_empty() { (inbox::rows(decider, &Vec::from_iter(landing.iter().map(|forecast| forecast.listed.clone())), &filters)) }
        @if !others.is_empty() {
            h2 { "These will not land" }
            ul.rows {
                @for Forecast { listed, result } in others {
                    li { div.what {
                        a.name href=(proposal_path(listed.proposal.id)) data-row { (listed.proposal.asset) }
                        p { (markdown::inline(result.as_ref().err().map_or("It is already applied, and will be closed.", |error| &error.message))) }
                    } }
                }
            }
        }
    };
    Ok(Page::new("inbox", &title, body).into())
}

pub fn accept(decider: &Decider, query: &Fields, form: &Fields) -> Result<Outcome> {
    bulk_generator(&pending(query)?, "accept")?;
    let proposals: Vec<Proposal> =
        form.all("id").map(|id| find_proposal(decider, id, &[])).collect::<Result<_>>()?;
    let digest = |proposal: &Proposal| Some((proposal.id, form.get(&proposal.id.to_string())?.parse().ok()?));
    let consent = BulkConsent {
        include_cautions: form.get("cautions").is_some(),
        reason: None,
        shown: Some(proposals.iter().filter_map(digest).collect()),
    };
    let decisions = accept_many(decider, &proposals, &consent)?;
    let skipped = decisions.iter().filter(|decision| decision.result.is_err()).count();
    let accepted = decisions.iter().filter(|decision| decision.ended_as(Status::Accepted)).count();
    let title = match decisions.len() - accepted - skipped {
        0 => format!("{accepted} accepted, {skipped} skipped"),
        closed => format!("{accepted} accepted, {closed} closed as already applied, {skipped} skipped"),
    };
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
