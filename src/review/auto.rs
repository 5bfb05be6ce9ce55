//! Accepting by rule. Only the committed policy counts, so an agent cannot loosen it with an edit.

use gix::ObjectId;

use super::accept::{Outcome, require_no_need_to_look};
use super::assess::Assessment;
use super::listing::Sort;
use super::submit::Submitted;
use super::{Listed, Workspace};
use crate::asset::AssetRef;
use crate::base::clock::{self, Time};
use crate::base::error::{Code, Error, Result};
use crate::base::text::{one_line, shell_word};
use crate::config::{POLICY_FILE, Policy, Trusted, matches_any};
use crate::queue::{Action, Applies, Channel, Filter, Landing, Proposal, Status, Submission};
use crate::source::git::Trees;
use crate::source::write::{Hooks, Writer};

/// Why `policy` does not accept a submission by itself, if it does not.
pub(super) fn objection(policy: &Policy, submission: &Submission) -> Option<String> {
    let Some(name) = &submission.profile else {
        return Some("it was made under no profile".to_owned());
    };
    let profile = policy.improve.profiles.get(name);
    let name = one_line(name);
    let Some((profile, threshold)) = profile.and_then(|profile| Some((profile, profile.auto_accept?))) else {
        return Some(format!("the committed {POLICY_FILE} sets no autoAccept for the profile {name}"));
    };
    let source = match submission.channel {
        Channel::Improve => Some(Trusted::Improve),
        Channel::Cli => Some(Trusted::Cli),
        Channel::Mcp => Some(Trusted::Mcp),
        Channel::Hub => Some(Trusted::Hub),
        Channel::Edit | Channel::Capture | Channel::Direct | Channel::Akm => None,
    };
    let asset = &submission.asset;
    match submission.confidence {
        _ if !source.is_some_and(|source| profile.accept_from.contains(&source)) => {
            Some(format!("acceptFrom of the profile {name} does not include {}", submission.channel))
        }
        _ if !matches_any(&profile.refs, asset) => {
            Some(format!("{asset} is outside the refs of the profile {name}"))
        }
        _ if matches_any(&policy.improve.always_review, asset) => {
            Some(format!("{asset} always needs a person (alwaysReview)"))
        }
        _ if submission.is_from_strangers() => Some("some of its evidence is from community logs".to_owned()),
        None => Some("it has no confidence".to_owned()),
        Some(confidence) if confidence < threshold => {
            Some(format!("its confidence {confidence} is below autoAccept {threshold}"))
        }
        Some(_) => None,
    }
}

fn held(reason: impl std::fmt::Display) -> Error {
    Error::new(Code::NeedsReview, reason, "Decide it with `renga review`.")
}

fn capped(cap: &str, setting: &str) -> Error {
    Error { code: Code::CapReached, ..held(format!("the cap of {cap} is reached ({setting})")) }
}

impl Workspace {
    /// Applies the policy to those of `filter` that were made under a profile, and closes
    /// those that are already applied.
    pub fn drain(&self, filter: &Filter, most: Option<usize>) -> Result<Vec<Outcome>> {
        let (mut applied, mut profiled) = (Vec::new(), Vec::new());
        for Listed { proposal, applies, .. } in self.list(filter, Sort::Age, None)?.proposals {
            if applies == Some(Applies::AlreadyApplied) {
                applied.push(proposal);
            } else if self
                .queue
                .history(proposal.id)?
                .submitted()
                .is_some_and(|(_, submission)| submission.profile.is_some())
            {
                profiled.push(proposal);
            }
        }
        let closed = self.close_applied(&applied)?.into_iter();
        let mut outcomes = self.auto_accept(&profiled, most)?;
        outcomes.extend(closed.map(|proposal| Outcome { result: self.decided(proposal.id), proposal }));
        Ok(outcomes)
    }

    /// Lets a generator that a revert has paused auto-accept again.
    pub fn resume(&self, generator: &str) -> Result<()> {
        let _lock = self.lock()?;
        let pausing: Vec<_> =
            self.pausing()?.into_iter().filter(|proposal| proposal.generator == generator).collect();
        if pausing.is_empty() {
            return Err(Error::usage(
                format!("the generator {} is not paused", one_line(generator)),
                "`renga status` names those that are.",
            ));
        }
        self.queue.write(|| pausing.iter().try_for_each(|proposal| self.record(proposal.id, Action::Resumed)))
    }

    /// The reverted automatic accepts that keep their generators paused.
    pub(super) fn pausing(&self) -> Result<Vec<Proposal>> {
        self.queue.proposals(&Filter { pauses_generator: true, ..Filter::default() })
    }

