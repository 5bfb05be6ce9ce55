//! A recipe's SKILL.md, by which any agent finds and follows it.
//!
//! The part that renga writes is between two comments, so a new version keeps what a person added.

use std::fmt::Write;

use renga_core::asset::recipe::{RECIPE_FILE, Recipe, Step};
use renga_core::asset::{AssetRef, Digest, marker};
use renga_core::text::{self, one_line};

use crate::generate::outline::{bulleted_list, front_matter, numbered_list};

const START: &str = "<!-- recipe version ";
const END: &str = "<!-- end of recipe -->";

/// The version details in the page's opening `<!-- recipe version … -->` comment.
#[derive(Clone, Debug, PartialEq)]
pub struct Edition {
    pub version: usize,
    /// The digest of the `recipe.yaml` that the steps were generated from.
    pub source: Digest,
    /// The id of the failed trial that this version fixes.
    pub fixes: Option<String>,
}

impl Edition {
    pub fn of(page: &str) -> Option<Self> {
        let words: Vec<&str> = page
            .split_once(START)?
            .1
            .split_once("-->")?
            .0
            .split([' ', ','])
            .filter(|word| !word.is_empty())
            .collect();
        let after = |label: &str| words.iter().skip_while(|word| **word != label).nth(1);
        Some(Self {
            version: words.first()?.parse().ok()?,
            source: after("from")?.parse().ok()?,
            fixes: after("trial").map(|id| (*id).to_owned()),
        })
    }
}

pub fn whole(asset: &AssetRef, recipe: &Recipe, edition: &Edition, metadata: &[(&str, String)]) -> String {
    let head = front_matter(asset, &recipe.description, metadata);
    format!(
        "{head}\n# {}\n\n{}\n\n{}\n",
        one_line(&recipe.name),
        steps(asset, recipe, edition),
        marker::request(asset.name())
    )
}

/// `page` with the steps of a new version.
pub fn revised(page: &str, asset: &AssetRef, recipe: &Recipe, edition: &Edition) -> String {
    let around =
        page.split_once(START).and_then(|(before, rest)| Some((before.to_owned(), rest.rsplit_once(END)?.1)));
    let (before, after) = around.unwrap_or_else(|| (format!("{}\n\n", page.trim_end()), "\n"));
    format!("{before}{}{after}", steps(asset, recipe, edition))
}

fn steps(asset: &AssetRef, recipe: &Recipe, Edition { version, source, fixes }: &Edition) -> String {
    let fixes = fixes.iter().map(|trial| format!(", fixes trial {trial}")).collect::<String>();
    let needed =
        recipe.inputs.keys().filter(|key| recipe.default_of(key).is_none()).map(|key| format!(" {key}=…"));
    let mut text = format!(
        "{START}{version}{fixes}, from {source} -->\nFollow these steps, which are those of [{RECIPE_FILE}]({RECIPE_FILE}). A person can \
         run them with `renga recipe run {}{}`.\n",
        text::shell_word(asset.name()),
        needed.collect::<String>(),
    );
    let input = |key: &String| {
        let about = recipe.inputs[key]
            .as_ref()
            .and_then(|input| input.description.as_ref())
            .map(|about| format!(": {}", one_line(about)));
        let default = recipe.default_of(key).map(|default| format!(" (default: {default:?})"));
        format!("`{{{{{key}}}}}`{}{}", about.unwrap_or_default(), default.unwrap_or_default())
    };
    let step = |step: &Step| {
        let exit = (step.exit != 0).then(|| format!("it exits with {}", step.exit));
        let checks = exit
            .into_iter()
            .chain(step.expect.iter().map(ToString::to_string))
            .map(|check| format!("Check that {check}.\n"));
        let name = step.name.iter().map(|name| format!("{}\n", one_line(name)));
        name.chain([text::fenced("sh", &step.command())]).chain(checks).collect::<String>()
    };
    let stops = recipe.stop.on_output.iter().map(|text| format!("A step prints {text:?}."));
    let stops = [format!("A step or a check fails, or {} seconds have passed.", recipe.stop.timeout_seconds)]
        .into_iter()
        .chain(stops);
    let sections = [
        ("Inputs", bulleted_list(&Vec::from_iter(recipe.inputs.keys().map(input)))),
        ("Steps", numbered_list(&Vec::from_iter(recipe.steps.iter().map(step)))),
        (
            "Expected result",
            bulleted_list(&Vec::from_iter(
                recipe.expect.iter().map(|condition| format!("Check that {condition}.")),
            )),
        ),
        ("Stop when", bulleted_list(&Vec::from_iter(stops))),
    ];
    for (title, list) in sections.iter().filter(|(_, list)| !list.is_empty()) {
        let _ = write!(text, "\n## {title}\n\n{list}");
    }
    text + END
}
