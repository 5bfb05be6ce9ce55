//! Bringing the catalogue's queue in line with the ledger. Doing any of it twice changes nothing.

use std::collections::BTreeSet;

use uuid::Uuid;

use super::HUB;
use super::intake::Deliveries;
use super::ledger::{Ledger, Skill, State};
use super::run::{Listing, Problem, Report};
use crate::asset::{AssetRef, Files};
use crate::base::error::{Code, Result};
use crate::base::text::count;
use crate::org::rename::renamed;
use crate::queue::{Channel, Filter, Status};
use crate::review::Workspace;
use crate::review::accept::Consent;
use crate::review::upstream::Revision;
use crate::source::View;

const WITHDRAWN: &str = "Withdrawn.";
const OUTDATED: &str = "A newer text has come.";

pub struct Proposer<'a> {
    pub workspace: &'a Workspace,
    pub listing: &'a Listing,
}

impl Proposer<'_> {
    /// Whether its text may be shown. What is in the catalogue has been already.
    fn is_ready(&self, asset: &AssetRef, skill: &Skill) -> bool {
        self.listing.has(asset) || skill.handles().len() >= self.workspace.policy.hub.min_contributors
    }

    /// The members whose texts are to be proposed now.
    pub fn awaited(&self, ledger: &Ledger) -> BTreeSet<String> {
        let ready = ledger.skills.iter().filter(|(asset, skill)| self.is_ready(asset, skill));
        let due = ready.flat_map(|(_, skill)| skill.standing()).filter(|own| own.state == State::Due);
        due.map(|own| own.member.clone()).collect()
    }

    /// A withdrawal is the author's right, so it waits for no curator.
    pub fn withdraw(&self, ledger: &mut Ledger) -> Result<()> {
        let (mut stale, mut abandoned) = (Vec::new(), Vec::new());
        for (asset, skill) in &mut ledger.skills {
            let gone: Vec<_> =
                skill.contributions.extract_if(.., |own| own.state == State::Withdrawn).collect();
            stale.extend(gone.iter().filter_map(|own| own.proposal));
            let gave_text = gone.iter().any(|own| own.gave_text) || !self.listing.has(asset);
            let is_covered = skill.standing().any(|other| other.state == State::Due);
            match skill.contributions.first_mut() {
                _ if gone.is_empty() => {}
                Some(next) if gave_text && !is_covered => next.state = State::Due,
                None if !skill.is_curated => abandoned.push(asset.clone()),
                _ => {}
            }
        }
        let (workspace, mut removals) = (self.workspace, Vec::new());
        for asset in abandoned {
            ledger.skills.remove(&asset);
            let waiting =
                Filter { asset: Some(asset.clone()), generator: Some(HUB.to_owned()), ..Filter::pending() };
            let nothing = Files::new();
            let revision = Revision {
                profile: None,
                confidence: None,
                ..self.revision(&asset, &nothing, WITHDRAWN.to_owned(), 0)
            };
            let removal = workspace
                .queue_revision(&View::strict(&workspace.stash), revision)?
                .map(|removal| removal.id);
            stale.extend(
                workspace
                    .matching(&waiting)?
                    .iter()
                    .map(|proposal| proposal.id)
                    .filter(|id| Some(*id) != removal),
            );
            removals.extend(removal);
        }
        self.reject(&stale, WITHDRAWN)?;
        for id in removals {
            let removal = workspace.queue.proposal(id)?;
            if removal.status == Status::Pending {
                workspace.accept(&removal, &Consent::default())?;
            }
        }
        Ok(())
    }

    pub fn propose(&self, ledger: &mut Ledger, deliveries: &Deliveries, report: &mut Report) -> Result<()> {
        let (workspace, mut outdated, mut repeated) = (self.workspace, Vec::new(), Vec::new());
        let view = View::strict(&workspace.stash);
        workspace.queue.write(|| {
            for (asset, skill) in &mut ledger.skills {
                if !self.is_ready(asset, skill) {
                    report.waiting += 1;
                    continue;
                }
                let (people, reason) = (skill.handles().len(), self.reason(asset, skill));
                let mut due: Vec<_> =
                    skill.contributions.iter_mut().filter(|own| own.state == State::Due).collect();
                due.sort_by_key(|own| own.digest);
                for own in due {
                    let offer = deliveries
                        .get(&own.member)
                        .and_then(|delivery| delivery.offers.get(&own.asset)?.as_ref().ok());
                    let Some(offer) = offer.filter(|offer| offer.digest == own.digest) else { continue };
                    let files = renamed(&offer.files, &own.asset, asset);
                    let made = match workspace
                        .queue_revision(&view, self.revision(asset, &files, reason.clone(), people))
                    {
                        Err(error) if matches!(error.code, Code::InvalidProposal | Code::LimitExceeded) => {
                            report.problems.push(Problem::of(&own.member, &error));
                            None
                        }
                        made => made?,
                    };
                    report.proposed += usize::from(made.as_ref().is_some_and(|made| !made.duplicate));
                    let id = made.as_ref().map(|made| made.id);
                    repeated.extend(made.filter(|made| made.duplicate).map(|made| made.proposal.proposal));
                    outdated.extend(own.proposal.filter(|earlier| Some(*earlier) != id));
                    (own.state, own.gave_text, own.proposal) = (State::Settled, true, id.or(own.proposal));
                }
            }
            Ok(())
        })?;
        // A text that a curator has turned down stays down. One that only lapsed comes back.
        for proposal in repeated {
            let is_ours = |note: &str| [WITHDRAWN, OUTDATED].contains(&note);
            let was_rejected_here =
                proposal.status == Status::Rejected && proposal.note.as_deref().is_some_and(is_ours);
            if !proposal.purged && (was_rejected_here || proposal.status == Status::Expired) {
                workspace.reopen(&proposal)?;
                report.proposed += 1;
            }
        }
        self.reject(&outdated, OUTDATED)
    }

    /// Whether the policy accepts it depends on how many people sent it.
    fn revision<'a>(
        &self,
        asset: &'a AssetRef,
        files: &'a Files,
        reason: String,
        people: usize,
    ) -> Revision<'a> {
        Revision {
            asset,
            files,
            generator: HUB,
            channel: Channel::Hub,
            reason,
            confidence: Some(1.0 - 0.5f64.powi(people.min(10) as i32)),
            profile: self.workspace.policy.improve.profiles.contains_key(HUB).then_some(HUB),
        }
    }

    fn reason(&self, asset: &AssetRef, skill: &Skill) -> String {
        if self.listing.live.contains(asset) {
            return "An update from a contributor.".to_owned();
        }
        // A parent that still waits for contributors is not to be named.
        let parents = skill.parents.iter().filter(|parent| self.listing.has(parent));
        let parents: String = parents.map(|parent| format!(" It builds on {parent}.")).collect();
        format!("Sent by {}.{parents}", count(skill.handles().len(), "member"))
    }

    fn reject(&self, ids: &[Uuid], reason: &str) -> Result<()> {
        let found: Vec<_> = ids.iter().map(|id| self.workspace.queue.find(*id)).collect::<Result<_>>()?;
        let mut pending: Vec<_> =
            found.into_iter().flatten().filter(|proposal| proposal.status == Status::Pending).collect();
        pending.sort_by_key(|proposal| proposal.id);
        self.workspace.reject_many(&pending, reason).map(drop)
    }
}
