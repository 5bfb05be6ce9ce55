//! The live recipes, and whether each is still what was accepted.

use serde::Serialize;

use renga_core::Reader;
use renga_core::asset::recipe::{RECIPE_FILE, Recipe};
use renga_core::asset::{AssetRef, AssetType, Digest, File, Files, path};
use renga_core::change::{Change, endings};
use renga_core::error::{Code, Error, Result};
use renga_core::live::show::{files_of, show_asset};
use renga_core::proposal::assess::proposed_change;
use renga_core::queue::{Filter, Proposal, Status};
use renga_core::stash::scan;
use renga_core::text::{self, shell_word};

use super::page::Edition;
use super::record::{Record, Trial, recipe_record};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Waiting in the queue.
    Pending,
    /// Accepted, and not known to work.
    Registered,
    Verified,
    /// Its files are not what was accepted.
    Modified,
}

renga_core::display_as_serialized!(State);

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Known {
    /// The skill's name, which no new version changes.
    pub id: String,
    #[serde(rename = "ref")]
    pub asset: AssetRef,
    pub state: State,
    pub version: usize,
    /// `None` if its file cannot be read as a recipe.
    pub identity: Option<Digest>,
    /// The id of the failed trial that this version fixes.
    pub fixes: Option<String>,
    #[serde(flatten)]
    pub record: Record,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub modified_files: Vec<String>,
    /// The proposal that holds it, if it is not live.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<uuid::Uuid>,
    #[serde(skip)]
    pub recipe: Option<Recipe>,
    #[serde(skip)]
    pub files: Files,
    #[serde(skip)]
    pub accepted_identity: Option<Digest>,
}

pub(crate) fn file_of(asset: &AssetRef) -> String {
    path::join(asset.as_str(), RECIPE_FILE)
}

fn recipe_in(asset: &AssetRef, files: &Files) -> Option<Recipe> {
    Recipe::parse(&files.get(&file_of(asset))?.bytes).ok()
}

fn edition_in(asset: &AssetRef, files: &Files) -> Option<Edition> {
    Edition::of(files.iter().find(|(path, _)| asset.is_main_path(path))?.1.text()?)
}

/// The digest of a recipe file, ignoring the line endings that a clone has checked out.
pub(crate) fn source_digest(file: &File) -> Digest {
    endings::in_lf(file).digest()
}

impl Known {
    fn of(asset: &AssetRef, state: State, files: Files, record: Record) -> Self {
        let (recipe, edition) = (recipe_in(asset, &files), edition_in(asset, &files));
        Self {
            id: asset.name().to_owned(),
            asset: asset.clone(),
            state,
            version: edition.as_ref().map_or(1, |edition| edition.version),
            identity: recipe.as_ref().map(Recipe::identity),
            fixes: edition.and_then(|edition| edition.fixes),
            record,
            modified_files: Vec::new(),
            proposal: None,
            recipe,
            files,
            accepted_identity: None,
        }
    }

    pub fn content(&self) -> Digest {
        Change::creating(&self.files).digest()
    }

    /// The last failed trial of these exact files, unless they have been verified since.
    pub(crate) fn open_failure(&self) -> Option<&Trial> {
        self.record.verdict_on(self.content()).filter(|trial| trial.failure.is_some())
    }

    /// The recipe, if it may be reused or run.
    pub fn usable(&self) -> Result<&Recipe> {
        let (asset, file) = (shell_word(self.asset.as_str()), shell_word(&file_of(&self.asset)));
        match (self.state, &self.recipe) {
            (State::Modified, _) => Err(Error::new(
                Code::NeedsReview,
                format!(
                    "{} is modified: {} does not match what was accepted, so it is not reused or run until the change has been through the queue",
                    self.asset,
                    text::one_line(&self.modified_files.join(", ")),
                ),
                format!(
                    "Queue an uncommitted edit with `renga proposal capture {asset}`, and a committed one with `renga recipe remember {file} \
                     --revises {asset}` in the stash. If a teammate accepted it, run `renga sync`."
                ),
            )),
            (_, Some(recipe)) => Ok(recipe),
            (_, None) => Err(Recipe::parse(&self.files[&file_of(&self.asset)].bytes)
                .err()
                .unwrap_or_else(|| Error::bug("it parses"))
                .at(file)),
        }
    }
}

