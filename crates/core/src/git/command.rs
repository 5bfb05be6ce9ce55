//! Runs the user's own `git`, for what gix is not used for, such as transport, history and reftables.

use std::path::Path;
use std::process::{Command, Output};

use crate::error::{Code, Error, Result};
use crate::text::one_line;

/// Variables that git sets for a hook. They would point a child `git` at the hook's repository.
const INHERITED: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// The variable that is set for the hooks of a commit that renga is making.
pub const IN_HOOK: &str = "RENGA_COMMIT";

/// A `git` command for the repository at `dir`, with untranslated messages and literal pathspecs.
pub fn git(dir: &Path, arguments: &[&str]) -> Command {
    let mut command = in_repository("git", dir);
    command.args(arguments).env("LC_ALL", "C").env("GIT_LITERAL_PATHSPECS", "1");
    command
}

pub fn in_repository(program: &str, dir: &Path) -> Command {
    let mut command = Command::new(program);
    for name in INHERITED {
        command.env_remove(name);
    }
    command.current_dir(dir);
    command
}

/// Runs git and returns its output. A non-zero exit status is not an error.
pub fn output(git: &mut Command) -> Result<Output> {
    git.output().map_err(|error| {
        Error::new(
            Code::GitFailed,
            format!("cannot run git: {error}"),
            "Install git, and put it on the PATH.",
        )
    })
}

/// Runs git and returns its standard output. A non-zero exit status is an error.
pub fn finish(mut git: Command) -> Result<String> {
    let output = output(&mut git)?;
    if !output.status.success() {
        return Err(failure(&git.get_args().next().unwrap_or_default().to_string_lossy(), &output));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn run(dir: &Path, arguments: &[&str]) -> Result<String> {
    finish(git(dir, arguments))
}

pub fn failure(command: &str, output: &Output) -> Error {
    let said = one_line(&String::from_utf8_lossy(&output.stderr));
    Error::new(
        Code::GitFailed,
        format!("git {command} failed: {said}"),
        "Put right what git names, then run the command again.",
    )
}
