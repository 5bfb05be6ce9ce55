//! Answers Claude Code's hooks. On any error it prints nothing: a broken or missing stash must
//! never stop an agent's other work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use renga_core::progress::Silent;
use renga_core::proposal::listing::pending_count;
use renga_core::reach::briefing::briefing;
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{Stash, known, resolve};
use renga_core::text::{self, count, shell_word};
use renga_core::{Environment, Run, clock};
use renga_review::open;

#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    #[serde(default)]
    cwd: PathBuf,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: ToolInput,
}

#[derive(Default, Deserialize)]
struct ToolInput {
    file_path: Option<PathBuf>,
}

/// What to print for one call of the hook, if anything.
pub fn answer(env: &Arc<Environment>, input: &[u8], named_stash: Option<&Path>) -> Option<String> {
    let input: Input = serde_json::from_str(&text::decode(input)).ok()?;
    let cwd = std::path::absolute(Path::new(".").join(&input.cwd)).ok()?;
    let found = || Stash::nearest(&cwd).or_else(|| Stash::usual(env).ok()?);
    let root = named_stash.map(|dir| cwd.join(dir)).or_else(found);
    match input.hook_event_name.as_str() {
        "SessionStart" => {
            let stash = Stash::open(env, &root?).ok()?;
            known::remember(&stash);
            let is_found = found().is_some_and(|root| resolve(&root) == stash.root());
            let parts = [waiting_line(&stash, is_found), briefing(&stash).ok().flatten()];
            parts.into_iter().flatten().reduce(|start, more| format!("{start}\n\n{more}"))
        }
        "PreToolUse" if matches!(input.tool_name.as_str(), "Edit" | "Write" | "MultiEdit") => {
            let reason = refusal(env, &cwd.join(input.tool_input.file_path?), root.as_deref())?;
            let output = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
            Some(json!({ "hookSpecificOutput": output }).to_string())
        }
        _ => None,
    }
}

/// `is_found` says whether a command that names no stash finds this one from the agent's folder.
fn waiting_line(stash: &Stash, is_found: bool) -> Option<String> {
    let decider = open(stash.clone(), Run::Real, &Silent).ok()?;
    let (waiting, oldest) = (pending_count(&decider).ok()?, decider.queue.oldest_pending().ok()??);
    let pin = if is_found {
        String::new()
    } else {
        format!(" --stash {}", shell_word(&stash.root().to_string_lossy()))
    };
    Some(format!(
        "renga: {} waiting for review (oldest: {}). Tell the user once that `renga review{pin}` goes through them.",
        count(waiting, "proposal"),
        clock::age(oldest, decider.now)
    ))
}

fn refusal(env: &Arc<Environment>, file: &Path, known_root: Option<&Path>) -> Option<String> {
    let plain = gix::path::normalize(file.into(), Path::new("/"))?.into_owned();
    let real = resolve(&plain);
    guarded(env, &plain).or_else(|| guarded(env, &real)).or_else(|| {
        // The stash may reach this file through a symlink: a folder of assets, or a skill's folder.
        let stash = Stash::open(env, known_root?).ok()?;
        let bases = stash.layout().ok()?.patterns().map(|(_, pattern)| stash.root().join(pattern.base()));
        let names = Vec::from_iter(real.ancestors().filter_map(Path::file_name));
        let mut links = bases
            .flat_map(|base| Vec::from_iter(names.iter().map(|name| base.join(name)).chain([base.clone()])));
        links.find_map(|link| {
            let rest = real.strip_prefix(link.is_symlink().then(|| resolve(&link))?).ok()?;
            guarded(env, &link.iter().chain(rest).collect::<PathBuf>())
        })
    })
}

/// The reason why an agent may not write `file`, or `None` if it may.
fn guarded(env: &Arc<Environment>, file: &Path) -> Option<String> {
    if Stash::around(file).any(|(_, path)| path.eq_ignore_ascii_case(POLICY_FILE)) {
        return Some(format!(
            "{POLICY_FILE} is the review policy. Only a person changes it: tell the user what you would propose."
        ));
    }
    let (stash, asset) = Stash::holding(env, file).ok()??;
    let (asset, root) = (stash.real_asset(asset).ok()?, stash.root());
    if stash.is_outside(&asset) {
        return Some(format!(
            "{asset} is a shared asset that lives outside the stash's repository, so it takes no proposal. Tell the user what you would change."
        ));
    }
    Some(format!(
        "{asset} is a shared asset, and a person reviews each change to it. Propose yours instead: use renga's `propose` tool, \
         or write the new text elsewhere and run `renga proposal submit {} --from FILE --reason WHY --stash {}`.",
        shell_word(asset.as_str()),
        shell_word(&root.to_string_lossy()),
    ))
}
