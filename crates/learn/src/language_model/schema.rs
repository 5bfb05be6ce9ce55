//! JSON schemas in the strict subset that every back end takes.

use serde_json::{Map, Value, json};

/// An object that has all of `fields` and no others.
pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let properties: Map<_, _> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

pub fn text(most_characters: usize) -> Value {
    json!({ "type": "string", "maxLength": most_characters })
}

pub fn list(item: Value, least: usize, most: usize) -> Value {
    json!({ "type": "array", "items": item, "minItems": least, "maxItems": most })
}

/// A string that is one of `choices`, or any short string if there are none: an empty `enum` is invalid.
pub fn one_of(choices: &[&str]) -> Value {
    if choices.is_empty() { text(64) } else { json!({ "type": "string", "enum": choices }) }
}

pub(crate) fn or_null(schema: Value) -> Value {
    json!({ "anyOf": [{ "type": "null" }, schema] })
}

/// `schema` without its length limits. They keep a small local model from rambling until it is cut
/// off, but hosted APIs refuse them.
pub(crate) fn without_bounds(schema: &Value) -> Value {
    match schema {
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !["maxLength", "minItems", "maxItems"].contains(&key.as_str()))
            .map(|(key, value)| (key.clone(), without_bounds(value)))
            .collect(),
        Value::Array(items) => items.iter().map(without_bounds).collect(),
        other => other.clone(),
    }
}
