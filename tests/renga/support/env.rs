//! One environment for tests and benchmarks: its own home and git identity, and the real binary.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;

pub const RENGA: &str = env!("CARGO_BIN_EXE_renga");

#[derive(Clone)]
pub struct Env {
    scratch: Arc<tempfile::TempDir>,
    /// Where commands run, and what relative paths start from.
    pub dir: PathBuf,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if it was killed.
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Env {
    /// An empty folder in a new home.
    pub fn empty() -> Self {
        let scratch = Arc::new(tempfile::tempdir().unwrap());
        let env = Self { dir: scratch.path().canonicalize().unwrap(), scratch, variables: Vec::new() };
        env.write("home/.gitconfig", "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n");
        env.at("home/stash")
    }

    /// A stash that has `files`, committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let env = Self::empty();
        files.iter().for_each(|(path, text)| env.write(path, text));
        env.ok(&["init"]);
        env
    }

    /// The same home, in another folder.
    pub fn at(&self, path: impl AsRef<Path>) -> Self {
        fs::create_dir_all(self.dir.join(&path)).unwrap();
        Self { dir: self.dir.join(path).canonicalize().unwrap(), ..self.clone() }
    }

    pub fn home(&self) -> Self {
        self.at(self.scratch.path().join("home"))
    }

    pub fn var(&self, name: &str, value: impl ToString) -> Self {
        let mut env = self.clone();
        env.variables.push((name.to_owned(), value.to_string()));
        env
    }

    pub fn path(&self, path: &str) -> String {
        self.dir.join(path).to_str().unwrap().to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn variables(&self) -> Vec<(String, String)> {
        let scratch = self.scratch.path().canonicalize().unwrap().display().to_string();
        let fixed = [
            ("HOME", format!("{scratch}/home")),
            ("TMPDIR", scratch),
            ("PATH", std::env::var("PATH").unwrap()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
            ("TERM", "xterm".to_owned()),
        ];
        fixed
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .chain(self.variables.clone())
            .collect()
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.dir).env_clear().envs(self.variables());
        command
    }

    pub fn run_program(&self, program: &str, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let mut command = self.command(program, args);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // A command that refuses its input may stop reading it.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.run_program(RENGA, args, "")
    }

    /// Runs renga for JSON, with `input` on standard input.
    pub fn pipe(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        self.run_program(RENGA, &[args, &["--json"]].concat(), input)
    }

    /// Runs renga, which must succeed, and gives its JSON.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Value {
        self.pipe(args, "").ok()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let ran = self.run_program("git", args, "");
        assert_eq!(ran.code, Some(0), "git {args:?}: {ran:?}");
        ran.out.trim_end().to_owned()
    }

    pub fn commit_all(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "By hand"]);
    }

    pub fn try_submit(&self, asset: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
        self.pipe(&[&["proposal", "submit", asset, "--from", "-"], flags].concat(), content)
    }

    /// Gives the proposal's id.
    #[track_caller]
    pub fn submit(&self, asset: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> String {
        self.try_submit(asset, content, flags).id()
    }

    #[track_caller]
    pub fn proposal(&self, id: &str) -> Value {
        self.ok(&["proposal", "show", id])["proposal"].take()
    }

    #[track_caller]
    pub fn list(&self, flags: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.ok(&[&["proposal", "list"], flags].concat())["proposals"].take()).unwrap()
    }

    /// The working tree is as committed, the repository is sound, and no write has left anything.
    #[track_caller]
    pub fn assert_tidy(&self) {
        assert_eq!(self.git(&["status", "--porcelain", "--ignored"]), "");
        self.git(&["fsck", "--strict", "--no-dangling"]);
        self.assert_no_leftovers();
    }

    #[track_caller]
    pub fn assert_no_leftovers(&self) {
        let git_dir = self.dir.join(self.git(&["rev-parse", "--git-common-dir"]));
        assert_eq!(files_under(&git_dir.join("renga/staging")), Vec::<PathBuf>::new());
        let is_leftover = |path: &PathBuf| {
            path.extension().is_some_and(|end| end == "lock") && !path.ends_with("sync.lock")
        };
        assert_eq!(
            files_under(&git_dir).into_iter().filter(is_leftover).collect::<Vec<_>>(),
            Vec::<PathBuf>::new()
        );
    }
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(if self.out.is_empty() { &self.err } else { &self.out })
            .unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.json()
    }

    #[track_caller]
    pub fn id(&self) -> String {
        self.ok()["id"].as_str().unwrap().to_owned()
    }

    /// It failed with this exit status, and said all of `words`.
    #[track_caller]
    pub fn failed(&self, status: i32, words: &[&str]) {
        assert_eq!(self.code, Some(status), "{self:?}");
        for word in words {
            assert!(self.err.contains(word) || self.out.contains(word), "no `{word}` in {self:?}");
        }
    }
}

pub fn files_under(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries
        .flat_map(|path| if path.is_dir() && !path.is_symlink() { files_under(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}

/// A valid skill whose body is 50 numbered lines, with `edits` in place of some.
pub fn skill(name: &str, edits: &[(usize, &str)]) -> String {
    let line = |number| {
        edits
            .iter()
            .find(|(at, _)| *at == number)
            .map_or(format!("Step {number} of {name}.\n"), |(_, text)| format!("{text}\n"))
    };
    format!(
        "---\nname: {name}\ndescription: How to do {name}.\n---\n{}",
        (1..=50).map(line).collect::<String>()
    )
}
