//! The hooks and permission rules that only Claude Code has.

use serde_json::{Value, json};

use renga_core::error::Result;
use renga_core::settings::SettingsFile;

use super::json::Document;
use super::launch::Launch;
use super::options::ConnectOptions;
use super::receipt::Found;
use super::target::Target;

/// Permission rules that make Claude Code ask before a command that writes or shares skills, runs a recipe or
/// decides for a person. The last three catch flags placed before the verb, which would evade a prefix match.
const ASK_FIRST: [&str; 27] = [
    "Bash(renga proposal accept:*)",
    "Bash(renga proposal revert:*)",
    "Bash(renga proposal reject:*)",
    "Bash(renga proposal edit:*)",
    "Bash(renga proposal reopen:*)",
    "Bash(renga proposal drain:*)",
    "Bash(renga proposal capture:*)",
    "Bash(renga proposal purge:*)",
    "Bash(renga proposal restore:*)",
    "Bash(renga review:*)",
    "Bash(renga remember:*)",
    "Bash(renga import:*)",
    "Bash(renga improve:*)",
    "Bash(renga init:*)",
    "Bash(renga migrate:*)",
    "Bash(renga connect:*)",
    "Bash(renga sync:*)",
    "Bash(renga install:*)",
    "Bash(renga publish:*)",
    "Bash(renga org:*)",
    "Bash(renga hub:*)",
    "Bash(renga serve:*)",
    "Bash(renga recipe run:*)",
    "Bash(renga recipe verify:*)",
    "Bash(renga -*)",
    "Bash(renga recipe -*)",
    "Bash(renga proposal -*)",
];

pub(crate) fn edit_settings(
    file: &mut SettingsFile,
    target: &Target,
    request: ConnectOptions,
    found: &mut Found,
) -> Result<()> {
    let stays = !request.remove;
    file.edit(|text| {
        Document::edit(text, found, |document| {
            set_hook(document, target, "SessionStart", None, stays)?;
            set_hook(document, target, "PreToolUse", Some("Edit|Write"), stays && request.guard)?;
            set_rules(document, stays)
        })
    })
}

fn hook(launch: &Launch) -> Value {
    json!({ "type": "command", "command": launch.hook_command(), "timeout": 10 })
}

/// Adds, updates or removes renga's hook for `event`. A hook that the user has edited counts as
/// present, and is never removed.
fn set_hook(
    document: &mut Document,
    target: &Target,
    event: &str,
    matcher: Option<&str>,
    is_wanted: bool,
) -> Result<(), String> {
    let group_of = |launch: &Launch| match matcher {
        Some(matcher) => json!({ "matcher": matcher, "hooks": [hook(launch)] }),
        None => json!({ "hooks": [hook(launch)] }),
    };
    let mut is_there = false;
    for (number, group) in document.items(&["hooks", event]).iter().enumerate().rev() {
        for (position, old) in
            group["hooks"].as_array().into_iter().flat_map(|hooks| hooks.iter().enumerate().rev())
        {
            let Some(launch) = old["command"].as_str().and_then(Launch::of_hook) else { continue };
            let place = ["hooks", event, &number.to_string(), "hooks", &position.to_string(), "command"];
            let is_as_written = *old == hook(&launch)
                && group["matcher"].as_str() == matcher
                && target.could_have_named(&launch.program);
            if is_wanted && is_as_written {
                document.set(&place, &target.repointed(&launch).hook_command().into())?;
            } else if is_as_written && target.is_served_by(&launch) {
                document.remove(&place[..if *group == group_of(&launch) { 3 } else { 5 }]);
            }
            is_there |= is_as_written || launch.stash == target.launch.stash;
        }
    }
    if is_wanted && !is_there {
        document.push(&["hooks", event], &group_of(&target.launch))?;
    }
    Ok(())
}

/// Adds or removes the [`ASK_FIRST`] rules as a block. The block counts as present only if its last rule is,
/// so an identical rule that the user already had is kept. Rules that a present block lacks are added.
fn set_rules(document: &mut Document, are_wanted: bool) -> Result<(), String> {
    let place = ["permissions", "ask"];
    let position =
        |document: &Document, rule: &str| document.items(&place).iter().rposition(|item| item == rule);
    let is_there = ASK_FIRST.last().is_some_and(|rule| position(document, rule).is_some());
    for rule in ASK_FIRST {
        match position(document, rule).filter(|_| is_there) {
            None if are_wanted => document.push(&place, &rule.into())?,
            Some(index) if !are_wanted => document.remove(&[place[0], place[1], &index.to_string()]),
            _ => {}
        }
    }
    Ok(())
}
