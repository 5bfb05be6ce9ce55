//! Sending a skill to the organisation with no name on it, and taking it back.

use serde::Serialize;

use crate::anonymity::Anonymiser;
use crate::asset::front_matter::Document;
use crate::asset::recipe::{RECIPE_FILE, Recipe};
use crate::asset::{AssetRef, AssetType, File, Files, path};
use crate::base::error::{Code, Error, Result};
use crate::base::text::{self, one_line};
use crate::logs::store::Store;
use crate::org::membership::Membership;
use crate::org::outbox::require_fit;
use crate::org::rename::renamed;
use crate::review::Workspace;

/// Exactly what would be sent.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Publication {
    /// Its ref in the outbox, which has no folder and no private word.
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    #[serde(serialize_with = "as_texts")]
    pub files: Files,
    /// The files in which something was replaced.
    pub anonymised: Vec<String>,
    /// What is not text cannot be checked for names.
    pub left_out: Vec<String>,
}

fn as_texts<S: serde::Serializer>(files: &Files, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(files.iter().map(|(path, file)| (path, file.text())))
}

/// The queue's note of the name under which each skill was sent, so that it keeps that name.
const PUBLISHED: &str = "published";
type Published = std::collections::BTreeMap<AssetRef, AssetRef>;

impl Workspace {
    pub fn publication(&self, asset: &AssetRef) -> Result<Publication> {
        let outbox = Membership::required()?.outbox;
        let main = self.show(asset, None)?;
        let anonymiser = self.anonymiser_for(&main.content, &outbox)?;
        let shared = self.shared_name(asset, &anonymiser)?;
        let mut publication = Publication {
            asset: shared.clone(),
            files: Files::new(),
            anonymised: Vec::new(),
            left_out: Vec::new(),
        };
        let mut pass = anonymiser.pass();
        for (path, file) in renamed(&self.marked_files(asset)?, asset, &shared) {
            let Some(text) = file.text() else {
                publication.left_out.push(path);
                continue;
            };
            let inside = path::below(&path, shared.as_str()).unwrap_or(&path);
            if inside.split('/').any(|name| anonymiser.knows_a_word_in(name)) {
                return Err(refusal(
                    asset,
                    format!("the file name {} has a private word", one_line(inside)),
                    "Rename the file.",
                ));
            }
            let anonymous = pass.text(text);
            if inside == RECIPE_FILE && anonymous != text && Recipe::parse(anonymous.as_bytes()).is_err() {
                return Err(refusal(
                    asset,
                    format!("its {RECIPE_FILE} has a private detail"),
                    "Make that detail an input of the recipe.",
                ));
            }
            publication.anonymised.extend((anonymous != text).then(|| path.clone()));
            publication.files.insert(path, File::new(anonymous.into_bytes(), file.executable));
        }
        require_fit(&shared, &publication.files).map(|()| publication)
    }

    /// Returns whether the outbox lacked it.
    pub fn publish(&self, asset: &AssetRef, publication: &Publication) -> Result<bool> {
        let mut outbox = Membership::required()?.open_outbox()?;
        let earlier = outbox.skills.insert(publication.asset.clone(), publication.files.clone());
        if !self.is_dry_run() {
            outbox.save(&format!("Publish {}", publication.asset), self.now)?;
        }
        self.queue.write(|| {
            let mut published = self.published()?;
            published.insert(asset.clone(), publication.asset.clone());
            self.queue.set_note(PUBLISHED, &published)
        })?;
        Ok(earlier.as_ref() != Some(&publication.files))
    }

    /// `asset` is its ref here or in the outbox. Returns the latter.
    pub fn unpublish(&self, asset: &AssetRef) -> Result<AssetRef> {
        let mut outbox = Membership::required()?.open_outbox()?;
        let shared = self.published()?.remove(asset).unwrap_or_else(|| asset.clone());
        if outbox.skills.remove(&shared).is_none() {
            let others: Vec<&str> = outbox.skills.keys().map(AssetRef::as_str).collect();
            let hint = if others.is_empty() {
                "It is empty.".to_owned()
            } else {
                format!("It has: {}.", others.join(", "))
            };
            return Err(Error::new(Code::AssetNotFound, format!("{asset} is not in your outbox"), hint));
        }
        if !self.is_dry_run() {
            outbox.save(&format!("Withdraw {shared}"), self.now)?;
        }
        Ok(shared)
    }

    fn published(&self) -> Result<Published> {
        Ok(self.queue.note(PUBLISHED)?.unwrap_or_default())
    }

    fn anonymiser_for(&self, main_file: &str, outbox: &str) -> Result<Anonymiser> {
        let mut glossary = self.glossary()?;
        glossary.learn(outbox);
        for project in Store::open(&self.stash.state_dir(), true)?.projects()? {
            glossary.learn_folder(&project);
        }
        let fields =
            Document::parse(main_file).front_matter.map(|matter| serde_json::Value::Object(matter.fields));
        for place in ["/author", "/metadata/author", "/author/name"] {
            let author = fields.as_ref().and_then(|fields| fields.pointer(place)?.as_str());
            author.into_iter().for_each(|author| glossary.insist("name", author));
        }
        Ok(glossary.finish())
    }

    /// A name that another of this stash's skills was sent under is not used again.
    fn shared_name(&self, asset: &AssetRef, anonymiser: &Anonymiser) -> Result<AssetRef> {
        let published = self.published()?;
        let is_safe = |name: &str| !anonymiser.knows_a_word_in(name);
        if let Some(shared) = published.get(asset).filter(|shared| is_safe(shared.name())) {
            return Ok(shared.clone());
        }
        let own = path::split(asset.name()).1;
        let stem = if is_safe(own) { own.to_owned() } else { text::slug(&anonymiser.pass().text(own)) };
        let mut names = text::numbered(&stem).map(|name| AssetRef::new(AssetType::Skill, &name));
        names
            .find(|name| !published.values().any(|taken| name.as_ref().is_ok_and(|name| name == taken)))
            .expect("there is no end of numbers")
    }
}

fn refusal(asset: &AssetRef, cause: String, hint: &str) -> Error {
    Error::new(Code::InvalidProposal, format!("{asset} cannot be shared: {cause}"), hint)
}