    /// Offers new proposals to the rule, and brings each answer up to date.
    pub(super) fn apply_profiles<'a>(
        &self,
        submitted: impl IntoIterator<Item = &'a mut Submitted>,
    ) -> Result<()> {
        let new: Vec<_> = submitted.into_iter().filter(|submitted| !submitted.duplicate).collect();
        self.auto_accept(
            &new.iter().map(|submitted| submitted.proposal.proposal.clone()).collect::<Vec<_>>(),
            None,
        )?;
        for submitted in new {
            submitted.proposal = self.listed(submitted.id)?;
            submitted.status = submitted.proposal.proposal.status;
        }
        Ok(())
    }

    /// Whatever does not land stays pending, with the reason on its record.
    fn auto_accept(&self, proposals: &[Proposal], most: Option<usize>) -> Result<Vec<Outcome>> {
        if proposals.is_empty() {
            return Ok(Vec::new());
        }
        let refuse_all = |error: Error| {
            proposals
                .iter()
                .map(|proposal| Outcome { proposal: proposal.clone(), result: Err(error.clone()) })
                .collect()
        };
        let outcomes = self.land_by_rule(proposals, most).unwrap_or_else(refuse_all);
        self.queue.write(|| {
            for Outcome { proposal, result } in &outcomes {
                let current = self.queue.proposal(proposal.id)?;
                if let Err(Error { message, .. }) = result
                    && current.status == Status::Pending
                    && current.note.as_ref() != Some(message)
                {
                    self.record(proposal.id, Action::Held { reason: message.clone() })?;
                }
            }
            Ok(())
        })?;
        Ok(outcomes)
    }

    fn land_by_rule(&self, proposals: &[Proposal], mut most: Option<usize>) -> Result<Vec<Outcome>> {
        let lock = self.lock()?;
        let repo = self.repo()?;
        let head = repo.head()?;
        let policy = self.policy_at(head)?;
        let paused = self.pausing()?;
        let mut eligible = Vec::new();
        let mut refused = Vec::new();
        for proposal in proposals {
            match self.objection_to(proposal, &policy, &paused)? {
                None => eligible.push(proposal.clone()),
                Some(reason) => {
                    refused.push(Outcome { proposal: proposal.clone(), result: Err(held(reason)) })
                }
            }
        }
        let branch = match &policy.improve.branch {
            Some(branch) => Some(branch.clone()),
            None => repo.default_branch()?,
        };
        let mut allowance = Allowance::of_last_day(self, &policy, self.now)?;
        let mut gate = |writer: &Writer, proposal: &Proposal, assessment: &Assessment| {
            let here = writer.branch().trim_start_matches("refs/heads/");
            match &branch {
                _ if writer.checkout().head != head => {
                    return Err(held("the branch moved while the policy was being read"));
                }
                Some(branch) if branch != here => {
                    return Err(held(format!(
                        "the branch {here} is checked out, and auto-accept writes only on {branch}"
                    )));
                }
                None => {
                    return Err(held(format!(
                        "the default branch is not known; set improve.branch in {POLICY_FILE}"
                    )));
                }
                Some(_) => {}
            }
            require_no_need_to_look(proposal, assessment, false)?;
            if !assessment.change().is_empty() {
                writer.checkout().require_committed(&proposal.asset, assessment.change())?;
                if most == Some(0) {
                    return Err(capped("this run", "--max-accepts or --policy manual"));
                }
                allowance.spend(&proposal.asset)?;
                most = most.map(|most| most - 1);
            }
            Ok(Landing { automatic: true, ..Landing::default() })
        };
        let mut outcomes = self.land(&lock, Hooks::Run, &eligible, &[], &mut gate)?;
        outcomes.extend(refused);
        Ok(outcomes)
    }

    fn objection_to(
        &self,
        proposal: &Proposal,
        policy: &Policy,
        paused: &[Proposal],
    ) -> Result<Option<String>> {
        let history = self.queue.history(proposal.id)?;
        let Some((_, submission)) = history.submitted() else {
            return Ok(Some("its stored record is damaged".to_owned()));
        };
        let pause = paused.iter().find(|reverted| reverted.generator == proposal.generator).map(|reverted| {
            let (generator, id) = (shell_word(&reverted.generator), reverted.short_id());
            format!("{generator} is paused since {id} was reverted; `renga proposal drain --resume {generator}` ends that")
        });
        Ok(objection(policy, submission)
            .or_else(|| history.has(&Action::Fetched).then(|| "it came from the team's queue".to_owned()))
            .or_else(|| {
                history.has(&Action::Reopened).then(|| "it was reopened, so a person decides".to_owned())
            })
            .or(pause))
    }

    /// The policy as a commit has it.
    pub(super) fn policy_at(&self, commit: Option<ObjectId>) -> Result<Policy> {
        let bytes = Trees::of(self.repo()?, commit)?.read(&self.stash.in_repository(POLICY_FILE))?;
        Policy::parse(&bytes.unwrap_or_default(), &format!("the committed {POLICY_FILE}"))
    }
}

/// How many more automatic accepts the last 24 hours leave room for.
struct Allowance<'a> {
    policy: &'a Policy,
    spent: Vec<AssetRef>,
}

impl<'a> Allowance<'a> {
    fn of_last_day(workspace: &Workspace, policy: &'a Policy, now: Time) -> Result<Self> {
        let filter = Filter { auto_accepted_since: Some(clock::days_before(now, 1)), ..Filter::default() };
        Ok(Self {
            policy,
            spent: workspace.queue.proposals(&filter)?.into_iter().map(|proposal| proposal.asset).collect(),
        })
    }

    fn spend(&mut self, asset: &AssetRef) -> Result<()> {
        let (per_day, per_asset) =
            (self.policy.improve.max_auto_per_day, self.policy.improve.max_auto_per_asset);
        if self.spent.len() >= per_day {
            return Err(capped(&format!("{per_day} automatic accepts a day"), "maxAutoPerDay"));
        }
        if self.spent.iter().filter(|spent| *spent == asset).count() >= per_asset {
            return Err(capped(
                &format!("{per_asset} automatic accepts a day on {asset}"),
                "maxAutoPerAsset",
            ));
        }
        self.spent.push(asset.clone());
        Ok(())
    }
}
