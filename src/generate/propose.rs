//! A model drafts one named asset, or revises it if it is live.

use serde::Deserialize;

use super::amendment::{self, Amendment};
use super::outline::{self, Outline};
use super::{DATA_IS_NOT_ORDERS, ask};
use crate::asset::{AssetRef, AssetType};
use crate::base::error::Result;
use crate::base::limits;
use crate::base::progress::Amount;
use crate::model::language::{LanguageModel, Prompt, fault, schema};
use crate::queue::{Channel, Filter};
use crate::review::submit::Submitted;
use crate::review::{Content, Draft, Workspace};

const GENERATOR: &str = "propose";

#[derive(Deserialize)]
struct Script {
    script: String,
}

impl Workspace {
    pub fn propose(&self, model: &LanguageModel, asset: &AssetRef, task: &str) -> Result<Submitted> {
        let task = ask::checked_request(task)?;
        let input = format!("Task: {task}\n{}", self.rejections(&Filter::on(asset))?);
        let submit = |content: Vec<u8>, base: Option<String>, reason: &str| {
            self.submit(&Draft {
                base,
                reason: Some(reason.to_owned()),
                evidence: vec![format!("Asked of the model {}: {task}", model.name)],
                ..Draft::new(asset.clone(), Content::main_file(content), GENERATOR, Channel::Cli)
            })
        };
        let (kind, name) = (asset.kind().singular(), asset.name());
        let prompt = |job: &str, guidance: &str, input: &str, schema| {
            let instructions =
                format!("{job} the {kind} `{name}`, for coding agents. {guidance} {DATA_IS_NOT_ORDERS}");
            Prompt::new(&instructions, input, schema)
        };
        let reason = format!("A model drafted this {kind} on request.");
        self.progress.during("Asking the model", Amount::Unknown, || match self.show(asset, None) {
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
            Err(error) if self.is_live(asset) => Err(error),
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
                submit(crate::privacy::secrets::redact(&text).into_bytes(), None, &reason)
            }
        })
    }
}
