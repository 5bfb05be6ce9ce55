//! Fetching and pushing the queue's ref, and nothing else, through the user's own git.

use gix::ObjectId;

use super::QUEUE_REF;
use crate::asset::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::privacy::secrets;
use crate::review::Workspace;
use crate::review::team::SYNCED_WITH;
use crate::source::Stash;
use crate::source::git::command;

/// Whatever the user has configured, a fetch takes what it names and no more.
const ONLY_WHAT_IS_NAMED: [&str; 7] = [
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--refmap=",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--no-auto-gc",
];

pub struct Remote {
    /// A remote's name, or a URL.
    name: String,
    /// Where it leads. A name that is pointed elsewhere is a new remote.
    urls: Vec<String>,
}

impl Remote {
    /// The one named, or else that of the last sync, or else `origin`, or else the only one.
    pub fn find(workspace: &Workspace, named: Option<&str>) -> Result<Self> {
        let git = &workspace.repo()?.git;
        let known: Vec<String> = git.remote_names().iter().map(ToString::to_string).collect();
        let is_usable =
            |name: &String| !name.starts_with('-') && (known.contains(name) || name.contains(['/', ':']));
        let usual = workspace.queue.note::<String>(SYNCED_WITH)?.into_iter().chain(["origin".to_owned()]);
        let mut implied = usual.filter(is_usable).chain(known.first().filter(|_| known.len() == 1).cloned());
        let name = named.map(str::to_owned).or_else(|| implied.next());
        let Some(name) = name.filter(is_usable) else {
            let message = match named {
                Some(name) => format!("this repository has no remote `{}`", one_line(name)),
                None if known.is_empty() => "this repository has no remote".to_owned(),
                None => "this repository has several remotes, and none is `origin`".to_owned(),
            };
            let hint = if known.is_empty() {
                "Add one with `git remote add origin URL`.".to_owned()
            } else {
                format!("Name one of: {}.", known.join(", "))
            };
            return Err(Error::usage(message, hint));
        };
        let config = git.config_snapshot();
        let urls = ["url", "pushurl"]
            .iter()
            .filter_map(|key| config.string(format!("remote.{name}.{key}").as_str()));
        Ok(Self { urls: urls.map(|url| url.to_string()).collect(), name })
    }

    /// A URL may hold a password.
    pub fn shown_name(&self) -> String {
        secrets::redact(&self.name)
    }

    /// Where git keeps what it knows of the remote's branches.
    pub fn tracking_prefix(&self) -> String {
        format!("refs/remotes/{}/", if self.urls.is_empty() { "origin" } else { &self.name })
    }

    pub fn note_name(&self, stash: &Stash) -> String {
        format!("remote {}", Digest::of_parts(self.urls.iter().chain([&self.name, &stash.key()])))
    }

    /// The remote's queue, if it has one. A dry run takes its objects but moves no ref.
    pub fn fetch(&self, workspace: &Workspace) -> Result<Option<ObjectId>> {
        let (repo, dir) = (workspace.repo()?, workspace.stash.workdir());
        let fetch = |refspec: &str| {
            let output = command::output(
                command::git(dir, &["fetch"]).args(ONLY_WHAT_IS_NAMED).args(["--", &self.name, refspec]),
            )?;
            match output.status.success() {
                true => Ok(true),
                false if String::from_utf8_lossy(&output.stderr).contains("couldn't find remote ref") => {
                    Ok(false)
                }
                false => Err(command::failure("fetch", &output)),
            }
        };
        if !workspace.is_dry_run() {
            return if fetch(&format!("+{QUEUE_REF}:{QUEUE_REF}"))? { repo.tip(QUEUE_REF) } else { Ok(None) };
        }
        let listing = command::run(dir, &["ls-remote", "--", &self.name, QUEUE_REF])?;
        let tip = command::tip_in(&listing, QUEUE_REF);
        if tip.is_some() && tip != repo.tip(QUEUE_REF)? {
            fetch(QUEUE_REF)?;
        }
        Ok(tip)
    }

    /// Fetches more of the history of `commits`, if the remote has it.
    pub fn deepen(&self, workspace: &Workspace, depth: &str, commits: [ObjectId; 2]) -> Result<()> {
        let mut git = command::git(workspace.stash.workdir(), &["fetch", depth]);
        command::output(
            git.args(ONLY_WHAT_IS_NAMED)
                .args(["--", &self.name])
                .args(commits.map(|commit| commit.to_string())),
        )
        .map(drop)
    }

    /// Moves the remote's ref to `commit`, unless it has moved from `expected`. No branch goes, so the
    /// project's pre-push hook has nothing to check.
    pub fn push(&self, workspace: &Workspace, commit: ObjectId, expected: Option<ObjectId>) -> Result<()> {
        let mut push = command::git(
            workspace.stash.workdir(),
            &["push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"],
        );
        push.args(command::swap(&self.name, QUEUE_REF, expected, commit));
        command::finish(push)?;
        workspace.repo()?.set_tip(QUEUE_REF, commit)
    }
}
