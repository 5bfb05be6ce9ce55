//! The docs and examples stay true.

use renga_core::settings::{Personal, Policy};
use renga_core::validate::Rule;

use crate::support::*;

#[test]
fn the_example_config_has_the_defaults() {
    let (policy, personal) =
        include_str!("../../config.example.toml").split_once("# Personal settings").unwrap();
    let mut loaded = Policy::parse(policy.as_bytes(), "the example").unwrap();
    assert_eq!(loaded.improve.profiles.remove("nightly"), Some(Default::default()));
    loaded.layout.is_stated = false;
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
    assert!(
        Personal::parse(switched_on(personal).as_bytes(), "config.toml".as_ref()).unwrap().stash.is_some()
    );
}

#[test]
fn every_command_has_an_example_a_man_page_and_its_flags_in_the_reference() {
    let reference = include_str!("../../docs/reference.md");
    Rule::ALL
        .iter()
        .for_each(|rule| assert!(reference.contains(&format!("`{}`", rule.name())), "{}", rule.name()));
    let env = Env::empty();
    env.ok(&["man", "."]);
    let mut commands = vec![Vec::new()];
    while let Some(command) = commands.pop() {
        let help =
            env.run(&[&command.iter().map(String::as_str).collect::<Vec<_>>()[..], &["-h"]].concat()).out;
        assert!(help.contains("\nCommands:") || help.contains("\nExample"), "{command:?}");
        assert!(
            env.dir.join(format!("{}.1", [&["renga".to_owned()], &command[..]].concat().join("-"))).exists(),
            "{command:?}"
        );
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

fn blocks(page: &str, language: &str) -> String {
    page.split(&format!("```{language}\n")).skip(1).filter_map(|rest| rest.split("```").next()).collect()
}

#[test]
fn the_shell_blocks_run() {
    let pages = [
        (include_str!("../../docs/guide.md"), "Reverted"),
        (include_str!("../../docs/organisation.md"), "Someone used your"),
        (include_str!("../../docs/team.md"), "Connect Claude Code"),
    ];
    for (page, outcome) in pages {
        let env = Env::empty();
        if page.starts_with("# Teams") {
            env.git(&["clone", "-q", &org::bare(&env, "remote.git").path(""), "."]);
        }
        let ran = env.installed().run_program("sh", &["-ec", &blocks(page, "sh")], "");
        assert_eq!(ran.code, Some(0), "{ran:?}");
        assert!(ran.out.contains(outcome), "{ran:?}");
    }
}

/// Each page starts in a demo stash. What a page shows of `ask`'s answer must be the real one.
#[test]
fn the_console_blocks_run() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = files_under(&root.join("docs")).into_iter().chain([root.join("README.md")]);
    let mut commands = 0;
    for page in
        pages.filter_map(|page| std::fs::read_to_string(page).ok()).filter(|page| page.contains("\n$ renga "))
    {
        let mut env = Env::empty().installed();
        env.ok(&["demo", "."]);
        env.home().write("akm/lessons/lint.md", "Lint first.\n");
        env.write("snapshot.yaml", blocks(&page, "yaml"));
        for step in
            format!("\n{}", blocks(&page, "console")).split("\n$ ").filter(|step| step.starts_with("renga "))
        {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let printed = run_as_a_reader(&mut env, &line.replace("/tmp/", "./"));
            assert!(!line.starts_with("renga ask") || printed.contains(shown), "{printed}");
            commands += 1;
        }
    }
    assert!(commands > 15);
}

fn run_as_a_reader(env: &mut Env, line: &str) -> String {
    let words: Vec<&str> = line.split_whitespace().collect();
    let mut line = line.to_owned();
    match words[1..] {
        ["review", ..] => {
            let mut terminal = Terminal::start(env, &["review"]);
            terminal.shows(&[if env.list(&[]).is_empty() { "Nothing is waiting" } else { "q quit" }]);
            terminal.press("q");
            assert_eq!(terminal.finish(), 0);
            return String::new();
        }
        // The download is tested with the models.
        ["model", "pull"] => line += " --dry-run",
        ["propose", ..] => {
            let answer = r#"{"edits": [{"oldText": "", "newText": "Check it."}], "reason": "Asked."}"#;
            env.set_model(&format!("command = 'echo'\nargs = ['{answer}']"));
        }
        ["connect", ..] | ["recipe", "verify", ..] => line = line.replacen("renga", "renga --yes", 1),
        _ => {}
    }
    let ran = env.run_program("sh", &["-ec", &format!("{line}\npwd")], "");
    assert_eq!(ran.code, Some(0), "{line}: {ran:?}");
    *env = env.at(ran.out.lines().last().unwrap());
    ran.out
}

#[test]
fn a_shell_completes_commands_ids_and_refs() {
    let env = stash().installed();
    let id = env.propose(&[(1, "A")]);
    let complete = |line: &str| {
        let script = format!(
            "source <(renga completions bash); COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _clap_complete_renga renga \"${{COMP_WORDS[-1]}}\" 2>/dev/null; echo \"${{COMPREPLY[@]}}\""
        );
        env.run_program("bash", &["-c", &script], "").out.trim().to_owned()
    };
    assert_eq!(complete("renga proposal acc"), "accept");
    assert_eq!(complete(&format!("renga proposal accept {}", &id[..1])), id[..8]);
    assert_eq!(complete(&format!("renga proposal revert {}", &id[..1])), "");
    assert_eq!(complete("renga show sk"), "skills/pdf");
}
