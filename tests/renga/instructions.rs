//! Instruction files as assets.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::*;

const RULES: &str = "# Shop\n\n## Style\n\n- Use tabs.\n\n## Tests\n\n- Run them.\n";

fn with_rule(rule: &str) -> String {
    RULES.replace("- Use tabs.\n", &format!("- Use tabs.\n- {rule}\n"))
}

#[test]
fn ten_additions_to_one_list_land_and_are_reverted_in_any_order() {
    for (seed, base) in [Some(RULES), None].into_iter().enumerate() {
        let env = project(&Vec::from_iter(base.map(|text| ("CLAUDE.md", text)))).init();
        let (start, mut random) = (env.git(&["rev-parse", "HEAD"]), fastrand::Rng::with_seed(seed as u64));
        let text =
            |rule: String| if base.is_some() { with_rule(&rule) } else { format!("# Rules\n\n- {rule}\n") };
        let mut ids: Vec<String> =
            (0..10).map(|number| env.submit("CLAUDE.md", text(format!("Rule {number}.")), &[])).collect();
        random.shuffle(&mut ids);
        ids.iter().for_each(|id| drop(env.decide("accept", id).ok()));
        assert_eq!(env.read("CLAUDE.md").matches("- Rule ").count(), 10);
        random.shuffle(&mut ids);
        for (done, id) in ids.iter().enumerate() {
            env.decide("revert", id).ok();
            assert_eq!(
                std::fs::read_to_string(env.path("CLAUDE.md")).unwrap_or_default().matches("- Rule ").count(),
                9 - done
            );
            env.ok(&["proposal", "check", "--require-review", "--since", &start]);
        }
        assert_eq!(env.read("CLAUDE.md").trim_end(), base.unwrap_or("# Rules").trim_end());
    }
}

#[test]
fn a_line_that_two_proposals_add_in_different_places_lands_once() {
    let env = project(&[("AGENTS.md", RULES)]).init();
    let first = env.submit("AGENTS.md", with_rule("Be brief."), &[]);
    let second = env.submit("AGENTS.md", RULES.replace("- Use tabs.", "- Be brief.\n- Use tabs."), &[]);
    env.decide("accept", &first).ok();
    assert_eq!(env.applies(&second), "already-applied");
}

#[test]
fn a_link_or_a_lone_import_is_followed_to_the_real_file() {
    let env = project(&[("docs/agent-guide.md", RULES), ("CLAUDE.md", "\u{FEFF}@AGENTS.md\r\n")]);
    symlink("docs/agent-guide.md", env.path("AGENTS.md")).unwrap();
    env.commit_all();
    let env = env.init();
    for (name, content) in
        [("AGENTS.md", with_rule("One.")), ("CLAUDE.md", "@AGENTS.md\n- Two.\n".to_owned())]
    {
        let submitted = env.try_submit(name, content, &[]);
        assert_eq!(submitted.ok()["ref"], "docs/agent-guide.md");
        env.decide("accept", &submitted.id()).ok();
    }
    assert_eq!(env.read("AGENTS.md"), with_rule("One.") + "- Two.\n");
    assert_eq!(env.read("CLAUDE.md"), "\u{FEFF}@AGENTS.md\r\n");
    env.assert_tidy();
}

#[test]
fn a_review_says_who_loads_a_change_and_what_it_costs() {
    let env = project(&[("CLAUDE.md", RULES), ("api/AGENTS.md", RULES)]).init();
    let context = |asset: &str| {
        let shown =
            env.run(&["proposal", "show", &env.submit(asset, with_rule(&"word ".repeat(8)), &[])]).out;
        shown.lines().find_map(|line| line.strip_prefix("Context")).unwrap().trim().to_owned()
    };
    assert_eq!(context("CLAUDE.md"), "about +10 tokens in every conversation of claude, copilot, opencode");
    assert!(context("api/AGENTS.md").contains("when the work calls for it, in"));
}

#[test]
fn passing_an_agents_limit_is_a_caution() {
    let env =
        project(&[("CLAUDE.md", RULES), ("AGENTS.md", &"Be brief. ".repeat(3000)), ("api/AGENTS.md", RULES)])
            .init();
    for (asset, text, agent) in
        [("CLAUDE.md", "- More.\n".repeat(200), "claude"), ("api/AGENTS.md", "More. ".repeat(500), "codex")]
    {
        let finding = &env.try_submit(asset, RULES.to_owned() + &text, &[]).ok()["findings"][0];
        assert_eq!([&finding["rule"], &finding["level"]], ["agent-limit", "caution"]);
        assert!(finding["message"].as_str().unwrap().contains(agent));
    }
}

#[test]
fn a_rule_accepts_an_instruction_file_only_if_its_profile_names_it() {
    let env = project(&[("CLAUDE.md", RULES), ("api/CLAUDE.md", RULES)]).init();
    env.add_to_policy("[improve.profiles.p]\nrefs = ['*', '*.md', 'api/CLAUDE.md']\nautoAccept = 0.5\nacceptFrom = ['cli']\n");
    let status = |asset| {
        env.try_submit(asset, with_rule("New."), &["--profile", "p", "--confidence", "1"]).ok()["status"]
            .take()
    };
    assert_eq!([status("CLAUDE.md"), status("api/CLAUDE.md")], ["pending", "accepted"]);
}

#[test]
fn an_instruction_file_is_guarded_captured_filtered_synced_and_shown_everywhere() {
    let ours = founder();
    ours.write("api/AGENTS.md", RULES);
    ours.commit_all();
    ours.git(&["push", "-q"]);
    let edit = json!({ "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": { "file_path": "api/AGENTS.md" } });
    assert!(ours.hook(edit).contains("deny"));
    ours.write("api/AGENTS.md", with_rule("Captured."));
    ours.ok(&["proposal", "capture"]);
    let edits = json!([{ "old_text": "- Run them.", "new_text": "- Run them all." }]);
    Mcp::start(&ours).call("propose", json!({ "ref": "api/AGENTS.md", "edits": edits }));
    ours.propose(&[(1, "New.")]);
    ours.sync();

    let theirs = ours.teammate("theirs");
    theirs.sync();
    let ids = each(&theirs.list(&["--type", "instruction"]), "id");
    assert_eq!((ids.len(), theirs.list(&["--type", "skill"]).len()), (2, 1));
    ids.iter().for_each(|id| drop(theirs.decide("accept", id).ok()));
    assert_eq!(
        theirs.ok(&["search", "captured", "--type", "instruction"])["hits"][0]["ref"],
        "api/AGENTS.md"
    );
    assert!(Web::start(&theirs).get("asset/api/AGENTS.md").contains("Run them all."));
    let restored = stash();
    restored.pipe(&["proposal", "restore", "-"], theirs.run(&["proposal", "export"]).out).ok();
    assert_eq!(restored.list(&["--status", "all", "--type", "instruction"]).len(), 2);
}

#[test]
fn lessons_and_memories_are_given_to_an_agent_when_it_starts() {
    let env = Env::with(&[("lessons/pnpm.md", "---\ndescription: Packages.\n---\nUse pnpm, not npm.\n")]);
    env.ok(&["remember", "The staging host needs a VPN."]);
    env.submit("lessons/unreviewed", "Made up.\n", &[]);
    for given in [env.hook(json!({ "hook_event_name": "SessionStart" })), Mcp::start(&env).greeting.clone()] {
        assert!(given.contains("Use pnpm, not npm."), "{given}");
        assert!(given.contains("needs a VPN"), "{given}");
        assert!(!given.contains("Made up"), "{given}");
    }
}
