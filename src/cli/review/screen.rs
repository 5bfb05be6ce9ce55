//! What a review shows of one proposal, laid out for a terminal of any size.

use std::collections::BTreeSet;

use renga_core::change::diff;
use renga_core::change::merge::Conflict;
use renga_core::clock::Time;
use renga_core::proposal::inspect::Detail;
use renga_core::queue::{Action, Proposal};
use renga_core::reach::Reach;
use renga_core::text::{count, one_line};
use renga_core::validate::Level;
use renga_learn::improve::evidence::ReadableEvidence;
use renga_learn::usage::report::UseCounts;
use renga_review::audit::bands::Counts;

use crate::cli::line::{ACCENT, BAD, BOLD, DIM, Line, PLAIN, WARY};
use crate::cli::page::Page;
use crate::cli::render::diff::Grain;
use crate::cli::render::{self, proposal};

/// Everything that the screen says about one proposal.
pub struct Card {
    pub detail: Detail,
    /// How the generator's proposals have fared: all of them, and those as confident as this.
    pub record: (Counts, Counts),
    pub uses: Option<UseCounts>,
    pub reach: Option<Reach>,
    /// Set if the review goes through several.
    pub stash: Option<String>,
    pub evidence: Vec<ReadableEvidence>,
    pub alike: Vec<Proposal>,
    pub others_on_asset: usize,
    pub position: (usize, usize),
    pub now: Time,
}

const LABEL_WIDTH: usize = 10;

impl Card {
    pub fn title(&self, width: usize) -> Line {
        let shown = &self.detail.listed.proposal;
        let size = self.detail.change_to_show().map_or(shown.size, |change| diff::measure(change.files()).0);
        let facts = Line::of(PLAIN, "  ")
            .then(proposal::state(&self.detail.listed))
            .and(PLAIN, "  ")
            .then(proposal::size(size));
        let facts = facts.and(DIM, format!("  {}", render::age(shown.created_at, self.now)));
        let name =
            Line::of(DIM, format!("{}/{}  ", self.position.0, self.position.1)).then(proposal::name(shown));
        name.clip(width.saturating_sub(facts.width())).then(facts)
    }

    /// The rows that scroll. Long text is cut short above the diff, so that the diff starts on the
    /// first screen, and stands in full below it.
    pub fn body(&self, width: usize, grain: Grain) -> Vec<Line> {
        let shown = &self.detail.listed.proposal;
        let (mut above, mut below) = (Vec::new(), Vec::new());
        let mut field = |label: Line, items: Vec<Line>, most: usize| {
            let lead = |index| if index == 0 { label.clone() } else { Line::default() };
            let padded = |(index, item): (usize, Line)| {
                lead(index).and(PLAIN, " ".repeat(LABEL_WIDTH - lead(index).width())).then(item)
            };
            let rows: Vec<Line> = items
                .into_iter()
                .enumerate()
                .map(padded)
                .flat_map(|line| line.wrap(width, LABEL_WIDTH))
                .collect();
            if rows.len() > most {
                above.extend(rows[..most - 1].iter().cloned());
                above.push(Line::of(
                    DIM,
                    format!(
                        "{:LABEL_WIDTH$}… {} below the diff",
                        "",
                        count(rows.len() - most + 1, "more line")
                    ),
                ));
                below.extend(rows);
            } else {
                above.extend(rows);
            }
        };
        let plain = |text: &String| Line::of(PLAIN, one_line(text));
        let findings = self.detail.findings().iter();
        let at_level = |level| {
            findings
                .clone()
                .filter(|finding| finding.level == level)
                .map(|finding| Line::of(PLAIN, finding))
                .collect()
        };
        field(Line::of(BAD, "Error"), at_level(Level::Error), 4);
        field(Line::of(BAD, "Conflict"), self.conflict(), 3);
        let conflicts = self.detail.assessment.iter().flat_map(|assessment| &assessment.conflicts);
        field(
            Line::of(BAD, "Live now"),
            conflicts.flat_map(Conflict::live_lines).map(|line| Line::of(PLAIN, line)).collect(),
            4,
        );
        field(Line::of(BAD, "Contested"), self.contest(), 3);
        field(Line::of(WARY, "Caution"), at_level(Level::Caution), 5);
        field(Line::of(DIM, "Stash"), self.stash.iter().map(|stash| Line::of(BOLD, stash)).collect(), 2);
        field(Line::of(DIM, "From"), vec![self.origin()], 3);
        field(Line::of(DIM, "Reason"), shown.reason.iter().map(plain).collect(), 3);
        for (label, line) in render::lineage(&self.detail.lineage()) {
            field(Line::of(DIM, label), vec![line], 3);
        }
        field(Line::of(DIM, "Evidence"), self.evidence_lines(), 3);
        field(
            Line::of(DIM, "Used"),
            self.uses.iter().filter(|_| !shown.creates).map(render::uses).collect(),
            2,
        );
        field(Line::of(DIM, "Context"), self.reach.iter().map(|reach| Line::of(PLAIN, reach)).collect(), 2);
        field(Line::of(DIM, "Held"), shown.note.iter().map(plain).collect(), 2);
        field(Line::of(DIM, "Next"), self.related(), 2);
        field(Line::of(DIM, "Warning"), at_level(Level::Warning), 2);

        let mut diff = Page::default();
        self.detail.change_to_show().inspect(|change| render::diff::change(&mut diff, change, grain));
        let rule = Line::of(DIM, "─".repeat(width));
        above.push(rule.clone());
        above.extend(diff.0.iter().flat_map(|line| line.wrap(width, 2)));
        above.extend((!below.is_empty()).then_some(rule).into_iter().chain(below));
        let mut excerpts = Page(vec![Line::of(PLAIN, " ")]);
        render::excerpts(&mut excerpts, &self.evidence);
        above.extend(excerpts.0.iter().skip(1).flat_map(|line| line.wrap(width, 2)));
        above
    }

