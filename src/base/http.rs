//! The HTTP client.

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// It trusts what the system trusts, as a company's proxy needs.
pub fn client() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("renga/", env!("CARGO_PKG_VERSION")))
}
