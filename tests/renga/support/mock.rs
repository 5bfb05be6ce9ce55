//! A model's server on the loopback address, which gives the replies that a test has written.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use super::Env;

#[derive(Clone)]
pub enum Reply {
    /// A status, headers that each end in CRLF, and a body.
    Http(u16, &'static str, String),
    Stall,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    pub at: Instant,
}

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// A chat completion whose text is `content`.
pub fn says(content: impl ToString) -> Reply {
    completion(json!({ "content": content.to_string() }), "stop")
}

pub fn completion(message: Value, finish_reason: &str) -> Reply {
    Reply::Http(
        200,
        "",
        json!({ "choices": [{ "message": message, "finish_reason": finish_reason }] }).to_string(),
    )
}

impl Mock {
    /// The last reply is repeated.
    pub fn start(replies: Vec<Reply>) -> Self {
        Self::answering(move |earlier, _| replies[earlier.min(replies.len() - 1)].clone())
    }

    /// `answer` is given the number of earlier requests, and this one.
    pub fn answering(answer: impl Fn(usize, &Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = mock.requests.clone();
        std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for (earlier, mut stream) in listener.incoming().flatten().enumerate() {
                let request = read_request(&stream);
                let reply = answer(earlier, &request);
                requests.lock().unwrap().push(request);
                match reply {
                    Reply::Stall => stalled.push(stream),
                    Reply::Http(status, headers, body) => {
                        let length = body.len();
                        let head = format!(
                            "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n"
                        );
                        let _ = write!(stream, "{head}{headers}\r\n{body}");
                    }
                }
            }
        });
        mock
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    Request { head, body: serde_json::from_slice(&body).unwrap_or_default(), at: Instant::now() }
}

impl Env {
    /// Makes the default language model the one that `settings` describe.
    pub fn set_model(&self, settings: &str) {
        self.home().write(".config/renga/config.toml", format!("model = 'm'\n[models.m]\n{settings}\n"));
    }

    pub fn mock_model(&self, replies: Vec<Reply>) -> Mock {
        let mock = Mock::start(replies);
        self.set_model(&format!("endpoint = '{}/v1'\nname = 'mock'", mock.url));
        mock
    }

    /// Serves the model in `RENGA_GGUF` with llama.cpp, until the result is dropped.
    pub fn real_model(&self) -> Served {
        let file = std::env::var("RENGA_GGUF").expect("RENGA_GGUF names a model for llama-server");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let flags =
            ["--host", "127.0.0.1", "--port", &port, "--seed", "1", "--parallel", "1", "--log-disable"];
        let mut command = self.command("llama-server", &[&["--model", &file], &flags[..]].concat());
        let served = Served(command.stderr(std::process::Stdio::null()).spawn().unwrap());
        self.set_model(&format!(
            "endpoint = 'http://127.0.0.1:{port}/v1'\ntimeoutSeconds = 600\nmaxTokens = 4000"
        ));
        let is_ready = |_| {
            std::thread::sleep(std::time::Duration::from_millis(300));
            self.run(&["model", "status"]).code == Some(0)
        };
        assert!((0..200).any(is_ready), "{:?}", self.run(&["model", "status"]));
        served
    }
}

pub struct Served(std::process::Child);

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
