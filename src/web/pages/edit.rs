//! Editing a proposal, which is also how a conflict is resolved.

use maud::html;

use crate::base::error::{Code, Error, Result};
use crate::review::Workspace;
use crate::review::edit::Editing;
use crate::web::parts::layout::{Outcome, Page};
use crate::web::parts::{proposal_path, shown};
use crate::web::request::FILTERS;
use crate::web::request::Fields;

pub fn page(workspace: &Workspace, id: &str, query: &Fields) -> Result<Outcome> {
    Ok(render(&workspace.begin_edit(&workspace.find(id, &[])?)?, query, &Fields::default()).into())
}

pub fn save(workspace: &Workspace, id: &str, query: &Fields, form: &Fields) -> Result<Outcome> {
    let opened = workspace.begin_edit(&workspace.find(id, &[])?)?;
    let mut edited = opened.clone();
    opened.to_open.iter().for_each(|path| form.all(path).for_each(|text| edited.retype(path, text)));
    let saved = match () {
        () if form.get("digest") != Some(&opened.change().digest().to_string()) => Err(Error::new(
            Code::ResultChanged,
            format!("{} has changed since you began, and your text may undo that", opened.proposal.asset),
            "Your text is still below. Save it again, and look at the diff before you accept it.",
        )),

        () => workspace.finish_edit(&edited, &[], None),
    };
    Ok(match saved {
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
            input type="hidden" name="digest" value=(editing.change().digest());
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
