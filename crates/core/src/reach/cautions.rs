//! Cautions for a change that an agent would not find, or would not read to its end.

use std::fs;

use super::loaders::{Place, loaders_of, places_for};
use crate::Agent;
use crate::asset::{AssetRef, File};
use crate::change::Change;
use crate::limits;
use crate::stash::{Stash, resolve};
use crate::validate::{Finding, Level, Rule};

/// Codex cuts its instruction files off here, all of them taken together.
const CODEX_BYTES: usize = 32 * 1024;
/// The most lines that each agent's makers advise for one file.
const ADVISED_LINES: [(Agent, usize); 2] = [(Agent::Claude, 200), (Agent::Cursor, 500)];

pub(crate) fn cautions(stash: &Stash, asset: &AssetRef, change: &Change) -> Vec<Finding> {
    let Some(main) = change.main_file(asset) else {
        return Vec::new();
    };
    let [before, after] =
        [&main.before, &main.after].map(|side| side.as_ref().and_then(File::text).unwrap_or_default());
    if asset.is_instruction() && after.len() > before.len() {
        return over_limits(stash, asset, before, after);
    }
    let why = (asset.is_skill() && change.creates(asset))
        .then(|| too_deep(stash, asset).or_else(|| out_of_sight(stash, asset)));
    Vec::from_iter(why.flatten().map(|why| Finding::new(Rule::NotLoaded, &main.path, 1, why)))
}

/// A skill in an agent's own folder, or in one that a connected agent reads, but nested deeper than it looks.
fn too_deep(stash: &Stash, asset: &AssetRef) -> Option<String> {
    let real = asset.name().contains('/').then(|| resolve(&stash.root().join(asset.home())))?;
    let places = places_for(stash, asset);
    let agents = Agent::ALL.iter().flat_map(|agent| {
        places.iter().map(|(project, _)| Place { stash, agent: *agent, project: project.as_deref() })
    });
    let is_theirs = |place: &Place| {
        place.is_connected()
            || real.starts_with(resolve(&place.agent.folder(&stash.env, place.project).join("skills")))
    };
    let Place { agent, .. } = agents
        .filter(|place| place.depth_of_skill(&real).is_some_and(|depth| depth > place.agent.skill_depth()))
        .find(is_theirs)?;
    let levels = crate::text::count(agent.skill_depth(), "level");
    Some(format!("{agent} will not load this nested skill, since it looks only {levels} deep"))
}

/// A skill of a project that none of the agents connected there would load.
fn out_of_sight(stash: &Stash, asset: &AssetRef) -> Option<String> {
    let project = Some(stash.project().filter(|_| stash.layout().is_ok_and(|layout| layout.is_stated))?);
    let connected = Vec::from_iter(
        Agent::ALL.iter().filter(|agent| Place { stash, agent: **agent, project }.is_connected()),
    );
    let agent = connected.first()?;
    if loaders_of(stash, asset, "").iter().any(|loader| connected.contains(&&loader.agent)) {
        return None;
    }
    let home = agent.skill_homes(&stash.env, project).remove(0);
    Some(format!(
        "no connected agent will load a skill from here; {agent} looks in {}/skills",
        home.file_name()?.display()
    ))
}

fn over_limits(stash: &Stash, asset: &AssetRef, before: &str, after: &str) -> Vec<Finding> {
    let loaders = loaders_of(stash, asset, after);
    let is_loaded_by = |agent| loaders.iter().any(|loader| loader.agent == agent);
    let (was, lines) = (before.lines().count(), after.lines().count());
    let mut findings = Vec::new();
    for (agent, most) in
        ADVISED_LINES.into_iter().filter(|(agent, most)| lines > *most && is_loaded_by(*agent))
    {
        let message = format!("the file has {lines} lines, and {agent} follows one best up to {most}");
        let finding = Finding::new(Rule::AgentLimit, asset.as_str(), most + 1, message);
        findings.push(if was > most { Finding { level: Level::Warning, ..finding } } else { finding });
    }
    if is_loaded_by(Agent::Codex) {
        let real = resolve(&stash.root().join(asset.home()));
        let in_project = places_for(stash, asset).into_iter().filter_map(|(project, _)| project);
        let files = in_project.flat_map(|dir| {
            Place { stash, agent: Agent::Codex, project: Some(&dir) }.instruction_files(&real)
        });
        let others = files.filter(|file| resolve(file) != real).filter_map(|file| fs::metadata(file).ok());
        let total = after.len() + others.map(|file| file.len() as usize).sum::<usize>();
        findings.extend((total > CODEX_BYTES).then(|| {
            let message = format!(
                "codex stops reading instructions at {}, and here they come to {total} bytes",
                limits::size(CODEX_BYTES)
            );
            Finding::new(Rule::AgentLimit, asset.as_str(), lines, message)
        }));
    }
    findings
}
