//! Sending a skill to the organisation with no name on it, and taking it back.

use std::collections::BTreeMap;

use serde::Serialize;

use renga_core::asset::{AssetRef, AssetType, File, Files, main_text, path};
use renga_core::error::{Code, Error, Result};
use renga_core::live::committed::marked_files;
use renga_core::own_names::own_glossary;
use renga_core::privacy::{Anonymiser, Replaced};
use renga_core::{Reader, text};
use renga_learn::logs::store::Store;
use renga_review::audit::status::has_uncommitted;
use renga_search::fingerprints::Fingerprint;

use super::join::Member;
use super::take::taken_refs;
use super::unsign::{Unsigned, learn_authors, unsign};
use crate::org::outbox::{Outbox, require_fit};
use crate::org::rename::renamed;

/// Exactly what would be sent.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Publication {
    /// Its ref in the outbox, which has no folder and no private word.
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    #[serde(flatten)]
    pub content: Unsigned,
    /// The outbox has an earlier version.
    pub is_update: bool,
    /// The skill has a hand edit, which is left out.
    pub uncommitted: bool,
}

/// The queue's note of the name under which each skill was sent, so that it keeps that name.
const PUBLISHED: &str = "published";
type Published = BTreeMap<AssetRef, AssetRef>;

/// The details in `keep` are not replaced. `is_private` is asked about each that renga is unsure of.
pub fn prepare_publication(
    reader: &Reader,
    asset: &AssetRef,
    keep: &[String],
    is_private: &mut dyn FnMut(&Replaced) -> Result<bool>,
) -> Result<Publication> {
    let (membership, files) = (Member::required(reader.env())?, marked_files(reader, asset)?);
    let (outbox, main_file) = (membership.open_outbox()?, main_text(asset, &files));
    let mut anonymiser = anonymiser_for(reader, &main_file, &membership.settings.outbox, keep)?;
    let mut pass = anonymiser.pass();
    files.values().filter_map(File::text).for_each(|text| drop(pass.document(text)));
    let mut kept = keep.to_vec();
    for doubt in pass.into_replaced().into_iter().filter(|replaced| !replaced.is_sure) {
        kept.extend((!is_private(&doubt)?).then_some(doubt.text));
    }
    if kept.len() > keep.len() {
        anonymiser = anonymiser_for(reader, &main_file, &membership.settings.outbox, &kept)?;
    }
    let shared = shared_name(reader, asset, &files, &anonymiser, &outbox)?;
    let content = unsign(&shared, renamed(&files, asset, &shared), &anonymiser)?;
    let mend = "Put that right in the skill, commit it, and publish again.";
    require_fit(&shared, &content.files).map_err(|error| Error { remedy: mend.into(), ..error })?;
    Ok(Publication {
        is_update: outbox.skills.contains_key(&shared),
        uncommitted: has_uncommitted(reader, asset)?,
        asset: shared,
        content,
    })
}

/// Returns whether the outbox lacked it.
pub fn publish(reader: &Reader, asset: &AssetRef, publication: &Publication) -> Result<bool> {
    let mut outbox = Member::required(reader.env())?.open_outbox()?;
    let earlier = outbox.skills.insert(publication.asset.clone(), publication.content.files.clone());
    if taken_refs(reader)?.contains(asset.as_str()) {
        outbox.manifest.taken.insert(publication.asset.clone(), asset.clone());
    }
    if !reader.is_dry_run() {
        outbox.save(&format!("Publish {}", publication.asset), reader.now)?;
    }
    reader.queue.write(|| {
        let mut published = published(reader)?;
        published.retain(|_, shared| *shared != publication.asset);
        published.insert(asset.clone(), publication.asset.clone());
        reader.queue.set_note(PUBLISHED, &published)
    })?;
    Ok(earlier.as_ref() != Some(&publication.content.files))
}

/// `asset` is its ref here or in the outbox. Returns the latter.
pub fn unpublish(reader: &Reader, asset: &AssetRef) -> Result<AssetRef> {
    let mut outbox = Member::required(reader.env())?.open_outbox()?;
    let shared = published(reader)?.remove(asset).unwrap_or_else(|| asset.clone());
    if outbox.skills.remove(&shared).is_none() {
        let others: Vec<&str> = outbox.skills.keys().map(AssetRef::as_str).collect();
        let hint = if others.is_empty() {
            "It is empty.".to_owned()
        } else {
            format!("It has: {}.", others.join(", "))
        };
        return Err(Error::new(Code::AssetNotFound, format!("{asset} is not in your outbox"), hint));
    }
    if !reader.is_dry_run() {
        outbox.save(&format!("Withdraw {shared}"), reader.now)?;
    }
    Ok(shared)
}

fn published(reader: &Reader) -> Result<Published> {
    Ok(reader.queue.note(PUBLISHED)?.unwrap_or_default())
}

fn anonymiser_for(reader: &Reader, main_file: &str, outbox: &str, keep: &[String]) -> Result<Anonymiser> {
    let mut glossary = own_glossary(reader)?;
    glossary.learn(outbox);
    for project in Store::open(&reader.stash.state_dir(), true)?.projects()? {
        glossary.learn_folder(&project);
    }
    learn_authors(main_file, &mut glossary);
    glossary.learn_own_addresses(main_file);
    keep.iter().for_each(|detail| glossary.keep(detail));
    if let Some(catalogue) = reader.catalogue()? {
        let policy = &catalogue.policy.hub;
        policy.shared_hosts.iter().chain(&policy.shared_repositories).for_each(|place| glossary.share(place));
    }
    Ok(glossary.finish())
}

/// The outbox serves all of a person's stashes, so a name in it may be another skill's.
fn shared_name(
    reader: &Reader,
    asset: &AssetRef,
    files: &Files,
    anonymiser: &Anonymiser,
    outbox: &Outbox,
) -> Result<AssetRef> {
    let published = published(reader)?;
    let is_safe = |name: &str| !anonymiser.knows_a_word_in(name);
    if let Some(shared) =
        published.get(asset).filter(|shared| is_safe(shared.name()) && outbox.skills.contains_key(shared))
    {
        return Ok(shared.clone());
    }
    let own = path::split(asset.name()).1;
    let stem = if is_safe(own) { own.to_owned() } else { text::slug(&anonymiser.pass().document(own)) };
    let fingerprint = Fingerprint::of_skill(asset, files);
    let is_anothers = |name: &AssetRef| {
        let is_unlike = |sent| !fingerprint.overlaps(&Fingerprint::of_skill(name, sent));
        outbox
            .skills
            .get(name)
            .is_some_and(|sent| published.values().any(|taken| taken == name) || is_unlike(sent))
    };
    let mut names = text::numbered(&stem).map(|name| AssetRef::new(AssetType::Skill, &name));
    names.find(|name| !name.as_ref().is_ok_and(is_anothers)).expect("there is no end of numbers")
}
