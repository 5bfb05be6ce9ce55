//! Saving a procedure once: the same one again gives the id that it has.

use serde::Serialize;

use super::live::{Known, State, file_of, source_digest};
use super::page::{self, Edition};
use crate::asset::recipe::Recipe;
use crate::asset::{AssetRef, AssetType, Digest, File, Files};
use crate::base::error::{Code, Error, Result};
use crate::base::looking;
use crate::base::text::{self, one_line};
use crate::privacy::secrets;
use crate::queue::{Channel, Status};
use crate::review::submit::Submitted;
use crate::review::{Content, Draft, Workspace};

pub struct Remembering<'a> {
    pub yaml: &'a [u8],
    /// The id to try first, and the name to give a new recipe.
    pub preferred: Option<&'a str>,
    pub revises: Option<&'a str>,
    pub intent: Option<&'a str>,
    pub generator: &'a str,
    pub channel: Channel,
}

#[derive(Debug, Serialize)]
pub struct Remembered {
    pub id: String,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub identity: Digest,
    pub version: usize,
    pub state: State,
    /// A recipe had this identity already, so nothing was queued.
    pub reused: bool,
    pub proposal: Option<Submitted>,
}

/// Why a procedure is not worth keeping, if it is not.
pub fn objection(recipe: &Recipe) -> Option<&'static str> {
    let acts = recipe.steps.iter().any(|step| step.save_to.is_some() || !looking::only_looks(&step.run));
    match () {
        () if recipe.steps.len() < 2 => Some("it is a lone step, and a recipe takes several"),
        () if !acts => Some("its steps only look: none takes an action or saves a file"),
        () if recipe.expect.is_empty() => {
            Some("its outcome is unconfirmed: `expect` names no result to check")
        }
        () if recipe.observed.as_ref().is_none_or(|seen| seen.trim().is_empty()) => {
            Some("its outcome is unconfirmed: `observed` does not say what was seen when it worked")
        }
        () => None,
    }
}

/// A new recipe's files.
pub fn first_version(asset: &AssetRef, recipe: &Recipe, yaml: &[u8], metadata: &[(&str, String)]) -> Files {
    let source = File::new(yaml, false);
    let page = page::whole(
        asset,
        recipe,
        &Edition { version: 1, source: source_digest(&source), fixes: None },
        metadata,
    );
    Files::from([(asset.main_path(), File::new(page.into_bytes(), false)), (file_of(asset), source)])
}

/// The files of the version after `live`.
pub fn next_version(live: &Known, recipe: &Recipe, yaml: &[u8]) -> Files {
    let (asset, source) = (&live.asset, File::new(yaml, false));
    let failed =
        live.record.trials.iter().rfind(|trial| trial.version == live.version && trial.failure.is_some());
    let fixes = failed.filter(|_| live.state != State::Verified).map(|trial| trial.id.clone());
    let edition = Edition { version: live.version + 1, source: source_digest(&source), fixes };
    let mut files = live.files.clone();
    for (_, main) in files.iter_mut().filter(|(path, _)| asset.is_main_path(path)) {
        let old = text::decode(&main.bytes);
        let is_untouched = live
            .recipe
            .as_ref()
            .zip(Edition::of(&old))
            .is_some_and(|(was, edition)| page::whole(asset, was, &edition, &[]) == old);
        let new = if is_untouched {
            page::whole(asset, recipe, &edition, &[])
        } else {
            page::revised(&String::from_utf8_lossy(&main.bytes), asset, recipe, &edition)
        };
        *main = crate::change::endings::copy(main, File::new(new.into_bytes(), false));
    }
    files.insert(file_of(asset), source);
    files
}

