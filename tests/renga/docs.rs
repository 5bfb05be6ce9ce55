//! The docs and examples stay true.

use renga::config::{Personal, Policy};
use renga::validate::Rule;

use crate::support::*;

#[test]
fn the_example_config_has_the_defaults() {
    let (policy, personal) =
        include_str!("../../config.example.toml").split_once("# Personal settings").unwrap();
    let mut loaded = Policy::parse(policy.as_bytes(), "the example").unwrap();
    assert_eq!(loaded.improve.profiles.remove("nightly"), Some(Default::default()));
    assert_eq!(loaded, Policy::default());

    // The keys that are off by default are valid once their `#` is removed.
    let switched_on = |text: &str| {
        text.lines()
            .skip(1)
            .map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert!(Policy::parse(switched_on(policy).as_bytes(), "the example").unwrap().improve.branch.is_some());
    assert!(Personal::parse(switched_on(personal).as_bytes()).unwrap().stash().is_some());
}

#[test]
fn the_reference_has_every_rule_command_and_flag() {
    let reference = include_str!("../../docs/reference.md");
    Rule::ALL
        .iter()
        .for_each(|rule| assert!(reference.contains(&format!("`{}`", rule.name())), "{}", rule.name()));
    let env = Env::empty();
    let mut commands = vec![Vec::new()];
    while let Some(command) = commands.pop() {
        let help =
            env.run(&[&command.iter().map(String::as_str).collect::<Vec<_>>()[..], &["-h"]].concat()).out;
        assert!(reference.contains(&format!("`{}", command.join(" "))), "{command:?}");
        let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
        flags.for_each(|flag| assert!(reference.contains(&format!("--{flag}")), "{command:?} --{flag}"));
        let listed =
            help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names =
            listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name));
        commands.extend(names.map(|name| [&command[..], &[name.to_owned()]].concat()));
    }
}

#[test]
fn the_guides_commands_run() {
    let blocks = include_str!("../../docs/guide.md")
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let env = Env::empty().installed();
    let ran = env.run_program("sh", &["-ec", &blocks.collect::<String>()], "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert!(ran.out.contains("Reverted"));
}
