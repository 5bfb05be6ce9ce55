//! Which page or action an address leads to. Only a POST decides or writes anything.

use axum::http::{Method, StatusCode};

use renga_core::error::{Code, Error, Result};
use renga_core::progress::Silent;
use renga_core::stash::Stash;
use renga_core::{Reader, Run};
use renga_review::{Decider, Hooks};

use super::guard::Guard;
use super::pages::{ask, asset, bulk, catalogue, decide, edit, inbox, insight, proposal};
use super::parts::layout::{self, Outcome, Page};
use super::pulse;
use super::request::{Reply, Request};

const FILES: [(&str, &str, &str); 3] = [
    ("style.css", "text/css", include_str!("assets/style.css")),
    ("page.js", "text/javascript", include_str!("assets/page.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// With several stashes, each has its pages under its number, and they share the inbox.
pub(super) fn respond(shared: &Shared, mut request: Request) -> Reply {
    if shared.stashes.len() == 1 {
        return respond_in(shared, &shared.stashes[0], "", &request);
    }
    let (number, path) = request.path.split_once('/').unwrap_or_default();
    let Some(stash) = number.parse().ok().and_then(|at: usize| shared.stashes.get(at)) else {
        return Reply::Redirect("0/inbox".to_owned());
    };
    let folder = format!("{number}/");
    request.path = path.to_owned();
    respond_in(shared, stash, &folder, &request)
}

fn respond_in(shared: &Shared, stash: &Stash, folder: &str, request: &Request) -> Reply {
    if let Some((_, kind, content)) = FILES.iter().find(|(name, ..)| *name == request.path) {
        return Reply::Content(StatusCode::OK, kind, (*content).to_owned());
    }
    let reader = renga_review::open(stash.reloaded(), Run::Real, &Silent)
        .map(|reader| reader.with_hooks(shared.hooks));
    let outcome = reader.as_ref().map_err(Error::clone).and_then(|reader| route(shared, reader, request));
    match outcome.unwrap_or_else(|error| Page::of_error(&error).into()) {
        Outcome::Page(page) => {
            let reader: Option<&Reader> = reader.as_ref().ok().map(|decider| &***decider);
            let pulse = reader.and_then(|reader| shared.pulse(reader));
            let document = layout::document(reader, pulse, &(shared.guard.base() + folder), request, &page);
            Reply::Content(page.status, "text/html", document.into())
        }
        Outcome::Go(to) => Reply::Redirect(format!("{folder}{to}")),
        Outcome::Text(text) => Reply::plain(StatusCode::OK, &text),
    }
}

fn route(shared: &Shared, decider: &Decider, request: &Request) -> Result<Outcome> {
    let Request { method, query, form, .. } = request;
    let parts: Vec<&str> = request.path.split('/').collect();
    match (method, parts.as_slice()) {
        (&Method::GET, [""] | ["inbox"]) => inbox::page(decider, &shared.stashes, query),
        (&Method::GET, ["pulse"]) => {
            Ok(Outcome::Text(shared.pulse(decider).unwrap_or_default().position.to_string()))
        }
        (&Method::GET, ["proposal", id]) => proposal::page(decider, id, query),
        (&Method::GET, ["proposal", id, "next"]) => decide::skip(decider, id, query),
        (&Method::GET, ["proposal", id, "edit"]) => edit::page(decider, id, query),
        (&Method::POST, ["proposal", id, "edit"]) => edit::save(decider, id, query, form),
        (&Method::POST, ["proposal", id, verb]) => decide::act(decider, id, verb, query, form),
        (&Method::GET, ["bulk"]) => bulk::page(decider, query),
        (&Method::POST, ["bulk"]) => bulk::accept(decider, query, form),
        (&Method::GET, ["catalogue"]) => catalogue::page(decider, query),
        (&Method::GET, ["asset", name @ ..]) => {
            asset::page(decider, &decider.stash.parse_ref(&name.join("/"))?, query)
        }
        (&Method::POST, ["asset", name @ ..]) => {
            asset::take(decider, &decider.stash.parse_ref(&name.join("/"))?)
        }
        (&Method::POST, ["gifts"]) => inbox::dismiss_gifts(decider, form),
        (&Method::GET, ["ask", id @ ..]) => ask::page(decider, id.first().copied()),
        (&Method::POST, ["ask", id @ ..]) => ask::send(decider, id.first().copied(), form),
        (&Method::GET, ["insight"]) => insight::page(decider),
        _ => Err(Error::new(Code::FileNotFound, "there is no such page", "Go on from the inbox.")),
    }
}

pub struct Shared {
    pub(crate) stashes: Vec<Stash>,
    pub(crate) hooks: Hooks,
    pub(crate) guard: Guard,
    /// One for each stash.
    pub(crate) last_pulses: Vec<pulse::LastPulse>,
}

impl Shared {
    /// The pulse of all the stashes together. `open` is the one that the request has opened.
    fn pulse(&self, open: &Reader) -> Option<pulse::Pulse> {
        let each = self.stashes.iter().zip(&self.last_pulses).filter_map(|(stash, last)| {
            match stash.root() == open.stash.root() {
                true => last.now(open),
                false => last.now(&renga_review::open(stash.clone(), Run::Real, &Silent).ok()?.into_reader()),
            }
        });
        each.reduce(|a, b| pulse::Pulse { position: a.position + b.position, pending: a.pending + b.pending })
    }
}
