//! The pieces that several pages have. `maud` escapes whatever is put into a template.

pub mod charts;
pub mod diff;
pub mod layout;
pub mod markdown;
pub mod remedy;
mod untrusted;

use maud::{Markup, html};

use renga_core::asset::AssetRef;
use renga_core::clock::{self, Time};
use renga_core::proposal::listing::Listed;
use renga_core::queue::{Applies, Proposal, Status};
use renga_core::text;
use renga_core::validate::Finding;

use super::request::Fields;

pub use self::untrusted::shown;

pub const PAGE_SIZE: usize = 50;

pub fn proposal_path(id: impl std::fmt::Display) -> String {
    format!("proposal/{id}")
}

pub fn asset_url(asset: &AssetRef) -> String {
    Fields::default().at(format!("asset/{asset}"))
}

pub fn asset_link(asset: &AssetRef) -> Markup {
    html! { a href=(asset_url(asset)) { (asset) } }
}

pub fn badge(tone: &str, label: impl std::fmt::Display) -> Markup {
    html! { span class={ "badge " (tone) } { (shown(label)) } }
}

pub fn state(listed: &Listed) -> Markup {
    let tone = match (listed.applies, listed.proposal.status) {
        _ if listed.proposal.contested || listed.is_blocked() => "bad",
        (Some(Applies::Clean | Applies::Merges), _) | (_, Status::Accepted) => "good",
        (_, Status::Rejected) => "bad",
        _ => "wary",
    };
    badge(tone, listed.state())
}

pub fn size(proposal: &Proposal) -> Markup {
    html! { span.size { span.plus { "+" (proposal.size.added) } " " span.minus { "−" (proposal.size.removed) } } }
}

pub fn confidence(proposal: &Proposal) -> Markup {
    html! {
        @if let Some(value) = proposal.confidence {
            span.confidence title="Confidence" { meter aria-hidden="true" value=(value) {} " " (text::confidence(Some(value))) }
        }
    }
}

pub fn ago(time: Time, now: Time) -> Markup {
    let age = clock::age(time, now);
    html! { time datetime=(time.to_rfc3339()) title=(time.to_rfc3339()) { @if age == "now" { "just now" } @else { (age) " ago" } } }
}

pub fn finding(finding: &Finding) -> Markup {
    html! {
        div class={ "finding " (finding.level.name()) } {
            strong { (finding.level.name()) } " " code { (finding.rule.name()) } " " (markdown::inline(&finding.message))
        }
    }
}

/// What to do when there is nothing to show.
pub fn empty(title: &str, advice: Markup) -> Markup {
    html! { div.empty { h2 { (title) } p { (advice) } } }
}

pub fn select(name: &str, label: &str, choices: &[&str], query: &Fields) -> Markup {
    html! {
        label { (label)
            select name=(name) {
                @for (place, choice) in choices.iter().enumerate() {
                    option value=(if place == 0 { "" } else { choice }) selected[query.get(name) == Some(choice)] { (shown(choice)) }
                }
            }
        }
    }
}

/// How many items come before the page that `query` asks for.
pub fn offset(query: &Fields) -> renga_core::error::Result<usize> {
    Ok(query.parsed::<u32>("page")?.unwrap_or(1).saturating_sub(1) as usize * PAGE_SIZE)
}

pub fn pager(path: &str, query: &Fields, offset: usize, has_more: bool) -> Markup {
    let page = offset / PAGE_SIZE + 1;
    html! {
        @if has_more || page > 1 {
            nav.pager aria-label="Pages" {
                @if page > 1 { a.button href=(query.with("page", page - 1).at(path)) data-key="p" { "Previous" } }
                span { "Page " (page) }
                @if has_more { a.button href=(query.with("page", page + 1).at(path)) data-key="n" { "Next" } }
            }
        }
    }
}
