//! The loop of a review: show, take a key, act, and keep what is needed to undo it.

use std::time::{Duration, Instant};

use crossterm::event::KeyCode;
use uuid::Uuid;

use renga_core::error::{Code, Error, Result};
use renga_core::progress::Silent;
use renga_core::proposal::inspect::proposal_detail;
use renga_core::proposal::listing::pending_count;
use renga_core::queue::{Applies, Filter, Proposal, Status};
use renga_core::remedy::Remedy;
use renga_core::stash::Stash;
use renga_core::text::{count, one_line};
use renga_core::{Reader, Run};
use renga_learn::improve::evidence::open_evidence;
use renga_learn::usage::report::counts_of;
use renga_review::audit::elsewhere::waiting_elsewhere;
use renga_review::audit::stats::record_of;
use renga_review::decide::accept::{Consent, accept, close_applied};
use renga_review::decide::edit::{begin_edit, finish_edit};
use renga_review::decide::reject::turn_down;
use renga_review::decide::round::Round;
use renga_review::decide::undo::undo;
use renga_review::{Decider, Hooks};

use super::screen::{self, Card};
use super::terminal::{Input, Terminal};
use crate::cli::editor;
use crate::cli::line::{BAD, BOLD, DIM, GOOD, Line, PLAIN, WARY};
use crate::cli::page::Page;
use crate::cli::render::diff::{self, Grain};
use crate::cli::render::proposal::name;
use crate::cli::render::reminders;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Accept,
    Reject,
    Edit,
    Skip,
    Undo,
    Quit,
}

/// A deciding key that comes sooner was meant for the proposal before.
const READING_TIME: Duration = Duration::from_millis(500);
/// A key that is held down repeats faster than this.
const KEY_REPEAT: Duration = Duration::from_millis(80);

#[derive(Clone)]
struct Step {
    choice: Choice,
    /// The position of its stash in `rounds`.
    stash: usize,
    proposal: Proposal,
    /// `None` for a skip.
    decision: Option<Uuid>,
}

pub struct Session {
    /// The stashes are gone through one after another.
    rounds: Vec<(Stash, Round)>,
    at: usize,
    /// What was done, latest last.
    done: Vec<Step>,
    hooks: Hooks,
    /// When the present card was first drawn.
    shown_at: Instant,
    closed: usize,
    message: Vec<Line>,
    grain: Grain,
}

impl Session {
    pub fn new(opened: Vec<(Reader, Filter)>, hooks: Hooks) -> Result<Self> {
        let round =
            |(reader, filter): (Reader, Filter)| Ok((reader.stash.clone(), Round::new(&reader, &filter)?));
        Ok(Self {
            rounds: opened.into_iter().map(round).collect::<Result<_>>()?,
            at: 0,
            hooks,
            shown_at: Instant::now(),
            done: Vec::new(),
            closed: 0,
            message: Vec::new(),
            grain: diff::word_level(),
        })
    }

    /// Opened for each step, so that each sees the present time, policy and branch.
    fn decider(&self) -> Result<Decider> {
        Ok(renga_review::open(self.rounds[self.at].0.clone(), Run::Real, &Silent)?.with_hooks(self.hooks))
    }

    fn round(&mut self) -> &mut Round {
        &mut self.rounds[self.at].1
    }

    /// Prints a summary once the screen is gone.
    pub fn run(mut self) -> Result<()> {
        let mut card = self.next_card()?;
        let terminal = card.is_some().then(Terminal::enter).transpose()?;
        while let Some(terminal) = &terminal {
            let choice = self.choose(terminal, card.as_ref())?;
            self.message.clear();
            let shown = card.as_ref().map(|card| card.detail.listed.proposal.clone());
            let outcome = match (choice, &card) {
                (Choice::Quit, _) => break,
                (Choice::Undo, _) => {
                    shown.into_iter().for_each(|shown| self.round().put_back(shown));
                    self.undo()
                }
                (_, Some(card)) => self.act(terminal, choice, card),
                (_, None) => continue,
            };
            if let Err(error) = outcome {
                self.message =
                    vec![Line::of(BAD, one_line(&error.message)), Line::of(DIM, in_keys(&error.remedy))];
                terminal.discard_input();
            }
            card = self.next_card()?;
        }
        drop(terminal);
        self.summary()
    }

