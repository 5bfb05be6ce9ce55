//! Rules about where a file's links lead.

use std::collections::{BTreeSet, HashSet};

use super::{Hit, Rule};
use crate::asset::{AssetRef, path};

pub fn check(asset: &AssetRef, file: &str, text: &str, paths: &BTreeSet<String>) -> Vec<Hit> {
    let checks_files = asset.is_skill() && file.to_ascii_lowercase().ends_with(".md");
    let mut hits = Vec::new();
    let mut hosts = HashSet::new();
    let mut in_code = false;
    for (line, number) in text.lines().zip(1..) {
        in_code ^= line.trim_start().starts_with("```");
        for host in outside_hosts(line).filter(|host| hosts.insert(*host)) {
            hits.push(Hit::new(Rule::OutsideLink, number, format!("a new link to {host}")).on(host));
        }
        if checks_files && !in_code && line.contains("](") {
            for target in file_links(line).filter(|target| !exists(path::split(file).0, target, paths)) {
                hits.push(
                    Hit::new(Rule::BrokenLink, number, format!("{target} is not in the skill")).on(target),
                );
            }
        }
    }
    hits
}

fn outside_hosts(line: &str) -> impl Iterator<Item = &str> {
    let urls = memchr::memmem::find_iter(line.as_bytes(), "://")
        .filter(|&at| line[..at].ends_with("http") || line[..at].ends_with("https"));
    let hosts = urls.filter_map(|at| {
        let authority =
            line[at + 3..].split(|c: char| !c.is_alphanumeric() && !".-_:@%".contains(c)).next()?;
        Some(authority.rsplit('@').next()?.split(':').next()?.trim_end_matches('.'))
    });
    hosts.filter(|host| host.contains('.') && !host.starts_with("127.") && !host.ends_with("example.com"))
}

/// Targets of Markdown links that should be files of the same skill.
fn file_links(line: &str) -> impl Iterator<Item = &str> {
    let prose = line.split('`').step_by(2);
    let targets = prose
        .flat_map(|part| part.split("](").skip(1))
        .filter_map(|rest| rest.split_once(')')?.0.split(['#', ' ', '?']).next());
    targets.filter(|target| {
        target.contains('.')
            && !target.starts_with('/')
            && !target.contains("..")
            && !target.contains([':', '{', '<', '$', '%'])
    })
}

fn exists(folder: &str, target: &str, paths: &BTreeSet<String>) -> bool {
    let target = path::join(folder, target.trim_start_matches("./").trim_end_matches('/'));
    let inside = format!("{target}/");
    paths.contains(&target)
        || paths.range(inside.clone()..).next().is_some_and(|next| next.starts_with(&inside))
}
