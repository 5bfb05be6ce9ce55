//! The HTTP client.

use std::net::IpAddr;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// The client's configuration. It uses the system's root certificates, which a company's proxy needs.
pub fn client() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("renga/", env!("CARGO_PKG_VERSION")))
}

pub fn is_local(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Whether it is safe to send a key to `url`: it is HTTPS, or on this machine.
pub fn can_carry_a_key(url: &Uri) -> bool {
    url.scheme_str() == Some("https") || is_local(url)
}