    /// The next proposal to show. Any that is already applied is closed on the way.
    fn next_card(&mut self) -> Result<Option<Card>> {
        while let Some(at) = self.rounds.iter().position(|(_, round)| round.remaining() > 0) {
            self.at = at;
            let decider = self.decider()?;
            let Some(proposal) = self.round().next(&decider)? else { continue };
            let detail = proposal_detail(&decider, &proposal)?;
            let is_applied = detail.listed.applies == Some(Applies::AlreadyApplied);
            if is_applied
                && close_applied(&decider, std::slice::from_ref(&proposal))
                    .is_ok_and(|closed| !closed.is_empty())
            {
                self.closed += 1;
                self.message
                    .push(Line::of(DIM, "Closed ").then(name(&proposal)).and(DIM, ": it is already applied"));
                continue;
            }
            let (alike, others_on_asset) = self.round().related(&decider, &proposal);
            let position = (
                self.done.len() + 1,
                self.done.len() + 1 + self.rounds.iter().map(|(_, round)| round.remaining()).sum::<usize>(),
            );
            return Ok(Some(Card {
                evidence: open_evidence(&decider, &detail.evidence),
                reach: detail.reach(&decider),
                stash: (self.rounds.len() > 1).then(|| decider.env().abbreviated(decider.stash.root())),
                detail,
                record: record_of(&decider, &proposal)?,
                uses: counts_of(&decider, &proposal.asset),
                alike,
                others_on_asset,
                position,
                now: decider.now,
            }));
        }
        Ok(None)
    }

    /// Shows a card, or the end of the round, and scrolls it until a key decides something.
    fn choose(&mut self, terminal: &Terminal, card: Option<&Card>) -> Result<Choice> {
        let (mut top, mut layout, mut is_drawn, mut dropped_at) = (0, None, false, None);
        loop {
            let size = terminal.size();
            let (title, body) = layout.get_or_insert_with(|| match card {
                Some(card) => (card.title(size.0), card.body(size.0, self.grain)),
                None => (
                    Line::of(BOLD, "That was the last one."),
                    vec![Line::default(), Line::of(PLAIN, self.tally())],
                ),
            });
            let footer = card
                .map_or_else(|| Line::of(PLAIN, "u undo  q quit"), |card| card.keys(!self.done.is_empty()));
            let (rows, room) = screen::frame(title.clone(), body, &mut top, &self.message, footer, size);
            terminal.draw(&rows)?;
            if !std::mem::replace(&mut is_drawn, true) {
                self.shown_at = Instant::now();
            }
            let key = match terminal.input()? {
                Input::Interrupt => return Ok(Choice::Quit),
                Input::Paste(_) => continue,
                Input::Resize => KeyCode::Null,
                Input::Key(key) => key,
            };
            match key {
                KeyCode::Char('a')
                    if card.is_some()
                        && (self.is_too_soon()
                            || dropped_at.is_some_and(|at: Instant| at.elapsed() < KEY_REPEAT)) =>
                {
                    self.message.truncate(1);
                    self.message.push(too_soon());
                    dropped_at = Some(Instant::now());
                }
                KeyCode::Char('a') => return Ok(Choice::Accept),
                KeyCode::Char('r') => return Ok(Choice::Reject),
                KeyCode::Char('e') => return Ok(Choice::Edit),
                KeyCode::Char('s') => return Ok(Choice::Skip),
                KeyCode::Char('u') if !self.done.is_empty() => return Ok(Choice::Undo),
                KeyCode::Char('q') => return Ok(Choice::Quit),
                KeyCode::Enter | KeyCode::Esc if card.is_none() => return Ok(Choice::Quit),
                KeyCode::Down | KeyCode::Enter | KeyCode::Char('j') => top += 1,
                KeyCode::Up | KeyCode::Char('k') => top = top.saturating_sub(1),
                KeyCode::PageDown | KeyCode::Char(' ' | 'f') => top += room,
                KeyCode::PageUp | KeyCode::Char('b') => top = top.saturating_sub(room),
                KeyCode::Home | KeyCode::Char('g') => top = 0,
                KeyCode::End | KeyCode::Char('G') => top = body.len(),
                KeyCode::Char('w') => {
                    (layout, self.grain) =
                        (None, if self.grain == Grain::Lines { Grain::Words } else { Grain::Lines })
                }
                KeyCode::Null => layout = None,
                _ => {}
            }
        }
    }

