//! One way to ask any language model for JSON of a given shape.

mod command;
mod endpoint;
mod failure;
mod prompt;
pub(crate) mod schema;

use std::cell::Cell;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use renga_core::error::{Code, Error, Result};
use renga_core::privacy::secrets;
use renga_core::settings::{Model, Personal};
use renga_core::{Environment, text};

use self::command::Program;
use self::endpoint::Endpoint;
use self::failure::Failure;

pub use self::prompt::{Prompt, SIGNATURE};

enum Backend {
    Endpoint(Endpoint),
    Program(Program),
}

pub struct LanguageModel {
    /// Its name in the settings.
    pub name: String,
    backend: Backend,
    pub timeout: Duration,
    calls: Cell<usize>,
}

impl LanguageModel {
    /// The model of that name in the personal settings, or else the default, if there is one.
    pub fn chosen(env: &Environment, name: Option<&str>) -> Result<Option<Self>> {
        let Personal { model, models, .. } = env.personal()?;
        let Some(name) = name.or(model.as_deref()) else {
            return Ok(None);
        };
        let misconfigured = |cause: String| {
            let message =
                format!("{}: the model `{}` {cause}", env.personal_file().display(), text::one_line(name));
            Error::new(
                Code::InvalidConfigFile,
                message,
                "Correct that file; config.example.toml shows each kind.",
            )
        };
        let model =
            models.get(name).ok_or_else(|| misconfigured("has no table under [models]".to_owned()))?;
        Ok(Some(Self {
            name: name.to_owned(),
            backend: Backend::of(env, model).map_err(misconfigured)?,
            timeout: Duration::from_secs(model.timeout_seconds.unwrap_or(180).into()),
            calls: Cell::new(0),
        }))
    }

    pub fn required(env: &Environment, name: Option<&str>) -> Result<Self> {
        Self::chosen(env, name)?
            .ok_or_else(|| Error::new(Code::ModelNotReady, "no language model is set", how_to_set_one(env)))
    }

    /// The URL or command that prompts are sent to, for display.
    pub fn place(&self) -> String {
        match &self.backend {
            Backend::Endpoint(endpoint) => endpoint.to_string(),
            Backend::Program(program) => program.to_string(),
        }
    }

    /// How many answers it has been asked for, repairs included.
    pub fn calls(&self) -> usize {
        self.calls.get()
    }

    /// Asks the model for a `T` and passes it through `check`. An answer that fails to parse, or
    /// fails `check`, is sent back once with the cause.
    pub fn answer<T: DeserializeOwned, R>(
        &self,
        prompt: &Prompt,
        check: impl Fn(T) -> Result<R>,
    ) -> Result<R> {
        let read = |answer: &str| renga_core::json::read(object_in(answer)?).and_then(&check);
        let first = self.complete(prompt)?;
        let fault = match read(&first) {
            Ok(result) => return Ok(result),
            Err(fault) => fault.message,
        };
        let input = format!(
            "{}\n\nYour last answer was:\n{}\n\nIt cannot be used: {fault}\nAnswer again, with that put right.",
            prompt.input,
            text::clip(&secrets::redact(&first), 4000),
        );
        read(&self.complete(&Prompt { input, ..prompt.clone() })?).map_err(|fault| {
            Error::new(
                Code::ModelAnswerInvalid,
                format!("the model {} twice gave an answer that cannot be used: {fault}", self.name),
                "Try again, or use a stronger model.",
            )
        })
    }

    /// Sends a trivial prompt, to check that the model answers.
    pub fn test(&self) -> Result<()> {
        #[derive(serde::Deserialize)]
        struct Reply {
            ready: bool,
        }
        let schema = schema::object([("ready", serde_json::json!({ "type": "boolean" }))]);
        let prompt = Prompt::new("This is a test of the connection.", "Reply {\"ready\": true}.", schema);
        self.answer(&prompt, |reply: Reply| Ok(reply.ready)).map(drop)
    }

    fn complete(&self, prompt: &Prompt) -> Result<String> {
        let ask = || {
            self.calls.update(|calls| calls + 1);
            match &self.backend {
                Backend::Endpoint(endpoint) => endpoint.complete(prompt, self.timeout),
                Backend::Program(program) => program.complete(prompt, self.timeout),
            }
        };
        let answer =
            ask().or_else(|failure| if matches!(failure, Failure::OffSchema) { ask() } else { Err(failure) });
        answer.map_err(|failure| failure.explain(&format!("{} ({})", self.name, self.place()), self.timeout))
    }
}

pub fn how_to_set_one(env: &Environment) -> String {
    format!(
        "To use Claude Code's, put `model = \"claude\"` and `models.claude.agent = \"claude\"` in {}; \
         config.example.toml shows the other kinds.",
        env.personal_file().display()
    )
}

impl Backend {
    fn of(env: &Environment, model: &Model) -> Result<Self, String> {
        match (
            model.endpoint.is_some() || model.api.is_some(),
            model.agent.is_some() || model.command.is_some(),
        ) {
            (true, false) => Endpoint::of(env, model).map(Self::Endpoint),
            (false, true) => Program::of(model).map(Self::Program),
            _ => Err("needs either `endpoint` or `api`, or else `agent` or `command`".to_owned()),
        }
    }
}

/// Extracts the JSON object from an answer. Servers that ignore the schema may put reasoning, prose
/// or a code fence around it.
fn object_in(answer: &str) -> Result<Value> {
    let answer = answer.trim_start();
    let said =
        answer.split_once("</think>").filter(|_| !answer.starts_with('{')).map_or(answer, |(_, rest)| rest);
    let mut values =
        serde_json::Deserializer::from_str(&said[said.find('{').unwrap_or(said.len())..]).into_iter();
    match values.next() {
        Some(Ok(object)) => Ok(object),
        Some(Err(error)) if error.is_eof() => Err(fault("its JSON is cut off before the end")),
        Some(Err(error)) => Err(fault(format!("it is not JSON: {error}"))),
        None => Err(fault("it has no JSON object")),
    }
}

/// An error that says what is wrong with an answer, worded for the model to correct it.
pub fn fault(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::ModelAnswerInvalid, cause, "")
}
