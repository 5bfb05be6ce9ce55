use std::path::Path;

use super::Done;
use super::context::read_input;
use super::output::write_stdout;
use crate::agents::hook;
use crate::base::limits;

/// Never fails: a hook's failure would get in the agent's way.
pub fn run(stash: Option<&Path>) -> Done {
    let input = read_input("-".as_ref(), limits::BATCH_BYTES).unwrap_or_default();
    if let Some(answer) = hook::answer(&input, stash.filter(|dir| !dir.as_os_str().is_empty())) {
        let _ = write_stdout(format!("{answer}\n").as_bytes());
    }
    Done::Wholly
}
