//! Making and finding a stash, a person's own writes, and the demo.

use crate::support::*;

#[test]
fn init_in_an_agents_home_tracks_only_assets() {
    let env = Env::empty().home().at(".claude");
    let leaky = skill("leaky", &[(3, &secret(1))]);
    for (path, text) in [
        (PDF, &*pdf(&[])),
        ("skills/leaky/SKILL.md", &leaky),
        (".credentials.json", "{}"),
        ("projects/a/log.jsonl", "{}"),
    ] {
        env.write(path, text);
    }
    let started = env.copy_to("started");
    started.git(&["init", "-q"]);
    started.ok(&["init", "--yes"]);
    assert_eq!(started.git(&["status", "--porcelain"]), "");

    let ran = env.run(&["init"]);
    assert!(ran.out.contains("Left out skills/leaky/SKILL.md: secret: line 7"), "{ran:?}");
    assert!(!ran.out.contains(&secret(1)), "{ran:?}");
    env.write("settings.json", "{}");
    env.git(&["add", "-A"]);
    assert_eq!(env.git(&["ls-files"]), format!("renga.toml\n{PDF}"));
    assert_eq!(env.ok(&["init"])["commit"], serde_json::Value::Null);
    env.write("skills/leaky/SKILL.md", skill("leaky", &[]));
    assert_eq!(env.ok(&["init", "--yes"])["files"][0], "skills/leaky/SKILL.md");
}

#[test]
fn init_asks_in_a_repository_that_it_did_not_make() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.write("main.c", "");
    project.git(&["add", "main.c"]);
    project.write(".claude/skills/pdf/SKILL.md", pdf(&[]));
    project.write(".claude/settings.local.json", "{}");
    project.run(&["init", ".claude"]).failed(2, &["--yes"]);
    assert!(!project.dir.join(".claude/renga.toml").exists());
    project.ok(&["init", ".claude", "--yes"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "A  main.c\n?? .claude/settings.local.json");
    assert_eq!(project.at("src/deep").ok(&["status"])["stashDir"], project.path(".claude"));
}

#[test]
fn an_ignored_folder_gets_a_repository_of_its_own() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.write(".gitignore", ".claude/\n");
    project.ok(&["init", ".claude"]);
    assert!(project.dir.join(".claude/.git").is_dir());
}

#[test]
fn init_without_an_identity_leaves_nothing() {
    let env = Env::empty();
    env.home().write(".gitconfig", "");
    env.run(&["init", "new"]).failed(1, &["user.name"]);
    assert!(env.snapshot().is_empty());
}

#[test]
fn the_stash_is_the_flag_then_the_variable_then_the_nearest_then_the_default() {
    let near = stash();
    let [flagged, variable, default] = ["flagged", "variable", "default"].map(|name| near.home().at(name));
    for env in [&flagged, &variable, &default] {
        env.ok(&["init"]);
    }
    near.home().write(".config/renga/config.toml", "stash = '~/default'\n");
    let found = |env: &Env, flags: &[&str]| {
        env.ok(&[&["status"], flags].concat())["stashDir"].as_str().unwrap().to_owned() + "/"
    };
    let with_variable = near.var("RENGA_STASH", variable.path(""));
    assert_eq!(found(&with_variable, &["--stash", "../flagged"]), flagged.path(""));
    assert_eq!(found(&with_variable, &[]), variable.path(""));
    assert_eq!(found(&near.at("skills/pdf"), &[]), near.path(""));
    assert_eq!(found(&near.home(), &[]), default.path(""));
}

#[test]
fn the_queue_moves_with_its_stash() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    for name in ["one", "two"] {
        project.ok(&["init", name, "--yes"]);
        project.at(name).submit(&format!("lessons/{name}"), "Text.\n", &[]);
    }
    project.git(&["mv", "one", "renamed"]);
    project.commit_all();
    std::fs::rename(&project.dir, project.home().path("moved")).unwrap();
    let moved = project.home().at("moved");
    assert_eq!(each(&moved.at("two").list(&[]), "ref"), ["lessons/two"]);
    moved.at("renamed").decide("accept", "lessons/one").ok();
    assert_eq!(moved.read("renamed/lessons/one.md"), "Text.\n");
}

