//! The repository's `pre-commit` and `commit-msg` hooks, run on the commit that would be made.
//!
//! They run in a scratch checkout of that commit. So they see the new files, which are not live
//! yet, and whatever they rewrite is thrown away.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use gix::ObjectId;

use renga_core::error::{Code, Error, IoContext, Result};
use renga_core::git::{Repo, command};
use renga_core::limits;
use renga_core::remedy::Remedy;
use renga_core::system::process;
use renga_core::text::{self, hidden};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hooks {
    #[default]
    Run,
    /// Only on a person's `--no-verify`.
    Skip,
}

pub struct Installed {
    pre_commit: Option<PathBuf>,
    commit_msg: Option<PathBuf>,
}

/// What is about to be committed. Its trees and blobs are stored already.
pub struct Candidate<'a> {
    pub branch: &'a str,
    pub tree: ObjectId,
    pub paths: Vec<&'a str>,
    pub message: &'a str,
}

impl Installed {
    /// `None` if the repository has neither hook.
    pub fn find(repo: &Repo) -> Option<Self> {
        let named = repo.git.config_snapshot().trusted_path("core.hooksPath").ok().flatten();
        let dir =
            named.map_or_else(|| repo.stash.common_dir().join("hooks"), |dir| repo.stash.workdir().join(dir));
        let hook = |name: &str| {
            Some(dir.join(name)).filter(|hook| rustix::fs::access(hook, rustix::fs::Access::EXEC_OK).is_ok())
        };
        let (pre_commit, commit_msg) = (hook("pre-commit"), hook("commit-msg"));
        (pre_commit.is_some() || commit_msg.is_some()).then_some(Self { pre_commit, commit_msg })
    }

    /// Returns the message, which `commit-msg` may have added to. `parent` is a folder to work in.
    pub fn run(&self, repo: &Repo, parent: &Path, candidate: &Candidate) -> Result<String> {
        let scratch = tempfile::tempdir_in(parent).cannot("write in", parent)?;
        let checkout = ScratchCheckout::create(repo, scratch.path(), candidate)?;
        let message_file = checkout.git_dir.join("COMMIT_EDITMSG");
        fs::write(&message_file, candidate.message).cannot("write", &message_file)?;
        for (hook, argument) in [(&self.pre_commit, None), (&self.commit_msg, Some(&*message_file))] {
            hook.iter().try_for_each(|hook| checkout.run(hook, argument, candidate))?;
        }
        let message = fs::read_to_string(&message_file).cannot("read", &message_file)?;
        let mut trailers = candidate.message.lines().filter(|line| line.starts_with("Renga-"));
        let kept: std::collections::HashSet<&str> = message.lines().collect();
        if !trailers.all(|trailer| kept.contains(trailer)) {
            return Err(refusal("the commit-msg hook removed the trailers that name the proposal", ""));
        }
        Ok(message)
    }
}

/// A linked working tree that git is not told of.
struct ScratchCheckout {
    git_dir: PathBuf,
    workdir: PathBuf,
}

impl ScratchCheckout {
    fn create(repo: &Repo, scratch: &Path, candidate: &Candidate) -> Result<Self> {
        let name = repo.stash.workdir().file_name().unwrap_or("tree".as_ref());
        let this = Self { git_dir: scratch.join("git"), workdir: scratch.join("work").join(name) };
        let lay_out = || {
            fs::create_dir_all(this.git_dir.join("reftable"))?;
            fs::create_dir_all(this.git_dir.join("info"))?;
            fs::create_dir_all(&this.workdir)?;
            fs::write(this.workdir.join(".git"), format!("gitdir: {}\n", this.git_dir.display()))?;
            fs::write(this.git_dir.join("gitdir"), format!("{}\n", this.workdir.join(".git").display()))?;
            fs::write(this.git_dir.join("commondir"), format!("{}\n", repo.stash.common_dir().display()))?;
            for own in ["config.worktree", "info/sparse-checkout"]
                .iter()
                .filter(|own| repo.stash.git_dir().join(own).exists())
            {
                fs::copy(repo.stash.git_dir().join(own), this.git_dir.join(own))?;
            }
            fs::write(this.git_dir.join("HEAD"), format!("ref: {}\n", candidate.branch))
        };
        lay_out().cannot("write in", scratch)?;
        if repo.has_reftable {
            this.git(&["symbolic-ref", "HEAD", candidate.branch])?;
        }
        this.git(&[
            "-c",
            "checkout.workers=0",
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            &candidate.tree.to_string(),
        ])?;
        this.add_untracked(repo.stash.workdir()).map(|()| this)
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        let mut git = command::git(&self.workdir, arguments);
        git.env("GIT_LFS_SKIP_SMUDGE", "1");
        command::finish(git)
    }

