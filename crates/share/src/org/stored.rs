//! JSON files that carry a format version, since other releases of renga read them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use renga_core::asset::File;
use renga_core::error::Result;
use renga_core::queue::format::{self, FIRST_FORMAT};
use renga_core::{json, text};

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: i64,
    #[serde(flatten)]
    content: T,
}

pub fn to_file(content: &impl Serialize) -> File {
    let mut bytes = serde_json::to_vec_pretty(&Versioned { format: FIRST_FORMAT.into(), content })
        .expect("keys are text");
    bytes.push(b'\n');
    File::new(bytes, false)
}

pub fn parse<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    let text = text::decode(bytes);
    format::require_known(name, format::stated_in(&text).map_err(|error| error.at(name))?)?;
    json::parse_line(&text).map_err(|error| error.at(name))
}
