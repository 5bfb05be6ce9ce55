//! Models behind HTTP: Anthropic's API, and OpenAI's or a compatible one.

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};
use ureq::http::Uri;

use renga_core::privacy::secrets;
use renga_core::settings::{Api, Model};
use renga_core::system::{http, retry};
use renga_core::{Environment, limits};

use super::failure::Failure;
use super::prompt::Prompt;
use super::schema;

pub struct Endpoint {
    api: Api,
    url: Uri,
    model: String,
    key: Option<String>,
    is_local: bool,
    /// Whether it is a vendor's own API, which differs in small ways from OpenAI-compatible servers.
    is_hosted: bool,
    max_tokens: u32,
}

impl Endpoint {
    pub fn of(env: &Environment, model: &Model) -> Result<Self, String> {
        let is_at = |domain: &str| {
            let url = model.endpoint.as_ref().and_then(|url| url.parse::<Uri>().ok());
            url.is_some_and(|url| url.host().is_some_and(|host| host.ends_with(domain)))
        };
        let api = model.api.unwrap_or(match () {
            () if is_at(".anthropic.com") => Api::Anthropic,
            () if is_at(".azure.com") => Api::Azure,
            () => Api::Openai,
        });
        let is_openai = is_at(".openai.com") || model.endpoint.is_none();
        // A vendor's key goes only to that vendor, whatever else is in the environment.
        let (usual_base, route, usual_variable) = match api {
            Api::Anthropic => ("https://api.anthropic.com", "/v1/messages", "ANTHROPIC_API_KEY"),
            Api::Azure => ("", "/chat/completions", "AZURE_OPENAI_API_KEY"),
            Api::Openai if is_openai => ("https://api.openai.com/v1", "/chat/completions", "OPENAI_API_KEY"),
            Api::Openai => ("", "/chat/completions", "RENGA_API_KEY"),
        };
        let url = with_route(model.endpoint.as_deref().unwrap_or(usual_base), route)
            .ok_or("needs an `endpoint` like http://localhost:11434/v1, with no password in it")?;
        let variable = model.key_env.as_deref().unwrap_or(usual_variable);
        if !variable.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_') {
            return Err(
                "has a `keyEnv` that is not the name of a variable; keys stay in the environment".to_owned()
            );
        }
        let key = env.var(variable).map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let is_local = http::is_local(&url);
        let is_hosted = api != Api::Openai || is_openai;
        match key {
            None if model.key_env.is_some() || (is_hosted && !is_local) => {
                Err(format!("needs its key in the environment variable {variable}"))
            }
            Some(_) if !http::can_carry_a_key(&url) => {
                Err(format!("would send the key in {variable} unencrypted; use https"))
            }
            _ => Ok(Self {
                model: model.name.clone().or(is_local.then(String::new)).ok_or("needs a `name`")?,
                max_tokens: model.max_tokens.unwrap_or(8192),
                api,
                url,
                key,
                is_local,
                is_hosted,
            }),
        }
    }

    pub fn complete(&self, prompt: &Prompt, timeout: Duration) -> Result<String, Failure> {
        let reply = self.post(&self.request(prompt).to_string(), timeout)?;
        // Hosted services refuse a prompt that is too long, but compatible servers silently truncate it.
        if let Some(tokens) = reply["usage"]["prompt_tokens"]
            .as_u64()
            .filter(|tokens| !self.is_hosted && was_truncated(prompt, *tokens))
        {
            return Err(Failure::PromptCut(tokens));
        }
        if self.api == Api::Anthropic { anthropic_answer(&reply) } else { openai_answer(&reply) }
    }

    fn request(&self, prompt: &Prompt) -> Value {
        let schema =
            if self.is_hosted { schema::without_bounds(&prompt.schema) } else { prompt.schema.clone() };
        let user = json!({ "role": "user", "content": prompt.input });
        if self.api == Api::Anthropic {
            return json!({
                "model": self.model,
                "max_tokens": self.max_tokens,
                "system": prompt.instructions,
                "messages": [user],
                "output_config": { "format": { "type": "json_schema", "schema": schema } },
            });
        }
        let limit = if self.is_hosted { "max_completion_tokens" } else { "max_tokens" };
        json!({
            "model": self.model,
            "messages": [{ "role": "system", "content": prompt.instructions }, user],
            limit: self.max_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "answer", "strict": true, "schema": schema },
            },
        })
    }

    fn post(&self, body: &str, timeout: Duration) -> Result<Value, Failure> {
        // A redirect would take the prompt somewhere that the user did not name.
        let config =
            http::client().timeout_global(Some(timeout)).http_status_as_error(false).max_redirects(0);
        let client = if self.is_local { config.proxy(None) } else { config }.build().new_agent();
        let mut tries = 0;
        loop {
            let (cause, wait) = match self.send(&client, body) {
                Err(ureq::Error::Timeout(_)) => return Err(Failure::TimedOut),
                Err(ureq::Error::Io(error)) if error.kind() != std::io::ErrorKind::ConnectionRefused => {
                    (error.to_string(), Some(retry::wait(&Default::default(), tries)))
                }
                Err(error) => (error.to_string(), None),
                Ok((head, text)) => {
                    let reply = serde_json::from_str::<Value>(&text).unwrap_or_default();
                    // Some gateways send a success status early, and then an error as the body.
                    let error = &reply["error"];
                    if head.status.is_success() && !error.is_object() && !error.is_string() {
                        return Ok(reply);
                    }
                    let stated = error["code"].as_u64().filter(|_| head.status.is_success());
                    let status = stated.and_then(|code| code.try_into().ok()).unwrap_or(head.status.as_u16());
                    let said = error["message"].as_str().or(error.as_str()).unwrap_or(&text);
                    if reply["error"]["code"] == "content_filter" {
                        return Err(Failure::Refused(said.to_owned()));
                    }
                    let is_retryable = retry::is_retryable(status, &text);
                    (
                        format!("HTTP {status}: {said}"),
                        is_retryable.then(|| retry::wait(&head.headers, tries)),
                    )
                }
            };
            match wait {
                Some(wait) if wait > retry::LONGEST_WAIT => {
                    return Err(Failure::Other(format!(
                        "it asks for a wait of {} s: {cause}",
                        wait.as_secs()
                    )));
                }
                Some(wait) if tries < retry::RETRIES => std::thread::sleep(wait),
                _ => return Err(Failure::Other(cause)),
            }
            tries += 1;
        }
    }

    fn send(
        &self,
        client: &ureq::Agent,
        body: &str,
    ) -> Result<(ureq::http::response::Parts, String), ureq::Error> {
        let mut request = client.post(&self.url).content_type("application/json");
        if self.api == Api::Anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        request = match (&self.key, self.api) {
            (None, _) => request,
            (Some(key), Api::Anthropic) => request.header("x-api-key", key),
            (Some(key), Api::Azure) if self.url.path().contains("/deployments/") => {
                request.header("api-key", key)
            }
            (Some(key), _) => request.header("authorization", format!("Bearer {key}")),
        };
        let (head, body) = request.send(body)?.into_parts();
        let text =
            body.into_with_config().limit(limits::FILE_BYTES as u64).lossy_utf8(true).read_to_string()?;
        // Some servers quote the key that they reject.
        let key = self.key.as_ref().filter(|_| !head.status.is_success() || text.contains("\"error\""));
        Ok((head, key.map_or_else(|| text.clone(), |key| text.replace(key, secrets::STAND_IN))))
    }
}

