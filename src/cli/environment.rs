//! The environment of this process.

use std::sync::{Arc, LazyLock};

use renga_core::Environment;

/// Read once, for the whole command.
pub fn environment() -> &'static Arc<Environment> {
    static ENVIRONMENT: LazyLock<Arc<Environment>> = LazyLock::new(Environment::of_process);
    &ENVIRONMENT
}

/// For where the arguments are not parsed.
pub fn stash_in_arguments() -> Option<std::path::PathBuf> {
    let joined = std::env::args_os().find_map(|word| Some(word.to_str()?.strip_prefix("--stash=")?.into()));
    let named = std::env::args_os().skip_while(|word| word != "--stash").nth(1).or(joined);
    named
        .or_else(|| environment().raw("RENGA_STASH").map(Into::into))
        .filter(|dir| !dir.is_empty())
        .map(Into::into)
}
