//! Reading the outboxes, and entering what they hold in the ledger.

use std::collections::{BTreeMap, HashMap, HashSet};

use renga_core::asset::front_matter::Document;
use renga_core::asset::lineage::Lineage;
use renga_core::asset::{AssetRef, AssetType, Digest, Files, main_text, path};
use renga_core::change::Change;
use renga_core::error::{Error, Result};
use renga_core::live::show::files_of;
use renga_core::progress::{Amount, Progress};
use renga_core::system::parallel;
use renga_core::{Reader, text};
use renga_search::Searcher;

use super::classify::{Features, Relation, classify};
use super::ledger::{Contribution, Ledger, Member, Skill, State};
use super::report::{Problem, Report};
use super::visible::Visible;
use crate::org::outbox::{self, Outbox, UsesByDay, require_fit};
use crate::org::rename::renamed;
use crate::remote::file_store;

/// How many outboxes are fetched in parallel. Fetching one is mostly waiting for its host.
const AT_ONCE: usize = 8;

/// An outbox as it was read.
pub struct Delivery {
    pub version: Option<String>,
    pub uses: UsesByDay,
    pub offers: BTreeMap<AssetRef, Result<Offer>>,
}

pub struct Offer {
    pub files: Files,
    pub digest: Digest,
    handle: String,
    features: Features,
    /// The catalogue's skill that it began as.
    taken_from: Option<AssetRef>,
}

/// The outboxes that were read, by member name.
pub type Deliveries = BTreeMap<String, Delivery>;

/// Fetches the outboxes of `members` that have changed, or with `always`, all of them.
pub fn collect(
    members: &[(&String, &Member)],
    always: bool,
    progress: &dyn Progress,
    report: &mut Report,
) -> Deliveries {
    let read = |(_, member): &(&String, &Member)| {
        progress.advance(1);
        let is_unchanged = !always
            && member.read.is_some()
            && file_store::tip_of(&member.outbox, outbox::BRANCH)?.map(|tip| tip.to_string()) == member.read;
        (!is_unchanged).then(|| Outbox::fetch(&member.outbox).map(deliver)).transpose()
    };
    let results: Vec<Result<_>> = progress.during("Reading outboxes", Amount::Items(members.len()), || {
        parallel::map_uneven_on(AT_ONCE, members, read)
    });
    let mut deliveries = Deliveries::new();
    for ((name, _), result) in members.iter().zip(results) {
        let mut note = |error: &Error| report.problems.push(Problem::of(name, error));
        if let Some(delivery) =
            result.inspect_err(&mut note).ok().flatten().filter(|delivery| delivery.version.is_some())
        {
            delivery
                .offers
                .values()
                .filter_map(|offer| offer.as_ref().err())
                .filter(|_| !always)
                .for_each(note);
            deliveries.insert((*name).clone(), delivery);
        }
    }
    deliveries
}

fn deliver(mut outbox: Outbox) -> Delivery {
    let skills = std::mem::take(&mut outbox.skills);
    let offer = |(asset, files): (AssetRef, Files)| {
        let offer = require_fit(&asset, &files).map(|()| Offer {
            digest: Change::creating(&files).digest(),
            handle: outbox.handle(&asset),
            features: Features::of(&asset, &files),
            taken_from: outbox.manifest.taken.get(&asset).cloned(),
            files,
        });
        (asset, offer)
    };
    Delivery {
        offers: skills.into_iter().map(offer).collect(),
        version: outbox.version(),
        uses: outbox.manifest.uses,
    }
}

/// An offer that the ledger does not have.
struct Arrival<'a> {
    member: &'a str,
    asset: &'a AssetRef,
    offer: &'a Offer,
}

impl Ledger {
    /// Enters the skills that curators added directly, so that they too can be merged with, built
    /// on and counted.
    pub(crate) fn adopt_curated(&mut self, reader: &Reader, visible: &Visible) -> Result<()> {
        self.skills.retain(|asset, skill| !skill.contributions.is_empty() || visible.live.contains(asset));
        for asset in &visible.live {
            if !self.skills.contains_key(asset) {
                let features = Features::of(asset, &files_of(reader, asset)?);
                self.skills.insert(asset.clone(), Skill { is_curated: true, ..Skill::new(features) });
            }
        }
        Ok(())
    }

