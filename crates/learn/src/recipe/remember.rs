//! Saving a procedure as a recipe. Saving the same one again returns its existing id.

use serde::Serialize;

use renga_core::asset::recipe::Recipe;
use renga_core::asset::{AssetRef, AssetType, Digest, File, Files};
use renga_core::error::{Code, Error, Result};
use renga_core::live::names::free_name;
use renga_core::privacy::secrets;
use renga_core::propose::submit::{Submitted, submit};
use renga_core::propose::{Content, Draft};
use renga_core::queue::{Channel, Evidence, Status};
use renga_core::shell::read_only;
use renga_core::text::{self, one_line};
use renga_core::{Proposer, Reader};

use super::live::{
    Known, State, all_recipes, file_of, live_recipe, proposed_recipes, recipe_if_any, recipe_ref,
    source_digest,
};
use super::page::{self, Edition};
use super::record::update_record;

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

/// The reason why a procedure is not worth saving, or `None` if it is.
pub fn objection(recipe: &Recipe) -> Option<&'static str> {
    let acts = recipe.steps.iter().any(|step| step.save_to.is_some() || !read_only::is_read_only(&step.run));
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
pub(crate) fn first_version(
    asset: &AssetRef,
    recipe: &Recipe,
    yaml: &[u8],
    metadata: &[(&str, String)],
) -> Files {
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
pub(crate) fn next_version(live: &Known, recipe: &Recipe, yaml: &[u8]) -> Files {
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
        *main = renga_core::change::endings::copy(main, File::new(new.into_bytes(), false));
    }
    files.insert(file_of(asset), source);
    files
}

pub fn remember_recipe(proposer: &Proposer, request: &Remembering) -> Result<Remembered> {
    // Stored as UTF-8, whatever it was saved as.
    let recipe = Recipe::parse(request.yaml)?;
    let yaml = std::str::from_utf8(request.yaml).map_or_else(|_| text::decode(request.yaml), Into::into);
    let revised = request.revises.map(|id| live_recipe(proposer, &recipe_ref(proposer, id)?)).transpose()?;
    let preferred = request.preferred.map(|id| recipe_ref(proposer, id)).transpose()?;
    // One transaction, so that two agents that learn the same thing at once make one proposal.
    proposer.queue.write(|| {
        let is_revised = |known: &Known| revised.as_ref().is_some_and(|old| old.asset == known.asset);
        let has_this_file = |known: &Known| *known.files[&file_of(&known.asset)].bytes == *yaml.as_bytes();
        // A revision can keep the identity, as when only a time-out changes, so its file is compared too.
        let stands_for_it =
            |known: &Known| !is_revised(known) || (known.state != State::Modified && has_this_file(known));
        let remembered = match same_recipe(proposer, recipe.identity(), preferred.as_ref(), stands_for_it)? {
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
            None => propose_recipe(
                proposer,
                request,
                &recipe,
                yaml.as_bytes(),
                revised.as_ref(),
                preferred.as_ref(),
            )?,
        };
        let intent =
            request.intent.map(|intent| text::clip(&one_line(&secrets::scrub(intent)), 500).into_owned());
        update_record(proposer, &remembered.asset, |record| record.intent = intent.or(record.intent.take()))?;
        Ok(remembered)
    })
}

fn same_recipe(
    reader: &Reader,
    identity: Digest,
    preferred: Option<&AssetRef>,
    stands: impl Fn(&Known) -> bool,
) -> Result<Option<Known>> {
    let is_same =
        |known: &Known| [known.identity, known.accepted_identity].contains(&Some(identity)) && stands(known);
    if let Some(known) =
        preferred.map(|asset| recipe_if_any(reader, asset)).transpose()?.flatten().filter(is_same)
    {
        return Ok(Some(known));
    }
    let same = all_recipes(reader)?.into_iter().filter(is_same);
    Ok(same.min_by_key(|known| (known.state == State::Modified, Some(&known.asset) != preferred)))
}

fn propose_recipe(
    proposer: &Proposer,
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
    let rejected = proposed_recipes(proposer, Status::Rejected)?.into_iter();
    if let Some((proposal, _)) =
        rejected.filter(|_| revised.is_none()).find(|(_, known)| known.identity == Some(recipe.identity()))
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
            let asset = free_name(
                proposer,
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
            .map(Evidence::Note)
            .collect(),
        ..Draft::new(asset.clone(), Content::whole(files), request.generator, request.channel)
    };
    let (id, proposal) = (asset.name().to_owned(), Some(submit(proposer, &draft)?));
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
