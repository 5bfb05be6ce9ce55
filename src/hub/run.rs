//! One run of the hub.
//!
//! The ledger is saved twice. The first save says what is owed to the catalogue, and the second that
//! it has been done. A run that dies between them leaves the debt to the next.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use serde::Serialize;

use super::HUB;
use super::copy::{Copy, busy};
use super::intake::collect;
use super::ledger::{Lease, Ledger, State};
use super::propose::Proposer;
use crate::asset::AssetRef;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::{clock, failpoint};
use crate::org::records::{self, Records};
use crate::queue::Filter;
use crate::queue::Status;
use crate::review::{Run, Workspace};
use crate::source::git::RemoteBranch;
use crate::source::{Stash, scan};

const LEASE: TimeDelta = TimeDelta::minutes(30);

/// It pairs no member with a skill that is shared.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub members: usize,
    /// The outboxes that had changed.
    pub read: usize,
    pub new: usize,
    pub derived: usize,
    pub merged: usize,
    pub updated: usize,
    pub withdrawn: usize,
    /// For more contributors.
    pub waiting: usize,
    pub proposed: usize,
    /// By the policy.
    pub accepted: usize,
    pub pending: usize,
    pub uses: usize,
    pub gifts: usize,
    pub by_meaning: bool,
    pub embedded: usize,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub member: String,
    pub error: String,
}

impl Problem {
    pub(super) fn of(member: &str, error: &Error) -> Self {
        Self { member: member.to_owned(), error: error.message.clone() }
    }
}

/// The skills that anyone can see.
pub(super) struct Visible {
    pub live: BTreeSet<AssetRef>,
    pub pending: BTreeSet<AssetRef>,
}

impl Visible {
    fn of(workspace: &Workspace) -> Result<Self> {
        let pending = workspace.queue.assets(&Filter::pending())?;
        Ok(Self {
            live: scan::skills(workspace.stash.root())?.into_iter().collect(),
            pending: pending.iter().filter_map(|asset| asset.parse().ok()).collect(),
        })
    }

    pub fn has(&self, asset: &AssetRef) -> bool {
        self.live.contains(asset) || self.pending.contains(asset)
    }
}

pub fn run(stash: Stash, run: Run, progress: &'static dyn Progress) -> Result<Report> {
    let (copy, now, is_real) = (Copy::open(stash)?, clock::now()?, run == Run::Real);
    let mut ledger = Ledger::fetch(&copy.ledger)?;
    if let Some(lease) =
        ledger.people.running.take().filter(|lease| lease.copy != copy.id && lease.until > now)
    {
        let hint = "Let it end. If it has died, this one takes over after that time.";
        return Err(busy(
            format!("a hub elsewhere is running, until {} at the latest", lease.until.format("%F %R UTC")),
            hint,
        ));
    }
    let open = || {
        Workspace::open_unsigned(copy.stash.clone(), run).map(|workspace| workspace.reporting_to(progress))
    };
    if is_real {
        // Opening finishes a write that was interrupted. The pull may bring a new policy.
        open().and_then(|_| copy.pull(now))?;
    }
    let workspace = open()?;
    let sync = || workspace.sync(Some("origin"), &[], &mut |_| Ok(()));
    sync()?;

    let mut report = Report { members: ledger.people.members.len(), ..Report::default() };
    let visible = Visible::of(&workspace)?;
    let mut deliveries = collect(&Vec::from_iter(&ledger.people.members), false, progress, &mut report);
    report.read = deliveries.len();
    ledger.adopt_curated(&workspace, &visible)?;
    ledger.take_in(&deliveries, &workspace, &visible, &mut report)?;
    report.uses = ledger.count_uses(&deliveries, &workspace.policy.hub, now);

    let proposer = Proposer { workspace: &workspace, visible: &visible };
    let mut contributions = ledger.skills.values().flat_map(|skill| &skill.contributions);
    let is_owed =
        contributions.any(|own| own.state == State::Withdrawn) || !proposer.awaited(&ledger).is_empty();
    if is_owed && is_real {
        ledger.people.running = Some(Lease { copy: copy.id, until: clock::now()? + LEASE });
        ledger.save("Take in the outboxes", now)?;
        ledger.people.running = None;
    }
    failpoint::pass("hub: propose")?;
    proposer.withdraw(&mut ledger)?;
    let awaited = proposer.awaited(&ledger);
    let is_read = |name: &String| {
        deliveries.contains_key(name) || report.problems.iter().any(|problem| problem.member == *name)
    };
    let unread: Vec<_> =
        ledger.people.members.iter().filter(|(name, _)| awaited.contains(*name) && !is_read(name)).collect();
    deliveries.append(&mut collect(&unread, true, progress, &mut report));
    proposer.propose(&mut ledger, &deliveries, &mut report)?;
    drop(deliveries);
    if workspace.policy.improve.profiles.contains_key(HUB) {
        let outcomes =
            workspace.drain(&Filter { generator: Some(HUB.to_owned()), ..Filter::pending() }, None)?;
        report.accepted = outcomes.iter().filter(|outcome| outcome.ended_as(Status::Accepted)).count();
    }

    if is_real {
        failpoint::pass("hub: push")?;
        copy.push(now)?;
        sync()?;
    }
    let live = Visible::of(&workspace)?.live;
    (report.gifts, report.pending) = (ledger.give_gifts(&live, now), workspace.pending_count()?);
    if is_real {
        failpoint::pass("hub: settle")?;
        ledger.save("Settle with the catalogue", now)?;
        failpoint::pass("hub: publish the records")?;
        let files =
            [(records::FILE.to_owned(), Records::to_file(&ledger.records(&live, &workspace.queue)?))].into();
        RemoteBranch::fetch(&copy.catalogue, records::BRANCH, records::QUOTA)?.save(
            &files,
            "Count uses and gifts",
            now,
        )?;
    }
    Ok(report)
}
