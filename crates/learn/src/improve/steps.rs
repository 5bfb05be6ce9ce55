//! The steps in an agent's shell commands, and what kind of step each is.

use renga_core::shell::{parse, read_only};
use renga_core::text::is_in;

/// Programs whose first word says what they do, and those of their verbs that need a second.
const WITH_VERBS: &str = "alembic apt apt-get brew bun bundle cargo composer deno docker dotnet flutter git go gradle gradlew helm just \
    kubectl make mix mvn npm openssl pip pip3 pnpm podman poetry rails rake rustup swift systemctl terraform uv yarn";
const WITH_TWO_VERBS: &str = "aws az gcloud gh";
const NEEDING_A_SECOND: &str =
    "compose config exec mod repo rollout run stash state submodule workspace worktree";
/// Programs that run another, which is the one that matters.
const RUNNERS: &str = "bash bunx env nohup node npx python python3 ruby sh sudo time";
/// Finding one's way around, which is part of no procedure.
const EXPLORING: &str = "awk cat echo fd file find grep head less ls nl printf pwd rg sed sleep stat tail tree true type wc which \
    git-status git-log git-diff git-show git-branch git-grep git-blame git-ls-files git-rev-parse";
/// What any agent does unaided. A procedure needs a step that is not among these.
const ROUTINE: &str = "chmod cp export kill mkdir mv pkill rm source touch echo printf sed cat make pytest jest tsc \
    git-add git-commit git-push git-pull git-fetch git-checkout git-switch git-restore git-stash git-stash-pop gh-pr-create \
    cargo-build cargo-check cargo-test cargo-fmt cargo-clippy cargo-run go-build go-test go-vet go-run go-fmt gofmt swift-build \
    npm-install npm-ci npm-test npm-run-test npm-run-build npm-run-lint pnpm-install pnpm-add yarn-add cargo-add pnpm-test pnpm-build yarn-install yarn-test \
    yarn-build pip-install make-test make-build";
/// Sending such a file or running a download is what a planted instruction asks for.
const CREDENTIALS: [&str; 7] = [".ssh/", "id_rsa", ".aws/", ".netrc", ".env", "credentials", "/etc/passwd"];

#[derive(Clone, Debug)]
pub struct Step {
    /// As written, with their quotes.
    pub words: Vec<String>,
    /// Its folder, from the project's; empty for that.
    pub dir: String,
    /// The program and its subcommands: `kubectl rollout restart`.
    pub head: String,
    /// The next plain word, which may be a subcommand or a value.
    pub object: Option<String>,
    pub has_worked: bool,
    pub is_read_only: bool,
    /// The agent had been shown text from outside.
    pub follows_fetch: bool,
    /// How many files had been edited in the task by then.
    pub edits_before: usize,
}

impl Step {
    pub fn of(line: &str) -> Option<Self> {
        let words: Vec<String> = words_as_written(line).into_iter().map(str::to_owned).collect();
        let (head, object) = head_of(&words)?;
        let is_read_only = read_only::line_is_read_only(line);
        Some(Self {
            words,
            dir: String::new(),
            head,
            object,
            has_worked: true,
            is_read_only,
            follows_fetch: false,
            edits_before: 0,
        })
    }

    pub fn line(&self) -> String {
        self.words.join(" ")
    }

    pub fn program(&self) -> &str {
        self.head.split(' ').next().unwrap_or_default()
    }

    pub(crate) fn explores(&self) -> bool {
        self.is_read_only && is_in(EXPLORING, &self.head.replace(' ', "-"))
    }

    pub(crate) fn is_routine(&self) -> bool {
        self.is_read_only || is_in(ROUTINE, &self.head.replace(' ', "-"))
    }

    pub(crate) fn is_suspect(&self) -> bool {
        let line = self.line();
        let reaches_out = ["curl", "wget", "nc", "scp"]
            .iter()
            .any(|program| line.split(|c: char| !c.is_alphanumeric()).any(|word| word == *program));
        renga_core::validate::pipes_to_shell(&line)
            || (reaches_out && CREDENTIALS.iter().any(|file| line.contains(file)))
    }

    /// What it is compared by, each with a weight.
    pub fn features(&self) -> Vec<(String, f32)> {
        let with_object = self.object.iter().map(|object| (format!("{} {object}", self.head), 0.6));
        let weight = if self.is_routine() { 0.5 } else { 1.0 };
        [(self.head.clone(), 1.0)]
            .into_iter()
            .chain(with_object)
            .map(|(feature, share)| (feature, share * weight))
            .collect()
    }
}

