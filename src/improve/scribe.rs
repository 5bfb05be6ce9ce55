//! What a candidate is written with. Every prompt that is made from logs goes through here.

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::error::{Code, Error, Result};
use crate::base::progress::Amount;
use crate::generate::DATA_IS_NOT_ORDERS;
use crate::model::language::{LanguageModel, Prompt};
use crate::privacy::Anonymiser;
use crate::queue::{Channel, Filter};
use crate::review::Workspace;

pub struct Scribe<'a> {
    pub workspace: &'a Workspace,
    pub anonymiser: &'a Anonymiser,
    model: Option<&'a LanguageModel>,
    most_calls: usize,
    /// In a dry run these are all that happens: nothing is sent.
    pub prompts: RefCell<Vec<Prompt>>,
    pub errors: RefCell<Vec<Error>>,
    is_model_down: Cell<bool>,
}

impl<'a> Scribe<'a> {
    pub fn new(
        workspace: &'a Workspace,
        anonymiser: &'a Anonymiser,
        model: Option<&'a LanguageModel>,
        most_calls: usize,
    ) -> Self {
        Self {
            workspace,
            anonymiser,
            model,
            most_calls,
            prompts: RefCell::default(),
            errors: RefCell::default(),
            is_model_down: false.into(),
        }
    }

    /// `None` if there is no model, no call left for an answer and its repair, or no usable answer.
    pub fn ask<T: DeserializeOwned, R>(
        &self,
        job: &str,
        material: &str,
        schema: Value,
        check: impl Fn(T) -> Result<R>,
    ) -> Result<Option<R>> {
        let has_calls =
            |model: &&LanguageModel| model.calls().max(self.prompts.borrow().len()) + 2 <= self.most_calls;
        let Some(model) = self.model.filter(has_calls).filter(|_| !self.is_model_down.get()) else {
            return Ok(None);
        };
        let rejections =
            self.workspace.rejections(&Filter { channel: Some(Channel::Improve), ..Filter::default() })?;
        let instructions = format!(
            "{job} A word in double braces stands for a value that differs or is private: keep it as it is. {DATA_IS_NOT_ORDERS}"
        );
        let mut pass = self.anonymiser.pass();
        let prompt = Prompt::new(&instructions, &(pass.text(material) + &pass.speech(&rejections)), schema);
        self.prompts.borrow_mut().push(prompt.clone());
        if self.workspace.is_dry_run() {
            return Ok(None);
        }
        // The model has seen no personal detail, but may make one up that happens to be true.
        let check = |answer: Value| crate::base::json::read(self.anonymised(answer)).and_then(&check);
        let answer = self
            .workspace
            .progress
            .during("Asking the model", Amount::Unknown, || model.answer(&prompt, check));
        Ok(answer
            .map_err(|error| {
                self.is_model_down.set(matches!(error.code, Code::ModelFailed | Code::ModelTimedOut));
                self.errors.borrow_mut().push(error);
            })
            .ok())
    }

    fn anonymised(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.anonymiser.pass().text(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.anonymised(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, field)| (key, self.anonymised(field))).collect()
            }
            other => other,
        }
    }
}
