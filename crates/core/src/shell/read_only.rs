//! Telling read-only commands from those that change something.

use super::parse::{Command, commands};
use crate::text::is_in;

/// Programs that are read-only, unless `is_read_only` has a special case for their arguments.
const READERS: &str = "[ ag awk basename bat cat cd cmp column cut date df diff dig dirname du echo egrep env exit export false fd \
    file free grep head hexdump hostname id jq less ls lsof man md5sum more netstat nl nslookup od pgrep ping printenv printf ps pwd \
    readlink realpath rg set sha256sum shasum sleep sort ss stat strings tail test top tr tree true type uname uniq uptime wait wc \
    whereis which whoami xxd";

/// Read-only subcommands, as in `git log`, `gh pr view` and `kubectl get`.
const READING_VERBS: &str = "blame describe diff get grep help history images info inspect list log logs ls ls-files ls-remote ls-tree \
    merge-base ps reflog rev-list rev-parse search shortlog show status top version view whoami";

/// Whether a command is read-only. An unknown command is assumed not to be.
pub fn is_read_only(words: &[String]) -> bool {
    let mut words = words
        .iter()
        .map(String::as_str)
        .skip_while(|word| word.contains('=') || is_in("env sudo time xargs", word));
    let program = words.next().unwrap_or("true").rsplit('/').next().unwrap_or_default();
    let arguments: Vec<&str> = words.collect();
    let has = |flags: &str| arguments.iter().any(|word| flags.split(' ').any(|flag| word.starts_with(flag)));
    // Short flags may be run together, as in `-fsSLo`.
    let has_short = |letters: &str| {
        let mut runs =
            arguments.iter().filter_map(|word| word.strip_prefix('-')).filter(|run| !run.starts_with('-'));
        runs.any(|run| run.contains(|letter| letters.contains(letter)))
    };
    let is_named = |(at, word): &(usize, &&str)| {
        !word.starts_with('-') && (*at == 0 || !is_in("-C -c -n --context", arguments[at - 1]))
    };
    let named: Vec<&str> = arguments.iter().enumerate().filter(is_named).map(|(_, word)| *word).collect();
    match (program, named.as_slice()) {
        ("sh" | "bash" | "zsh", _) if has("-c -lc -ec") => arguments
            .iter()
            .find(|word| !word.starts_with('-'))
            .is_some_and(|script| line_is_read_only(script)),
        ("sed" | "yq", _) => !has_short("i") && !has("--in-place --inplace"),
        ("awk", _) => !arguments.iter().any(|word| word.contains("system(") || word.contains("> \"")),
        ("uniq" | "xxd", [_, _, ..])
        | ("hostname", [_, ..])
        | ("git", ["reflog", "expire" | "delete", ..]) => false,
        ("date", _) => !has("-s --set"),
        ("sort" | "tree", _) => !has_short("o") && !has("--output"),
        ("find", _) => !has("-delete -exec -ok -fprint"),
        ("curl", _) => {
            !has_short("XdFToO") && !has("--data --form --json --upload --output --request --remote-name")
        }
        ("git", ["branch" | "remote" | "tag"] | ["config", _] | ["stash" | "worktree", "list"]) => true,
        ("git", [verb, ..]) => is_in(READING_VERBS, verb),
        ("go", ["get", ..]) | ("npm" | "pnpm", ["version", _, ..]) | ("yarn", ["version", ..]) => false,
        ("gh", ["api", ..]) => !has("-X -f -F --method --field --raw-field --input"),
        // `--version` counts only on its own: with other arguments it names a version to act on.
        _ if is_in(READERS, program) || arguments == ["--version"] || arguments.last() == Some(&"--help") => {
            true
        }
        _ => {
            let has_verbs = is_in(
                "aws brew cargo docker gcloud gh go helm kubectl npm pip pnpm podman systemctl terraform yarn",
                program,
            );
            has_verbs
                && named
                    .iter()
                    .take(if program == "gh" { 2 } else { 1 })
                    .any(|verb| is_in(READING_VERBS, verb))
        }
    }
}

pub fn line_is_read_only(line: &str) -> bool {
    commands(line).iter().all(command_is_read_only)
}

fn command_is_read_only(command: &Command) -> bool {
    let is_only_a_frame = is_in("for while until if case { (", command.words.first().unwrap_or(&""));
    !command.writes_file
        && command.inner.iter().all(command_is_read_only)
        && (is_only_a_frame
            || shlex::split(&command.words.join(" ")).is_some_and(|words| is_read_only(&words)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_command_is_told_from_one_that_changes_something() {
        for line in [
            "ls -la | grep 'a > b' 2>/dev/null",
            "git -C x log 2>&1; gh pr view 1",
            "sh -c 'cat a && wc b'",
            "sed -n 1p a",
            "helm --version; helm upgrade --help",
            "curl -fsSL example.com; npm version; kubectl get pods",
        ] {
            assert!(line_is_read_only(line), "{line}");
        }
        for line in [
            "echo a > b",
            "echo $(rm a)",
            "uniq in out",
            "git reflog expire --all",
            "awk '{print > \"f\"}'",
            "for f in *; do rm $f; done",
            "ls && rm a",
            "git tag v1",
            "git commit -m log",
            "sed -i s/a/b/ c",
            "./deploy status",
            "make list",
            "sed -Ei s/a/b/ c",
            "curl -fsSLo a example.com",
            "sort -uo a a",
            "npm version patch",
            "helm upgrade --version 1.2",
            "gem install rails --version",
            "go get example.com/a",
        ] {
            assert!(!line_is_read_only(line), "{line}");
        }
    }
}
