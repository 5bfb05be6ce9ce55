//! A running `renga serve`, and a client that sends exactly what it is told to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use super::env::{Env, RENGA};

pub struct Web {
    server: Child,
    pub url: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Web {
    pub fn start(env: &Env) -> Self {
        Self::with_flags(env, &[])
    }

    pub fn with_flags(env: &Env, flags: &[&str]) -> Self {
        let mut command = env.command(RENGA, &[&["serve", "--port", "0", "--no-open"], flags].concat());
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, url }
    }

    pub fn host(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    /// `page` with the token before it.
    pub fn path(&self, page: &str) -> String {
        format!("/{}/{page}", self.url.split('/').nth(3).unwrap())
    }

    pub fn send(&self, method: &str, path: &str, headers: &str, body: &str) -> Answer {
        let mut stream = TcpStream::connect(self.host()).unwrap();
        let length = body.len();
        // A server that refuses a request may stop reading it.
        let _ = stream.write_all(format!("{method} {path} HTTP/1.1\r\n{headers}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}").as_bytes());
        let mut answer = String::new();
        let _ = stream.read_to_string(&mut answer);
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        Answer { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    #[track_caller]
    pub fn get(&self, page: &str) -> String {
        let answer = self.send("GET", &self.path(page), &format!("host: {}", self.host()), "");
        assert_eq!(answer.status, 200, "{page}: {answer:?}");
        answer.body
    }

    pub fn post(&self, page: &str, fields: &[(&str, &str)]) -> Answer {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.send("POST", &self.path(page), &format!("host: {0}\r\norigin: http://{0}", self.host()), &form)
    }

    /// Posts the hidden fields of `html` with `typed`.
    pub fn submit(&self, page: &str, html: &str, typed: &[(&str, &str)]) -> Answer {
        let hidden = html.split("type=\"hidden\" name=\"").skip(1).filter_map(|input| {
            let (name, rest) = input.split_once("\" value=\"")?;
            Some((name, rest.split_once('"')?.0))
        });
        self.post(page, &hidden.chain(typed.iter().copied()).collect::<Vec<_>>())
    }

    /// The digest that a page's form would send.
    pub fn digest(&self, page: &str) -> String {
        self.get(page).split_once("name=\"digest\" value=\"").unwrap().1[..64].to_owned()
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
