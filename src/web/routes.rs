//! Which page or action an address leads to. Only a POST decides or writes anything.

use axum::http::{Method, StatusCode};

use super::Shared;
use super::pages::{ask, asset, bulk, catalogue, decide, edit, inbox, insight, proposal};
use super::parts::layout::{self, Outcome, Page};
use super::request::{Reply, Request};
use crate::base::error::{Code, Error, Result};
use crate::review::{Run, Workspace};

const FILES: [(&str, &str, &str); 3] = [
    ("style.css", "text/css", include_str!("assets/style.css")),
    ("page.js", "text/javascript", include_str!("assets/page.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

pub(super) fn respond(shared: &Shared, request: &Request) -> Reply {
    if let Some((_, kind, content)) = FILES.iter().find(|(name, ..)| *name == request.path) {
        return Reply::Content(StatusCode::OK, kind, (*content).to_owned());
    }
    let workspace =
        Workspace::open(shared.stash.clone(), Run::Real).map(|workspace| workspace.with_hooks(shared.hooks));
    let outcome = workspace.as_ref().map_err(Error::clone).and_then(|workspace| route(workspace, request));
    match outcome.unwrap_or_else(|error| Page::of_error(&error).into()) {
        Outcome::Page(page) => {
            let workspace = workspace.as_ref().ok();
            let pulse = workspace.and_then(|workspace| shared.last_pulse.now(workspace));
            let document = layout::document(workspace, pulse, &shared.guard.base(), request, &page);
            Reply::Content(page.status, "text/html", document.into())
        }
        Outcome::Go(to) => Reply::Redirect(to),
        Outcome::Text(text) => Reply::plain(StatusCode::OK, &text),
    }
}

fn route(workspace: &Workspace, request: &Request) -> Result<Outcome> {
    let Request { method, query, form, .. } = request;
    let parts: Vec<&str> = request.path.split('/').collect();
    match (method, parts.as_slice()) {
        (&Method::GET, [""] | ["inbox"]) => inbox::page(workspace, query),
        (&Method::GET, ["pulse"]) => Ok(Outcome::Text(workspace.pulse()?.to_string())),
        (&Method::GET, ["proposal", id]) => proposal::page(workspace, id, query),
        (&Method::GET, ["proposal", id, "next"]) => decide::skip(workspace, id, query),
        (&Method::GET, ["proposal", id, "edit"]) => edit::page(workspace, id, query),
        (&Method::POST, ["proposal", id, "edit"]) => edit::save(workspace, id, query, form),
        (&Method::POST, ["proposal", id, verb]) => decide::act(workspace, id, verb, query, form),
        (&Method::GET, ["bulk"]) => bulk::page(workspace, query),
        (&Method::POST, ["bulk"]) => bulk::accept(workspace, query, form),
        (&Method::GET, ["catalogue"]) => catalogue::page(workspace, query),
        (&Method::GET, ["asset", name @ ..]) => {
            asset::page(workspace, &workspace.stash.parse_ref(&name.join("/"))?, query)
        }
        (&Method::POST, ["asset", name @ ..]) => {
            asset::take(workspace, &workspace.stash.parse_ref(&name.join("/"))?)
        }
        (&Method::POST, ["gifts"]) => inbox::dismiss_gifts(form),
        (&Method::GET, ["ask", id @ ..]) => ask::page(workspace, id.first().copied()),
        (&Method::POST, ["ask", id @ ..]) => ask::send(workspace, id.first().copied(), form),
        (&Method::GET, ["insight"]) => insight::page(workspace),
        _ => Err(Error::new(Code::FileNotFound, "there is no such page", "Go on from the inbox.")),
    }
}
