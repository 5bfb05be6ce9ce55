use std::path::Path;

use renga_agents::hook;
use renga_core::limits;

use super::context::{Done, read_input};
use super::environment::environment;
use super::page::write_stdout;

/// Never fails: a hook's failure would get in the agent's way.
pub fn run(stash: Option<&Path>) -> Done {
    let input = read_input("-".as_ref(), limits::BATCH_BYTES).unwrap_or_default();
    if let Some(answer) = hook::answer(environment(), &input, stash.filter(|dir| !dir.as_os_str().is_empty()))
    {
        let _ = write_stdout(format!("{answer}\n").as_bytes());
    }
    Done::Wholly
}