    fn is_too_soon(&self) -> bool {
        self.shown_at.elapsed() < READING_TIME
    }

    /// A proposal that is left undecided comes up again, as it is by then.
    fn act(&mut self, terminal: &Terminal, choice: Choice, card: &Card) -> Result<()> {
        let mut proposal = card.detail.listed.proposal.clone();
        let digest =
            card.detail.assessment.as_ref().map(|assessment| assessment.change().digest().to_string());
        let decided = match choice {
            Choice::Accept => self.accept(&proposal, digest).map(Some),
            Choice::Reject => self.reject(terminal, card),
            Choice::Edit => self.edit(terminal, &mut proposal).map(Some),
            _ => Ok(Some((Line::of(DIM, "Skipped "), None))),
        };
        match decided {
            Ok(Some((verb, decision))) => {
                self.message.push(verb.then(name(&proposal)));
                self.done.push(Step { choice, stash: self.at, proposal, decision });
                Ok(())
            }
            undecided => {
                self.round().put_back(proposal);
                undecided.map(drop)
            }
        }
    }

    fn accept(&self, proposal: &Proposal, expect: Option<String>) -> Result<Acted> {
        let accepted = accept(&self.decider()?, proposal, &Consent { expect, ..Consent::default() })?;
        let verb =
            if accepted.proposal.proposal.status == Status::Accepted { "Accepted " } else { "Closed " };
        Ok((Line::of(GOOD, verb), Some(accepted.decision)))
    }

    fn reject(&self, terminal: &Terminal, card: &Card) -> Result<Option<Acted>> {
        let (mut reason, mut cue) = (String::new(), None);
        let body = card.body(terminal.size().0, self.grain);
        loop {
            let size = terminal.size();
            let prompt = Vec::from_iter(
                cue.take().into_iter().chain([Line::of(WARY, "Why? ").and(PLAIN, &reason).and(PLAIN, "█")]),
            );
            let footer = Line::of(DIM, "Enter rejects it, Esc goes back  ");
            terminal.draw(&screen::frame(card.title(size.0), &body, &mut 0, &prompt, footer, size).0)?;
            match terminal.input()? {
                Input::Interrupt | Input::Key(KeyCode::Esc) => return Ok(None),
                Input::Key(KeyCode::Enter) if self.is_too_soon() => cue = Some(too_soon()),
                Input::Key(KeyCode::Enter) => break,
                Input::Key(KeyCode::Backspace) => drop(reason.pop()),
                Input::Key(KeyCode::Char(character)) => reason.push(character),
                Input::Paste(text) => reason += &one_line(&text),
                Input::Key(_) | Input::Resize => {}
            }
        }
        let reason = Some(reason.trim()).filter(|reason| !reason.is_empty());
        let decided = turn_down(&self.decider()?, &card.detail.listed.proposal, reason)?;
        Ok(Some((
            Line::of(BAD, if decided.commit.is_some() { "Reverted " } else { "Rejected " }),
            Some(decided.decision),
        )))
    }

