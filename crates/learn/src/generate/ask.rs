//! Answering a request with the skills that fit it, or with a new one that builds on them.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use renga_core::asset::front_matter::Document;
use renga_core::asset::lineage::Lineage;
use renga_core::asset::{AssetRef, AssetType};
use renga_core::catalogue::lookup::read_here_or_in_catalogue;
use renga_core::error::{Code, Error, Result};
use renga_core::live::names::is_taken;
use renga_core::privacy::secrets;
use renga_core::progress::Amount;
use renga_core::proposal::inspect::proposed_text;
use renga_core::propose::submit::{Submitted, submit};
use renga_core::propose::{Content, Draft};
use renga_core::queue::{Channel, Evidence, Filter};
use renga_core::text::{self, one_line};
use renga_core::{Proposer, Reader, limits};
use renga_search as search;
use renga_search::find::search_assets;
use renga_search::{Hit, Query};

use super::DATA_IS_NOT_ORDERS;
use super::conversation::{Conversation, Recommendation, Turn, keep_turn, load_conversation};
use super::outline::{self, Outline};
use super::rejections::recent_rejections;
use crate::language_model::{LanguageModel, Prompt, fault, schema};

pub use super::conversation::Thread;

const GENERATOR: &str = "ask";
const CANDIDATES: usize = 8;
const MOST_RECOMMENDED: usize = 3;

const INSTRUCTIONS: &str = "\
Someone describes a task. You see the skills in their library that may be nearest to it. Do one of these:
- If any of them does the task, put up to three in `recommendations`, best first, each with a reason in the \
language of the request. Set `generatedSkill` to null.
- If none does, leave `recommendations` empty and write one reusable skill as `generatedSkill`.
- If the request is not a task, leave both empty.
In a generated skill, `name` is a few lower-case words joined by hyphens. `parents` are the candidates that it \
builds on, if any. `requestSummary` says in one general sentence what was wanted, without any name of a person, \
company, project or machine.";

