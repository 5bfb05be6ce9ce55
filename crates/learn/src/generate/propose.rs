//! A model drafts one named asset, or revises it if it is live.

use serde::Deserialize;

use renga_core::asset::{AssetRef, AssetType};
use renga_core::error::Result;
use renga_core::live::names::is_live;
use renga_core::live::show::show_asset;
use renga_core::progress::Amount;
use renga_core::propose::submit::{Submitted, submit};
use renga_core::propose::{Content, Draft};
use renga_core::queue::{Channel, Evidence, Filter};
use renga_core::{Proposer, limits};

use super::amendment::{self, Amendment};
use super::outline::{self, Outline};
use super::rejections::recent_rejections;
use super::{DATA_IS_NOT_ORDERS, ask};
use crate::language_model::{LanguageModel, Prompt, fault, schema};

const GENERATOR: &str = "propose";

#[derive(Deserialize)]
struct Script {
    script: String,
}

pub fn propose(
    proposer: &Proposer,
    model: &LanguageModel,
    asset: &AssetRef,
    task: &str,
) -> Result<Submitted> {
    let task = ask::checked_request(task)?;
    let input = format!("Task: {task}\n{}", recent_rejections(proposer, &Filter::on(asset))?);
    let submit = |content: Vec<u8>, base: Option<String>, reason: &str| {
        submit(
            proposer,
            &Draft {
                base,
                reason: Some(reason.to_owned()),
                evidence: vec![Evidence::Note(format!("Asked of the model {}: {task}", model.name))],
                ..Draft::new(asset.clone(), Content::main_file(content), GENERATOR, Channel::Cli)
            },
        )
    };
    let (kind, name) = (asset.kind().singular(), asset.name());
    let prompt = |job: &str, guidance: &str, input: &str, schema| {
        let instructions =
            format!("{job} the {kind} `{name}`, for coding agents. {guidance} {DATA_IS_NOT_ORDERS}");
        Prompt::new(&instructions, input, schema)
    };
    let reason = format!("A model drafted this {kind} on request.");
    proposer.progress.during("Asking the model", Amount::Unknown, || {
        match show_asset(proposer, asset, None) {
            Ok(live) if live.content.len() > limits::PROMPT_BYTES => {
                Err(limits::exceeded(format!("{asset}, as a prompt,"), limits::size(limits::PROMPT_BYTES)))
            }
            Ok(live) => {
                let input = format!("The file:\n<file>\n{}\n</file>\n\n{input}", live.content);
                model.answer(
                    &prompt("Revise", amendment::GUIDANCE, &input, Amendment::schema(1)),
                    |answer: Amendment| {
                        Ok(submit(answer.apply(&live)?, Some(live.revision.to_string()), &answer.reason))
                    },
                )?
            }
            Err(error) if is_live(proposer, asset) => Err(error),
            Err(_) if asset.kind() == AssetType::Script => {
                let schema = schema::object([("script", serde_json::json!({ "type": "string" }))]);
                let guidance = "`script` is the whole file, from its #! line.";
                let script =
                    model.answer(&prompt("Write", guidance, &input, schema), |Script { script }| {
                        Some(script)
                            .filter(|script| !script.trim().is_empty())
                            .ok_or_else(|| fault("the script is empty"))
                    })?;
                submit(format!("{}\n", script.trim()).into_bytes(), None, &reason)
            }
            Err(_) => {
                let prompt = prompt("Write", outline::GUIDANCE, &input, schema::object(Outline::fields()));
                let text = model.answer(&prompt, |outline: Outline| outline.render(asset, &[]))?;
                submit(renga_core::privacy::secrets::redact(&text).into_bytes(), None, &reason)
            }
        }
    })
}
