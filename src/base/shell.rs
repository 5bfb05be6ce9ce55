//! Reading a line of shell far enough to tell what it runs. Nothing here runs it.

/// One command of a line, with the operator that follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Simple<'a> {
    pub text: &'a str,
    /// `&&`, `||`, `|`, `;`, `&`, a line break, or nothing at the end.
    pub then: &'a str,
    /// It has a redirection, a variable, a pattern or a group, so only a shell can run it.
    pub needs_shell: bool,
    pub writes_file: bool,
}

pub fn split(line: &str) -> Vec<Simple<'_>> {
    let bytes = line.as_bytes();
    let (mut commands, mut start, mut at, mut quote) = (Vec::new(), 0, 0, None);
    let (mut needs_shell, mut writes_file) = (false, false);
    while at <= bytes.len() {
        let (byte, rest) = (bytes.get(at).copied(), bytes.get(at..).unwrap_or_default());
        let is_word_start = at == start || bytes[at - 1].is_ascii_whitespace();
        let mut operator = None;
        match (byte, quote) {
            (None, _) => operator = Some(0),
            (Some(byte), Some(open)) if byte == open => quote = None,
            (Some(_), Some(b'\'')) => {}
            (Some(b'\\'), _) => at += usize::from(rest.len() > 1),
            (Some(b'$' | b'`'), _) => needs_shell = true,
            (Some(_), Some(_)) => {}
            (Some(open @ (b'\'' | b'"')), None) => quote = Some(open),
            (Some(b'>'), None) => {
                let target = line[at..].trim_start_matches(['>', ' ']);
                (needs_shell, writes_file) =
                    (true, writes_file || !(target.starts_with('&') || target.starts_with("/dev/")));
                at += usize::from(rest.starts_with(b">&"));
            }
            (Some(b'<' | b'*' | b'?' | b'(' | b')' | b'['), None) => needs_shell = true,
            (Some(b'~' | b'#'), None) if is_word_start => needs_shell = true,
            (Some(b'&'), None) if rest.starts_with(b"&>") => {}
            (Some(b'&' | b'|' | b';' | b'\n'), None) => {
                operator = Some(if matches!(rest, [b'&', b'&', ..] | [b'|', b'|', ..]) { 2 } else { 1 })
            }
            (Some(_), None) => {}
        }
        if let Some(length) = operator {
            let (text, then) = (line[start..at].trim(), &line[at..at + length]);
            commands.extend((!text.is_empty()).then_some(Simple { text, then, needs_shell, writes_file }));
            (start, needs_shell, writes_file) = (at + length, false, false);
        }
        at += operator.unwrap_or(1).max(1);
    }
    commands
}

/// A line's words, each with its quotes.
pub fn words_as_written(line: &str) -> Vec<&str> {
    let (mut quote, mut is_escaped) = (None, false);
    let is_gap = |character: char| {
        match (character, quote) {
            _ if std::mem::take(&mut is_escaped) => return false,
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(character),
            (_, Some(open)) if open == character => quote = None,
            _ => {}
        }
        quote.is_none() && character.is_whitespace()
    };
    line.split(is_gap).filter(|word| !word.is_empty()).collect()
}

/// The words of a line that is one command, and means the same with no shell.
pub fn plain_words(line: &str) -> Option<Vec<String>> {
    let [Simple { text, then: "", needs_shell: false, .. }] = split(line)[..] else {
        return None;
    };
    shlex::split(text).filter(|words| words.first().is_some_and(|program| !program.contains('=')))
}

/// Programs that change nothing, whatever their arguments.
const LOOKS: &str = "[ ag awk basename bat cat cd cmp column cut date df diff dig dirname du echo egrep env exit export false fd \
    file free grep head hexdump hostname id jq less ls lsof man md5sum more netstat nl nslookup od pgrep ping printenv printf ps pwd \
    readlink realpath rg set sha256sum shasum sleep sort ss stat strings tail test top tr tree true type uname uniq uptime wait wc \
    whereis which whoami xxd";