/// The URL of `route` under `base`, which may already end in the route or in `/v1`, and may have a
/// query. Returns `None` unless it is HTTP or HTTPS and has no credentials in it.
fn with_route(base: &str, route: &str) -> Option<Uri> {
    let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    let path = path.trim_end_matches('/').trim_end_matches(route);
    let path = if route.starts_with("/v1/") { path.trim_end_matches("/v1") } else { path };
    let url: Uri = format!("{path}{route}{query}").parse().ok()?;
    (matches!(url.scheme_str()?, "http" | "https") && !url.authority()?.as_str().contains('@')).then_some(url)
}

/// Whether the server truncated `prompt`, judging by the `tokens` that it reports. The lower bound
/// is a token for each word, or for every four characters of a non-ASCII word. A very small count
/// is ignored: it is only the uncached part, or no real count.
fn was_truncated(prompt: &Prompt, tokens: u64) -> bool {
    const SMALLEST_CONTEXT: u64 = 500;
    let words = [&prompt.instructions, &prompt.input]
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    let fewest = words.map(|word| {
        if word.is_ascii() { usize::from(!word.is_empty()) } else { word.chars().count().div_ceil(4) }
    });
    (SMALLEST_CONTEXT..fewest.sum::<usize>() as u64).contains(&tokens)
}

fn openai_answer(reply: &Value) -> Result<String, Failure> {
    let choice = &reply["choices"][0];
    let said =
        |field: &str| choice["message"][field].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    match (choice["finish_reason"].as_str(), said("refusal")) {
        (_, Some(refusal)) => Err(Failure::Refused(refusal)),
        (Some("content_filter"), _) => Err(Failure::Refused("a content filter stopped it".to_owned())),
        (Some("length"), _) => Err(Failure::CutOff),
        _ if choice.is_null() => Err(Failure::Other("its reply is not a chat completion".to_owned())),
        _ => Ok(said("content").unwrap_or_default()),
    }
}

fn anthropic_answer(reply: &Value) -> Result<String, Failure> {
    let blocks =
        reply["content"].as_array().ok_or(Failure::Other("its reply is not a message".to_owned()))?;
    let said: String = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
    match reply["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => Err(Failure::CutOff),
        Some("refusal") => Err(Failure::Refused(said)),
        Some("schema_enforcement_failed") => Err(Failure::OffSchema),
        _ => Ok(said),
    }
}

/// Shows the URL without its query, which may hold a key.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, host) =
            (self.url.scheme_str(), self.url.authority().map(|authority| authority.as_str()));
        write!(f, "{}://{}{}", scheme.unwrap_or_default(), host.unwrap_or_default(), self.url.path())
    }
}