    /// Pointers into logs are counted here, and opened below the diff.
    fn evidence_lines(&self) -> Vec<Line> {
        let (opened, others): (Vec<_>, Vec<_>) = self.evidence.iter().partition(|item| item.place.is_some());
        let origins: BTreeSet<String> =
            opened.iter().flat_map(|item| &item.place).map(|place| place.origin.to_string()).collect();
        let logs = (!opened.is_empty()).then(|| {
            format!(
                "{} from {} logs, below the diff",
                count(opened.len(), "excerpt"),
                Vec::from_iter(origins).join(" and ")
            )
        });
        logs.into_iter()
            .chain(others.iter().map(|item| one_line(&item.title)))
            .map(|text| Line::of(PLAIN, text))
            .collect()
    }

    fn origin(&self) -> Line {
        let shown = &self.detail.listed.proposal;
        let (all, band) = &self.record;
        let confidence = shown.confidence.map_or_else(
            || "no confidence".to_owned(),
            |_| format!("confidence {}", render::confidence(shown.confidence)),
        );
        let record = match (all.judged(), band.judged()) {
            (0, _) => "no record yet".to_owned(),
            (judged, alike) if alike == 0 || shown.confidence.is_none() => {
                format!("{} of {judged} kept so far", all.accepted)
            }
            (judged, alike) => {
                format!("{} of {judged} kept, {} of {alike} at this confidence", all.accepted, band.accepted)
            }
        };
        Line::of(BOLD, &shown.generator)
            .and(PLAIN, format!(", {confidence}"))
            .and(DIM, format!(" ({record})"))
    }

    fn conflict(&self) -> Vec<Line> {
        let conflicting = self.detail.assessment.iter().filter(|assessment| !assessment.conflicts.is_empty());
        conflicting
            .map(|assessment| {
                Line::of(
                    PLAIN,
                    format!(
                        "{}. Below is the change as proposed; e resolves it.",
                        assessment.describe_conflicts()
                    ),
                )
            })
            .collect()
    }

    fn contest(&self) -> Vec<Line> {
        let decision = |event: &renga_core::queue::Event| {
            let status = event.action.status().filter(|_| !matches!(event.action, Action::Submitted(_)))?;
            let note = event.action.note().map(|note| format!(": {}", one_line(&note))).unwrap_or_default();
            Some(Line::of(PLAIN, format!("{status} by {}{note}", event.by.as_deref().unwrap_or("someone"))))
        };
        self.detail
            .history
            .iter()
            .rev()
            .filter(|_| self.detail.listed.proposal.contested)
            .filter_map(decision)
            .collect()
    }

    fn related(&self) -> Vec<Line> {
        let ids: Vec<String> = self.alike.iter().take(3).map(Proposal::short_id).collect();
        let alike = (!ids.is_empty())
            .then(|| format!("{} ({})", count(self.alike.len(), "near-duplicate"), ids.join(", ")));
        let others =
            (self.others_on_asset > 0).then(|| format!("{} more on this asset", self.others_on_asset));
        let parts: Vec<String> = alike.into_iter().chain(others).collect();
        Vec::from_iter((!parts.is_empty()).then(|| Line::of(PLAIN, parts.join("; "))))
    }

    pub fn keys(&self, can_undo: bool) -> Line {
        let [for_it, against_it] = self.detail.listed.verbs();
        let keys = [
            ("a", for_it, !self.detail.listed.is_blocked()),
            ("r", against_it, true),
            ("e", "edit", true),
            ("s", "skip", true),
            ("u", "undo", can_undo),
            ("q", "quit", true),
        ];
        keys.into_iter()
            .filter(|(.., is_offered)| *is_offered)
            .fold(Line::default(), |line, (key, name, _)| {
                line.and(ACCENT.bold(), key).and(PLAIN, format!(" {name}  "))
            })
    }
}

/// A whole screen: `title`, as much of `body` from `top` as fits, `message`, and `footer`. Also
/// gives how many rows the body has to itself.
pub fn frame(
    title: Line,
    body: &[Line],
    top: &mut usize,
    message: &[Line],
    footer: Line,
    (width, height): (usize, usize),
) -> (Vec<Line>, usize) {
    let message: Vec<Line> = message.iter().flat_map(|line| line.wrap(width, 2)).take(height / 3).collect();
    let room = height.saturating_sub(2 + message.len().max(1)).max(1);
    *top = (*top).min(body.len().saturating_sub(room));
    let mut rows = vec![title.clip(width)];
    rows.extend(body.iter().skip(*top).take(room).cloned());
    rows.resize(height.saturating_sub(1 + message.len()), Line::default());
    rows.extend(message);
    let scroll = match body.len().saturating_sub(*top + room) {
        0 if *top == 0 => Line::default(),
        0 => Line::of(DIM, "(end)"),
        more => Line::of(WARY, format!("↓ {more} more (space)")),
    };
    rows.push(footer.then(scroll).clip(width));
    (rows, room)
}