/// Every recipe: the live ones by name, and then the pending ones.
pub fn all_recipes(reader: &Reader) -> Result<Vec<Known>> {
    let mut known = Vec::new();
    for asset in scan::skills(&reader.stash)? {
        known.extend(recipe_if_any(reader, &asset)?);
    }
    known.extend(proposed_recipes(reader, Status::Pending)?.into_iter().map(|(_, recipe)| recipe));
    Ok(known)
}

pub fn recipe_ref(reader: &Reader, name: &str) -> Result<AssetRef> {
    reader
        .stash
        .parse_ref(name)
        .ok()
        .filter(AssetRef::is_skill)
        .map_or_else(|| reader.policy.layout.place(AssetType::Skill, name), Ok)
}

pub fn live_recipe(reader: &Reader, asset: &AssetRef) -> Result<Known> {
    recipe_if_any(reader, asset)?.map_or_else(
        || {
            show_asset(reader, asset, None)?;
            Err(Error::usage(
                format!("{asset} is not a recipe: it has no {RECIPE_FILE}"),
                "`renga recipe list` gives those that are.",
            ))
        },
        Ok,
    )
}

pub(crate) fn recipe_if_any(reader: &Reader, asset: &AssetRef) -> Result<Option<Known>> {
    let files = (asset.is_skill() && reader.stash.root().join(file_of(asset)).is_file())
        .then(|| files_of(reader, asset))
        .transpose()?;
    let Some(files) = files.filter(|files| files.contains_key(&file_of(asset))) else {
        return Ok(None);
    };
    let (mut accepted, version) = accepted_recipe(reader, asset)?;
    let mut known = Known::of(asset, State::Registered, files, recipe_record(reader, asset)?);
    // If the accepted page was generated from this exact file, the reviewer saw its steps: it
    // counts as accepted.
    let source = &known.files[&file_of(asset)];
    if edition_in(asset, &accepted).is_some_and(|edition| edition.source == source_digest(source)) {
        accepted.insert(file_of(asset), source.clone());
    }
    let change = Change::between(&accepted, &known.files);
    known.modified_files = change
        .files()
        .iter()
        .filter(|file| !file.is_of_endings_alone())
        .map(|file| file.path.clone())
        .collect();
    known.accepted_identity = recipe_in(asset, &accepted).as_ref().map(Recipe::identity);
    known.version = known.version.max(version);
    known.state = match known.record.verdict_on(known.content()) {
        _ if !known.modified_files.is_empty() => State::Modified,
        Some(Trial { failure: None, .. }) => State::Verified,
        _ => State::Registered,
    };
    Ok(Some(known))
}

/// Replays the accepts and reverts on a recipe, and returns the resulting files and version. A
/// proposal that changes the recipe file but not its page also counts as a new version.
fn accepted_recipe(reader: &Reader, asset: &AssetRef) -> Result<(Files, usize)> {
    let mut decided = reader.queue.proposals(&Filter::on(asset))?;
    decided.retain(|proposal| {
        matches!(proposal.status, Status::Accepted | Status::Reverted) && !proposal.erased
    });
    decided.sort_by_key(|proposal| proposal.updated_at);
    let (mut live, mut version) = (renga_core::asset::Live::default(), 0);
    for proposal in decided {
        let history = reader.queue.history(proposal.id)?;
        let Some(landing) = history.latest().and_then(|event| event.action.landing()) else { continue };
        let change = reader.queue.get_change(&landing.files)?;
        change.apply_to(&mut live);
        let is_new_version =
            proposal.status == Status::Accepted && change.paths().any(|path| path == file_of(asset));
        let stated = edition_in(asset, &live.files).filter(|_| change.main_file(asset).is_some());
        version = stated.map_or(0, |edition| edition.version).max(version + usize::from(is_new_version));
    }
    Ok((live.files, version))
}

/// The recipes in proposals that have this status.
pub(crate) fn proposed_recipes(reader: &Reader, status: Status) -> Result<Vec<(Proposal, Known)>> {
    let mut found = Vec::new();
    for proposal in
        reader.queue.proposals(&Filter { touches: Some(RECIPE_FILE), ..Filter::with_status(status) })?
    {
        let change =
            proposed_change(reader, &proposal, &reader.queue.history(proposal.id)?).unwrap_or_default();
        let known = Known::of(
            &proposal.asset,
            State::Pending,
            change.results(),
            recipe_record(reader, &proposal.asset)?,
        );
        found.extend(
            known
                .recipe
                .is_some()
                .then(|| (proposal.clone(), Known { proposal: Some(proposal.id), ..known })),
        );
    }
    Ok(found)
}
