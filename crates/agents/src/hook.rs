//! Answers Claude Code's hooks. On any error it prints nothing: a broken or missing stash must
//! never stop an agent's other work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use renga_core::asset::{AssetRef, AssetType};
use renga_core::progress::Silent;
use renga_core::proposal::listing::pending_count;
use renga_core::settings::POLICY_FILE;
use renga_core::stash::{Stash, resolve, scan};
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
    let root = named_stash
        .map(|dir| cwd.join(dir))
        .or_else(|| Stash::nearest(&cwd))
        .or_else(|| env.personal().ok()?.stash.clone());
    match input.hook_event_name.as_str() {
        "SessionStart" => {
            let decider = open(Stash::open(env, &root?).ok()?, Run::Real, &Silent).ok()?;
            let (waiting, oldest) = (pending_count(&decider).ok()?, decider.queue.oldest_pending().ok()??);
            Some(format!(
                "renga: {} waiting for review (oldest: {}). Tell the user once that `renga review` goes through them.",
                count(waiting, "proposal"),
                clock::age(oldest, decider.now)
            ))
        }
        "PreToolUse" if matches!(input.tool_name.as_str(), "Edit" | "Write" | "MultiEdit") => {
            let reason = refusal(env, &cwd.join(input.tool_input.file_path?), root.as_deref())?;
            let output = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
            Some(json!({ "hookSpecificOutput": output }).to_string())
        }
        _ => None,
    }
}

fn refusal(env: &Arc<Environment>, file: &Path, known_root: Option<&Path>) -> Option<String> {
    let plain = gix::path::normalize(file.into(), Path::new("/"))?.into_owned();
    let spellings = [plain.clone(), resolve(&plain)];
    let in_its_stash = spellings.iter().find_map(|file| {
        let roots = file.ancestors().skip(1).filter(|dir| dir.join(POLICY_FILE).is_file());
        roots.filter_map(|root| guarded(env, root, file.strip_prefix(root).ok()?.to_str()?)).next()
    });
    in_its_stash.or_else(|| {
        // The stash may reach this file through a symlink: an asset type's folder, or a skill's folder.
        let (root, real) = (known_root.filter(|root| root.join(POLICY_FILE).is_file())?, &spellings[1]);
        let skills =
            real.ancestors().filter_map(|dir| Some(format!("skills/{}", dir.file_name()?.to_str()?)));
        AssetType::ALL.iter().map(|kind| kind.folder().to_owned()).chain(skills).find_map(|name| {
            let target = root.join(&name).is_symlink().then(|| resolve(&root.join(&name)))?;
            guarded(env, root, &format!("{name}/{}", real.strip_prefix(target).ok()?.to_str()?))
        })
    })
}

/// The reason why an agent may not write `path` in the stash at `root`, or `None` if it may.
fn guarded(env: &Arc<Environment>, root: &Path, path: &str) -> Option<String> {
    if path.eq_ignore_ascii_case(POLICY_FILE) {
        return Some(format!(
            "{POLICY_FILE} is the review policy. Only a person changes it: tell the user what you would propose."
        ));
    }
    let existing = AssetRef::owning(path, |folder| scan::skill_file_in(&root.join(folder)).is_some());
    let asset = existing.or_else(|| AssetRef::owning(path, |_| true))?;
    if Stash::open(env, root).is_ok_and(|stash| stash.is_outside(&asset)) {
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