impl Workspace {
    pub fn remember_recipe(&self, request: &Remembering) -> Result<Remembered> {
        // Stored as UTF-8, whatever it was saved as.
        let recipe = Recipe::parse(request.yaml)?;
        let yaml = std::str::from_utf8(request.yaml).map_or_else(|_| text::decode(request.yaml), Into::into);
        let revised = request.revises.map(|id| self.live_recipe(&self.recipe_ref(id)?)).transpose()?;
        let preferred = request.preferred.map(|id| self.recipe_ref(id)).transpose()?;
        // One transaction, so that two agents that learn the same thing at once make one proposal.
        self.queue.write(|| {
            let is_revised = |known: &Known| revised.as_ref().is_some_and(|old| old.asset == known.asset);
            let has_this_file =
                |known: &Known| *known.files[&file_of(&known.asset)].bytes == *yaml.as_bytes();
            // A revision may change only what is not part of the identity, such as a time-out.
            let stands_for_it = |known: &Known| {
                !is_revised(known) || (known.state != State::Modified && has_this_file(known))
            };
            let remembered = match self.same_recipe(recipe.identity(), preferred.as_ref(), stands_for_it)? {
                Some(known) => {
                    known.usable()?;
                    let Known { id, asset, version, state, .. } = known;
                    Remembered {
                        id,
                        asset,
                        identity: recipe.identity(),
                        version,
                        state,
                        reused: true,
                        proposal: None,
                    }
                }
                None => self.propose_recipe(
                    request,
                    &recipe,
                    yaml.as_bytes(),
                    revised.as_ref(),
                    preferred.as_ref(),
                )?,
            };
            let intent =
                request.intent.map(|intent| text::clip(&one_line(&secrets::scrub(intent)), 500).into_owned());
            self.update_record(&remembered.asset, |record| record.intent = intent.or(record.intent.take()))?;
            Ok(remembered)
        })
    }

    fn same_recipe(
        &self,
        identity: Digest,
        preferred: Option<&AssetRef>,
        stands: impl Fn(&Known) -> bool,
    ) -> Result<Option<Known>> {
        let is_same = |known: &Known| {
            [known.identity, known.accepted_identity].contains(&Some(identity)) && stands(known)
        };
        if let Some(known) =
            preferred.map(|asset| self.recipe_if_any(asset)).transpose()?.flatten().filter(is_same)
        {
            return Ok(Some(known));
        }
        let same = self.recipes()?.into_iter().filter(is_same);
        Ok(same.min_by_key(|known| (known.state == State::Modified, Some(&known.asset) != preferred)))
    }

    fn propose_recipe(
        &self,
        request: &Remembering,
        recipe: &Recipe,
        yaml: &[u8],
        revised: Option<&Known>,
        preferred: Option<&AssetRef>,
    ) -> Result<Remembered> {
        let not_saved = |why: String, hint: String| {
            Error::new(Code::NotReusable, format!("the recipe is not saved: {why}"), hint)
        };
        if let Some(why) = objection(recipe) {
            let hint = "A recipe takes several steps, with a real action or a file as the result, and has been seen to work.";
            return Err(not_saved(why.to_owned(), hint.to_owned()));
        }
        let rejected = self.proposed_recipes(Status::Rejected)?.into_iter();
        if let Some((proposal, _)) = rejected
            .filter(|_| revised.is_none())
            .find(|(_, known)| known.identity == Some(recipe.identity()))
        {
            let (id, reason) = (proposal.short_id(), one_line(&proposal.note.unwrap_or_default()));
            return Err(not_saved(
                format!("the same one was rejected as {id}: {reason}"),
                format!("A person can run `renga proposal reopen {id}`."),
            ));
        }
        let (asset, version, files, reason) = match revised {
            Some(live) => {
                let answers = live
                    .open_failure()
                    .iter()
                    .map(|trial| format!(" It answers the failed trial {}.", trial.id))
                    .collect::<String>();
                (
                    live.asset.clone(),
                    live.version + 1,
                    next_version(live, recipe, yaml),
                    format!("Version {} of this recipe.{answers}", live.version + 1),
                )
            }
            None => {
                let asset = self.free_name(
                    AssetType::Skill,
                    &preferred.map_or_else(|| text::slug(&recipe.name), |asset| asset.name().to_owned()),
                )?;
                (
                    asset.clone(),
                    1,
                    first_version(&asset, recipe, yaml, &[]),
                    "A new recipe. It is not verified until `renga recipe verify` passes.".to_owned(),
                )
            }
        };
        let failure = revised
            .and_then(Known::open_failure)
            .and_then(|trial| Some(format!("Trial {} failed {}", trial.id, trial.failure.as_ref()?)));
        let draft = Draft {
            reason: Some(reason),
            evidence: failure
                .into_iter()
                .chain(recipe.observed.iter().map(|seen| format!("Observed: {seen}")))
                .collect(),
            ..Draft::new(asset.clone(), Content::whole(files), request.generator, request.channel)
        };
        let (id, proposal) = (asset.name().to_owned(), Some(self.submit(&draft)?));
        Ok(Remembered {
            id,
            asset,
            identity: recipe.identity(),
            version,
            state: State::Pending,
            reused: false,
            proposal,
        })
    }
}
