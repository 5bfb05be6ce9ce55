//! One proposal, to be decided.

use maud::{Markup, html};

use renga_core::Reader;
use renga_core::change::merge::Conflict;
use renga_core::error::Result;
use renga_core::live::names::is_live;
use renga_core::proposal::inspect::{Detail, proposal_detail};
use renga_core::proposal::lookup::find_proposal;
use renga_core::queue::Status;
use renga_core::text::{clip, count};
use renga_learn::improve::evidence::{ReadableEvidence, open_evidence};
use renga_learn::usage::report::counts_of;
use renga_review::decide::reopen::can_reopen;
use renga_review::decide::revert::can_revert;

use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, diff, markdown, proposal_path, shown};
use crate::web::request::{FILTERS, Fields};

pub fn page(reader: &Reader, id: &str, query: &Fields) -> Result<Outcome> {
    render(reader, id, query).map(Outcome::Page)
}

pub fn render(reader: &Reader, id: &str, query: &Fields) -> Result<Page> {
    let detail = proposal_detail(reader, &find_proposal(reader, id, &[])?)?;
    let (proposal, filters) = (&detail.listed.proposal, query.only(&FILTERS));
    let findings = detail.findings();
    let change = detail.change_to_show();
    let view = query.get("view").unwrap_or("");
    let body = html! {
        h1 { (proposal.asset) " " (parts::state(&detail.listed)) }
        p.meta {
            a href=(filters.with("generator", &proposal.generator).at("inbox")) { (shown(&proposal.generator)) }
            " proposed this " (parts::ago(proposal.created_at, reader.now)) " · " (proposal.short_id()) " · " (parts::size(proposal))
            @if proposal.confidence.is_some() { " · " (parts::confidence(proposal)) }
        }
        (actions(reader, &detail, &filters))
        div.columns {
            div {
                @if let Some(reason) = &proposal.reason { p.reason.lines dir="auto" { (shown(reason)) } }
                (obstacles(&detail))
                @if !findings.is_empty() {
                    ul.findings aria-label="Findings" {
                        @for finding in findings { li { (parts::finding(finding)) p.meta { (finding.file) ":" (finding.line) } } }
                    }
                }
                nav.tabs aria-label="Views" {
                    @for (name, label, key) in [("", "Unified", "d"), ("split", "Side by side", "w"), ("preview", "Preview", "v")] {
                        a href=(filters.with("view", name).at(proposal_path(proposal.id))) data-key=(key) aria-current=[(view == name).then_some("true")] {
                            (label) " " kbd { (key) }
                        }
                    }
                }
                @match change {
                    None => p { "Its content was purged, or is damaged." },
                    Some(change) if view == "preview" => @for file in change.files() {
                        section.file {
                            (diff::file_title(file))
                            div.padded { (file.after.as_ref().and_then(|after| after.text()).map_or(html! { p { "There is no text to show." } }, |text| markdown::file(&file.path, text))) }
                        }
                    },
                    Some(change) => (diff::change(change, findings, view == "split")),
                }
            }
            (sidebar(reader, &detail))
        }
    };
    Ok(Page::new("inbox", &proposal.asset, body))
}

fn actions(reader: &Reader, detail: &Detail, filters: &Fields) -> Markup {
    let proposal = &detail.listed.proposal;
    let [for_it, against_it] = detail.listed.verbs().map(renga_core::text::capitalised);
    let to = |verb: &str| filters.at(format!("{}/{verb}", proposal_path(proposal.id)));

    html! {
        div.actions {
            @if let Some(assessment) = &detail.assessment {
                form method="post" action=(to("accept")) data-decides {
                    input type="hidden" name="digest" value=(assessment.change().digest());
                    button.primary data-key="a" disabled[detail.listed.is_blocked()] { (for_it) " " kbd { "a" } }
                }
                a.button href=(to("edit")) data-key="e" { @if assessment.conflicts.is_empty() { "Edit " } @else { "Resolve " } kbd { "e" } }
                a.button href=(to("next")) data-key="s" { "Skip " kbd { "s" } }
                form.wide method="post" action=(to("reject")) data-decides {
                    input name="reason" required data-key="r" aria-label="Why it is rejected" placeholder="Why not? (r)" autocomplete="off";
                    button.danger { (against_it) }
                }
            } @else if can_revert(reader, proposal) {
                form.wide method="post" action=(to("revert")) data-decides {
                    input name="reason" data-key="r" aria-label="Why it is reverted" placeholder="Why? (r)" autocomplete="off";
                    button.danger { "Revert" }
                }
            } @else if can_reopen(reader, proposal).unwrap_or(false) {
                form method="post" action=(to("reopen")) { button { "Reopen" } }
            }
            a.button.quiet href=(filters.at("inbox")) data-key="q" { "Inbox " kbd { "q" } }
        }
    }
}

fn obstacles(detail: &Detail) -> Markup {
    let proposal = &detail.listed.proposal;
    html! {
        @if let Some(assessment) = detail.assessment.as_ref().filter(|assessment| !assessment.conflicts.is_empty()) {
            div.notice.bad { div {
                p { strong { "Conflict: " } (assessment.describe_conflicts()) ". Below is the change as proposed. Live now:" }
                pre { @for line in assessment.conflicts.iter().flat_map(Conflict::live_lines) { (shown(line)) "\n" } }
            } }
        }
        @if proposal.contested { div.notice.bad { p { "People decided this differently. Your decision settles it." } } }
        @if let Some(note) = proposal.note.as_ref().filter(|_| proposal.status == Status::Pending) {
            div.notice.wary { p { "Left for a person: " (markdown::inline(note)) } }
        }
    }
}

fn sidebar(reader: &Reader, detail: &Detail) -> Markup {
    let (proposal, lineage) = (&detail.listed.proposal, detail.lineage());
    let evidence = open_evidence(reader, &detail.evidence);
    html! {
        aside {
            @if !evidence.is_empty() { h2 { "Evidence" } @for item in &evidence { (piece_of_evidence(item)) } }
            @if let Some(reach) = detail.reach(reader) { h2 { "Context" } p { (renga_core::text::capitalised(&reach.to_string())) "." } }
            @if let Some(request) = &lineage.request { h2 { "Born of" } p dir="auto" { (shown(request)) } }
            @if !lineage.parents.is_empty() { h2 { "Builds on" } @for parent in &lineage.parents { p { (parts::asset_link(parent)) } } }
            @if is_live(reader, &proposal.asset) {
                h2 { "Live now" }
                p { (parts::asset_link(&proposal.asset)) @if let Some(counts) = counts_of(reader, &proposal.asset) { ", " (count(counts.uses, "use")) } }
            }
            h2 { "History" }
            ol.history {
                @for event in &detail.history {
                    li {
                        strong { (event.action.kind()) } " " (parts::ago(event.at, reader.now))
                        @if let Some(by) = &event.by { " by " (shown(by)) }
                        @if let renga_core::queue::Action::Superseded { successor } = &event.action {
                            p { a href=(proposal_path(successor)) { "See the edit" } }
                        } @else {
                            p.meta dir="auto" { (shown(event.action.remarks().join(", "))) }
                        }
                    }
                }
            }
        }
    }
}

fn piece_of_evidence(evidence: &ReadableEvidence) -> Markup {
    html! {
        @if evidence.place.is_some() {
            details {
                summary { (clip(evidence.excerpt.first().unwrap_or(&evidence.title), 70)) }
                p.meta { (shown(&evidence.title)) }
                pre { (evidence.excerpt.join("\n")) }
            }
        } @else {
            p.lines dir="auto" { (shown(&evidence.title)) }
        }
    }
}