    /// A hook's tools are often in what git does not track: a settings file, `node_modules`, `.venv`.
    /// Files are copied, so that a formatter cannot reach the user's own. What is in an ignored folder
    /// is too much to copy, and is linked.
    fn add_untracked(&self, real: &Path) -> Result<()> {
        let list = |flags: &[&str]| {
            command::run(real, &[&["ls-files", "-z", "--others", "--exclude-standard"], flags].concat())
        };
        let listing = list(&[])? + &list(&["--ignored", "--directory"])?;
        // Innermost first, so that a folder which ignores itself is not hidden behind a link.
        for path in listing
            .split_terminator('\0')
            .rev()
            .filter(|path| path.ends_with('/') || !self.workdir.join(path).exists())
        {
            let (from, to) = (real.join(path), self.workdir.join(path));
            let add = || match fs::symlink_metadata(&from)? {
                found if found.is_dir() => link_contents(&from, &to),
                found if found.is_symlink() => symlink(fs::read_link(&from)?, &to),
                found if found.is_file() && found.len() <= limits::TEXT_BYTES as u64 => {
                    fs::copy(&from, &to).map(drop)
                }
                _ => Ok(()),
            };
            // One that has gone or cannot be read is of no use to a hook either.
            let _ = fs::create_dir_all(to.parent().unwrap_or(&to)).and_then(|()| add());
        }
        Ok(())
    }

    fn run(&self, hook: &Path, argument: Option<&Path>, candidate: &Candidate) -> Result<()> {
        let name = hook.file_name().unwrap_or_default().to_string_lossy();
        // Through a shell, which runs a script that has no #! line as git does.
        let mut shell = command::in_repository("sh", &self.workdir);
        shell.args(["-c", "\"$0\" \"$@\""]).arg(hook).args(argument);
        shell
            .env("GIT_INDEX_FILE", self.git_dir.join("index"))
            .env("GIT_EDITOR", ":")
            .env(command::IN_HOOK, "1");
        let finished = process::run(&mut shell, &[], limits::HOOK_WAIT).cannot("run", hook)?;
        let printed = format!("{}{}", finished.stdout, finished.stderr);
        let is_altered = || -> Result<bool> {
            let edited = self.git(&["diff", "--name-only", "--no-renames", "-z"])?;
            Ok(edited.split('\0').any(|path| candidate.paths.contains(&path))
                || self.git(&["write-tree"])?.trim_end() != candidate.tree)
        };
        match finished.status {
            None => Err(refusal(
                &format!("the {name} hook did not end within {} s", limits::HOOK_WAIT.as_secs()),
                &printed,
            )),
            Some(_) if is_altered()? => Err(refusal(
                &format!("the {name} hook would alter the content, and only what was reviewed may land"),
                &printed,
            )),
            Some(status) if !status.success() => {
                Err(refusal(&format!("the {name} hook refused the commit"), &printed))
            }
            Some(_) => Ok(()),
        }
    }
}

fn refusal(cause: &str, printed: &str) -> Error {
    const MOST_LINES: usize = 40;
    let plain = anstream::adapter::strip_str(printed).to_string();
    let lines: Vec<&str> = plain.trim_end().lines().collect();
    let quoted: String = lines[lines.len().saturating_sub(MOST_LINES)..]
        .iter()
        .map(|line| format!("\n  {}", text::clip(line, 300)))
        .collect();
    Error::new(
        Code::HookRefused,
        format!("{cause}{}{}", if quoted.is_empty() { "" } else { ":" }, hidden::draw(&quoted)),
        Remedy::MendWhatTheHookNames,
    )
}

/// The folder itself is no link, since a rule such as `target/` would not ignore one. Git does not
/// follow a `.gitignore` that is a link.
fn link_contents(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.flatten().try_for_each(|entry| match entry.file_name() {
        name if to.join(&name).exists() => Ok(()),
        name if name == ".gitignore" => fs::copy(entry.path(), to.join(name)).map(drop),
        name => symlink(entry.path(), to.join(name)),
    })
}
