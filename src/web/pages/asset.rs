//! A live asset: its files, its history, its uses and its related.

use maud::{Markup, html};

use renga_agents::install::install_prompt;
use renga_core::asset::{AssetRef, path};
use renga_core::catalogue::lookup::{holder_of, read_here_or_in_catalogue};
use renga_core::error::Result;
use renga_core::live::names::is_live;
use renga_core::proposal::listing::{Sort, list_proposals};
use renga_core::queue::Filter;
use renga_core::text::count;
use renga_core::{Proposer, Reader, limits};
use renga_learn::recipe::live::{Known, State};
use renga_learn::usage::about::{About, about_asset};
use renga_learn::usage::report::{LOWER_BOUND, WEEKS};
use renga_search::lineage::Family;
use renga_share::org::member::take::take_skill;

use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, PAGE_SIZE, charts, markdown, proposal_path, shown};
use crate::web::request::Fields;

pub fn page(reader: &Reader, asset: &AssetRef, query: &Fields) -> Result<Outcome> {
    if query.get("prompt").is_some() {
        return install_prompt(reader, asset).map(Outcome::Text);
    }
    let main = read_here_or_in_catalogue(reader, asset, None)?;
    let About { family, recipe, counts, shared_uses } = about_asset(reader, &main)?;
    let other =
        query.get("file").map(|file| read_here_or_in_catalogue(reader, asset, Some(file))).transpose()?;
    let file = other.as_ref().unwrap_or(&main);
    let history = list_proposals(reader, &Filter::on(asset), Sort::Newest, Some(PAGE_SIZE))?;
    let link = |name: &str, value: &str| Fields::default().with(name, value).at(format!("asset/{asset}"));
    let name_of = |file: &str| shown(path::below(file, asset.folder()).unwrap_or(file));
    let open = file
        .path
        .strip_prefix(holder_of(reader, asset)?.0.stash.root())
        .unwrap_or(&file.path)
        .to_string_lossy();
    let body = html! {
        h1 { (asset) }
        p.lead dir="auto" { (shown(&main.description)) }
        div.columns {
            div {
                @if family.lineage.request.is_some() || !family.lineage.parents.is_empty() || !family.derived.is_empty() { (lineage(reader, asset, &family)) }
                section.file {
                    h2 { code { (name_of(&open)) } }
                    div.padded {
                        @if file.not_utf8 { div.notice.wary { p { "This file is " (renga_core::validate::NOT_UTF8) "." } } }
                        @if file.is_binary { p { "Not text; " (limits::size(file.file.bytes.len())) "." } } @else { (markdown::file(&open, &file.content)) }
                    }
                }
            }
            aside {
                @if asset.is_skill() { a.button.primary href=(link("prompt", "1")) data-copy data-key="c" { "Copy the install prompt" } span #copied role="status" {} }
                @if let Some(known) = &recipe { (standing(reader, known)) }
                @if let Some(uses) = shared_uses {
                    h2 { "In the organisation's catalogue" }
                    p { (count(uses, "use")) " so far." }
                    form method="post" action=(parts::asset_url(asset)) { button { "Propose it to my stash" } }
                } @else if asset.is_skill() {
                    h2 { "Uses" }
                    @match counts {
                        Some(counts) if counts.uses > 0 => {
                            p title=(LOWER_BOUND) { "At least " (count(counts.uses, "use")) @if let Some(last) = counts.last_used { ", the last " (parts::ago(last, reader.now)) } "." }
                            (charts::bars("Uses a week", &counts.weekly, &format!("{WEEKS} weeks ago")))
                        },
                        Some(_) => p { "None in the logs so far." },
                        None => p { "Run " code { "renga ingest" } " to count them." },
                    }
                }
                @if main.files.len() > 1 {
                    h2 { "Files" }
                    ul.files { @for each in &main.files { li { a href=(link("file", each)) aria-current=[(*each == open).then_some("true")] { (name_of(each)) } } } }
                }
                h2 { "History" }
                @if history.proposals.is_empty() { p { "No proposal here has touched it. " @if shared_uses.is_none() { code { "renga log" } " has its commits." } } }
                ol.history {
                    @for listed in &history.proposals {
                        li {
                            a href=(proposal_path(listed.proposal.id)) { (shown(&listed.proposal.generator)) ", " (parts::ago(listed.proposal.created_at, reader.now)) }
                            " " (parts::badge("plain", listed.proposal.status)) " " (parts::size(&listed.proposal))
                            p.meta dir="auto" { (shown(renga_core::text::clip(listed.proposal.reason.as_deref().unwrap_or_default(), 160))) }
                        }
                    }
                }
            }
        }
    };
    Ok(Page::new("catalogue", asset, body).into())
}

pub fn take(proposer: &Proposer, asset: &AssetRef) -> Result<Outcome> {
    Ok(Outcome::Go(
        take_skill(proposer, asset)?.map_or_else(|| parts::asset_url(asset), |taken| proposal_path(taken.id)),
    ))
}

/// Three rows of nodes, which the style sheet joins with lines.
fn lineage(reader: &Reader, asset: &AssetRef, family: &Family) -> Markup {
    let node = |label: &str, related: &AssetRef| {
        html! {
            li { div.node { small { (label) } @if holder_of(reader, related).is_ok_and(|(holder, there)| is_live(holder, &there)) { (parts::asset_link(related)) } @else { (related) " (not here)" } } }
        }
    };
    let Family { lineage, derived } = family;
    html! {
        section.file {
            h2 { "Lineage" }
            div.graph tabindex="0" role="group" aria-label="Lineage" {
                @if lineage.request.is_some() || !lineage.parents.is_empty() {
                    ul.above aria-label="What it came from" {
                        @if let Some(request) = &lineage.request { li { div.node.request dir="auto" { small { "born of" } (shown(request)) } } }
                        @for parent in &lineage.parents { (node("parent", parent)) }
                    }
                }
                div.node.self { (asset) }
                @if !derived.is_empty() { ul.below aria-label="What grew from it" { @for child in derived.iter().take(PAGE_SIZE) { (node("derived", child)) } } }
            }
        }
    }
}

fn standing(reader: &Reader, known: &Known) -> Markup {
    let tone = match known.state {
        State::Verified => "good",
        State::Modified => "bad",
        State::Pending | State::Registered => "wary",
    };
    html! {
        h2 { "Recipe" }
        p { (parts::badge(tone, known.state)) " version " (known.version) }
        @if let Err(error) = known.usable() { p { (shown(error.message)) } }
        @if known.record.trials.is_empty() { p.meta { "No trial yet. Run " code { "renga recipe verify " (known.id) } "." } }
        ol.history {
            @for trial in known.record.trials.iter().rev().take(10) {
                li {
                    strong { (trial.outcome()) } " " (parts::ago(trial.at, reader.now)) ", version " (trial.version)
                    @if let Some(failure) = &trial.failure { p.meta { (shown(failure)) } }
                }
            }
        }
    }
}
