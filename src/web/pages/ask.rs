//! A conversation that recommends skills, or drafts one.

use maud::{Markup, html};

use renga_core::error::Result;
use renga_core::proposal::inspect::proposed_text;
use renga_core::queue::Channel;
use renga_core::text::one_line;
use renga_core::{Proposer, Reader};
use renga_learn::generate::ask::{Question, ask, nothing_fits};
use renga_learn::generate::conversation::{Thread, Turn, load_conversation};
use renga_learn::language_model::LanguageModel;

use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, markdown, proposal_path, shown};
use crate::web::request::Fields;

pub fn page(reader: &Reader, id: Option<&str>) -> Result<Outcome> {
    render(reader, id, "").map(Outcome::Page)
}

pub fn send(proposer: &Proposer, id: Option<&str>, form: &Fields) -> Result<Outcome> {
    let (text, thread) = (form.get("text").unwrap_or_default(), id.map_or(Thread::New, Thread::Named));
    let ask = |model: Option<LanguageModel>| {
        ask(proposer, &Question { text, thread, model: model.as_ref(), channel: Channel::Cli })
    };
    match LanguageModel::chosen(proposer.env(), None).and_then(ask) {
        Ok(answer) => Ok(Outcome::Go(format!("ask/{}", answer.conversation))),
        Err(error) => Ok(render(proposer, id, text)?.refused(&error).into()),
    }
}

fn render(reader: &Reader, id: Option<&str>, typed: &str) -> Result<Page> {
    let turns = load_conversation(reader, id.map_or(Thread::New, Thread::Named))?.turns;
    let has_model = !matches!(LanguageModel::chosen(reader.env(), None), Ok(None));
    let body = html! {
        div.narrow {
            h1 { "Ask" }
            @if turns.is_empty() {
                p.lead {
                    "Describe a task, in any language, and get the skills that fit. "
                    @if has_model { "If none does, a new one is drafted for your review." } @else { "To have one drafted when none does, set a language model: see " code { "renga model status" } "." }
                }
            }
            @for turn in &turns {
                p.question.lines dir="auto" { (shown(&turn.request)) }
                (answer(reader, turn, has_model))
            }
            form method="post" action=(id.map_or("ask".to_owned(), |id| format!("ask/{id}"))) {
                label.editor { @if turns.is_empty() { "What do you want to do?" } @else { "Follow up" }
                    textarea.speech name="text" rows="3" required autofocus { (typed) }
                }
                div.actions {
                    button.primary { "Ask " kbd { "Ctrl Enter" } }
                    @if !turns.is_empty() { a.button.quiet href="ask" { "New question" } }
                }
            }
        }
    };
    Ok(Page::new("ask", "Ask", body))
}

fn answer(reader: &Reader, turn: &Turn, has_model: bool) -> Markup {
    html! {
        @if let Some(id) = turn.drafted {
            section.file {
                h2 { "A draft, since no live skill does this" }
                div.padded {
                    (markdown::file("SKILL.md", &proposed_text(reader, id).unwrap_or_default()))
                    a.button.primary href=(proposal_path(id)) { "Review the draft" }
                }
            }
        } @else if turn.recommended.is_empty() {
            div.notice.wary { p { (markdown::inline(nothing_fits(has_model))) } }
        } @else {
            ul.rows {
                @for skill in &turn.recommended {
                    li { div.what {
                        a.name href=(parts::asset_url(&skill.asset)) data-row { (skill.asset) }
                        @if skill.in_catalogue { " " (parts::badge("wary", "organisation")) }
                        p dir="auto" { (renga_core::text::clip(&one_line(&skill.description), 260)) }
                        p.meta dir="auto" { (shown(&skill.reason)) }
                    } }
                }
            }
        }
    }
}
