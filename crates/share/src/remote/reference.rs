//! One ref of a remote: asking where it is, fetching it, and moving it unless someone else has.

use std::path::Path;
use std::process::Command;

use gix::ObjectId;
use renga_core::error::{Code, Error, Result};
use renga_core::git::command;
use renga_core::limits;
use renga_core::privacy::secrets;
use renga_core::system::process;
use renga_core::text::one_line;

/// Options that make a fetch take only what it names, whatever the user has configured.
const ONLY_WHAT_IS_NAMED: [&str; 7] = [
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--refmap=",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--no-auto-gc",
];

/// Where git runs.
#[derive(Clone, Copy)]
pub enum Session<'a> {
    /// In the user's working tree. Git may ask for a password, and may take its time.
    User(&'a Path),
    /// In a bare scratch repository. Nobody may be there to type a password, and one remote that hangs
    /// must not hold up the rest.
    Scratch(&'a Path),
}

pub struct RemoteRef<'a> {
    pub session: Session<'a>,
    /// A remote's name, or a URL.
    pub remote: &'a str,
    /// The ref's full name, such as `refs/heads/main`.
    pub name: &'a str,
}

impl RemoteRef<'_> {
    /// The commit that the ref points to on the remote, if it exists. Nothing is fetched.
    pub fn tip(&self) -> Result<Option<ObjectId>> {
        let listing = self.run(self.git(&["ls-remote", "--", self.remote, self.name]))?;
        let mut refs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs.find(|(_, name)| *name == self.name).and_then(|(id, _)| id.parse().ok()))
    }

    /// The command that fetches what `wanted` names: refspecs or commits.
    pub(crate) fn fetch_command(&self, options: &[&str], wanted: &[String]) -> Command {
        let mut git = self.git(&["fetch"]);
        git.args(ONLY_WHAT_IS_NAMED).args(options).args(["--", self.remote]).args(wanted);
        git
    }

    /// Moves the ref to `commit`, unless it has moved from `expected`. It is not one of the
    /// project's branches, so the pre-push hook is skipped.
    pub fn swap(&self, expected: Option<ObjectId>, commit: ObjectId) -> Result<()> {
        let lease = format!(
            "--force-with-lease={}:{}",
            self.name,
            expected.map(|id| id.to_string()).unwrap_or_default()
        );
        let mut git = self.git(&[
            "push",
            "--quiet",
            "--no-verify",
            "--no-follow-tags",
            "--recurse-submodules=no",
            &lease,
        ]);
        git.args(matches!(self.session, Session::Scratch(_)).then_some("--no-signed"));
        git.args(["--", self.remote, &format!("{commit}:{}", self.name)]);
        self.run(git).map(drop)
    }

    pub fn git(&self, arguments: &[&str]) -> Command {
        let (Session::User(dir) | Session::Scratch(dir)) = self.session;
        let mut git = command::git(dir, arguments);
        if let Session::Scratch(_) = self.session {
            git.env("GIT_DIR", ".").env("GIT_TERMINAL_PROMPT", "0");
        }
        git
    }

    /// Runs a git command and returns its stdout. In a scratch session it has a time limit.
    pub fn run(&self, mut git: Command) -> Result<String> {
        if let Session::User(_) = self.session {
            return command::finish(git);
        }
        let failed = |cause: &str| {
            Error::new(
                Code::GitFailed,
                format!("cannot use {}: {}", secrets::redact(self.remote), one_line(cause)),
                "See that `git ls-remote` works on it with no prompt, then run the command again.",
            )
        };
        let finished =
            process::run(&mut git, &[], limits::REMOTE_WAIT).map_err(|error| failed(&error.to_string()))?;
        match finished.status {
            None => Err(failed("it did not answer in time")),
            Some(status) if status.success() => Ok(finished.stdout),
            Some(_) => Err(failed(&finished.stderr)),
        }
    }
}
