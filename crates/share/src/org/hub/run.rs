//! One run of the hub.
//!
//! The ledger is saved twice: first with the changes that are due in the catalogue, and again once
//! they are made. If a run dies in between, the next one makes them.

use chrono::TimeDelta;

use renga_core::Run;
use renga_core::catalogue::records::{self, Records};
use renga_core::error::Result;
use renga_core::progress::Progress;
use renga_core::proposal::listing::pending_count;
use renga_core::queue::{Filter, Status};
use renga_core::stash::Stash;
use renga_core::system::failpoint;
use renga_review::Decider;
use renga_review::decide::auto::drain;

use super::HUB;
use super::copy::{Copy, busy};
use super::intake::collect;
use super::ledger::{Lease, Ledger, State};
use super::propose::CatalogueUpdate;
use super::report::Report;
use super::visible::Visible;
use crate::remote::file_store::{FileStore, RECORDS_QUOTA};
use crate::sync::sync;

const LEASE: TimeDelta = TimeDelta::minutes(30);

pub fn run(stash: Stash, run: Run, progress: &'static dyn Progress) -> Result<Report> {
    let (now, copy, is_real) = (stash.env.now()?, Copy::open(stash)?, run == Run::Real);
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
        let mut decider = Decider::open_without_expiry(copy.stash.clone(), run, progress)?;
        // The hub looks for overlaps itself.
        decider.advisor = None;
        decider.become_anonymous().map(|()| decider)
    };
    if is_real {
        // Opening finishes a write that was interrupted. The pull may bring a new policy.
        open().and_then(|_| copy.pull(now))?;
    }
    let decider = open()?;
    let sync = || sync(&decider, Some("origin"), &[], &mut |_| Ok(()));
    sync()?;

    let mut report = Report { members: ledger.people.members.len(), ..Report::default() };
    let visible = Visible::of(&decider)?;
    let mut deliveries = collect(&Vec::from_iter(&ledger.people.members), false, progress, &mut report);
    report.read = deliveries.len();
    ledger.adopt_curated(&decider, &visible)?;
    ledger.take_in(&deliveries, &decider, &visible, &mut report)?;
    report.uses = ledger.count_uses(&deliveries, &decider.policy.hub, now);

    let update = CatalogueUpdate { decider: &decider, visible: &visible };
    let mut contributions = ledger.skills.values().flat_map(|skill| &skill.contributions);
    let is_owed =
        contributions.any(|own| own.state == State::Withdrawn) || !update.awaited(&ledger).is_empty();
    if is_owed && is_real {
        ledger.people.running = Some(Lease { copy: copy.id, until: decider.env().now()? + LEASE });
        ledger.save("Take in the outboxes", now)?;
        ledger.people.running = None;
    }
    failpoint::pass("hub: propose")?;
    update.withdraw(&mut ledger)?;
    let awaited = update.awaited(&ledger);
    let is_read = |name: &String| {
        deliveries.contains_key(name) || report.problems.iter().any(|problem| problem.member == *name)
    };
    let unread: Vec<_> =
        ledger.people.members.iter().filter(|(name, _)| awaited.contains(*name) && !is_read(name)).collect();
    deliveries.append(&mut collect(&unread, true, progress, &mut report));
    update.propose(&mut ledger, &deliveries, &mut report)?;
    drop(deliveries);
    if decider.policy.improve.profiles.contains_key(HUB) {
        let outcomes =
            drain(&decider, &Filter { generator: Some(HUB.to_owned()), ..Filter::pending() }, None)?;
        report.accepted = outcomes.iter().filter(|outcome| outcome.ended_as(Status::Accepted)).count();
    }

    if is_real {
        failpoint::pass("hub: push")?;
        copy.push(now)?;
        sync()?;
    }
    let live = Visible::of(&decider)?.live;
    (report.gifts, report.pending) = (ledger.give_gifts(&live, now), pending_count(&decider)?);
    if is_real {
        failpoint::pass("hub: settle")?;
        ledger.save("Settle with the catalogue", now)?;
        failpoint::pass("hub: publish the records")?;
        let files =
            [(records::FILE.to_owned(), Records::to_file(&ledger.records(&live, &decider.queue)?))].into();
        FileStore::fetch(&copy.catalogue, records::BRANCH, RECORDS_QUOTA)?.save(
            &files,
            "Count uses and gifts",
            now,
        )?;
    }
    Ok(report)
}
