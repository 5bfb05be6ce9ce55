//! Proposals in lists, and decisions about them.

use serde_json::{Value, json};

use renga_core::change::diff::Size;
use renga_core::clock::Time;
use renga_core::proposal::listing::Listed;
use renga_core::propose::submit::Submitted;
use renga_core::queue::{Applies, Proposal, Status};
use renga_core::text::one_line;
use renga_review::decide::outcome::{Decided, Outcome};

use super::{age, confidence};
use crate::cli::context::Context;
use crate::cli::line::{ACCENT, BAD, BOLD, DIM, GOOD, Line, PLAIN, WARY};
use crate::cli::output::with_fields;
use crate::cli::page::{Page, terminal_size};

/// `3f2a9c1e skills/deploy`.
pub fn name(proposal: &Proposal) -> Line {
    Line::of(ACCENT, proposal.short_id()).and(PLAIN, " ").and(BOLD, &proposal.asset)
}

pub fn size(size: Size) -> Line {
    Line::of(GOOD, format!("+{}", size.added)).and(BAD, format!(" -{}", size.removed))
}

pub fn state(listed: &Listed) -> Line {
    let style = match listed.applies {
        _ if listed.proposal.contested || listed.is_blocked() => BAD,
        Some(Applies::AlreadyApplied) => WARY,
        Some(_) => GOOD,
        None => PLAIN,
    };
    Line::of(style, listed.state())
}

pub fn table(page: &mut Page, proposals: &[Listed], now: Time, with_reasons: bool) {
    table_across(page, &Vec::from_iter(proposals.iter().map(|listed| (listed, None))), now, with_reasons);
}

/// A table in which each row may name its stash.
pub fn table_across(page: &mut Page, proposals: &[(&Listed, Option<String>)], now: Time, with_reasons: bool) {
    // In a narrow terminal there would be room for no more than a word of each.
    let with_reasons = with_reasons && terminal_size().is_none_or(|(width, _)| width >= 100);
    let all_pending = proposals.iter().all(|(listed, _)| listed.applies.is_some());
    let titles = [
        "ID",
        "REF",
        "CONF",
        "AGE",
        "SIZE",
        if all_pending { "APPLIES" } else { "STATE" },
        "GENERATOR",
        if with_reasons { "REASON" } else { "" },
    ];
    let mut titles = titles.map(|title| Line::of(DIM, title)).to_vec();
    titles.splice(1..1, proposals.iter().any(|(_, stash)| stash.is_some()).then(|| Line::of(DIM, "STASH")));
    let row = |(listed, stash): &(&Listed, Option<String>)| {
        let proposal = &listed.proposal;
        let reason = proposal
            .note
            .as_ref()
            .filter(|_| proposal.status != Status::Pending)
            .or(proposal.reason.as_ref())
            .filter(|_| with_reasons);
        let mut cells = vec![
            Line::of(ACCENT, proposal.short_id()),
            Line::of(BOLD, &proposal.asset),
            Line::of(PLAIN, confidence(proposal.confidence)),
            Line::of(PLAIN, age(proposal.created_at, now)),
            size(proposal.size),
            if listed.has_caution { state(listed).and(WARY, ", caution") } else { state(listed) },
            Line::of(PLAIN, &proposal.generator),
            Line::of(DIM, reason.map(|reason| one_line(reason)).unwrap_or_default()),
        ];
        cells.splice(1..1, stash.iter().map(|stash| Line::of(PLAIN, stash)));
        cells
    };
    page.table("", [titles].into_iter().chain(proposals.iter().map(row)).collect());
}

pub fn decided(context: &Context, decided: &Decided) -> Line {
    let proposal = &decided.proposal.proposal;
    let verb = match proposal.status {
        Status::Accepted => context.verb("Accepted", "accept"),
        Status::Reverted => context.verb("Reverted", "revert"),
        Status::Rejected => context.verb("Rejected", "reject"),
        _ => context.verb("Closed", "close"),
    };
    let line = Line::of(GOOD, verb + " ").then(name(proposal));
    match &decided.commit {
        Some(commit) => line.and(DIM, format!(" in commit {commit:.8}")),
        None if proposal.status == Status::Superseded => line.and(DIM, ": it is already applied"),
        None => line,
    }
}

pub fn submitted(page: &mut Page, context: &Context, submitted: &Submitted) {
    let proposal = &submitted.proposal.proposal;
    let verb = match proposal.status {
        _ if submitted.duplicate => "Already submitted as".to_owned(),
        Status::Accepted => context.verb("Accepted automatically:", "accept automatically"),
        _ => context.verb("Queued", "queue"),
    };
    page.push(
        Line::of(GOOD, verb + " ")
            .then(name(proposal))
            .and(PLAIN, " (")
            .then(size(proposal.size))
            .and(PLAIN, ", ")
            .then(state(&submitted.proposal))
            .and(PLAIN, ")"),
    );
    if let Some(note) = &proposal.note {
        let lead = if proposal.status == Status::Pending {
            "Left for a person".to_owned()
        } else {
            format!("It was {}", proposal.status)
        };
        page.say(format!("  {lead}: {}", one_line(note)));
    }
    if submitted.duplicate
        && !proposal.purged
        && matches!(proposal.status, Status::Expired | Status::Rejected | Status::Reverted)
    {
        page.push(Line::of(
            DIM,
            format!("  Nothing new waits. A person can run `renga proposal reopen {}`.", proposal.short_id()),
        ));
    }
    super::findings(page, &submitted.findings);
}

pub fn outcomes(page: &mut Page, context: &Context, outcomes: &[Outcome]) {
    for Outcome { proposal, result } in outcomes {
        match result {
            Ok(done) => page.push(decided(context, done)),
            Err(error) => super::refusal(page, name(proposal), error),
        }
    }
}

pub fn outcome_json(context: &Context, Outcome { proposal, result }: &Outcome) -> Value {
    match result {
        Ok(decided) => with_fields(
            decided,
            json!({ "ok": true, "status": decided.proposal.proposal.status, "dryRun": context.dry_run }),
        ),
        Err(error) => with_fields(
            json!({ "id": proposal.id, "ref": proposal.asset, "source": proposal.generator }),
            error.to_json(),
        ),
    }
}
