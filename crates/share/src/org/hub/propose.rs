//! Bringing the catalogue's queue in line with the ledger. Every step is idempotent.

use std::collections::BTreeSet;

use uuid::Uuid;

use renga_core::asset::{AssetRef, Files, path};
use renga_core::error::{Code, Result};
use renga_core::proposal::listing::matching_proposals;
use renga_core::queue::{Channel, Filter, Status};
use renga_core::stash::View;
use renga_core::text::count;
use renga_review::Decider;
use renga_review::decide::accept::{Consent, accept};
use renga_review::decide::reject::reject_many;
use renga_review::decide::reopen::reopen;

use super::HUB;
use super::intake::Deliveries;
use super::ledger::{Contribution, Ledger, Skill, State};
use super::report::{Problem, Report};
use super::visible::Visible;
use crate::org::rename::renamed;
use crate::upstream::{Upstream, queue_upstream};

/// Why the hub rejects a proposal of its own.
const LAPSED: &str = "Its text was withdrawn, or a newer one has come.";

pub struct CatalogueUpdate<'a> {
    pub decider: &'a Decider,
    pub visible: &'a Visible,
}

impl CatalogueUpdate<'_> {
    /// Whether a skill's text may be shown: it has enough contributors, or it is already visible.
    fn is_ready(&self, asset: &AssetRef, skill: &Skill) -> bool {
        self.visible.has(asset) || skill.handles().len() >= self.decider.policy.hub.min_contributors
    }

    /// The members whose texts are to be proposed now.
    pub(crate) fn awaited(&self, ledger: &Ledger) -> BTreeSet<String> {
        let ready = ledger.skills.iter().filter(|(asset, skill)| self.is_ready(asset, skill));
        let due = ready.flat_map(|(_, skill)| skill.standing()).filter(|own| own.state == State::Due);
        due.map(|own| own.member.clone()).collect()
    }

    /// Drops the withdrawn contributions, and deletes each skill that has none left unless a
    /// curator added it. A withdrawal is the author's right, so it needs no review.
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
        let (decider, nothing) = (self.decider, Files::new());
        for (asset, last) in abandoned {
            ledger.people.retired.insert(path::fold(asset.as_str()), last);
            ledger.skills.remove(&asset);
            let upstream = Upstream {
                profile: None,
                confidence: None,
                ..self.upstream(&asset, &nothing, "Withdrawn.".to_owned(), 0)
            };
            let removal = queue_upstream(decider, &View::strict(&decider.stash), upstream)?;
            if let Some(removal) = removal.map(|removal| removal.proposal.proposal) {
                if removal.status != Status::Pending {
                    reopen(decider, &removal)?;
                }
                accept(decider, &removal, &Consent::default())?;
            }
        }
        Ok(())
    }

    pub fn propose(&self, ledger: &mut Ledger, deliveries: &Deliveries, report: &mut Report) -> Result<()> {
        let (decider, mut repeated) = (self.decider, Vec::new());
        let view = View::strict(&decider.stash);
        decider.queue.write(|| {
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
                    let made = match queue_upstream(decider, &view, upstream) {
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
        // A text that a curator rejected stays rejected. One that only lapsed or expired is reopened.
        for proposal in repeated {
            let was_rejected_here =
                proposal.status == Status::Rejected && proposal.note.as_deref() == Some(LAPSED);
            if !proposal.purged && (was_rejected_here || proposal.status == Status::Expired) {
                reopen(decider, &proposal)?;
                report.proposed += 1;
            }
        }
        self.reject_lapsed(ledger)
    }

    /// Describes a hub proposal. Its confidence, which the policy judges, grows with how many
    /// `people` sent it.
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
            profile: self.decider.policy.improve.profiles.contains_key(HUB).then_some(HUB),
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

    /// Rejects the hub's pending proposals that no contribution refers to, including any that a
    /// killed run left.
    fn reject_lapsed(&self, ledger: &Ledger) -> Result<()> {
        let current: BTreeSet<_> =
            ledger.skills.values().flat_map(Skill::standing).filter_map(|own| own.proposal).collect();
        let mut lapsed =
            matching_proposals(self.decider, &Filter { channel: Some(Channel::Hub), ..Filter::pending() })?;
        lapsed.retain(|proposal| !current.contains(&proposal.id));
        reject_many(self.decider, &lapsed, LAPSED).map(drop)
    }
}
