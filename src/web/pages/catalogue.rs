//! What is live, searched as one types.

use maud::html;

use renga_core::Reader;
use renga_core::asset::AssetType;
use renga_core::error::Result;
use renga_core::text::{clip, count, one_line};
use renga_search::Query;
use renga_search::find::search_assets;

use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, PAGE_SIZE, shown};
use crate::web::request::Fields;

pub fn page(reader: &Reader, query: &Fields) -> Result<Outcome> {
    let (text, offset) = (query.get("q").unwrap_or_default(), parts::offset(query)?);
    let kind = query.get("type").map(str::parse).transpose()?;
    let hits = search_assets(
        reader,
        &Query { text, kind, limit: Some(offset + PAGE_SIZE + 1), ..Query::default() },
        false,
    )?;
    let body = html! {
        h1 { "Catalogue" }
        form.filters action="catalogue" role="search" data-instant {
            label.wide { "Search" input type="search" name="q" value=(text) data-key="/" autocomplete="off" placeholder="Words, or a whole sentence (/)"; }
            (parts::select("type", "Type", &[&["any"][..], &AssetType::ALL.map(AssetType::singular)].concat(), query))
            button.unscripted { "Search" }
        }
        div #results {
            @if hits.len() > offset {
                ul.rows {
                    @for hit in hits.iter().skip(offset).take(PAGE_SIZE) {
                        li {
                            div.what {
                                a.name href=(parts::asset_url(&hit.asset)) data-row { (hit.name) }
                                @if hit.in_catalogue { " " (parts::badge("wary", "organisation")) }
                                p dir="auto" { (clip(&one_line(&hit.description), 260)) }
                                @if !hit.tags.is_empty() {
                                    p.tags { @for tag in &hit.tags { a.badge.plain href=(Fields::default().with("q", tag).at("catalogue")) { (shown(tag)) } " " } }
                                }
                            }
                            div.facts {
                                @if let Some(uses) = hit.uses.filter(|uses| *uses > 0) { span { (count(uses, "use")) } }
                                (parts::badge("plain", hit.kind.singular()))
                            }
                        }
                    }
                }
            } @else if text.is_empty() && kind.is_none() {
                (parts::empty("The stash is empty", html! { "Add skills with " code { "renga import PATH" } ", or " a href="ask" { "ask for one" } "." }))
            } @else {
                (parts::empty("Nothing matches", html! { "Try other words, or " a href="ask" { "describe the task" } " and have a skill drafted." }))
            }
            (parts::pager("catalogue", &query.only(&["q", "type"]), offset, hits.len() > offset + PAGE_SIZE))
        }
    };
    Ok(Page::new("catalogue", "Catalogue", body).into())
}
