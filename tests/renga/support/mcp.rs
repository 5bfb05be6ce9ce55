//! A client of `renga mcp`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::env::{Env, RENGA};

pub struct Mcp {
    server: Child,
    output: Lines<BufReader<ChildStdout>>,
    /// The server's answer to `initialize`.
    pub greeting: String,
}

impl Mcp {
    pub fn start(env: &Env) -> Self {
        let mut server =
            env.command(RENGA, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut session = Self {
            output: BufReader::new(server.stdout.take().unwrap()).lines(),
            server,
            greeting: String::new(),
        };
        let client = json!({ "name": "agent", "version": "1" });
        session.greeting = session.ask(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
        );
        session.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        session
    }

    fn send(&mut self, message: &Value) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// The line that answers it.
    pub fn ask(&mut self, method: &str, params: Value) -> String {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        self.output.next().unwrap().unwrap()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let answer = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        serde_json::from_str::<Value>(&answer).unwrap()["result"]["structuredContent"].take()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}
