//! What is around every page.

use axum::http::StatusCode;
use maud::{DOCTYPE, Markup, html};

use renga_agents::install::copies::stale_copy_notices;
use renga_core::Reader;
use renga_core::error::{Code, Error};
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::Status;
use renga_review::audit::sync_state::may_have_a_team;
use renga_review::decide::outcome::latest_decision;

use super::proposal_path;
use super::untrusted::shown;
use crate::web::pulse::Pulse;
use crate::web::request::{FILTERS, Fields, Request};

const SECTIONS: [(&str, &str); 4] =
    [("inbox", "Inbox"), ("catalogue", "Catalogue"), ("ask", "Ask"), ("insight", "Insight")];

pub struct Page {
    pub status: StatusCode,
    /// The address of its section.
    pub section: &'static str,
    pub title: String,
    pub body: Markup,
}

pub enum Outcome {
    Page(Page),
    Go(String),
    Text(String),
}

impl From<Page> for Outcome {
    fn from(page: Page) -> Self {
        Self::Page(page)
    }
}

impl Page {
    pub fn new(section: &'static str, title: impl std::fmt::Display, body: Markup) -> Self {
        Self { status: StatusCode::OK, section, title: shown(title), body }
    }

    pub fn of_error(error: &Error) -> Self {
        Self::new(
            "",
            "Not done",
            html! { h1 { "Not done" } p { a.button href="inbox" { "Go to the inbox" } } },
        )
        .refused(error)
    }

    /// The page again, under what went wrong.
    pub fn refused(self, error: &Error) -> Self {
        let status = match (error.code, error.code.exit_status()) {
            (Code::ProposalNotFound | Code::AssetNotFound | Code::FileNotFound, _) => StatusCode::NOT_FOUND,
            (_, 1) => StatusCode::CONFLICT,
            (_, 2) => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, body: html! { (problem(error)) (self.body) }, ..self }
    }
}

pub fn problem(error: &Error) -> Markup {
    html! { div.notice.bad role="alert" { div { p.lines { strong { (shown(renga_core::text::capitalised(&error.message))) } } p { (super::markdown::inline(&super::remedy::words(&error.remedy))) } } } }
}

pub fn document(
    reader: Option<&Reader>,
    pulse: Option<Pulse>,
    base: &str,
    request: &Request,
    page: &Page,
) -> Markup {
    let pending = pulse.unwrap_or_default().pending;
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                base href=(base);
                title { (page.title) " · renga" }
                link rel="icon" href="icon.svg";
                link rel="stylesheet" href="style.css";
                script src="page.js" {}
            }
            body data-pulse=[pulse.map(|pulse| pulse.position)] {
                header.top {
                    a.brand href="inbox" { "renga" }
                    nav aria-label="Sections" {
                        @for (key, (path, name)) in (1..).zip(SECTIONS) {
                            a href=(path) data-key=(key) aria-current=[(page.section == path).then_some("page")] {
                                (name)
                                @if path == "inbox" { " " span.count #waiting data-live { (pending) } }
                            }
                        }
                    }
                    button.quiet #theme type="button" data-key="t" aria-label="Switch between light and dark" { "◐" }
                }
                main {
                    @if let Some(notice) = reader.and_then(|reader| just_decided(reader, &request.query)) { (notice) }
                    (page.body)
                }
                p.notice.wary #too-soon role="status" hidden { "That came too soon after this page appeared, so nothing was decided." }
                footer { @if let Some(reader) = reader { (shown(reader.stash.root().display())) } }
            }
        }
    }
}

/// What became of the proposal that the address names as `done`. It is read from the queue, so an
/// address cannot make it say anything else.
fn just_decided(reader: &Reader, query: &Fields) -> Option<Markup> {
    let proposal = find_proposal(reader, query.get("done")?, &[])
        .ok()
        .filter(|proposal| proposal.status != Status::Pending)?;
    let decision = latest_decision(reader, proposal.id)
        .ok()
        .filter(|latest| query.parsed("decision").ok() == Some(Some(*latest)))?;
    let path = proposal_path(proposal.id);
    Some(html! {
        div.notice.good role="status" {
            p {
                (renga_core::text::capitalised(&proposal.status.to_string())) " " a href=(path) { (proposal.asset) }
                @if let Some(commit) = &proposal.commit { " in commit " code { (format!("{commit:.8}")) } }
                "."
                @for notice in stale_copy_notices(reader, &[&proposal.asset].into()).unwrap_or_default() { " " (super::markdown::inline(&notice)) }
                @if may_have_a_team(reader).unwrap_or(false) { " Run " code { "renga sync" } " and " code { "git push" } " to tell the team." }
            }
            @if matches!(proposal.status, Status::Accepted | Status::Rejected) {
                form method="post" action=(query.only(&FILTERS).at(format!("{path}/undo"))) { input type="hidden" name="decision" value=(decision); button data-key="u" { "Undo " kbd { "u" } } }
            }
        }
    })
}
