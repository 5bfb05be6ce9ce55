//! The two settings files: the stash's committed policy, and a person's own settings.

mod environment;
mod file;
mod personal;
mod policy;

use serde::de::DeserializeOwned;

use crate::error::{Code, Error, Result, suggest_field};
use crate::text::{self, LineIndex};

pub use self::environment::Environment;
pub use self::file::{SettingsFile, toml_table};
pub use self::personal::{Api, Membership, Mode, Model, Origin, Personal};
pub use self::policy::{
    Hub, NEEDS_THIS_RELEASE, POLICY_FILE, POLICY_TEMPLATE, Policy, Profile, Trusted, matches_any,
};

fn parse<T: DeserializeOwned>(bytes: &[u8], name: &str) -> Result<T> {
    let text = text::decode(bytes);
    toml_edit::de::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| LineIndex::new(&text).line_of(span.start));
        let (message, hint) = suggest_field(error.message()).unwrap_or_else(|| {
            (
                error.message().trim().to_owned(),
                "Correct that line; config.example.toml shows every key.".to_owned(),
            )
        });
        Error::new(Code::InvalidConfigFile, format!("{name}:{line}: {message}"), hint)
    })
}
