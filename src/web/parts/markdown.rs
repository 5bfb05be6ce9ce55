//! Untrusted Markdown as a page. HTML in it is shown as text, and nothing in it is loaded.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::shown;
use crate::asset::front_matter::head_and_body;

/// A file with its front matter, which agents read too.
pub fn file(path: &str, text: &str) -> Markup {
    if !path.to_ascii_lowercase().ends_with(".md") {
        return html! { pre { (shown(text)) } };
    }
    let (head, body) = head_and_body(text);
    let front_matter = head.trim_start_matches('\u{FEFF}').trim().trim_matches('-').trim();
    html! {
        @if !front_matter.is_empty() { pre.front-matter { (shown(front_matter)) } }
        div.prose dir="auto" { (render(Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH))) }
    }
}

/// One of renga's own sentences, with its commands set as code.
pub fn inline(text: &str) -> Markup {
    html! { @for (place, part) in text.split('`').enumerate() { @if place % 2 == 1 { code { (shown(part)) } } @else { (shown(part)) } } }
}

fn render<'a>(events: impl Iterator<Item = Event<'a>>) -> Markup {
    let own = |markup: &'static str| Event::Html(markup.into());
    let lower = |level: HeadingLevel| HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
    let mut links = Vec::new();
    let safe = events.map(|event| match event {
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Event::Text(shown(text).into()),
        Event::Code(text) => Event::Code(shown(text).into()),
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
        }
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::Start(Tag::Link { dest_url, .. }) => {
            links.push(dest_url.starts_with("https://") || dest_url.starts_with("http://"));
            let link = html! { a href=(&*dest_url) title=(shown(&dest_url)) rel="noreferrer nofollow" {} }.0;
            if links.last() == Some(&true) {
                Event::Html(link.trim_end_matches("</a>").to_owned().into())
            } else {
                own("<span class=\"unlinked\">")
            }
        }
        Event::End(TagEnd::Link) => own(if links.pop() == Some(true) { "</a>" } else { "</span>" }),
        Event::Start(Tag::Image { dest_url, .. }) => {
            Event::Text(format!("[image at {}: ", shown(dest_url)).into())
        }
        Event::End(TagEnd::Image) => Event::Text("]".into()),
        // An alignment would be an inline style, which the content policy forbids.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
            level: lower(level),
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        }),
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
        other => other,
    });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, safe);
    PreEscaped(page)
}
