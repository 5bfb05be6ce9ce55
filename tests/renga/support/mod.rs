#[allow(dead_code, reason = "the benchmarks use the rest")]
mod corpus;
mod env;
mod logs;
mod mcp;
mod mock;
#[allow(dead_code, reason = "the benchmarks use the rest")]
pub mod org;
#[allow(dead_code, reason = "the benchmarks use the rest")]
pub mod planted;
mod team;
mod terminal;
mod web;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use corpus::{corpus, corpus_lines, mean};
pub use env::{Env, RENGA, Ran, files_under, skill};
pub use logs::{Session, lines, marker};
pub use mcp::Mcp;
pub use mock::{Mock, Reply, completion, says};
use serde_json::Value;
pub use team::founder;
pub use terminal::Terminal;
pub use web::Web;

/// Something done to a stash, as one case among several.
pub type Deed<'a> = &'a dyn Fn(&Env);

pub const PDF: &str = "skills/pdf/SKILL.md";

/// A stash with the one skill `pdf`.
pub fn stash() -> Env {
    Env::with(&[(PDF, &pdf(&[]))])
}

pub fn pdf(edits: &[(usize, &str)]) -> String {
    skill("pdf", edits)
}

/// A key that looks real, made here so that none is in the repository.
pub fn secret(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    format!("ghp_{}", (0..36).map(|_| random.alphanumeric()).collect::<String>())
}

/// The field `key` of each item of a JSON list.
pub fn each<'a>(list: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<String> {
    list.into_iter().map(|item| item[key].as_str().unwrap_or("?").to_owned()).collect()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}"))
}

/// A repository of code that has `files` committed too, and is no stash yet.
pub fn project(files: &[(&str, &str)]) -> Env {
    Env::empty().project("shop", files)
}

impl Env {
    /// Such a repository, in the folder `name` of this home.
    pub fn project(&self, name: &str, files: &[(&str, &str)]) -> Self {
        let env = self.home().at(name);
        [("src/main.rs", "fn main() {}\n")]
            .iter()
            .chain(files)
            .for_each(|(path, text)| env.write(path, text));
        env.git(&["init", "-q"]);
        env.commit_all();
        env
    }

    /// Makes this folder a stash.
    #[track_caller]
    pub fn init(self) -> Self {
        self.ok(&["init", "--yes"]);
        self
    }

    /// The ref of every live asset, sorted.
    pub fn refs(&self) -> Vec<String> {
        let mut refs = each(items(&self.ok(&["search", "--limit", "10000"])["hits"]), "ref");
        refs.sort();
        refs
    }

    pub fn add_to_policy(&self, text: &str) {
        self.set_policy(&(self.read("renga.toml") + text));
    }

    /// What the hook prints for an event in this folder.
    pub fn hook(&self, mut event: Value) -> String {
        event["cwd"] = self.path("").into();
        self.run_program(RENGA, &["hook"], event.to_string()).out
    }

    /// Submits a version of `pdf`.
    #[track_caller]
    pub fn propose(&self, edits: &[(usize, &str)]) -> String {
        self.submit("skills/pdf", pdf(edits), &[])
    }

    /// Runs `renga proposal VERB ID`.
    pub fn decide(&self, verb: &str, id: &str) -> Ran {
        self.pipe(
            &[&["proposal", verb, id][..], if verb == "reject" { &["--reason", "No."][..] } else { &[] }]
                .concat(),
            "",
        )
    }

    #[track_caller]
    pub fn status_of(&self, id: &str) -> String {
        self.proposal(id)["status"].as_str().unwrap().to_owned()
    }

    /// As `list` has it, which may be from its cache.
    #[track_caller]
    pub fn applies(&self, id: &str) -> String {
        each(self.list(&[]).iter().filter(|proposal| proposal["id"] == id), "applies").concat()
    }

    /// With the binary under test on the `PATH`, for scripts that run `renga`.
    pub fn installed(&self) -> Self {
        let bin = std::path::Path::new(RENGA).parent().unwrap().display();
        self.var("PATH", format!("{bin}:{}", std::env::var("PATH").unwrap()))
    }

    pub fn days_later(&self, days: i64) -> Self {
        self.var("RENGA_NOW", (chrono::Utc::now() + chrono::TimeDelta::days(days)).to_rfc3339())
    }

    pub fn set_policy(&self, text: &str) {
        self.write("renga.toml", text);
        self.commit_all();
    }

    pub fn queue_db(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(".git/renga/stash/queue.db")).unwrap()
    }

    /// Every file under this folder, with its bytes.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let read = |path: PathBuf| {
            (path.strip_prefix(&self.dir).unwrap().to_owned(), std::fs::read(&path).unwrap_or_default())
        };
        files_under(&self.dir).into_iter().map(read).collect()
    }

    /// Whether any file under this folder has `text` in it.
    pub fn holds(&self, text: &str) -> bool {
        self.snapshot()
            .values()
            .any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
    }

    /// The branch, the working tree and the whole queue.
    pub fn state(&self) -> [String; 3] {
        [
            self.git(&["rev-parse", "HEAD"]),
            self.git(&["status", "--porcelain"]),
            self.run(&["proposal", "export"]).out,
        ]
    }

    pub fn copy_to(&self, name: &str) -> Self {
        let copy = self.home().at(name);
        assert_eq!(self.run_program("cp", &["-a", ".", &copy.path("")], "").code, Some(0));
        copy
    }
}