    pub(crate) fn take_in(
        &mut self,
        deliveries: &Deliveries,
        reader: &Reader,
        visible: &Visible,
        report: &mut Report,
    ) -> Result<()> {
        let mut arrivals = self.follow_known(deliveries, report);
        // The order decides names and parents, so it must not reveal who sent what.
        arrivals.sort_by_key(|arrival| (arrival.offer.digest, &arrival.offer.handle));

        let mut places: Vec<AssetRef> = self.skills.keys().cloned().collect();
        let known = self.skills.values().map(|skill| &skill.features);
        let all: Vec<&Features> =
            known.chain(arrivals.iter().map(|arrival| &arrival.offer.features)).collect();
        let meanings = Searcher::of(reader).meanings()?;
        let sorted = classify(&all, places.len(), meanings.as_ref(), &reader.policy.hub)?;
        report.by_meaning = meanings.is_some();
        report.embedded = meanings.map_or(0, |meanings| meanings.embedded());

        let mut names: HashSet<String> =
            places.iter().chain(&visible.pending).map(|asset| path::fold(asset.as_str())).collect();
        // A folder of skills cannot be a skill too.
        names.extend(places.iter().flat_map(|asset| path::folders(asset.as_str())).map(path::fold));
        for (arrival, related) in arrivals.iter().zip(sorted) {
            // A skill taken from the catalogue and edited is still that skill, however much it changed.
            let taken_from = arrival.offer.taken_from.as_ref().filter(|asset| visible.live.contains(asset));
            let origin = taken_from.and_then(|asset| places.iter().position(|place| place == asset));
            let related = origin.map(|origin| (Relation::Same, origin)).or(related);
            // Two similar skills from one member are meant to be distinct, so they are not merged.
            let is_twin = |other: usize| {
                !arrival.offer.features.is_recipe()
                    && self.skills[&places[other]].standing().any(|own| own.member == arrival.member)
            };
            let related = related
                .map(|(relation, other)| (if is_twin(other) { Relation::Derived } else { relation }, other));
            let place = match related {
                Some((Relation::Same, other)) => places[other].clone(),
                _ => self.add(arrival, related.map(|(_, parent)| &places[parent]), &mut names, visible)?,
            };
            let skill = self.skills.get_mut(&place).ok_or_else(|| Error::bug("a skill left the ledger"))?;
            let is_update = skill.contributions.iter().any(|own| own.member == arrival.member);
            let has_text = visible.has(&place) || skill.standing().any(|other| other.state == State::Due);
            let descends = origin.is_some() || arrival.offer.features.was_copied_from(&skill.features);
            let is_update = is_update
                || (descends
                    && visible.live.contains(&place)
                    && files_of(reader, &place)? != renamed(&arrival.offer.files, arrival.asset, &place));
            match related {
                Some((Relation::Same, _)) if is_update => report.updated += 1,
                Some((Relation::Same, _)) => report.merged += 1,
                Some((Relation::Derived, _)) => report.derived += 1,
                None => report.new += 1,
            }
            let mut contribution = Contribution {
                member: arrival.member.to_owned(),
                asset: arrival.asset.clone(),
                handle: arrival.offer.handle.clone(),
                digest: arrival.offer.digest,
                state: State::Settled,
                gave_text: false,
                proposal: None,
                earlier_proposals: Vec::new(),
            };
            if is_update || !has_text {
                contribution.put_forward();
            }
            skill.contributions.push(contribution);
            places.push(place);
        }
        for (name, delivery) in deliveries {
            self.people.members.entry(name.clone()).or_default().read.clone_from(&delivery.version);
        }
        Ok(())
    }

    /// Marks the contributions that have changed or been withdrawn, and returns the offers that are new.
    fn follow_known<'a>(&mut self, deliveries: &'a Deliveries, report: &mut Report) -> Vec<Arrival<'a>> {
        let mut unknown: HashMap<(&str, &AssetRef), &Offer> = HashMap::new();
        for (member, delivery) in deliveries {
            unknown.extend(
                delivery
                    .offers
                    .iter()
                    .filter_map(|(asset, offer)| Some(((&**member, asset), offer.as_ref().ok()?))),
            );
        }
        for skill in self.skills.values_mut() {
            for own in &mut skill.contributions {
                let Some((member, delivery)) = deliveries.get_key_value(&own.member) else { continue };
                match delivery.offers.get_key_value(&own.asset) {
                    None => {
                        report.withdrawn += usize::from(own.state != State::Withdrawn);
                        own.state = State::Withdrawn;
                    }
                    // A version that is refused leaves the earlier one in its place.
                    Some((_, Err(_))) => {}
                    Some((asset, Ok(offer))) => {
                        unknown.remove(&(member.as_str(), asset));
                        own.handle.clone_from(&offer.handle);
                        if own.digest != offer.digest || own.state == State::Withdrawn {
                            (own.digest, skill.features) = (offer.digest, offer.features.clone());
                            own.put_forward();
                            report.updated += 1;
                        }
                    }
                }
            }
        }
        unknown.into_iter().map(|((member, asset), offer)| Arrival { member, asset, offer }).collect()
    }

    fn add(
        &mut self,
        arrival: &Arrival,
        related: Option<&AssetRef>,
        names: &mut HashSet<String>,
        visible: &Visible,
    ) -> Result<AssetRef> {
        // Those who took a skill that was withdrawn must not get a stranger's as its update.
        let is_free = |name: &String| {
            let folded = path::fold(&format!("skills/{name}"));
            !names.contains(&folded)
                && self.people.retired.get(&folded).is_none_or(|last| last == arrival.member)
        };
        let asset = AssetRef::new(
            AssetType::Skill,
            &text::numbered(arrival.asset.name()).find(is_free).unwrap_or_default(),
        )?;
        names.insert(path::fold(asset.as_str()));
        let named = Lineage::of(&Document::parse(&main_text(arrival.asset, &arrival.offer.files))).parents;
        let mut parents: Vec<AssetRef> = named
            .into_iter()
            .filter(|parent| visible.live.contains(parent))
            .chain(related.cloned())
            .collect();
        parents.sort();
        parents.dedup();
        self.skills.insert(asset.clone(), Skill { parents, ..Skill::new(arrival.offer.features.clone()) });
        Ok(asset)
    }
}
