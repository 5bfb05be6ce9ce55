//! Who is answered.
//!
//! The token starts every path. In a cookie it would go to every other server on this host too,
//! since cookies ignore the port.

use std::sync::Mutex;

use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use uuid::Uuid;

use renga_core::asset::Digest;

use super::request::Reply;

pub struct Guard {
    port: u16,
    token: String,
    /// Until it is used.
    launch_code: Mutex<Option<String>>,
}

fn secret() -> String {
    Uuid::new_v4().simple().to_string()
}

/// By their hashes, so that the time taken tells nothing.
fn is_same(given: &str, secret: &str) -> bool {
    Digest::of(given.as_bytes()) == Digest::of(secret.as_bytes())
}

impl Guard {
    pub fn new(port: u16) -> Self {
        Self { port, token: secret(), launch_code: Mutex::new(None) }
    }

    pub fn base(&self) -> String {
        format!("/{}/", self.token)
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.port, self.base())
    }

    pub fn launch_url(&self) -> String {
        let code = self.launch_code.lock().map(|mut code| code.insert(secret()).clone());
        format!("http://127.0.0.1:{}/{}", self.port, code.unwrap_or_default())
    }

    /// The path after the token.
    pub fn admit(&self, request: &Parts) -> Result<String, Reply> {
        let header = |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_ours = |host: &&str| {
            ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port))
        };
        let host = header("host")
            .filter(is_ours)
            .ok_or_else(|| Reply::plain(StatusCode::FORBIDDEN, "That host is not this server."))?;
        // A browser names the origin of every request that changes something.
        let is_foreign = header("origin").is_some_and(|origin| origin != format!("http://{host}"))
            || (request.method != Method::GET
                && header("sec-fetch-site").is_some_and(|site| site != "same-origin"));
        if is_foreign {
            return Err(Reply::plain(StatusCode::FORBIDDEN, "Another site may not use this server."));
        }
        let path = request.uri.path().trim_start_matches('/');
        let (given, rest) = path.split_once('/').unwrap_or((path, ""));
        if is_same(given, &self.token) {
            return Ok(rest.to_owned());
        }
        Err(
            match self.launch_code.lock().ok().and_then(|mut code| code.take_if(|code| is_same(given, code)))
            {
                Some(_) => Reply::Redirect(String::new()),
                None => Reply::plain(
                    StatusCode::UNAUTHORIZED,
                    "Open the address that `renga serve` printed. It changes at each start.",
                ),
            },
        )
    }
}
