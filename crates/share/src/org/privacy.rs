//! Whether a repository can be read by someone who has no credentials.

use std::path::Path;
use std::time::Duration;

use gix::url::Scheme;

use renga_core::error::{Error, Result};
use renga_core::git::command;
use renga_core::privacy::secrets;
use renga_core::system::http;
use renga_core::text::one_line;

/// Normalises a repository's address: a folder becomes an absolute path, and a URL stays as given.
/// Refuses one that has a password in it.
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

/// A callback that is told why renga cannot tell whether a repository is private. It returns `Ok`
/// if a person vouches that it is.
pub type Vouch<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

#[derive(Debug, PartialEq)]
enum Access {
    Public,
    Private,
    Unknown(String),
}

/// A host's response to an unauthenticated request for a repository.
enum Answer {
    Refs,
    Refusal,
    /// An HTML page, or a 404.
    NoRepository,
    Failure(String),
}

/// Refuses a repository that can be read without credentials, and calls `vouch` if that cannot be
/// determined. `what` names it in messages: "outbox" or "ledger".
pub(crate) fn require_private(what: &str, address: &str, vouch: Vouch) -> Result<()> {
    let rewritten = command::run(Path::new("/"), &["ls-remote", "--get-url", "--", address])?;
    let url =
        gix::url::parse(rewritten.trim_end()).map_err(|error| Error::usage(error, "Give a git URL."))?;
    match access(&url, ask_as_a_stranger) {
        Access::Private => Ok(()),
        Access::Unknown(cause) => {
            vouch(&format!("cannot tell whether the {what} {address} is private: {cause}"))
        }
        Access::Public => {
            let message = format!("the {what} {address} can be read without credentials");
            Err(Error::usage(message, "Make that repository private. It shows who wrote what."))
        }
    }
}

fn access(url: &gix::Url, ask: impl Fn(&str) -> Answer) -> Access {
    let (host, path) = (url.host().unwrap_or_default(), url.path.to_string());
    let path = path.trim_matches('/');
    let places = match &url.scheme {
        // Reading a folder takes an account on that machine.
        Scheme::File => return Access::Private,
        Scheme::Git => return Access::Public,
        scheme @ (Scheme::Http | Scheme::Https) => {
            let port = url.port.map(|port| format!(":{port}")).unwrap_or_default();
            vec![format!("{scheme}://{host}{port}/{path}")]
        }
        // A git host serves the same repository over HTTPS. Bitbucket Data Center puts it below `/scm`.
        Scheme::Ssh => vec![format!("https://{host}/{path}"), format!("https://{host}/scm/{path}")],
        scheme => return Access::Unknown(format!("renga cannot ask over {scheme}")),
    };
    let mut access = match url.scheme {
        Scheme::Ssh => Access::Unknown("its host has no such repository over HTTPS".to_owned()),
        _ => Access::Private,
    };
    for place in places {
        match ask(&place) {
            Answer::Refs => return Access::Public,
            Answer::Failure(cause) => return Access::Unknown(cause),
            Answer::Refusal => access = Access::Private,
            Answer::NoRepository => {}
        }
    }
    access
}

fn ask_as_a_stranger(url: &str) -> Answer {
    let client: ureq::Agent = http::client().timeout_global(Some(Duration::from_secs(10))).build().into();
    match client.get(format!("{url}/info/refs?service=git-upload-pack")).call() {
        Ok(answer) if answer.body().mime_type() != Some("text/html") => Answer::Refs,
        Ok(_) | Err(ureq::Error::StatusCode(404)) => Answer::NoRepository,
        Err(ureq::Error::StatusCode(401 | 403)) => Answer::Refusal,
        Err(error) => Answer::Failure(error.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ssh_address_is_private_only_if_its_host_refuses_a_stranger() {
        let url = gix::url::parse("ssh://git@git.example.com:7999/team/outbox.git").unwrap();
        let judge = |plain: fn() -> Answer, below_scm: fn() -> Answer| {
            access(&url, |place| match place {
                "https://git.example.com/team/outbox.git" => plain(),
                "https://git.example.com/scm/team/outbox.git" => below_scm(),
                other => panic!("{other}"),
            })
        };
        assert_eq!(judge(|| Answer::Refusal, || Answer::Refs), Access::Public);
        assert_eq!(judge(|| Answer::NoRepository, || Answer::Refs), Access::Public);
        assert_eq!(judge(|| Answer::Refusal, || Answer::NoRepository), Access::Private);
        assert_eq!(judge(|| Answer::NoRepository, || Answer::Refusal), Access::Private);
        assert!(matches!(judge(|| Answer::NoRepository, || Answer::NoRepository), Access::Unknown(_)));
        assert!(matches!(
            judge(|| Answer::Refusal, || Answer::Failure("timeout".into())),
            Access::Unknown(_)
        ));
    }
}
