//! What a model is sent.

use serde::Serialize;
use serde_json::Value;

use renga_core::privacy::secrets;

/// Starts all instructions, so that a log of one of renga's own calls is never taken for a person's work.
pub const SIGNATURE: &str = "You are answering the program renga, not a person.";

#[derive(Clone, Debug, Serialize)]
pub struct Prompt {
    pub instructions: String,
    pub input: String,
    pub schema: Value,
}

impl Prompt {
    /// Builds a prompt. Secrets in `input` are redacted here, so that no caller can forget to.
    pub fn new(instructions: &str, input: &str, schema: Value) -> Self {
        let instructions =
            format!("{SIGNATURE} Reply with one JSON object and nothing else.\n\n{instructions}");
        Self { instructions, input: secrets::redact(input), schema }
    }
}
