//! The tools: their arguments, and the library call that each makes.

use std::path::PathBuf;
use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use renga_core::catalogue::lookup::read_here_or_in_catalogue;
use renga_core::error::{Code, Error, Result};
use renga_core::progress::Silent;
use renga_core::proposal::listing::{Sort, list_proposals};
use renga_core::propose::{Content, Draft, NewFile};
use renga_core::queue::{Channel, Filter};
use renga_core::stash::Stash;
use renga_core::{Environment, Reader, Run, json};
use renga_learn::generate::ask::{Question, Thread, ask};
use renga_learn::language_model::LanguageModel;
use renga_learn::recipe::remember::{Remembering, remember_recipe};
use renga_review::Decider;
use renga_review::decide::auto::submit_and_apply_profile;
use renga_search as search;
use renga_search::Query;
use renga_search::find::search_assets;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct Search {
    /// Words to look for in names, descriptions and bodies. Blank lists everything.
    #[serde(default)]
    query: String,
    /// Only this type: skill, instruction, command, agent, knowledge, memory, lesson, workflow or script.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// The most hits to return. Default 20.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct Read {
    /// The asset, such as skills/deploy or CLAUDE.md.
    #[serde(rename = "ref")]
    asset: String,
    /// Another file of a skill, such as references/api.md. Default: the main file.
    file: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct Propose {
    /// The asset to change or create, such as skills/deploy, or an instruction file by its path, such as CLAUDE.md.
    #[serde(rename = "ref")]
    asset: String,
    /// The whole new file. A skill starts with `name` and `description` between two `---` lines.
    content: Option<String>,
    /// Instead of content: replacements in the file that you read.
    edits: Option<Vec<Edit>>,
    /// Another file of a skill to change or add. Default: the main file.
    file: Option<String>,
    /// The revision that `read` gave, so that later changes by others are kept. Needed with
    /// `content`, unless the file is new.
    revision: Option<String>,
    /// Why this should change, in a sentence, for the reviewer.
    reason: Option<String>,
    /// What you saw that supports it: a command and its result, or the user's correction.
    #[serde(default)]
    evidence: Vec<String>,
    /// From 0 to 1: how likely a person is to accept it as it is.
    confidence: Option<f64>,
    /// A profile of renga.toml, if the user has told you to use one.
    profile: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars", inline)]
struct Edit {
    /// Text that occurs exactly once in the file.
    old_text: String,
    new_text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct MyProposals {
    /// Only those on this asset.
    #[serde(rename = "ref")]
    asset: Option<String>,
    /// The most to return, newest first. Default 20.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct Ask {
    /// The task, in a sentence or two, in any language.
    text: String,
    /// For a follow-up: the `conversation` of the earlier answer.
    conversation: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct RememberRecipe {
    /// The recipe, in YAML. Its keys: `name`; `description`; `inputs`, a map of keys to {description,
    /// default}; `steps`, a list of {run, dir, saveTo}, where `run` is one command with no shell syntax and
    /// `{{key}}` stands for an input; `expect`, a list of {file, contains}, {output} or {succeeds: true};
    /// and `observed`, what you saw that showed it worked.
    yaml: String,
    /// What it was wanted for this time.
    intent: Option<String>,
    /// The id of the recipe that this probably is.
    id: Option<String>,
    /// The id of the recipe of which this is the next version.
    revises: Option<String>,
}

pub fn all() -> Vec<Tool> {
    fn tool<T: JsonSchema + 'static>(
        name: &'static str,
        description: &'static str,
        reads_only: bool,
    ) -> Tool {
        let annotations = ToolAnnotations::new()
            .read_only(reads_only)
            .destructive(false)
            .idempotent(true)
            .open_world(false);
        Tool::new(name, description, serde_json::Map::new())
            .with_input_schema::<T>()
            .with_annotations(annotations)
    }
    vec![
        tool::<Search>("search", "Search the reviewed skills, commands, lessons and memories.", true),
        tool::<Ask>(
            "ask",
            "Describe a task, and get up to three reviewed skills that fit. If none does, a new one may be drafted \
             and queued; nobody has reviewed that draft.",
            false,
        ),
        tool::<Read>("read", "Read a skill or another asset, with the revision to propose against.", true),
        tool::<Propose>(
            "propose",
            "Propose a new asset or a change to one. It waits until a person accepts it.",
            false,
        ),
        tool::<RememberRecipe>(
            "remember_recipe",
            "Save a sequence of commands that you saw work. Gives the id if it is known, and else proposes it. It runs nothing.",
            false,
        ),
        tool::<MyProposals>(
            "my_proposals",
            "Your proposals and what became of them, with the reasons for any rejection.",
            true,
        ),
    ]
}

/// `None` if there is no such tool.
pub fn call(server: &Server, generator: &str, name: &str, arguments: Value) -> Option<Result<Value>> {
    fn run<H, A: DeserializeOwned, R: Serialize>(
        open: impl FnOnce() -> Result<H>,
        arguments: Value,
        tool: impl FnOnce(&H, A) -> Result<R>,
    ) -> Result<Value> {
        let arguments = json::read(arguments)?;
        let decider = open()?;
        serde_json::to_value(tool(&decider, arguments)?).map_err(Error::bug)
    }
    let stash = || Stash::find(&server.env.reloaded(), server.stash.as_deref());
    let with_rules = || renga_review::open(stash()?, Run::Real, &Silent);
    let whole = || with_rules().map(Decider::into_proposer);
    let assets = || renga_review::open_assets(stash()?, Run::Real, &Silent);
    Some(match name {
        "search" => run(assets, arguments, |decider, Search { query, kind, limit }| {
            let query = Query {
                text: &query,
                kind: kind.map(|kind| kind.parse()).transpose()?,
                limit: limit.or(Some(search::USUAL_LIMIT)),
                ..Query::default()
            };
            Ok(serde_json::json!({ "hits": search_assets(decider, &query, false)? }))
        }),
        "ask" => run(whole, arguments, |decider, Ask { text, conversation }| {
            let thread = conversation.as_deref().map_or(Thread::New, Thread::Named);
            let model = LanguageModel::chosen(decider.env(), None)?;
            ask(decider, &Question { text: &text, thread, model: model.as_ref(), channel: Channel::Mcp })
        }),
        "read" => run(assets, arguments, |decider, Read { asset, file }| {
            read_here_or_in_catalogue(decider, &decider.stash.parse_ref(&asset)?, file.as_deref())
        }),
        "propose" => run(with_rules, arguments, |decider, arguments| {
            submit_and_apply_profile(decider, &draft(server, decider, generator, arguments)?)
        }),
        "remember_recipe" => {
            run(whole, arguments, |decider, RememberRecipe { yaml, intent, id, revises }| {
                let (preferred, revises, intent) = (id.as_deref(), revises.as_deref(), intent.as_deref());
                let request = Remembering {
                    yaml: yaml.as_bytes(),
                    preferred,
                    revises,
                    intent,
                    generator,
                    channel: Channel::Mcp,
                };
                remember_recipe(decider, &request)
            })
        }
        "my_proposals" => run(whole, arguments, |decider, MyProposals { asset, limit }| {
            let asset = asset.map(|asset| decider.stash.parse_ref(&asset)).transpose()?;
            let filter = Filter { asset, generator: Some(generator.to_owned()), ..Filter::default() };
            list_proposals(decider, &filter, Sort::Newest, limit.or(Some(search::USUAL_LIMIT)))
        }),
        _ => return None,
    })
}

fn draft(server: &Server, reader: &Reader, generator: &str, arguments: Propose) -> Result<Draft> {
    let content = match (arguments.content, arguments.edits) {
        (Some(text), None) => {
            Content::File(arguments.file, NewFile { bytes: text.into_bytes(), executable: None })
        }
        (None, Some(edits)) => Content::Edits(
            arguments.file,
            edits.into_iter().map(|edit| (edit.old_text, edit.new_text)).collect(),
        ),
        _ => {
            return Err(Error::new(
                Code::MissingRequiredArgument,
                "exactly one of `content` and `edits` is needed",
                "Give one of them.",
            ));
        }
    };
    Ok(Draft {
        base: arguments.revision,
        confidence: arguments.confidence,
        reason: arguments.reason,
        evidence: arguments.evidence.into_iter().map(Into::into).collect(),
        profile: server.profile.clone().or(arguments.profile),
        ..Draft::new(reader.stash.parse_ref(&arguments.asset)?, content, generator, Channel::Mcp)
    })
}

pub struct Server {
    pub env: Arc<Environment>,
    /// Found again for each call, so a stash that is missing at start does not end the session.
    pub stash: Option<PathBuf>,
    /// The name on this agent's proposals. Without one, the client's own is used.
    pub generator: Option<String>,
    pub profile: Option<String>,
}
