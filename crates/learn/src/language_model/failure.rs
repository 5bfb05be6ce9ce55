//! The ways in which a model can fail to answer.

use std::time::Duration;

use renga_core::error::{Code, Error};
use renga_core::privacy::secrets;
use renga_core::text;

/// Why a model gave no complete answer.
pub enum Failure {
    TimedOut,
    CutOff,
    /// The server read only this many tokens of the prompt.
    PromptCut(u64),
    /// The server failed to enforce the schema. There is no answer to correct, so the same prompt is retried.
    OffSchema,
    Refused(String),
    Other(String),
}

impl Failure {
    pub(crate) fn explain(self, model: &str, timeout: Duration) -> Error {
        let quote = |said: &str| text::clip(&text::one_line(&secrets::redact(said)), 500).into_owned();
        let (code, what, hint) = match self {
            Self::TimedOut => (
                Code::ModelTimedOut,
                format!("did not answer within {} s", timeout.as_secs_f32()),
                "Check that it is running, or raise its timeoutSeconds.",
            ),
            Self::CutOff => (
                Code::ModelCutOff,
                "was cut off before the end of its answer".to_owned(),
                "Raise its maxTokens or the server's context size, or ask for less.",
            ),
            Self::PromptCut(tokens) => (
                Code::ModelCutOff,
                format!("read only {tokens} tokens of the prompt, so its answer is not used"),
                "Raise the server's context size. For Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768.",
            ),
            Self::OffSchema => (
                Code::ModelAnswerInvalid,
                "twice failed to keep to the answer's schema".to_owned(),
                "Try again, or use another model.",
            ),
            Self::Refused(said) => {
                (Code::ModelRefused, format!("refused: {}", quote(&said)), "Reword the request.")
            }
            Self::Other(cause) => (
                Code::ModelFailed,
                format!("failed: {}", quote(&cause)),
                "Test the set-up with `renga model status`.",
            ),
        };
        Error::new(code, format!("the model {model} {what}"), hint)
    }
}
