//! Which hosts anyone may know of, and which tell who is writing.

use std::net::Ipv4Addr;

use super::words::is_common;
use crate::text::is_in;

/// Sites of documentation, standards, packages and large services, with all their subdomains.
const PUBLIC: &str = "localhost example.com example.org example.net anthropic.com claude.com claude.ai openai.com \
    modelcontextprotocol.io agentskills.io huggingface.co arxiv.org doi.org wikipedia.org w3.org ietf.org rfc-editor.org \
    whatwg.org unicode.org schema.org json-schema.org semver.org keepachangelog.com conventionalcommits.org owasp.org \
    mitre.org nist.gov apache.org gnu.org kernel.org mozilla.org stackoverflow.com opensource.org creativecommons.org \
    docs.rs crates.io rust-lang.org python.org pypi.org nodejs.org npmjs.com npmjs.org unpkg.com jsdelivr.net go.dev \
    golang.org typescriptlang.org ruby-lang.org rubygems.org php.net nuget.org maven.org spring.io kotlinlang.org \
    nextjs.org vuejs.org reactjs.org tailwindcss.com pytorch.org tensorflow.org numpy.org pydata.org scikit-learn.org \
    djangoproject.com readthedocs.io readthedocs.org git-scm.com k8s.io hashicorp.com shields.io astral.sh brew.sh bun.sh \
    web.dev googleapis.com gstatic.com developers.google.com cloud.google.com ai.google.dev aws.amazon.com \
    learn.microsoft.com aka.ms nvidia.com visualstudio.com jetbrains.com youtube.com x.com twitter.com linkedin.com \
    reddit.com naver.com kakao.com go.kr go.jp gov.uk gov.cn";

/// Hosts whose paths name an owner and a repository.
const CODE_HOSTS: &str =
    "github.com gitlab.com bitbucket.org codeberg.org raw.githubusercontent.com ghcr.io docker.io quay.io";

/// Services whose links lead to one company's documents, tickets or chats.
const WORKPLACES: &str = "docs.google.com drive.google.com meet.google.com sites.google.com notion.so notion.site \
    atlassian.net linear.app asana.com trello.com clickup.com monday.com figma.com miro.com sharepoint.com dropbox.com \
    box.com slack.com zoom.us loom.com airtable.com zendesk.com feishu.cn larksuite.com yuque.com dooray.com backlog.com";

fn is_under(domains: &str, host: &str) -> bool {
    domains.split_whitespace().any(|domain| is_at(domain, host))
}

/// Whether `host` is `domain` or one of its subdomains.
pub fn is_at(domain: &str, host: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The host of a URL or of `user@host:path`, in lower case, and the path after it.
pub fn split(address: &str) -> (String, &str) {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = &rest[..rest.find('/').unwrap_or(rest.len())];
    let rest = &rest[authority.rfind('@').map_or(0, |at| at + 1)..];
    let (host, path) = rest.split_at(rest.find(['/', ':', '?', '#']).unwrap_or(rest.len()));
    (host.to_lowercase(), path.get(1..).unwrap_or_default())
}

/// Whether only a company's own network knows it.
pub(crate) fn is_internal(host: &str) -> bool {
    host.parse().is_ok_and(|address: Ipv4Addr| address.is_private())
        || host.split('.').skip(1).any(|label| is_in("corp internal intra intranet lan local svc", label))
}

pub(crate) fn is_code_host(host: &str) -> bool {
    is_in(CODE_HOSTS, host.trim_start_matches("www."))
}

pub(crate) fn is_workplace(host: &str) -> bool {
    is_under(WORKPLACES, host) && !is_front_door(host)
}

/// Whether naming it says nothing of the writer.
pub(crate) fn is_public(host: &str) -> bool {
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        let [first, .., last] = address.octets();
        return address.is_loopback()
            || address.is_documentation()
            || address.is_link_local()
            || first == last
            || first == 255;
    }
    let labels: Vec<&str> = host.split('.').collect();
    // A well-known tool's own site: `playwright.dev`, `docs.stripe.com`.
    let is_tools_site = match labels[..] {
        [name] => {
            is_in("host hostname server domain example app web api db backend frontend service proxy", name)
        }
        [name, _] => is_common(name),
        [_, name, _] => is_front_door(host) && is_common(name),
        _ => false,
    };
    let is_reserved = labels.last().is_some_and(|end| is_in("test invalid example", end))
        && labels.len() == 2
        && is_common(labels[0]);
    host == "host.docker.internal"
        || (!is_internal(host) && (is_tools_site || is_reserved || is_under(PUBLIC, host)))
}

fn is_front_door(host: &str) -> bool {
    let fronts = "www api developer developers help support registry download downloads cdn get hub";
    host.split('.')
        .next()
        .is_some_and(|label| is_in(fronts, label) || (label == "docs" && host != "docs.google.com"))
}

/// Whether `path` at a code host is a well-known project's, or a placeholder.
pub(crate) fn is_public_repository(path: &str) -> bool {
    const OWNERS: &str = "anthropics modelcontextprotocol rust-lang golang nodejs huggingface pytorch facebook hashicorp \
        astral-sh docker-library library org username your-org your-username";
    let owner = path.split('/').next().unwrap_or_default().to_lowercase();
    owner.is_empty() || owner.starts_with(['{', '$', '<', '[']) || is_common(&owner) || is_in(OWNERS, &owner)
}
