//! The queue.

use maud::{Markup, html};

use renga_core::asset::AssetType;
use renga_core::error::Result;
use renga_core::proposal::listing::{Listed, Sort, list_from};
use renga_core::propose::fields::check_confidence;
use renga_core::queue::{Filter, Status};
use renga_core::stash::Stash;
use renga_core::text::{clip, count, one_line};
use renga_core::{Reader, Run};
use renga_review::audit::inbox::list_across;
use renga_review::upkeep::expire::newly_expired;
use renga_share::org::member::gifts;

use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, PAGE_SIZE, proposal_path, select, shown};
use crate::web::request::{FILTERS, Fields};

pub fn chosen(query: &Fields) -> Result<(Filter, Sort)> {
    let filter = Filter {
        status: if query.get("status") == Some("all") {
            None
        } else {
            query.parsed("status")?.or(Some(Status::Pending))
        },
        generator: query.get("generator").map(str::to_owned),
        kind: query.get("type").map(str::parse).transpose()?,
        min_confidence: query.parsed("confidence")?.map(check_confidence).transpose()?,
        ..Filter::default()
    };
    let usual = if filter.status == Some(Status::Pending) { Sort::Confidence } else { Sort::Newest };
    Ok((filter, query.parsed("sort")?.unwrap_or(usual)))
}

/// A proposal in a list. With several stashes it names its own, and `folder` leads to that one's pages.
pub struct Row<'a> {
    listed: &'a Listed,
    stash: Option<String>,
    folder: String,
}

impl<'a> From<&'a Listed> for Row<'a> {
    fn from(listed: &'a Listed) -> Self {
        Self { listed, stash: None, folder: String::new() }
    }
}

impl Row<'_> {
    fn url(&self, filters: &Fields) -> String {
        filters.at(format!("{}{}", self.folder, proposal_path(self.listed.proposal.id)))
    }
}

pub fn page(reader: &Reader, stashes: &[Stash], query: &Fields) -> Result<Outcome> {
    let ((filter, sort), offset) = (chosen(query)?, parts::offset(query)?);
    let (listing, inbox);
    let (total_count, listed, unreadable): (_, Vec<Row>, &[_]) = if stashes.len() == 1 {
        listing = list_from(reader, offset, &filter, sort, Some(PAGE_SIZE))?;
        (listing.total_count, listing.proposals.iter().map(Row::from).collect(), &[])
    } else {
        inbox = list_across(stashes, Run::Real, &|_| Ok(filter.clone()), sort, Some(offset + PAGE_SIZE))?;
        let rows = inbox.proposals.iter().skip(offset).map(|(at, listed)| {
            let root = inbox.readers[*at].stash.root();
            let number = stashes.iter().position(|stash| stash.root() == root).unwrap_or_default();
            Row { listed, stash: Some(reader.env().abbreviated(root)), folder: format!("../{number}/") }
        });
        (inbox.total_count, rows.collect(), &inbox.unreadable)
    };
    let filters = query.only(&FILTERS);
    let is_filtered =
        ["status", "generator", "type", "confidence"].iter().any(|name| query.get(name).is_some());
    let gifts = gifts::unseen(reader.env())?;
    let body = html! {
        @if !gifts.is_empty() {
            div.notice.good {
                div { @for gift in &gifts { p { (shown(gift)) } } }
                form method="post" action="gifts" { button name="seen" value=(gifts.len()) { "Dismiss" } }
            }
        }
        @if let expired @ 1.. = newly_expired(reader)?.len() {
            div.notice.wary { p { (count(expired, "proposal")) " expired before anyone decided. " a href="inbox?status=expired" { "See what has expired" } "." } }
        }
        @for error in unreadable { (parts::layout::problem(error)) }
        h1 { "Inbox" }
        form.filters action="inbox" data-instant {
            (select("status", "Status", &["pending", "accepted", "rejected", "reverted", "expired", "superseded", "all"], query))
            (select("type", "Type", &[&["any"][..], &AssetType::ALL.map(AssetType::singular)].concat(), query))
            label { "Generator" input name="generator" value=[query.get("generator")] placeholder="any" size="10"; }
            (select("confidence", "Confidence from", &["any", "0.5", "0.7", "0.8", "0.9", "0.95"], query))
            (select("sort", "Order", &["usual", "confidence", "age", "newest", "size"], query))
            button.unscripted { "Filter" }
        }
        div #results data-live {
            @if let Some(first) = listed.first() {
                div.bar {
                    span { (count(total_count, "proposal")) span.keys { " · " kbd { "j" } kbd { "k" } " move, " kbd { "Enter" } " opens" } }
                    @if filter.status == Some(Status::Pending) {
                        @if filter.generator.is_some() && stashes.len() == 1 { a.button href=(filters.at("bulk")) data-key="b" { "Accept in bulk…" } }
                        a.button.primary href=(first.url(&filters)) { "Start reviewing" }
                    }
                }
                (rows(reader, listed, &filters))
            } @else if is_filtered || offset > 0 {
                (parts::empty("Nothing matches", html! { a href="inbox" { "Clear the filters" } " to see all that is waiting." }))
            } @else {
                (parts::empty("Nothing is waiting", html! {
                    "Proposals appear here as they arrive. Let an agent make them with " code { "renga connect claude" }
                    ", find some in your logs with " code { "renga improve" } ", or " a href="ask" { "ask for a skill" } "."
                }))
            }
            (parts::pager("inbox", &filters, offset, offset + PAGE_SIZE < total_count))
        }
    };
    Ok(Page::new("inbox", "Inbox", body).into())
}

pub fn dismiss_gifts(reader: &Reader, form: &Fields) -> Result<Outcome> {
    renga_share::org::member::join::Member::required(reader.env())?
        .mark_seen(form.parsed("seen")?.unwrap_or_default())?;
    Ok(Outcome::Go("inbox".to_owned()))
}

pub fn rows<'a>(
    reader: &Reader,
    rows: impl IntoIterator<Item = impl Into<Row<'a>>>,
    filters: &Fields,
) -> Markup {
    html! {
        ul.rows {
            @for row in rows.into_iter().map(Into::<Row>::into) {
                @let (listed, proposal) = (row.listed, &row.listed.proposal);
                li {
                    div.what {
                        a.name href=(row.url(filters)) data-row { (proposal.asset) }
                        @if proposal.creates { " " (parts::badge("plain", "new")) }
                        @if listed.has_caution { " " (parts::badge("wary", "caution")) }
                        p dir="auto" { (clip(&one_line(proposal.reason.as_deref().unwrap_or_default()), 240)) }
                        p.meta {
                            @if let Some(stash) = &row.stash { strong { (shown(stash)) } " · " }
                            a href=(filters.with("generator", &proposal.generator).at("inbox")) { (shown(&proposal.generator)) }
                            " · " (parts::ago(proposal.created_at, reader.now)) " · " (proposal.short_id())
                        }
                    }
                    div.facts { (parts::confidence(proposal)) (parts::size(proposal)) (parts::state(listed)) }
                }
            }
        }
    }
}
