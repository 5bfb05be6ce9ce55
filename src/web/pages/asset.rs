//! A live asset: its files, its history, its uses and its kin.

use maud::{Markup, html};

use crate::asset::{AssetRef, path};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::text::count;
use crate::queue::Filter;
use crate::recipe::live::{Known, State};
use crate::review::Workspace;
use crate::review::kin::Family;
use crate::review::listing::Sort;
use crate::usage::about::About;
use crate::usage::report::{LOWER_BOUND, WEEKS};
use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, PAGE_SIZE, charts, markdown, proposal_path, shown};
use crate::web::request::Fields;

pub fn page(workspace: &Workspace, asset: &AssetRef, query: &Fields) -> Result<Outcome> {
    if query.get("prompt").is_some() {
        return workspace.install_prompt(asset).map(Outcome::Text);
    }
    let main = workspace.read(asset, None)?;
    let About { family, recipe, counts, shared_uses } = workspace.about(&main)?;
    let other = query.get("file").map(|file| workspace.read(asset, Some(file))).transpose()?;
    let file = other.as_ref().unwrap_or(&main);
    let history = workspace.list(&Filter::on(asset), Sort::Newest, Some(PAGE_SIZE))?;
    let link = |name: &str, value: &str| Fields::default().with(name, value).at(format!("asset/{asset}"));
    let name_of = |file: &str| shown(path::below(file, asset.folder()).unwrap_or(file));
    let open =
        file.path.strip_prefix(workspace.holder(asset)?.stash.root()).unwrap_or(&file.path).to_string_lossy();
    let body = html! {
        h1 { (asset) }
        p.lead dir="auto" { (shown(&main.description)) }
        div.columns {
            div {
                @if family.lineage.request.is_some() || !family.lineage.parents.is_empty() || !family.derived.is_empty() { (lineage(workspace, asset, &family)) }
                section.file {
                    h2 { code { (name_of(&open)) } }
                    div.padded {
                        @if file.not_utf8 { div.notice.wary { p { "This file is " (crate::validate::NOT_UTF8) "." } } }
                        @if file.is_binary { p { "Not text; " (limits::size(file.file.bytes.len())) "." } } @else { (markdown::file(&open, &file.content)) }
                    }
                }
            }
            aside {
                @if asset.is_skill() { a.button.primary href=(link("prompt", "1")) data-copy data-key="c" { "Copy the install prompt" } span #copied role="status" {} }
                @if let Some(known) = &recipe { (standing(workspace, known)) }
                @if let Some(uses) = shared_uses {
                    h2 { "In the organisation's catalogue" }
                    p { (count(uses, "use")) " so far." }
                    form method="post" action=(parts::asset_url(asset)) { button { "Propose it to my stash" } }
                } @else if asset.is_skill() {
                    h2 { "Uses" }
                    @match counts {
                        Some(counts) if counts.uses > 0 => {
                            p title=(LOWER_BOUND) { "At least " (count(counts.uses, "use")) @if let Some(last) = counts.last_used { ", the last " (parts::ago(last, workspace.now)) } "." }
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
                            a href=(proposal_path(listed.proposal.id)) { (shown(&listed.proposal.generator)) ", " (parts::ago(listed.proposal.created_at, workspace.now)) }
                            " " (parts::badge("plain", listed.proposal.status)) " " (parts::size(&listed.proposal))
                            p.meta dir="auto" { (shown(crate::base::text::clip(listed.proposal.reason.as_deref().unwrap_or_default(), 160))) }
                        }
                    }
                }
            }
        }
    };
    Ok(Page::new("catalogue", asset, body).into())
}

pub fn take(workspace: &Workspace, asset: &AssetRef) -> Result<Outcome> {
    Ok(Outcome::Go(
        workspace.take(asset)?.map_or_else(|| parts::asset_url(asset), |taken| proposal_path(taken.id)),
    ))
}

/// Three rows of nodes, which the style sheet joins with lines.
fn lineage(workspace: &Workspace, asset: &AssetRef, family: &Family) -> Markup {
    let node = |label: &str, kin: &AssetRef| {
        html! {
            li { div.node { small { (label) } @if workspace.holder(kin).is_ok_and(|holder| holder.is_live(kin)) { (parts::asset_link(kin)) } @else { (kin) " (not here)" } } }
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

fn standing(workspace: &Workspace, known: &Known) -> Markup {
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
                    strong { (trial.outcome()) } " " (parts::ago(trial.at, workspace.now)) ", version " (trial.version)
                    @if let Some(failure) = &trial.failure { p.meta { (shown(failure)) } }
                }
            }
        }
    }
}
