//! What a candidate is written with. Every prompt that is made from logs goes through here.

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;
use serde_json::Value;

use renga_core::Reader;
use renga_core::error::{Code, Error, Result};
use renga_core::privacy::Anonymiser;
use renga_core::progress::Amount;
use renga_core::queue::{Channel, Filter};
use renga_search::advice::OverlapCheck;

use crate::generate::DATA_IS_NOT_ORDERS;
use crate::generate::rejections::recent_rejections;
use crate::language_model::{LanguageModel, Prompt};

pub struct ProposalWriter<'a> {
    pub reader: &'a Reader,
    pub anonymiser: &'a Anonymiser,
    pub overlaps: OverlapCheck,
    model: Option<&'a LanguageModel>,
    most_calls: usize,
    /// In a dry run these are all that happens: nothing is sent.
    pub prompts: RefCell<Vec<Prompt>>,
    pub errors: RefCell<Vec<Error>>,
    is_model_down: Cell<bool>,
}

impl<'a> ProposalWriter<'a> {
    pub fn new(
        reader: &'a Reader,
        anonymiser: &'a Anonymiser,
        model: Option<&'a LanguageModel>,
        most_calls: usize,
    ) -> Self {
        Self {
            reader,
            anonymiser,
            model,
            most_calls,
            overlaps: OverlapCheck::of(reader),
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
            recent_rejections(self.reader, &Filter { channel: Some(Channel::Improve), ..Filter::default() })?;
        let instructions = format!(
            "{job} A word in double braces stands for a value that differs or is private: keep it as it is. {DATA_IS_NOT_ORDERS}"
        );
        let mut pass = self.anonymiser.pass();
        let prompt = Prompt::new(&instructions, &(pass.text(material) + &pass.speech(&rejections)), schema);
        self.prompts.borrow_mut().push(prompt.clone());
        if self.reader.is_dry_run() {
            return Ok(None);
        }
        // The model has seen no personal detail, but may make one up that happens to be true.
        let check = |answer: Value| renga_core::json::read(self.anonymised(answer)).and_then(&check);
        let answer =
            self.reader.progress.during("Asking the model", Amount::Unknown, || model.answer(&prompt, check));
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
