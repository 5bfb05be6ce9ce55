//! Whether a repository can be read by someone who has no credentials.

use std::path::Path;
use std::time::Duration;

use gix::url::Scheme;

use crate::base::error::{Code, Error, Result};
use crate::base::http;
use crate::base::text::{one_line, secrets};
use crate::source::git::command;

/// A repository's address as it is stored: a folder from the root, and a URL as given.
pub fn address(given: &str) -> Result<String> {
    let bad = |cause: &str| {
        Error::usage(
            format!("`{}` {cause}", one_line(given)),
            "Give a git URL or a folder, and leave passwords to git's credential helper.",
        )
    };
    let url = gix::url::parse(given)
        .ok()
        .filter(|_| !given.starts_with('-'))
        .ok_or_else(|| bad("is not a repository's address"))?;
    match url.scheme {
        _ if url.password().is_some() || !secrets::find(given).is_empty() => Err(bad("has a password in it")),
        Scheme::File if !given.contains("://") => Ok(Path::new(given)
            .canonicalize()
            .map_err(|_| bad("does not exist"))?
            .to_string_lossy()
            .into_owned()),
        _ => Ok(given.to_owned()),
    }
}

/// `what` is the outbox or the ledger. A folder passes, since reading it takes an account on that machine.
pub fn require_private(what: &str, address: &str) -> Result<()> {
    let rewritten = command::run(Path::new("/"), &["ls-remote", "--get-url", "--", address])?;
    let url =
        gix::url::parse(rewritten.trim_end()).map_err(|error| Error::usage(error, "Give a git URL."))?;
    let (host, path) = (url.host().unwrap_or_default(), url.path.to_string());
    let path = path.trim_start_matches('/');
    let is_public = match &url.scheme {
        Scheme::Git => true,
        scheme @ (Scheme::Http | Scheme::Https) => {
            let port = url.port.map(|port| format!(":{port}")).unwrap_or_default();
            answers_a_stranger(&format!("{scheme}://{host}{port}/{path}")).map_err(|cause| {
                let message = format!("cannot tell whether the {what} is private: {cause}");
                Error::new(Code::GitFailed, message, "Try again when its host answers.")
            })?
        }
        // A git host serves the same repository over HTTPS. A plain SSH server serves nothing there.
        Scheme::Ssh => answers_a_stranger(&format!("https://{host}/{path}")).unwrap_or(false),
        _ => false,
    };
    if is_public {
        let message = format!("the {what} {address} can be read without credentials");
        return Err(Error::usage(message, "Make that repository private. It shows who wrote what."));
    }
    Ok(())
}

fn answers_a_stranger(url: &str) -> Result<bool, ureq::Error> {
    let client: ureq::Agent = http::client().timeout_global(Some(Duration::from_secs(10))).build().into();
    match client.get(format!("{}/info/refs?service=git-upload-pack", url.trim_end_matches('/'))).call() {
        // A page is a form to sign in with.
        Ok(answer) => Ok(answer.body().mime_type() != Some("text/html")),
        Err(ureq::Error::StatusCode(401 | 403 | 404)) => Ok(false),
        Err(error) => Err(error),
    }
}
