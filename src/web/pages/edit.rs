//! Editing a proposal, which is also how a conflict is resolved.

use base64::prelude::{BASE64_URL_SAFE, Engine};
use maud::html;

use renga_core::Reader;
use renga_core::error::{Error, Result};
use renga_core::proposal::lookup::find_proposal;
use renga_review::Decider;
use renga_review::decide::edit::{Editing, begin_edit, finish_edit, resume_edit};

use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{proposal_path, shown};
use crate::web::request::{FILTERS, Fields};

pub fn page(reader: &Reader, id: &str, query: &Fields) -> Result<Outcome> {
    Ok(render(&begin_edit(reader, &find_proposal(reader, id, &[])?)?, query, &Fields::default()).into())
}

pub fn save(decider: &Decider, id: &str, query: &Fields, form: &Fields) -> Result<Outcome> {
    let base = |field: &str| {
        let (path, encoded) =
            field.split_once('\t').map_or((field, None), |(path, encoded)| (path, Some(encoded)));
        let bytes = encoded.map(|encoded| BASE64_URL_SAFE.decode(encoded)).transpose();
        Ok((
            path.to_owned(),
            bytes.map_err(|_| Error::usage("the form is damaged", "Open the editor again."))?,
        ))
    };
    let opened = resume_edit(
        decider,
        &find_proposal(decider, id, &[])?,
        form.all("base").map(base).collect::<Result<_>>()?,
    )?;
    let mut edited = opened.clone();
    opened.to_open.iter().for_each(|path| form.all(path).for_each(|text| edited.retype(path, text)));
    Ok(match finish_edit(decider, &edited, &[], None) {
        Ok(saved) => Outcome::Go(query.only(&FILTERS).at(proposal_path(saved.id))),
        Err(error) => render(&opened, query, form).refused(&error).into(),
    })
}

/// `typed` is what a save that was refused had in it.
fn render(editing: &Editing, query: &Fields, typed: &Fields) -> Page {
    let (path, filters) = (proposal_path(editing.proposal.id), query.only(&FILTERS));
    let title =
        format!("{} {}", if editing.has_conflicts { "Resolve" } else { "Edit" }, editing.proposal.asset);
    let body = html! {
        h1 { (title) }
        p.meta {
            @if editing.has_conflicts { "Keep what you want between the " code { "<<<<<<<" } " and " code { ">>>>>>>" } " lines, and remove the markers. " }
            "Saving makes a new proposal in place of this one. Nothing is live until you accept that."
        }
        form method="post" action=(filters.at(format!("{path}/edit"))) {
            // With these, a change that lands while the page is open is merged, and not undone.
            @for (file, live) in editing.base() {
                input type="hidden" name="base" value={ (file) @if let Some(live) = live { "\t" (BASE64_URL_SAFE.encode(&live.bytes)) } };
            }
            @for (place, file) in editing.to_open.iter().enumerate() {
                label.editor { code { (shown(file)) }
                    // A browser drops the first line feed of a text area.
                    textarea name=(file) spellcheck="false" autofocus[place == 0] {
                        "\n" (typed.all(file).next().or(editing.files[file].text()).unwrap_or_default())
                    }
                }
            }
            div.actions {
                button.primary { "Save " kbd { "Ctrl Enter" } }
                a.button href=(filters.at(&path)) { "Cancel" }
            }
        }
    };
    Page::new("inbox", &title, body)
}
