//! The code keeps to the map in `docs/architecture.md`.

use std::path::{Path, PathBuf};

use crate::support::files_under;

/// Each source file and its text, with the place of its module on the map.
fn sources(modules: &[&str]) -> Vec<(usize, PathBuf, String)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: PathBuf| {
        let own = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let place = modules.iter().position(|module| *module == own.trim_end_matches(".rs"));
        assert!(place.is_some() || ["lib.rs", "main.rs"].contains(&own), "{own} is not on the map");
        Some((place?, file.clone(), std::fs::read_to_string(&file).unwrap()))
    };
    files_under(&source).into_iter().filter_map(read).collect()
}

fn modules() -> Vec<&'static str> {
    let page = include_str!("../../docs/architecture.md");
    let map = page.split("\n## ").find(|section| section.starts_with("The map")).unwrap();
    let rows = map.lines().filter_map(|row| row.strip_prefix("| `")?.split(" | ").next());
    rows.flat_map(|names| names.split(", ")).map(|name| name.trim_matches('`')).collect()
}

#[test]
fn imports_go_one_way() {
    let modules = modules();
    for (place, file, text) in sources(&modules) {
        for import in text.split("crate::").skip(1) {
            assert!(
                // Every error's message goes through the detector.
                import.starts_with("privacy::secrets")
                    || modules[..=place].iter().any(|module| import.starts_with(module)),
                "{file:?} uses {import:.20}"
            );
        }
    }
}

/// A method needs no import, so one that a later module adds could be called unnoticed.
#[test]
fn no_module_calls_what_a_later_one_adds_to_the_workspace() {
    let sources = sources(&modules());
    let blocks = |text: &str| -> String {
        text.split("\nimpl Workspace {").skip(1).filter_map(|rest| rest.split("\n}\n").next()).collect()
    };
    let mut methods = Vec::new();
    for (place, _, text) in &sources {
        let names = blocks(text)
            .split(" fn ")
            .skip(1)
            .filter_map(|rest| Some((*place, rest.split(['(', '<']).next()?.to_owned())))
            .collect::<Vec<_>>();
        methods.extend(names);
    }
    assert!(methods.len() > 100);
    for (place, file, text) in &sources {
        let calls = (blocks(text).replace("self", "workspace") + text).split_whitespace().collect::<String>();
        for (_, name) in methods.iter().filter(|(home, _)| home > place) {
            assert!(!calls.contains(&format!("workspace.{name}(")), "{file:?} calls {name}");
        }
    }
}

#[test]
fn what_agents_and_generators_run_never_decides() {
    let modules = modules();
    let proposers = ["generate", "improve", "recipe", "mcp"]
        .map(|name| modules.iter().position(|module| *module == name).unwrap());
    let sources = sources(&modules);
    for decision in ["accept", "land", "write_directly", "revert"] {
        let callers: Vec<_> =
            sources.iter().filter(|(.., text)| text.contains(&format!(".{decision}("))).collect();
        assert!(!callers.is_empty(), "nothing is called {decision}");
        callers
            .iter()
            .for_each(|(place, file, _)| assert!(!proposers.contains(place), "{file:?} calls {decision}"));
    }
}
