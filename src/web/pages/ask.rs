//! A conversation that recommends skills, or drafts one.

use maud::{Markup, html};

use crate::base::error::Result;
use crate::base::text::one_line;
use crate::generate::ask::{Request, nothing_fits};
use crate::generate::conversation::{Thread, Turn};
use crate::model::language::LanguageModel;
use crate::queue::Channel;
use crate::review::Workspace;
use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{self, markdown, proposal_path, shown};
use crate::web::request::Fields;

pub fn page(workspace: &Workspace, id: Option<&str>) -> Result<Outcome> {
    render(workspace, id, "").map(Outcome::Page)
}

pub fn send(workspace: &Workspace, id: Option<&str>, form: &Fields) -> Result<Outcome> {
    let (text, thread) = (form.get("text").unwrap_or_default(), id.map_or(Thread::New, Thread::Named));
    let ask = |model: Option<LanguageModel>| {
        workspace.ask(&Request { text, thread, model: model.as_ref(), channel: Channel::Cli })
    };
    match LanguageModel::chosen(None).and_then(ask) {
        Ok(answer) => Ok(Outcome::Go(format!("ask/{}", answer.conversation))),
        Err(error) => Ok(render(workspace, id, text)?.refused(&error).into()),
    }
}

fn render(workspace: &Workspace, id: Option<&str>, typed: &str) -> Result<Page> {
    let turns = workspace.conversation(id.map_or(Thread::New, Thread::Named))?.turns;
    let has_model = !matches!(LanguageModel::chosen(None), Ok(None));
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
                (answer(workspace, turn, has_model))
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

fn answer(workspace: &Workspace, turn: &Turn, has_model: bool) -> Markup {
    html! {
        @if let Some(id) = turn.drafted {
            section.file {
                h2 { "A draft, since no live skill does this" }
                div.padded {
                    (markdown::file("SKILL.md", &workspace.proposed_text(id).unwrap_or_default()))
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
                        p dir="auto" { (crate::base::text::clip(&one_line(&skill.description), 260)) }
                        p.meta dir="auto" { (shown(&skill.reason)) }
                    } }
                }
            }
        }
    }
}
