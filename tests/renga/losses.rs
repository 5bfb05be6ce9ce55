//! Nothing that a person made is lost: not to `init`, `connect`, a purge, an import or a wrong clock.

use serde_json::{Value, json};

use crate::support::org::*;
use crate::support::*;

#[test]
fn init_hides_an_agents_home_and_never_a_project() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.write("src/main.c", "int main;\n");
    project.ok(&["init", "--yes"]);
    assert_eq!(project.git(&["clean", "-nXd"]), "");

    let dotfiles = Env::empty();
    dotfiles.git(&["init", "-q"]);
    dotfiles.write("claude/.credentials.json", "{}");
    dotfiles.write("claude/skills/a/SKILL.md", skill("a", &[]));
    dotfiles.write("zshrc", "");
    std::os::unix::fs::symlink(dotfiles.path("claude"), dotfiles.home().path(".claude")).unwrap();
    dotfiles.ok(&["init", &dotfiles.home().path(".claude"), "--yes"]);
    dotfiles.git(&["add", "-A"]);
    assert_eq!(dotfiles.git(&["diff", "--cached", "--name-only"]), "zshrc");
}

#[test]
fn connect_gives_back_every_byte_however_a_file_is_laid_out() {
    let json = [
        "",
        "{}",
        "\u{FEFF}{ }\r\n",
        "{\"mcpServers\":{}}",
        "{\n\t\"a\": 1, // Mine.\n\t\"mcpServers\": {\r\n\t},\n}",
        "{\"mcpServers\":{\"b\":{\"command\":\"c\"}},\"d\":[1,2]}",
    ];
    let toml = [
        "",
        "# Mine.",
        "a = 1",
        "a = 1\r\nb = 2\n# End.\n",
        "mcp_servers = { b = { command = 'c' } }\n",
        "[mcp_servers]\n",
    ];
    let settings = ["{\"permissions\": {\"ask\": []}, \"hooks\": {\"SessionStart\": [ ]}}"];
    let files = [
        ("gemini", ".gemini/settings.json", &json[..]),
        ("codex", ".codex/config.toml", &toml),
        ("claude", ".claude/settings.json", &settings),
    ];
    let env = stash();
    for (agent, file, texts) in files {
        for text in texts {
            env.home().write(file, text);
            env.ok(&["connect", agent, "--yes"]);
            assert!(env.home().read(file).contains("--stash"));
            env.ok(&["connect", agent, "--remove", "--yes"]);
            assert_eq!(env.home().read(file), *text);
        }
    }
}

#[test]
fn connect_leaves_what_the_user_changed_and_another_stashs_connection() {
    let (env, file) = (stash(), ".claude/settings.json");
    let (home, other) = (env.home(), env.copy_to("other"));
    let own = json!({ "hooks": [{ "type": "command", "command": "./setup.sh && renga hook" }] });
    home.write(file, json!({ "hooks": { "SessionStart": [own] } }).to_string());
    env.ok(&["connect", "claude", "--yes"]);
    assert_eq!(other.ok(&["connect", "claude", "--remove", "--yes"])["changed"], json!([]));

    let mut servers: Value = serde_json::from_str(&home.read(".claude.json")).unwrap();
    servers["mcpServers"]["renga"]["command"] = json!("my-wrapper");
    servers["mcpServers"]["renga"]["env"] = json!({ "A": "b" });
    home.write(".claude.json", servers.to_string());
    assert_eq!(env.ok(&["connect", "claude", "--yes"])["changed"], json!([]));
    assert!(
        env.ok(&["connect", "claude", "--remove", "--yes"])["notes"]
            .to_string()
            .contains("settings of yours")
    );
    assert_eq!(home.read(".claude.json"), servers.to_string());
    assert_eq!(home.read(file), json!({ "hooks": { "SessionStart": [own] } }).to_string());
}

#[test]
fn one_wrong_clock_expires_nothing_for_the_team() {
    let first = founder();
    let [fast, slow] = ["fast", "slow"].map(|name| first.teammate(name));
    let own = first.propose(&[(5, "A")]);
    first.sync();
    fast.days_later(365).sync();
    let late = slow.days_later(-365).propose(&[(30, "B")]);
    slow.days_later(-365).sync();
    first.sync();
    assert_eq!([&own, &late].map(|id| first.status_of(id)), ["pending"; 2]);
    first.decide("accept", &own).ok();
    assert_eq!(first.days_later(31).status_of(&late), "expired");
}

#[test]
fn a_clock_that_jumps_erases_no_excerpt_until_it_has_held_for_a_day() {
    let env = stash();
    Session::new("a").prompt("Deploy.").run("make").save(&env);
    let kept = |days| env.days_later(days).ok(&["ingest"])["keptConversations"].clone();
    assert_eq!([0, 3650, 1, 3650, 3652].map(kept), [1, 1, 1, 1, 0]);
}

#[test]
fn a_forced_import_shows_the_edits_that_it_would_erase_and_asks() {
    let env = stash();
    env.home().write("db/SKILL.md", skill("db", &[]));
    env.ok(&["import", "../db"]);
    env.home().write("db/SKILL.md", skill("db", &[(1, "Upstream")]));
    env.ok(&["import", "../db", "--force"]);
    env.decide("accept", &env.submit("skills/db", skill("db", &[(1, "Upstream"), (9, "Ours")]), &[])).ok();
    env.run(&["import", "../db", "--force"]).failed(2, &["Ours", "--yes"]);
    assert!(env.read("skills/db/SKILL.md").contains("Ours"));
    env.ok(&["import", "../db", "--force", "--yes"]);
    assert!(!env.read("skills/db/SKILL.md").contains("Ours"));
}

#[test]
fn the_only_copy_of_an_edit_is_named_and_is_not_purged_unasked() {
    let env = founder();
    env.write(PDF, pdf(&[(5, "By hand")]));
    env.ok(&["proposal", "capture", "--yes"]);
    let id = each(&env.list(&[]), "id").remove(0);
    assert_eq!(each(items(&env.ok(&["status"])["onlyHere"]), "id"), [id.as_str()]);
    env.run(&["proposal", "purge", &id]).failed(2, &["--yes"]);
    env.sync();
    assert!(items(&env.ok(&["status"])["onlyHere"]).is_empty());
}

#[test]
fn a_colleagues_small_fix_is_proposed_and_outlasts_the_authors_next_update() {
    let org = Org::new(ACCEPT_ALL);
    let [author, colleague] = ["quillfeather", "marrowgate"].map(|name| org.member(name));
    author.share("tea", &skill("tea", &[]));
    org.run();
    colleague.ok(&["org", "pull"]);
    colleague.decide("accept", &colleague.pipe(&["org", "take", "skills/tea"], "").id()).ok();
    let accept_by_hand = || {
        let report = org.run();
        assert_eq!([&report["proposed"], &report["pending"]], [1, 1], "{report}");
        org.hub.decide("accept", "skills/tea").ok();
        org.run();
    };
    colleague.share("tea", &colleague.read("skills/tea/SKILL.md").replace("Step 5 of", "Fixed in"));
    accept_by_hand();
    author.share("tea", &skill("tea", &[(40, "Newer")]));
    accept_by_hand();
    let text = org.text_of("tea");
    assert!(text.contains("Fixed in"), "{text}");
    assert!(text.contains("Newer"), "{text}");
}