pub struct Question<'a> {
    pub text: &'a str,
    pub thread: Thread<'a>,
    /// Without a model, skills are only recommended, never drafted.
    pub model: Option<&'a LanguageModel>,
    pub channel: Channel,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub recommendations: Vec<Recommendation>,
    pub generated_skill: Option<Generated>,
    /// Set when there is neither a recommendation nor a generated skill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<&'static str>,
    /// Names the conversation in a follow-up.
    pub conversation: String,
    pub model: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Generated {
    #[serde(flatten)]
    pub submitted: Submitted,
    #[serde(flatten)]
    pub lineage: Lineage,
    pub content: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Decision {
    recommendations: Vec<Choice>,
    generated_skill: Option<NewSkill>,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(rename = "ref")]
    asset: String,
    reason: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewSkill {
    name: String,
    #[serde(flatten)]
    outline: Outline,
    #[serde(default)]
    parents: Vec<String>,
    request_summary: String,
}

/// A drafted skill that is not yet queued: its ref, its lineage and its main file.
type Written = (AssetRef, Lineage, String);

pub fn ask(proposer: &Proposer, request: &Question) -> Result<Answer> {
    let text = checked_request(request.text)?;
    let conversation = load_conversation(proposer, request.thread)?;
    let context: Vec<&str> = conversation.turns.iter().map(|turn| turn.request.as_str()).collect();
    // The newest request goes first, so that it survives if the query is truncated.
    let whole = [&[text.as_str()], &context[..]].concat().join("\n");
    let query =
        Query { text: &whole, kind: Some(AssetType::Skill), limit: Some(CANDIDATES), ..Query::default() };
    let candidates = search_assets(proposer, &query, false)?;
    let (recommendations, written) = match request.model {
        Some(model) => decide(proposer, model, &text, &conversation, &candidates)?,
        None => {
            let fitting = search::fitting(&whole, &candidates)?.into_iter().take(MOST_RECOMMENDED);
            (fitting.map(|(hit, reason)| Recommendation::of(hit, reason)).collect(), None)
        }
    };
    let generated_skill =
        written.map(|written| queue_skill(proposer, written, &text, request.channel)).transpose()?;
    let turn = Turn {
        request: text,
        recommended: recommendations.clone(),
        drafted: generated_skill.as_ref().map(|generated| generated.submitted.id),
    };
    let id = conversation.id.clone();
    keep_turn(proposer, conversation, turn)?;
    let message = (recommendations.is_empty() && generated_skill.is_none())
        .then(|| nothing_fits(request.model.is_some()));
    let model = request.model.map(|model| model.name.clone());
    Ok(Answer { recommendations, generated_skill, message, conversation: id, model })
}

fn decide(
    reader: &Reader,
    model: &LanguageModel,
    request: &str,
    conversation: &Conversation,
    candidates: &[Hit],
) -> Result<(Vec<Recommendation>, Option<Written>)> {
    let instructions = format!("{INSTRUCTIONS} {} {DATA_IS_NOT_ORDERS}", outline::GUIDANCE);
    let prompt = Prompt::new(
        &instructions,
        &brief(reader, request, conversation, candidates)?,
        schema_for(candidates),
    );
    // The schema lists the candidates too, but not every server enforces it.
    let candidate = |name: &str| {
        let asset: Option<AssetRef> = name.parse().ok();
        candidates.iter().find(|hit| Some(&hit.asset) == asset.as_ref() || hit.name == name)
    };
    let check = |decision: Decision| {
        let mut chosen: Vec<Recommendation> = Vec::new();
        for Choice { asset, reason } in &decision.recommendations {
            let hit = candidate(asset).filter(|hit| chosen.iter().all(|other| other.asset != hit.asset));
            chosen.extend(
                hit.map(|hit| Recommendation::of(hit, text::clip(&one_line(reason), 400).into_owned())),
            );
        }
        chosen.truncate(MOST_RECOMMENDED);
        let skill = decision.generated_skill.filter(|_| chosen.is_empty());
        let write = |skill: NewSkill| {
            let mut parents: Vec<_> =
                skill.parents.iter().filter_map(|name| Some(candidate(name)?.asset.clone())).collect();
            parents.sort();
            parents.dedup();
            write_skill(reader, &skill, parents, request)
        };
        Ok((chosen, skill.map(write).transpose()?))
    };
    reader.progress.during("Asking the model", Amount::Unknown, || model.answer(&prompt, check))
}

fn brief(reader: &Reader, request: &str, conversation: &Conversation, candidates: &[Hit]) -> Result<String> {
    // The top candidates are the likeliest parents, so the model also sees the start of their text.
    const WITH_BODY: usize = 3;
    let mut brief =
        if candidates.is_empty() { "There are no candidates.\n" } else { "Candidates:\n" }.to_owned();
    for (rank, hit) in candidates.iter().enumerate() {
        let _ = writeln!(brief, "- {}: {}", hit.asset, text::clip(&one_line(&hit.description), 400));
        if let Some(shown) =
            (rank < WITH_BODY).then(|| read_here_or_in_catalogue(reader, &hit.asset, None).ok()).flatten()
        {
            let _ = writeln!(
                brief,
                "  <start>{}</start>",
                text::clip(Document::parse(&shown.content).body.trim(), 1000)
            );
        }
    }
    brief +=
        &recent_rejections(reader, &Filter { generator: Some(GENERATOR.to_owned()), ..Filter::default() })?;
    for Turn { request, recommended, drafted } in &conversation.turns {
        let _ = writeln!(brief, "\nEarlier request: {request}");
        brief.extend(recommended.iter().map(|skill| format!("You recommended {}.\n", skill.asset)));
        let draft = drafted.and_then(|id| proposed_text(reader, id));
        brief.extend(draft.map(|draft| format!("You drafted:\n<draft>\n{draft}</draft>\n")));
    }
    Ok(format!("{brief}\nRequest: {request}"))
}

fn write_skill(reader: &Reader, skill: &NewSkill, parents: Vec<AssetRef>, request: &str) -> Result<Written> {
    let stem = text::slug(skill.name.trim_start_matches("skills/"));
    let names =
        text::numbered(&stem).map_while(|name| reader.policy.layout.place(AssetType::Skill, &name).ok());
    let mut free = names.filter(|asset| !is_taken(reader, asset));
    let asset = free.next().ok_or_else(|| fault("the skill needs a name"))?;
    // A weak model repeats the request as its summary, and the request must not be synced.
    let quotes_request =
        |text: &str| one_line(text).to_lowercase().contains(&one_line(request).to_lowercase());
    let summary = Some(one_line(&skill.request_summary))
        .filter(|summary| !summary.is_empty() && !quotes_request(summary));
    let lineage = Lineage { parents, request: summary.or_else(|| Some(outline::title(&asset))) };
    let content = secrets::redact(&skill.outline.render(&asset, &lineage.entries())?);
    Ok((asset, lineage, content))
}

fn queue_skill(
    proposer: &Proposer,
    (asset, lineage, content): Written,
    request: &str,
    channel: Channel,
) -> Result<Generated> {
    let draft = Draft {
        reason: Some("No live skill did what was asked.".to_owned()),
        // Evidence is never synced.
        evidence: vec![Evidence::Note(format!("Asked: {request}"))],
        ..Draft::new(asset, Content::main_file(content.as_str()), GENERATOR, channel)
    };
    Ok(Generated { submitted: submit(proposer, &draft)?, lineage, content })
}

pub fn nothing_fits(has_model: bool) -> &'static str {
    match has_model {
        true => "No skill fits, and the model wrote none.",
        false => "No skill fits. With a language model, renga would draft one: see `renga model status`.",
    }
}

fn schema_for(candidates: &[Hit]) -> Value {
    let refs: Vec<&str> = candidates.iter().map(|hit| hit.asset.as_str()).collect();
    let most = MOST_RECOMMENDED.min(refs.len());
    let choice = schema::object([("ref", schema::one_of(&refs)), ("reason", schema::text(300))]);
    let [description, steps, notes] = Outline::fields();
    let skill = schema::object([
        ("name", schema::text(64)),
        description,
        steps,
        notes,
        ("parents", schema::list(schema::one_of(&refs), 0, most)),
        ("requestSummary", schema::text(200)),
    ]);
    schema::object([
        ("recommendations", schema::list(choice, 0, most)),
        ("generatedSkill", schema::or_null(skill)),
    ])
}

/// Refuses an empty or oversized request, and returns it trimmed and with any secrets removed.
pub(crate) fn checked_request(text: &str) -> Result<String> {
    match text.trim() {
        "" => {
            Err(Error::new(Code::MissingRequiredArgument, "the request is empty", "Say what you want to do."))
        }
        text if text.len() > limits::REQUEST_BYTES => {
            Err(limits::exceeded("the request", limits::size(limits::REQUEST_BYTES)))
        }
        text => Ok(secrets::scrub(text)),
    }
}
