//! Untrusted Markdown as a page. HTML in it is shown as text, and nothing in it is loaded.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use renga_core::asset::front_matter::head_and_body;

use super::untrusted::shown;

/// A file with its front matter, which agents read too.
pub fn file(path: &str, text: &str) -> Markup {
    if !path.to_ascii_lowercase().ends_with(".md") {
        return html! { pre { (shown(text)) } };
    }
    let (head, body) = head_and_body(text);
    let front_matter = head.trim_start_matches('\u{FEFF}').trim().trim_matches('-').trim();
    html! {
        @if !front_matter.is_empty() { pre.front-matter { (shown(front_matter)) } }
        div.prose dir="auto" { (render(body)) }
    }
}

/// One of renga's own sentences, with its commands set as code.
pub fn inline(text: &str) -> Markup {
    html! { @for (place, part) in text.split('`').enumerate() { @if place % 2 == 1 { code { (shown(part)) } } @else { (shown(part)) } } }
}

/// Markdown drops comments, link targets, unused definitions and extra cells, and an agent reads them
/// all. So any words of the source that no event has are shown as they are written.
fn render(source: &str) -> Markup {
    let (mut events, mut shown_to, mut depth) = (Vec::new(), 0, 0);
    let mut show_up_to = |events: &mut Vec<Event>, range: Range<usize>, is_cell: bool| {
        let skipped = source.get(shown_to..range.start).unwrap_or_default().trim();
        let is_numbering = skipped.ends_with(['.', ')'])
            && skipped.len() < 12
            && !skipped.contains(|c: char| c.is_alphabetic() || c == '(');
        if !is_numbering && skipped.contains(|c: char| !c.is_ascii_punctuation() && !c.is_whitespace()) {
            let text = html! { " " span.unrendered { (shown(skipped.trim_start_matches([']', '`', '~', '|', '*', ' ']))) } " " };
            events.push(Event::Html(
                if is_cell {
                    html! { td { (text) } }
                } else {
                    text
                }
                .0
                .into(),
            ));
        }
        shown_to = shown_to.max(range.end);
    };
    let mut safe = safe_events();
    for (event, range) in
        Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter()
    {
        match &event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                let first_line = range.start + source[range.clone()].find('\n').unwrap_or(range.len());
                show_up_to(&mut events, range.start..range.start, false);
                show_up_to(&mut events, first_line..first_line, false);
            }
            Event::Start(_) if depth == 0 => show_up_to(&mut events, range.start..range.start, false),
            Event::End(TagEnd::TableRow | TagEnd::TableHead) => {
                show_up_to(&mut events, range.end..range.end, true)
            }
            Event::Start(_) | Event::End(_) => {}
            _ => show_up_to(&mut events, range.clone(), false),
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        let ends_link = matches!(event, Event::End(TagEnd::Link | TagEnd::Image));
        events.push(safe(event));
        if ends_link {
            show_up_to(&mut events, range.end..range.end, false);
        }
    }
    show_up_to(&mut events, source.len()..source.len(), false);
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events.into_iter());
    PreEscaped(page)
}

/// Turns each event into one that loads nothing and has no markup of the source's own.
fn safe_events<'a>() -> impl FnMut(Event<'a>) -> Event<'a> {
    let own = |markup: &'static str| Event::Html(markup.into());
    let lower = |level: HeadingLevel| HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
    let mut links = Vec::new();
    move |event| match event {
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
        Event::Start(Tag::Image { .. }) => Event::Text("[image: ".into()),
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
    }
}