/// Subcommands that change nothing, in `git log`, `gh pr view`, `kubectl get` and their kin.
const LOOKING_VERBS: &str = "blame describe diff get grep help history images info inspect list log logs ls ls-files ls-remote ls-tree \
    merge-base ps reflog rev-list rev-parse search shortlog show status top version view whoami";

/// Whether a command only looks. One that is not known is taken to act.
pub fn only_looks(words: &[String]) -> bool {
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
    let mut words = words
        .iter()
        .map(String::as_str)
        .skip_while(|word| word.contains('=') || is_in("env sudo time xargs", word));
    let program = words.next().unwrap_or("true").rsplit('/').next().unwrap_or_default();
    let arguments: Vec<&str> = words.collect();
    let has = |flags: &str| arguments.iter().any(|word| flags.split(' ').any(|flag| word.starts_with(flag)));
    let is_named = |(at, word): &(usize, &&str)| {
        !word.starts_with('-') && (*at == 0 || !is_in("-C -c -n --context", arguments[at - 1]))
    };
    let named: Vec<&str> = arguments.iter().enumerate().filter(is_named).map(|(_, word)| *word).collect();
    match (program, named.as_slice()) {
        ("sh" | "bash" | "zsh", _) if has("-c -lc -ec") => {
            arguments.iter().find(|word| !word.starts_with('-')).is_some_and(|script| line_only_looks(script))
        }
        ("sed" | "yq", _) => !has("-i --in-place --inplace"),
        ("sort", _) => !has("-o --output"),
        ("find", _) => !has("-delete -exec -ok -fprint"),
        ("curl", _) => {
            !has("-X -d -F -T -o -O --data --form --json --upload --output --request --remote-name")
        }
        ("git", ["branch" | "remote" | "tag"] | ["config", _] | ["stash" | "worktree", "list"]) => true,
        ("git", [verb, ..]) => is_in(LOOKING_VERBS, verb),
        ("gh", ["api", ..]) => !has("-X -f -F --method --field --raw-field --input"),
        _ if is_in(LOOKS, program) || arguments.iter().any(|word| is_in("--help --version", word)) => true,
        _ => {
            let has_verbs = is_in(
                "aws brew cargo docker gcloud gh go helm kubectl npm pip pnpm podman systemctl terraform yarn",
                program,
            );
            has_verbs
                && named
                    .iter()
                    .take(if program == "gh" { 2 } else { 1 })
                    .any(|verb| is_in(LOOKING_VERBS, verb))
        }
    }
}

pub fn line_only_looks(line: &str) -> bool {
    split(line).iter().all(|command| {
        !command.writes_file && shlex::split(command.text).is_some_and(|words| only_looks(&words))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looking_is_told_from_acting() {
        for line in [
            "ls -la | grep 'a > b' 2>/dev/null",
            "git -C x log 2>&1; gh pr view 1",
            "sh -c 'cat a && wc b'",
            "sed -n 1p a",
        ] {
            assert!(line_only_looks(line), "{line}");
        }
        for line in [
            "echo a > b",
            "ls && rm a",
            "git tag v1",
            "git commit -m log",
            "sed -i s/a/b/ c",
            "./deploy status",
            "make list",
        ] {
            assert!(!line_only_looks(line), "{line}");
        }
    }

    #[test]
    fn quoted_words_come_back_and_no_line_is_a_panic() {
        let mut random = fastrand::Rng::with_seed(3);
        let characters: Vec<char> = "a한 \n'\"\\$`&|;<>*#~(".chars().collect();
        for _ in 0..5000 {
            let word: String = (0..random.usize(..8)).filter_map(|_| random.choice(&characters)).collect();
            split(&word);
            assert_eq!(
                plain_words(&format!("x {}", crate::base::text::shell_word(&word))),
                Some(vec!["x".to_owned(), word])
            );
        }
    }
}
