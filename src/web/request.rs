//! What a page is given, and what it gives back.

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{Method, Response, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use renga_core::error::{Error, Result};
use renga_core::text::one_line;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'self'; frame-ancestors 'none'";

/// These go along from page to page, so that "next" stays within what was chosen.
pub const FILTERS: [&str; 6] = ["status", "generator", "type", "confidence", "sort", "view"];

pub struct Request {
    pub method: Method,
    /// Decoded, after the token.
    pub path: String,
    pub query: Fields,
    pub form: Fields,
}

/// Those of a query or a form. A blank one counts as absent.
#[derive(Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Request {
    pub fn new(head: &Parts, path: &str, body: &[u8]) -> Self {
        let fields = |bytes: &[u8]| Fields(form_urlencoded::parse(bytes).into_owned().collect());
        Self {
            method: head.method.clone(),
            path: percent_decode_str(path).decode_utf8_lossy().into_owned(),
            query: fields(head.uri.query().unwrap_or_default().as_bytes()),
            form: fields(body),
        }
    }
}

impl Fields {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).find(|value| !value.is_empty())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn parsed<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.read(name, |value| value.parse().ok())
    }

    fn read<T>(&self, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let wrong = |value: &str| {
            Error::usage(format!("`{}` is no value for {name}", one_line(value)), "Check the address.")
        };
        self.get(name).map(|value| parse(value).ok_or_else(|| wrong(value))).transpose()
    }

    pub fn only(&self, names: &[&str]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(key, value)| names.contains(&key.as_str()) && !value.is_empty())
                .cloned()
                .collect(),
        )
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(key, _)| key != name)
                .cloned()
                .chain([(name.to_owned(), value.to_string())])
                .collect(),
        )
    }

    /// The address of `path` with these as its query, from the token on.
    pub fn at(&self, path: impl AsRef<str>) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
        let given = self.0.iter().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        format!(
            "{}{}{query}",
            utf8_percent_encode(path.as_ref(), ESCAPED),
            if query.is_empty() { "" } else { "?" }
        )
    }
}

pub enum Reply {
    /// With its media type.
    Content(StatusCode, &'static str, String),
    /// To an address from the token on.
    Redirect(String),
}

impl Reply {
    pub fn plain(status: StatusCode, text: &str) -> Self {
        Self::Content(status, "text/plain", text.to_owned())
    }

    pub fn into_response(self, base: &str) -> Response<Body> {
        let response = Response::builder()
            .header("content-security-policy", POLICY)
            .header("x-content-type-options", "nosniff")
            .header("referrer-policy", "same-origin")
            .header("cross-origin-resource-policy", "same-origin")
            .header("cross-origin-opener-policy", "same-origin")
            .header("cache-control", "no-store");
        let built = match self {
            Self::Content(status, kind, text) => response
                .status(status)
                .header("content-type", format!("{kind}; charset=utf-8"))
                .body(text.into()),
            Self::Redirect(to) => response
                .status(StatusCode::SEE_OTHER)
                .header("location", format!("{base}{to}"))
                .body(Body::empty()),
        };
        built.unwrap_or_default()
    }
}
