//! Made-up logs in the agents' formats.

use serde_json::{Value, json};

pub const TIME: &str = "2026-12-30T10:00:00.000Z";

pub fn marker(skill: &str) -> String {
    format!("⟦RENGA-USE id={skill} ts=2026-12-30T10:00:00Z ws=shop⟧")
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A session of Claude Code.
#[derive(Clone)]
pub struct Session {
    pub id: String,
    pub cwd: String,
    pub records: Vec<Value>,
}

impl Session {
    pub fn new(id: impl ToString) -> Self {
        Self { id: id.to_string(), cwd: "/work/shop".to_owned(), records: Vec::new() }
    }

    pub fn within(self, cwd: impl ToString) -> Self {
        Self { cwd: cwd.to_string(), ..self }
    }

    pub fn record(mut self, role: &str, content: Value) -> Self {
        let (uuid, message) =
            (format!("{}-{}", self.id, self.records.len()), json!({ "role": role, "content": content }));
        self.records.push(json!({ "type": role, "uuid": uuid, "sessionId": self.id, "cwd": self.cwd, "timestamp": TIME, "message": message }));
        self
    }

    /// Sets a field of the last record.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        self.records.last_mut().unwrap()[field] = value;
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.record("user", text.into())
    }

    pub fn reply(self, text: &str) -> Self {
        self.record("assistant", json!([{ "type": "text", "text": text }]))
    }

    pub fn call(self, tool: &str, input: Value, output: Result<&str, &str>) -> Self {
        let id = format!("toolu-{}-{}", self.id, self.records.len());
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output.unwrap_or_else(|error| error), "is_error": output.is_err() });
        self.record("assistant", json!([{ "type": "tool_use", "id": id, "name": tool, "input": input }]))
            .record("user", json!([result]))
    }

    pub fn run(self, command: &str) -> Self {
        self.call("Bash", json!({ "command": command }), Ok("Done."))
    }

    pub fn fail(self, command: &str, error: &str) -> Self {
        self.call("Bash", json!({ "command": command }), Err(error))
    }

    /// The same records under another session's id.
    pub fn fork(&self, id: &str) -> Self {
        let mut fork = Self { id: id.to_owned(), ..self.clone() };
        fork.records.iter_mut().for_each(|record| record["sessionId"] = id.into());
        fork
    }

    /// Writes it where Claude Code would, and gives the path.
    pub fn save(&self, env: &super::env::Env) -> String {
        let path = env.home().path(&format!(".claude/projects/p/{}.jsonl", self.id));
        env.write(&path, lines(&self.records));
        path
    }
}