    /// What the person saved is what lands. If the asset has changed meanwhile, the edit is shown.
    fn edit(&self, terminal: &Terminal, proposal: &mut Proposal) -> Result<Acted> {
        let editing = self.decider().and_then(|decider| begin_edit(&decider, proposal))?;
        let finish = |editing: &renga_review::decide::edit::Editing| {
            Ok((finish_edit(&self.decider()?, editing, &[], None)?, editing.change().digest()))
        };
        let (submitted, digest) = terminal.lend(|| editor::edit(editing, finish))??;
        if submitted.duplicate {
            return Err(Error::new(Code::Cancelled, "nothing was edited", "Press a to accept it as it is."));
        }
        *proposal = submitted.proposal.proposal;
        let (_, decision) = self.accept(proposal, Some(digest.to_string()))?;
        Ok((Line::of(GOOD, "Edited and accepted "), decision))
    }

    fn undo(&mut self) -> Result<()> {
        let Some(Step { choice, stash, proposal, decision }) = self.done.last().cloned() else {
            return Ok(());
        };
        self.at = stash;
        let undone = decision.map_or(Ok(()), |decision| undo(&self.decider()?, &proposal, decision));
        // A decision that another has replaced can never be undone.
        if undone.as_ref().err().is_none_or(|error| error.code == Code::ResultChanged) {
            self.done.pop();
        }
        undone?;
        let state = if choice == Choice::Skip { " is back" } else { " is pending again" };
        self.message.push(Line::of(WARY, "Undone: ").then(name(&proposal)).and(PLAIN, state));
        self.round().put_back(proposal);
        Ok(())
    }

    fn tally(&self) -> String {
        let times = |choice| self.done.iter().filter(|step| step.choice == choice).count();
        let counts = [
            (times(Choice::Accept), "accepted"),
            (times(Choice::Edit), "edited and accepted"),
            (times(Choice::Reject), "rejected"),
            (times(Choice::Skip), "skipped"),
            (self.closed, "closed as already applied"),
        ];
        let parts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        if parts.is_empty() { String::new() } else { format!("{}.", parts.join(", ")) }
    }

    fn summary(&self) -> Result<()> {
        let open = |(stash, _): &(Stash, Round)| renga_review::open(stash.clone(), Run::Real, &Silent);
        let deciders: Vec<Decider> = self.rounds.iter().map(open).collect::<Result<_>>()?;
        let pending = deciders.iter().map(|decider| pending_count(decider)).sum::<Result<usize>>()?;
        let waiting = match pending {
            0 => "Nothing is waiting.".to_owned(),
            waiting => format!("{} still waiting.", count(waiting, "proposal")),
        };
        let mut page = Page::default();
        page.say(format!("{} {waiting}", self.tally()).trim_start());
        if let [decider] = &deciders[..]
            && pending == 0
            && self.done.is_empty()
        {
            reminders::suggest_first_sync(&mut page, decider);
            reminders::report_elsewhere(
                &mut page,
                &waiting_elsewhere(&decider.stash.env, Some(&decider.stash), Run::Real)?,
            );
        }
        deciders.iter().for_each(|decider| reminders::report_expired(&mut page, decider));
        page.print()?;
        deciders.iter().enumerate().try_for_each(|(at, decider)| {
            let decided = self.done.iter().filter(|step| step.stash == at && step.choice != Choice::Skip);
            reminders::after_decisions(decider, decided.map(|step| &step.proposal.asset))
        })
    }
}

/// What to say of a step, and the decision that it made.
type Acted = (Line, Option<Uuid>);

fn too_soon() -> Line {
    Line::of(WARY, "That key came too soon after this proposal appeared, so nothing was decided.")
}

/// A remedy in terms of this screen's keys.
fn in_keys(remedy: &Remedy) -> String {
    match remedy {
        Remedy::LookAgain(_) => "Nothing was accepted. This is the new diff.".to_owned(),
        Remedy::Resolve(_) => "Press e to resolve it, or r to reject it.".to_owned(),
        other => other.to_string(),
    }
}
