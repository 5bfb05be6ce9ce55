//! Downloading a model's files from Hugging Face, all of one revision, each checked against its hash.

use std::fmt::Display;
use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use sha1::Sha1;
use sha2::{Digest, Sha256};
use ureq::Body;
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;

use renga_core::Environment;
use renga_core::error::{Code, Error, Result};
use renga_core::progress::{Amount, Progress};
use renga_core::system::{disk, http, retry};

use super::layout::OPTIONAL_FILES;
use super::weights::WEIGHTS_FILE;

const PATIENCE: Option<Duration> = Some(Duration::from_secs(300));

/// The version of a model that renga was measured with.
pub struct Pin {
    pub revision: &'static str,
    pub weights_sha256: &'static str,
}

pub struct Download<'a> {
    env: &'a Environment,
    repository: &'a str,
    pin: Option<&'a Pin>,
    /// The pinned revision, or else the one that the first file came from.
    revision: Option<String>,
}

impl<'a> Download<'a> {
    pub fn of(env: &'a Environment, repository: &'a str, pin: Option<&'a Pin>) -> Self {
        Self { env, repository, pin, revision: pin.map(|pin| pin.revision.to_owned()) }
    }

    pub fn fetch(&mut self, name: &str, folder: &Path, progress: &dyn Progress) -> Result<()> {
        let hub = self.env.var("HF_ENDPOINT").unwrap_or("https://huggingface.co");
        let revision = self.revision.as_deref().unwrap_or("main");
        let url = format!("{}/{}/resolve/{revision}/{name}", hub.trim_end_matches('/'), self.repository);
        let failed = |cause: &dyn Display| {
            let hint = "Check the model's name, HF_TOKEN, the network and the free space. Or get it some other way, and name its folder.";
            Error::new(Code::ModelFailed, format!("cannot download {url}: {cause}"), hint)
        };
        // The hash is in Hugging Face's own response, not in that of the storage host that it may
        // redirect to.
        let first = get(self.env, &url, 0).map_err(|error| failed(&error))?;
        let header = |name: &str| {
            let value = first.headers().get(name)?.to_str().ok()?.trim_start_matches("W/").trim_matches('"');
            (matches!(value.len(), 40 | 64) && value.bytes().all(|byte| byte.is_ascii_hexdigit()))
                .then(|| value.to_owned())
        };
        self.revision = self.revision.take().or_else(|| header("x-repo-commit"));
        let pinned = self.pin.filter(|_| name == WEIGHTS_FILE).map(|pin| pin.weights_sha256.to_owned());
        let expected = pinned.or_else(|| header("x-linked-etag")).or_else(|| header("etag"));
        let response = if first.status().is_redirection() {
            get(self.env, &url, 10).map_err(|error| failed(&error))?
        } else {
            first
        };
        match response.status() {
            status if status == 404 && OPTIONAL_FILES.contains(&name) => return Ok(()),
            status if !status.is_success() => return Err(failed(&format!("HTTP {status}"))),
            _ => {}
        }

        let (body, target) = (response.into_body(), folder.join(name));
        let amount = body.content_length().map_or(Amount::Unknown, Amount::Bytes);
        let save = || {
            fs::create_dir_all(target.parent().unwrap_or(folder))?;
            let (mut file, mut reader) = (fs::File::create(&target)?, body.into_reader());
            while let copied @ 1.. = io::copy(&mut reader.by_ref().take(1 << 20), &mut file)? {
                progress.advance(copied);
            }
            disk::sync(&file)?;
            expected.map_or(Ok(()), |expected| check(&target, &expected))
        };
        progress.during(&format!("Downloading {name}"), amount, save).map_err(|error| failed(&error))
    }
}

fn get(env: &Environment, url: &str, most_redirects: u32) -> Result<Response<Body>, ureq::Error> {
    let config =
        http::client().timeout_connect(PATIENCE).timeout_per_read(PATIENCE).http_status_as_error(false);
    let client = config
        .max_redirects(most_redirects)
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .build()
        .new_agent();
    let is_safe = url.parse().is_ok_and(|url| http::can_carry_a_key(&url));
    let token = env.var("HF_TOKEN").filter(|token| is_safe && !token.trim().is_empty());
    let mut tries = 0;
    loop {
        let request = token.iter().fold(client.get(url), |request, token| {
            request.header("authorization", format!("Bearer {}", token.trim()))
        });
        let response = request.call()?;
        let wait = retry::wait(response.headers(), tries);
        if !retry::is_retryable(response.status().as_u16(), "")
            || tries == retry::RETRIES
            || wait > retry::LONGEST_WAIT
        {
            return Ok(response);
        }
        std::thread::sleep(wait);
        tries += 1;
    }
}

/// Verifies a file's hash. Hugging Face gives a SHA-256 for a large file, and a git blob id for a small one.
fn check(path: &Path, expected: &str) -> io::Result<()> {
    let mut file = fs::File::open(path)?;
    let actual = match expected.len() {
        64 => hash(Sha256::new(), &mut file)?,
        _ => hash(Sha1::new_with_prefix(format!("blob {}\0", file.metadata()?.len())), &mut file)?,
    };
    if actual == expected {
        Ok(())
    } else {
        Err(io::Error::other(format!("its hash is {actual}, and should be {expected}")))
    }
}

fn hash(mut hasher: impl Digest, file: &mut fs::File) -> io::Result<String> {
    let mut block = vec![0; 1 << 20];
    while let length @ 1.. = file.read(&mut block)? {
        hasher.update(&block[..length]);
    }
    Ok(hex::encode(hasher.finalize()))
}