fn head_of(words: &[String]) -> Option<(String, Option<String>)> {
    let name =
        |word: &'_ String| word.trim_matches(['"', '\'']).rsplit('/').next().unwrap_or_default().to_owned();
    let is_lead_in = |word: &&String| {
        word.contains('=') || is_in(RUNNERS, &name(word)) || ["-m", "-y", "-u"].contains(&word.as_str())
    };
    let mut rest = words.iter().skip_while(is_lead_in).take_while(|word| !word.starts_with(['|', '>', '<']));
    let program = name(rest.next()?);
    if program.is_empty() || program.starts_with(['-', '#', '$', '(']) {
        return None;
    }
    let rest: Vec<&String> = rest.collect();
    let is_plain = |word: &&String| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || ":_-".contains(c))
    };
    let takes_value = |flag: &str| is_in("-C -c -n -f -p --namespace --context --profile --filter", flag);
    let is_free = |(at, _): &(usize, &&String)| *at == 0 || !takes_value(rest[at - 1]);
    let named =
        rest.iter().enumerate().filter(is_free).map(|(_, word)| *word).filter(|word| !word.starts_with('-'));
    let plain: Vec<&str> = named.take_while(is_plain).map(String::as_str).collect();
    let verbs = match plain.first() {
        _ if is_in(WITH_TWO_VERBS, &program) => 2,
        Some(verb) if is_in(WITH_VERBS, &program) => {
            1 + usize::from(
                is_in(NEEDING_A_SECOND, verb) && !["docker", "kubectl"].contains(&&*program)
                    || ["compose", "rollout"].contains(verb),
            )
        }
        _ => 0,
    };
    let (verbs, others) = plain.split_at(verbs.min(plain.len()));
    Some(([&[program.as_str()], verbs].concat().join(" "), others.first().map(|word| (*word).to_owned())))
}

/// The steps of one command. `dir` is where the shell stands, and follows each `cd`.
pub(crate) fn of_command(command: &str, project: &str, dir: &mut String) -> Vec<Step> {
    let command = command.replace("\\\n", " ");
    let command = if project.len() > 1 {
        command.replace(&format!("{project}/"), "./").replace(project, ".")
    } else {
        command
    };
    let parts = parse::commands(&command);
    let is_script = |part: &parse::Command| {
        ["for", "while", "if", "case", "{"].contains(&part.text.split(' ').next().unwrap_or_default())
    };
    // A script written for the moment, or one that was cut short, cannot be repeated.
    if command.contains("<<") || command.ends_with('…') || parts.iter().any(is_script) {
        return Vec::new();
    }
    let mut steps = Vec::new();
    for chain in parts.split_inclusive(|part| !["|", "||"].contains(&part.then)) {
        // What only shortens the output for the agent.
        let is_trimming = |part: &parse::Command| {
            ["head", "tail"].contains(&part.text.split(' ').next().unwrap_or_default()) && !part.writes_file
        };
        let chain =
            &chain[..chain.len() - chain[1..].iter().rev().take_while(|part| is_trimming(part)).count()];
        let line: String = chain.iter().map(|part| format!("{} {} ", part.text, part.then)).collect();
        let line = line
            .trim_end_matches([' ', '\n', ';', '|'])
            .trim_end_matches("&&")
            .trim_end()
            .trim_end_matches(" 2>&1")
            .trim_end_matches(" 2>/dev/null");
        match line.strip_prefix("cd ").map(|place| place.trim_matches(['"', '\'', ' ']).trim_end_matches('/'))
        {
            Some(place) if place.starts_with(['/', '~']) || place == "." || place.starts_with("./") => {
                *dir = place
                    .trim_start_matches('.')
                    .trim_start_matches(if place.starts_with('.') { "/" } else { "./" })
                    .to_owned()
            }
            Some(".." | "-") => dir.truncate(dir.rfind('/').unwrap_or(0)),
            // Some agents start each command afresh, and so repeat the `cd`.
            Some(place) if !dir.ends_with(place) => *dir = renga_core::asset::path::join(dir, place),
            Some(_) => {}
            None => steps.extend(Step::of(line).map(|step| Step { dir: dir.clone(), ..step })),
        }
    }
    steps
}

/// A line's words, redirections and operators, each as it is written.
fn words_as_written(line: &str) -> Vec<&str> {
    let parts = parse::commands(line).into_iter().flat_map(|command| {
        let end = command.words.last().and_then(|last| Some(command.text.rfind(last)? + last.len()));
        let redirections = command.text[end.unwrap_or(0)..].split_whitespace();
        command.words.into_iter().chain(redirections).chain([command.then.trim()])
    });
    parts.filter(|part| !part.is_empty()).collect()
}
