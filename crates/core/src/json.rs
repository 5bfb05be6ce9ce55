//! Reading JSON that someone else wrote, with errors that name the field.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Code, Error, Result, suggest_field};
use crate::remedy::Remedy;
use crate::text;

pub fn parse_line<T: DeserializeOwned>(line: &str) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_str(line);
    if !line.trim_start().starts_with('{') {
        return Err(invalid(
            "not JSON Lines: the line is not an object",
            "Write each object whole, on a line of its own.",
        ));
    }
    if line.contains("}\r{") {
        return Err(invalid(
            "not JSON Lines: its lines end in a carriage return alone",
            "Save it with LF or CRLF.",
        ));
    }
    let value = read(&mut parser)?;
    parser.end().map(|()| value).map_err(explain)
}

/// Deserialises a value. The error for an invalid value names its field.
pub fn read<'de, T: Deserialize<'de>>(
    json: impl serde::Deserializer<'de, Error = serde_json::Error>,
) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        let field = text::one_line(&error.path().to_string());
        let is_about_a_value = error.inner().to_string().starts_with("invalid");
        let error = explain(error.into_inner());
        if is_about_a_value { error.at(format!("`{field}`")) } else { error }
    })
}

fn explain(error: serde_json::Error) -> Error {
    let message = error.to_string();
    let cause: String =
        message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).chars().take(400).collect();
    match suggest_field(&cause) {
        Some((message, hint)) => invalid(text::one_line(&message), hint),
        None if error.is_data() => invalid(text::one_line(&cause), "Correct that field."),
        None => invalid(
            format!("not JSON: {cause} at column {}", error.column()),
            "Write each object whole, on one line.",
        ),
    }
}

pub fn invalid(message: impl std::fmt::Display, hint: impl Into<Remedy>) -> Error {
    Error::new(Code::InvalidProposal, message, hint)
}