#[test]
fn remember_and_import_are_validated_committed_and_revertible() {
    let env = stash();
    let memory = env.ok(&["remember", "Deploys are frozen on Fridays.", "--tag", "ops: prod"]);
    assert_eq!(
        env.read("memories/deploys-are-frozen-on-fridays.md"),
        "---\ntags: [\"ops: prod\"]\n---\nDeploys are frozen on Fridays.\n"
    );
    env.run(&["remember", "Other.", "--name", "deploys-are-frozen-on-fridays"]).failed(2, &["--force"]);
    env.run(&["remember", &secret(1)]).failed(2, &["secret"]);
    env.decide("revert", memory["id"].as_str().unwrap()).ok();

    env.write("../tree/group/a/SKILL.md", skill("a", &[]));
    env.write("../tree/b/SKILL.md", "No front matter.\n");
    env.write("../notes.md", "Notes.");
    env.pipe(&["import", "../tree"], "")
        .failed(1, &["\"imported\": 1", "skills/b/SKILL.md:1: missing-front-matter"]);
    assert_eq!(
        env.ok(&["import", "../tree", "--allow", "missing-front-matter", "--reason", "Old."])["imported"],
        1
    );
    assert_eq!(env.ok(&["import", "../notes.md"])["ref"], "knowledge/notes");
    assert_eq!(
        env.git(&["ls-files"]),
        format!("knowledge/notes.md\nrenga.toml\nskills/a/SKILL.md\nskills/b/SKILL.md\n{PDF}")
    );
    assert!(env.list(&[]).is_empty());
    env.assert_tidy();
}

#[test]
fn the_demo_needs_no_identity_and_touches_nothing_else() {
    let env = Env::empty();
    env.home().write(".gitconfig", "");
    let before = env.home().snapshot();
    let demo = env.ok(&["demo"]);
    assert_eq!(env.home().snapshot(), before);
    assert_eq!(
        each(items(&demo["proposals"]), "applies"),
        ["clean", "clean", "clean", "clean", "clean", "conflict"]
    );
    let scratch = env.at(demo["stashDir"].as_str().unwrap());
    scratch.decide("accept", "skills/release-notes").ok();
    std::fs::remove_dir_all(scratch.path("logs")).unwrap();
    scratch.assert_tidy();
    scratch.run(&["demo", "."]).failed(2, &["not an empty folder"]);
}

#[test]
fn new_files_are_seen_under_rules_that_ignore_all_but_assets() {
    let env = Env::empty().home().at(".claude");
    env.write("settings.json", "{}");
    env.write(PDF, pdf(&[]));
    env.ok(&["init"]);
    env.write("commands/new.md", "New.\n");
    env.write("skills/pdf/notes.md", "Notes.\n");
    assert_eq!(
        each(items(&env.ok(&["status"])["uncommitted"]), "path"),
        ["commands/new.md", "skills/pdf/notes.md"]
    );
    env.decide("accept", &env.propose(&[(5, "A")])).failed(1, &["notes.md"]);
    assert!(items(&env.ok(&["init", "--yes"])["files"]).contains(&"commands/new.md".into()));
}

#[test]
fn init_names_an_asset_that_links_out_of_the_repository() {
    let env = Env::empty();
    env.write("../elsewhere/pdf/SKILL.md", pdf(&[]));
    env.write("skills/own/SKILL.md", skill("own", &[]));
    std::os::unix::fs::symlink(env.home().path("elsewhere/pdf"), env.path("skills/pdf")).unwrap();
    assert_eq!(env.ok(&["init"])["outside"], serde_json::json!(["skills/pdf"]));
}

#[test]
fn a_stash_that_is_on_another_branch_keeps_its_queue() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    let start = project.git(&["rev-parse", "HEAD"]);
    for name in ["one", "two"] {
        project.git(&["switch", "-qc", name, &start]);
        project.ok(&["init", name, "--yes"]);
        project.at(name).submit(&format!("lessons/{name}"), "Text.\n", &[]);
    }
    for name in ["two", "one"] {
        project.git(&["switch", "-q", name]);
        assert_eq!(each(&project.at(name).list(&[]), "ref"), [format!("lessons/{name}")]);
    }
}

#[test]
fn remember_never_writes_a_second_front_matter() {
    let env = stash();
    let text = "---\ntags: [a]\n---\nA fact.\n";
    env.run(&["remember", "--tag", "b", "--", text]).failed(2, &["front matter"]);
    env.run(&["remember", "--json", "--name", "fact", "--", text]).ok();
    assert_eq!(env.read("memories/fact.md"), text);
}
