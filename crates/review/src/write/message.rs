//! The commit message: enough for `git log` alone to tell why a line exists.

use renga_core::git::log;
use renga_core::queue::Action;
use renga_core::stash::Stash;
use renga_core::text::{count, one_line};

use super::writer::Write;

/// The commit message for `writes`. Untrusted text is flattened to one line and never starts it, so
/// it cannot forge a trailer.
pub fn compose(writes: &[Write], stash: &Stash) -> String {
    let mut titles = Vec::new();
    let mut body = Vec::new();
    let mut trailers = String::new();
    for Write { validated, subject, events, .. } in writes {
        let (asset, change) = (validated.asset(), validated.change());
        let Some((event, landing)) = events.iter().find_map(|event| Some((event, event.action.landing()?)))
        else {
            continue;
        };
        let is_revert = matches!(event.action, Action::Reverted(_));
        let title = match (is_revert, change.creates(asset), change.deletes(asset)) {
            (true, ..) => format!("Revert a change to {asset}"),
            (_, true, _) => format!("Add {asset}"),
            (.., true) => format!("Delete {asset}"),
            _ => format!("Update {asset}"),
        };
        if writes.len() > 1 {
            body.push(format!("* {title}"));
        }
        titles.push(title);
        let reasons = [
            ("Proposed because", subject.reason.as_ref().filter(|_| !is_revert)),
            ("The reviewer noted", landing.reason.as_ref()),
        ];
        body.extend(reasons.iter().filter_map(|(lead, reason)| {
            Some(format!("{lead}: {}", one_line(&stash.note_for_others((*reason)?))))
        }));

        let mut trailer = |key: &str, value: Option<String>| {
            trailers.extend(value.map(|value| format!("{key}: {}\n", one_line(&value))));
        };
        trailer(log::PROPOSAL, Some(event.proposal.to_string()));
        trailer(log::REF, Some(asset.to_string()));
        trailer(log::GENERATOR, Some(stash.note_for_others(&subject.generator)));
        trailer(log::CONFIDENCE, subject.confidence.map(|confidence| confidence.to_string()));
        trailer(log::REVERTS, is_revert.then(|| event.proposal.to_string()));
        trailer(log::AUTOMATIC, landing.automatic.then(|| "true".to_owned()));
        trailer(log::ALLOWED, (!landing.allowed.is_empty()).then(|| landing.allowed.join(", ")));
    }
    let title = if titles.len() == 1 {
        titles.remove(0)
    } else {
        format!("Accept {}", count(titles.len(), "proposal"))
    };
    let paragraphs = [title, body.join("\n"), trailers];
    paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n\n")
}
