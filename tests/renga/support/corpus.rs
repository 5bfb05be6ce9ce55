//! The real data that `RENGA_CORPUS` names, and the models that `RENGA_MODELS` keeps between runs.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::env::Env;
use super::mcp::Mcp;

pub fn corpus() -> PathBuf {
    std::fs::canonicalize(std::env::var_os("RENGA_CORPUS").expect("RENGA_CORPUS names the corpus")).unwrap()
}

pub fn corpus_lines(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(corpus().join(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Env {
    /// Pulls an embedding model, which downloads it the first time. Gives its folder.
    pub fn pull(&self, model: &str) -> PathBuf {
        let store = std::env::var("RENGA_MODELS").expect("RENGA_MODELS names a folder to keep models in");
        let is_for_the_network = |name: &str| {
            name.starts_with("SSL_") || name.starts_with("HF_") || name.to_lowercase().ends_with("_proxy")
        };
        let network = std::env::vars().filter(|(name, _)| is_for_the_network(name));
        let env = network.fold(self.var("XDG_DATA_HOME", store), |env, (name, value)| env.var(&name, value));
        env.ok(&["model", "pull", model])["folder"].as_str().unwrap_or_default().into()
    }

    /// A stash that has each tool of the labelled queries as a skill.
    pub fn of_labelled_tools() -> Self {
        let env = Self::empty();
        for tool in corpus_lines("retrieval/tools.jsonl") {
            let text = format!("---\nname: {}\ndescription: {}\n---\n", tool["name"], tool["description"]);
            env.write(&format!("skills/{}/SKILL.md", tool["name"].as_str().unwrap()), text);
        }
        env.ok(&["init"]);
        env
    }

    /// The nDCG@5 of each labelled query.
    pub fn gains(&self) -> Vec<f64> {
        let mut server = Mcp::start(self);
        let gain = |labelled: &Value| {
            let found = server.call("search", json!({ "query": labelled["query"], "limit": 5 }));
            let rank =
                found["hits"].as_array().unwrap().iter().position(|hit| hit["name"] == labelled["tool"]);
            rank.map_or(0.0, |rank| (rank as f64 + 2.0).log2().recip())
        };
        corpus_lines("retrieval/queries.jsonl").iter().map(gain).collect()
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

/// Copies those of `originals` that are JSON Lines until there are `bytes` of them, with new ids in each copy.
pub fn write_copies_of_logs(env: &Env, originals: &std::path::Path, bytes: usize) -> Vec<PathBuf> {
    let ids = regex::Regex::new(r#"("(?:\w*[Uu]uid|id|\w+_id|\w+Id)": ?")"#).unwrap();
    let originals = super::env::files_under(originals).into_iter();
    let originals = originals.filter(|log| log.extension().is_some_and(|end| end == "jsonl"));
    let marked: Vec<String> =
        originals.map(|log| ids.replace_all(&std::fs::read_to_string(log).unwrap(), "$1\0").into()).collect();
    let (mut written, mut logs) = (0, Vec::new());
    for (number, text) in marked.iter().cycle().enumerate() {
        if written >= bytes {
            break;
        }
        let copy = number / marked.len();
        logs.push(env.dir.join(format!("{copy}/{number}.jsonl")));
        env.write(logs[number].to_str().unwrap(), text.replace('\0', &format!("{copy}-")));
        written += text.len();
    }
    logs
}
