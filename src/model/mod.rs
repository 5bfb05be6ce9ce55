//! Models: one that turns sentences into vectors, in this process, and one that writes, elsewhere.
//!
//! Only the personal settings choose them, and only the environment holds their keys.

pub mod embedding;
pub mod language;
pub mod status;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// An HTTP client that trusts what the system trusts, as a company's proxy needs.
fn http() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("renga/", env!("CARGO_PKG_VERSION")))
}
