//! Making a hub, and telling it who the members are.

use std::fs;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::{ANONYMOUS, command};
use renga_core::settings::POLICY_FILE;
use renga_core::stash::Stash;
use renga_core::text::one_line;
use renga_core::{Environment, Run};

use super::copy::{Copy, ID_KEY, LEDGER_KEY, git_anonymously, setting};
use super::ledger::Ledger;
use crate::org::member::join::clone;
use crate::org::privacy::{Vouch, address, require_private};

/// A new catalogue's policy file. It has only comments, so that any key or table can be appended.
const POLICY: &str = "\
# This stash is an organisation's catalogue, and this file is its policy.
#
# [hub]
# minContributors = 1   # how many people must send a skill before it is proposed
#
# Curators review every text until a profile named `hub` sets autoAccept. A text's confidence is
# 0.5 from one contributor, 0.75 from two and 0.875 from three.
";

/// Makes `dir` a working copy, and gives both repositories their first commit if they have none.
/// Run again, or on another machine, it changes nothing in them.
pub fn init(
    env: &Environment,
    dir: &Path,
    catalogue: &str,
    ledger: &str,
    run: Run,
    vouch: Vouch,
) -> Result<PathBuf> {
    let (catalogue, ledger_url, now) = (address(catalogue)?, address(ledger)?, env.now()?);
    if catalogue == ledger_url {
        return Err(Error::usage("the ledger is the catalogue", "Make a private repository for the ledger."));
    }
    require_private("ledger", &ledger_url, vouch)?;
    let mut ledger = Ledger::fetch(&ledger_url)?;
    let dir = std::path::absolute(dir).cannot("find", dir)?;
    let is_empty = fs::read_dir(&dir).map_or(true, |mut entries| entries.next().is_none());
    let origin = dir.join(".git").exists().then(|| setting(&dir, "remote.origin.url")).flatten();
    if !is_empty && origin.and_then(|url| address(&url).ok()).as_ref() != Some(&catalogue) {
        let message = format!("{} is neither empty nor a clone of the catalogue", dir.display());
        return Err(Error::usage(message, "Name a new folder with --stash DIR."));
    }
    if run == Run::Dry {
        return Ok(dir);
    }
    if is_empty {
        clone(&catalogue, &dir, &[])?;
    }
    let id = setting(&dir, ID_KEY).unwrap_or_else(|| Uuid::new_v4().to_string());
    // Commits that a curator makes in this copy are anonymous too.
    let identity = [("user.name", ANONYMOUS.0), ("user.email", ANONYMOUS.1), ("commit.gpgsign", "false")];
    for (key, value) in [(LEDGER_KEY, ledger_url.as_str()), (ID_KEY, &id)].into_iter().chain(identity) {
        command::run(&dir, &["config", "--local", key, value])?;
    }
    if command::run(&dir, &["cat-file", "-e", &format!("HEAD:{POLICY_FILE}")]).is_err() {
        if !dir.join(POLICY_FILE).exists() {
            fs::write(dir.join(POLICY_FILE), POLICY).cannot("write", dir.join(POLICY_FILE))?;
        }
        command::run(&dir, &["add", POLICY_FILE])?;
        let commit = ["commit", "--quiet", "--no-verify", "-m", "Start the catalogue", "--only", POLICY_FILE];
        command::finish(git_anonymously(&dir, &commit, now))?;
    }
    if command::run(&dir, &["cat-file", "-e", &format!("@{{upstream}}:{POLICY_FILE}")]).is_err() {
        command::run(&dir, &["push", "--quiet", "--set-upstream", "origin", "HEAD"])?;
    }
    ledger.save("Start the ledger", now).map(|()| dir)
}

/// Adds a member, or moves an existing one to another outbox. Returns the outbox's address as stored.
pub fn add_member(stash: Stash, name: &str, outbox: &str, run: Run, vouch: Vouch) -> Result<String> {
    let (copy, outbox, name) = (Copy::open(stash)?, address(outbox)?, one_line(name));
    if name.is_empty() || [&copy.catalogue, &copy.ledger].contains(&&outbox) {
        return Err(Error::usage("a member needs a name, and an outbox of their own", "Give both."));
    }
    require_private("outbox", &outbox, vouch)?;
    let mut ledger = Ledger::fetch(&copy.ledger)?;
    let members = &mut ledger.people.members;
    if let Some((other, _)) =
        members.iter().find(|(other, member)| member.outbox == outbox && **other != name)
    {
        let message = format!("that outbox is {other}'s already");
        return Err(Error::new(Code::ResourceAlreadyExists, message, "Each member has one of their own."));
    }
    members.entry(name).or_default().outbox.clone_from(&outbox);
    if run == Run::Real {
        ledger.save("Add a member", copy.stash.env.now()?)?;
    }
    Ok(outbox)
}

/// Removes a member, so that their outbox is no longer read. What they have published stays.
pub fn remove_member(stash: Stash, name: &str, run: Run) -> Result<()> {
    let copy = Copy::open(stash)?;
    let mut ledger = Ledger::fetch(&copy.ledger)?;
    if ledger.people.members.remove(name).is_none() {
        return Err(Error::usage(
            format!("`{}` is not a member", one_line(name)),
            "The ledger's members.json lists them.",
        ));
    }
    if run == Run::Real { ledger.save("Remove a member", copy.stash.env.now()?) } else { Ok(()) }
}
