//! Bringing the catalogue's queue in line with the ledger. Doing any of it twice changes nothing.

use std::collections::BTreeSet;

use uuid::Uuid;

use super::HUB;
use super::intake::Deliveries;
use super::ledger::{Contribution, Ledger, Skill, State};
use super::run::{Problem, Report, Visible};
use crate::asset::{AssetRef, Files, path};
use crate::base::error::{Code, Result};
use crate::base::text::count;
use crate::org::rename::renamed;
use crate::queue::{Channel, Filter, Status};
use crate::review::Workspace;
use crate::review::accept::Consent;
use crate::review::upstream::Upstream;
use crate::source::View;

/// Why the hub rejects a proposal of its own.
const LAPSED: &str = "Its text was withdrawn, or a newer one has come.";

pub struct Proposer<'a> {
    pub workspace: &'a Workspace,
    pub visible: &'a Visible,
}

impl Proposer<'_> {
    /// Whether its text may be shown. What is in the catalogue has been already.
    fn is_ready(&self, asset: &AssetRef, skill: &Skill) -> bool {
        self.visible.has(asset) || skill.handles().len() >= self.workspace.policy.hub.min_contributors
    }

    /// The members whose texts are to be proposed now.
    pub fn awaited(&self, ledger: &Ledger) -> BTreeSet<String> {
        let ready = ledger.skills.iter().filter(|(asset, skill)| self.is_ready(asset, skill));
        let due = ready.flat_map(|(_, skill)| skill.standing()).filter(|own| own.state == State::Due);
        due.map(|own| own.member.clone()).collect()
    }

    /// A withdrawal is the author's right, so it waits for no curator.
    pub fn withdraw(&self, ledger: &mut Ledger) -> Result<()> {
        let mut abandoned = Vec::new();
        for (asset, skill) in &mut ledger.skills {
            let gone: Vec<_> =
                skill.contributions.extract_if(.., |own| own.state == State::Withdrawn).collect();

            let gave_text = gone.iter().any(|own| own.gave_text) || !self.visible.has(asset);
            let is_covered = skill.standing().any(|other| other.state == State::Due);
            match skill.contributions.first_mut() {
                _ if gone.is_empty() => {}
                Some(next) if gave_text && !is_covered => next.put_forward(),
                None if !skill.is_curated => abandoned.push((asset.clone(), gone[0].member.clone())),
                _ => {}
            }
        }
        let (workspace, nothing) = (self.workspace, Files::new());
        for (asset, last) in abandoned {
            ledger.people.retired.insert(path::fold(asset.as_str()), last);
            ledger.skills.remove(&asset);
            let upstream = Upstream {
                profile: None,
                confidence: None,
                ..self.upstream(&asset, &nothing, "Withdrawn.".to_owned(), 0)
            };
            let removal = workspace.queue_upstream(&View::strict(&workspace.stash), upstream)?;
            if let Some(removal) = removal.map(|removal| removal.proposal.proposal) {
                if removal.status != Status::Pending {
                    workspace.reopen(&removal)?;
                }
                workspace.accept(&removal, &Consent::default())?;
            }
        }
        Ok(())
    }

    pub fn propose(&self, ledger: &mut Ledger, deliveries: &Deliveries, report: &mut Report) -> Result<()> {
        let (workspace, mut repeated) = (self.workspace, Vec::new());
        let view = View::strict(&workspace.stash);
        workspace.queue.write(|| {
            for (asset, skill) in &mut ledger.skills {
                if !self.is_ready(asset, skill) {
                    report.waiting += 1;
                    continue;
                }
                let (people, reason) = (skill.handles().len(), self.reason(asset, skill));
                // One person's text takes the place of another's only by a curator's choice.
                let is_shared_text = self.visible.live.contains(asset)
                    && skill.standing().filter(|own| own.gave_text).count() + usize::from(skill.is_curated)
                        > 1;
                let everyones: Vec<Uuid> = skill.standing().flat_map(Contribution::proposals).collect();
                let mut due: Vec<_> =
                    skill.contributions.iter_mut().filter(|own| own.state == State::Due).collect();
                due.sort_by_key(|own| own.digest);
                for own in due {
                    let offer = deliveries
                        .get(&own.member)
                        .and_then(|delivery| delivery.offers.get(&own.asset)?.as_ref().ok());
                    let Some(offer) = offer.filter(|offer| offer.digest == own.digest) else { continue };
                    let files = renamed(&offer.files, &own.asset, asset);
                    let mut upstream = self.upstream(asset, &files, reason.clone(), people);
                    upstream.others = everyones
                        .iter()
                        .copied()
                        .filter(|id| own.proposals().all(|own| own != *id))
                        .collect();
                    if is_shared_text {
                        upstream.profile = None;
                        upstream.reason += " Another contributor has sent a text for it too.";
                    }
                    let made = match workspace.queue_upstream(&view, upstream) {
                        Err(error) if matches!(error.code, Code::InvalidProposal | Code::LimitExceeded) => {
                            report.problems.push(Problem::of(&own.member, &error));
                            None
                        }
                        made => made?,
                    };
                    report.proposed += usize::from(made.as_ref().is_some_and(|made| !made.duplicate));
                    let id = made.as_ref().map(|made| made.id);
                    repeated.extend(made.filter(|made| made.duplicate).map(|made| made.proposal.proposal));

                    own.earlier_proposals.extend(own.proposal.filter(|last| Some(*last) != id));
                    (own.state, own.proposal) = (State::Settled, id);
                }
            }
            Ok(())
        })?;
        // A text that a curator has turned down stays down. One that only lapsed comes back.
        for proposal in repeated {
            let was_rejected_here =
                proposal.status == Status::Rejected && proposal.note.as_deref() == Some(LAPSED);
            if !proposal.purged && (was_rejected_here || proposal.status == Status::Expired) {
                workspace.reopen(&proposal)?;
                report.proposed += 1;
            }
        }
        self.reject_lapsed(ledger)
    }

    /// Whether the policy accepts it depends on how many people sent it.
    fn upstream<'a>(
        &self,
        asset: &'a AssetRef,
        files: &'a Files,
        reason: String,
        people: usize,
    ) -> Upstream<'a> {
        Upstream {
            asset,
            files,
            generator: HUB,
            channel: Channel::Hub,
            others: Vec::new(),
            reason,
            confidence: Some(1.0 - 0.5f64.powi(people.min(10) as i32)),
            profile: self.workspace.policy.improve.profiles.contains_key(HUB).then_some(HUB),
        }
    }

    fn reason(&self, asset: &AssetRef, skill: &Skill) -> String {
        if self.visible.live.contains(asset) {
            return "An update from a contributor.".to_owned();
        }
        // A parent that still waits for contributors is not to be named.
        let parents = skill.parents.iter().filter(|parent| self.visible.has(parent));
        let parents: String = parents.map(|parent| format!(" It builds on {parent}.")).collect();
        format!("Sent by {}.{parents}", count(skill.handles().len(), "member"))
    }

    /// Whatever no contribution stands behind, which covers what a killed run left.
    fn reject_lapsed(&self, ledger: &Ledger) -> Result<()> {
        let current: BTreeSet<_> =
            ledger.skills.values().flat_map(Skill::standing).filter_map(|own| own.proposal).collect();
        let mut lapsed =
            self.workspace.matching(&Filter { channel: Some(Channel::Hub), ..Filter::pending() })?;
        lapsed.retain(|proposal| !current.contains(&proposal.id));
        self.workspace.reject_many(&lapsed, LAPSED).map(drop)
    }
}
