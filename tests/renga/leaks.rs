//! Secrets, personal details and text that nobody was shown stay on this machine.

use renga_core::privacy::secrets;
use serde_json::{Value, json};

use crate::support::org::*;
use crate::support::*;

const PASSWORD: &str = "Xk29dj3kQ";
const COMMANDS: [&str; 6] = [
    "docker login -u ci -p § registry.example",
    "curl -u ci:§ localhost:8080/deploy",
    "openssl pkcs12 -export -passout pass:§",
    "zip -P § release.zip app",
    "keytool -list -storepass §",
    "psql postgres://app:§@localhost/orders",
];

#[test]
fn nineteen_in_twenty_held_out_credentials_are_found() {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let cases = include_str!("../fixtures/credentials-held-out.jsonl").lines();
    let found: Vec<bool> = cases
        .map(|line| {
            let case: Value = serde_json::from_str(line).unwrap();
            let secret = text(&case["secret"][0]) + &text(&case["secret"][1]);
            !secrets::redact(&format!("{}{secret}{}", text(&case["before"]), text(&case["after"])))
                .contains(&secret)
        })
        .collect();
    let count = found.iter().filter(|is_found| **is_found).count();
    assert!(found.len() >= 200, "{count} of {}", found.len());
    assert!(count * 100 >= found.len() * 95, "{count} of {}", found.len());
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn at_most_one_real_skill_in_a_hundred_is_taken_to_hold_a_secret() {
    let skills: Vec<_> =
        files_under(&corpus().join("skills")).into_iter().filter(|file| file.ends_with("SKILL.md")).collect();
    let has_secret = |file: &std::path::PathBuf| {
        !secrets::find(&String::from_utf8_lossy(&std::fs::read(file).unwrap())).is_empty()
    };
    let refused: Vec<_> =
        skills.iter().filter(|skill| files_under(skill.parent().unwrap()).iter().any(has_secret)).collect();
    assert!(skills.len() >= 500, "{refused:?}");
    assert!(refused.len() * 100 <= skills.len(), "{refused:?}");
}

#[test]
fn a_password_in_a_command_gets_in_by_no_door() {
    let env = stash();
    let mut mcp = Mcp::start(&env);
    let mut log = Session::new("a").prompt("Release it.");
    for command in COMMANDS.map(|command| command.replace('§', PASSWORD)) {
        env.try_submit("lessons/a", format!("Run `{command}`.\n"), &[]).failed(2, &["secret"]);
        env.pipe(&["remember", &command, "--name", "a"], "").failed(2, &["secret"]);
        let answer =
            mcp.call("propose", json!({ "ref": "lessons/a", "content": command, "reason": "Seen." }));
        assert!(answer.to_string().contains("secret"), "{answer}");
        assert!(!answer.to_string().contains(PASSWORD), "{answer}");
        log = log.run(&command);
    }
    log.save(&env);
    assert_eq!(env.ok(&["ingest"])["conversations"], 1);
    assert!(env.holds("docker login"));
    assert!(!env.holds(PASSWORD));
    assert!(env.list(&[]).is_empty());
}

#[test]
fn an_import_leaves_a_password_behind_and_says_where() {
    let (env, text) = (stash(), skill("db", &[(1, &COMMANDS[0].replace('§', PASSWORD))]));
    env.home().write("db/SKILL.md", &text);
    let imported = env.ok(&["import", "../db"]);
    assert_eq!(each(items(&imported["findings"]), "rule"), ["secret"]);
    assert_eq!(env.read("skills/db/SKILL.md"), text.replace(PASSWORD, "[secret]"));
    assert!(!env.holds(PASSWORD));
    assert!(env.home().read("db/SKILL.md") == text);
    env.ok(&["import", "../db", "--force", "--allow", "secret", "--reason", "It is made up."]);
    assert_eq!(env.read("skills/db/SKILL.md"), text);
}

#[test]
fn a_reason_reaches_commits_and_teammates_without_paths_or_addresses() {
    let env = founder();
    let reason = "Seen in **/home/kim/acme/a.md** and [b](file:///Users/kim/b), ask kim@acme.com";
    env.decide("accept", &env.submit("lessons/a", "A.\n", &["--reason", reason])).ok();
    env.sync();
    for shared in [env.git(&["log", "-1"]), env.shared_text()] {
        assert!(shared.contains("Seen in"), "{shared}");
        assert!(!shared.contains("kim"), "{shared}");
    }
}

#[test]
fn a_base_that_is_not_committed_waits_until_it_is() {
    let env = founder();
    env.write(PDF, pdf(&[(40, "A private draft.")]));
    let id = env.submit("skills/pdf", pdf(&[(5, "A"), (40, "A private draft.")]), &[]);
    assert_eq!(env.sync()["keptLocal"][0]["proposal"]["id"], *id);
    assert!(items(&env.sync()["keptLocal"]).is_empty());
    assert!(!env.shared_text().contains("private draft"));
    env.commit_all();
    assert_eq!(env.sync()["pushedEvents"], 1);
}

#[test]
fn what_is_written_on_a_private_branch_waits_until_that_is_pushed() {
    let env = founder();
    let id = env.propose(&[(5, "A")]);
    env.sync();
    env.git(&["switch", "-qc", "mine"]);
    env.write(PDF, pdf(&[(40, "A private line.")]));
    env.commit_all();
    env.decide("accept", &id).ok();
    env.ok(&["remember", "A private note.", "--name", "note"]);
    assert_eq!(items(&env.sync()["keptLocal"]).len(), 2);
    assert!(!env.shared_text().contains("A private"));
    env.git(&["push", "-q", "origin", "mine"]);
    assert_eq!(env.sync()["pushedEvents"], 3);
}

#[test]
fn a_project_gets_no_proposal_from_another_projects_logs() {
    let project = Env::empty();
    project.git(&["init", "-q"]);
    project.ok(&["init", ".claude", "--yes"]);
    let log = |id| {
        Session::new(id)
            .within("/work/other")
            .prompt("Value the company.")
            .run("valuate --all")
            .run("upload-bid --cap 420")
    };
    let logs = [1, 2, 3].map(|id| log(id).save(&project));
    assert_eq!(project.ok(&["ingest", "--all-projects"])["conversations"], 3);
    assert_eq!(project.ok(&["improve"])["tasks"], 0);
    assert_eq!(project.ok(&["improve", &logs[0], &logs[1], &logs[2]])["tasks"], 3);
}

#[test]
fn publish_asks_about_each_doubt_and_explains_its_variables() {
    let org = Org::new("[hub]\nsharedHosts = [\"wiki.acme.com\"]\n");
    let member = org.member("quillfeather");
    let lines = [
        (1, "Open https://wiki.acme.com/tea."),
        (2, "Ask 김민준 님 about OPS-4411 on https://tea.brindlo.net."),
    ];
    member.write("skills/tea/SKILL.md", skill("tea", &lines));
    member.commit_all();
    member.write("skills/tea/notes.md", "Never committed.\n");
    member.run(&["publish", "skills/tea"]).failed(2, &["--yes"]);
    let sent = member.ok(&["publish", "skills/tea", "--yes"])["files"].to_string();
    for private in ["김민준", "OPS-4411", "brindlo", "Never committed"] {
        assert!(!sent.contains(private), "{private}: {sent}");
    }
    let (body, legend) = sent.split_once("## Variables").unwrap();
    assert!(body.contains("wiki.acme.com"), "{sent}");
    assert!(body.contains("{{ticket}}"), "{sent}");
    assert!(legend.contains("{{ticket}}"), "{sent}");

    let mut terminal = Terminal::start(&member, &["publish", "skills/tea"]);
    terminal.shows(&["김민준"]);
}

#[test]
fn an_outbox_that_cannot_be_judged_needs_a_persons_word() {
    let org = Org::new("");
    let host = Mock::answering(|_, _| Reply::Http(500, "", String::new()));
    let url = format!("{}/outbox.git", host.url);
    org.hub.run(&["hub", "add", "someone", &url]).failed(2, &["cannot tell", "--yes"]);
    org.hub.ok(&["hub", "add", "someone", &url, "--yes"]);
    let member = org.member("quillfeather");
    member.run(&["org", "join", "../elsewhere.git", "--outbox", &url]).failed(2, &[]);
}

#[test]
fn an_accept_reaches_the_team_without_the_uncommitted_lines_of_its_base() {
    let env = founder();
    env.write(PDF, pdf(&[(40, "A private draft.")]));
    let id = env.submit("skills/pdf", pdf(&[(5, "A"), (40, "A private draft.")]), &[]);
    env.git(&["checkout", "."]);
    env.decide("accept", &id).ok();
    env.git(&["push", "-q"]);
    env.sync();
    assert!(!env.shared_text().contains("private draft"));
    env.teammate("ci").ok(&["proposal", "check", "--require-review", "--since", "HEAD~1"]);
}
