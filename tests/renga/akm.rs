//! Moving in from akm, and keeping its users' scripts working.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn an_old_home_is_carried_over_once_without_its_credentials() {
    let env = Env::with(&[]);
    let home = env.home();
    let id = "11111111-1111-4111-8111-111111111111";
    let record = json!({ "id": id, "ref": "skill:pdf", "status": "pending", "source": "reflect", "confidence": 0.9, "createdAt": "2020-01-01T00:00:00Z", "updatedAt": "2020-01-01T00:00:00Z", "payload": { "content": pdf(&[(5, "A")]) } });
    let profiles = json!({ "improve": { "night": { "autoAccept": 85 } }, "llm": { "local": { "endpoint": "http://localhost:1/v1", "model": "m", "apiKey": secret(1) } } });
    home.write(
        ".config/akm/config.json",
        format!(
            "// Comments are allowed.\n{}",
            json!({ "profiles": profiles, "defaults": { "llm": "local" } })
        ),
    );
    home.write(&format!("akm/.akm/proposals/{id}/proposal.json"), record.to_string());
    home.write("akm/.akm/proposals/broken/proposal.json", "{");
    for (path, text) in [(PDF, &*pdf(&[])), ("env/prod.env", "A=b"), ("tasks/a.yml", "a: b")] {
        home.write(&format!("akm/{path}"), text);
    }
    let (source, before) = (home.at("akm").snapshot(), env.state());
    let dry = env.ok(&["migrate", "akm", "--dry-run"]);
    assert_eq!(env.state(), before);

    let migrated = env.ok(&["migrate", "akm"]);
    assert_eq!([&dry["notCarried"], &dry["proposals"]], [&migrated["notCarried"], &migrated["proposals"]]);
    assert_eq!(
        each(items(&migrated["notCarried"]), "what"),
        ["proposal broken", "apiKey of the model local", "env/", "tasks"]
    );
    assert_eq!(env.git(&["ls-files"]), format!("renga.toml\n{PDF}"));
    assert_eq!(env.ok(&["status"])["oldestPendingAt"], "2020-01-01T00:00:00Z");
    assert!(env.read("renga.toml").contains("autoAccept = 0.85"));
    assert!(env.read("renga.toml").contains("archiveRetentionDays = 90"));
    assert_eq!(
        home.read(".config/renga/config.toml"),
        "model = \"local\"\n\n[models.local]\nendpoint = \"http://localhost:1/v1\"\nname = \"m\"\n"
    );
    let after = env.state();
    env.ok(&["migrate", "akm"]);
    assert_eq!((env.state(), home.at("akm").snapshot()), (after, source));

    // The file is newer than the proposal, and akm kept no base.
    env.run(&["proposal", "accept", "--generator", "reflect", "--include-cautions", "--yes"])
        .failed(1, &["unknown-base"]);
    env.decide("accept", id).ok();
}

/// A stash that has migrated the sample home of `version`.
fn migrated(version: &str) -> Env {
    let env = Env::with(&[]);
    let (home, sample) = (env.home(), corpus().join("akm").join(version));
    let relocated = |name: &str| {
        std::fs::read_to_string(sample.join(name)).unwrap().replace("/home/user", home.dir.to_str().unwrap())
    };
    home.write(".config/akm/config.json", relocated("config.json"));
    for file in files_under(&sample.join("stash")) {
        home.write(
            &format!("akm/{}", file.strip_prefix(sample.join("stash")).unwrap().display()),
            std::fs::read(&file).unwrap(),
        );
    }
    if version == "0.9" {
        rusqlite::Connection::open(home.at(".local/share/akm").path("state.db"))
            .unwrap()
            .execute_batch(&relocated("state.sql"))
            .unwrap();
    }
    assert_eq!(env.ok(&["migrate", "akm"])["proposals"], 10);
    env
}

fn recorded(version: &str, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(corpus().join(format!("akm/{version}/output/{name}"))).unwrap())
        .unwrap()
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn all_ten_sample_proposals_arrive_and_work() {
    for version in ["0.8", "0.9"] {
        let env = migrated(version);
        for list in ["list-full.json", "list-accepted.json", "list-rejected.json", "list-reverted.json"] {
            for theirs in items(&recorded(version, list)["proposals"]) {
                let ours = env.proposal(theirs["id"].as_str().unwrap());
                let is_expired =
                    theirs["review"]["reason"].as_str().is_some_and(|reason| reason.starts_with("expired"));
                assert_eq!(
                    ours["status"],
                    if is_expired { json!("expired") } else { theirs["status"].clone() }
                );
                for field in ["source", "sourceRun", "createdAt", "confidence", "payload"] {
                    // 0.8 stores a confidence, but does not list it.
                    assert!(ours[field] == theirs[field] || theirs[field].is_null(), "{version}: {field}");
                }
                assert_eq!(ours["review"]["decidedAt"], theirs["review"]["decidedAt"]);
                assert!(is_expired || ours["review"]["reason"] == theirs["review"]["reason"]);
            }
        }
        for (number, proposal) in env.list(&[]).iter().enumerate() {
            env.copy_to(&format!("copy{number}")).decide("accept", proposal["id"].as_str().unwrap()).ok();
        }
        let accepted = &recorded(version, "accept.json")["id"];
        env.decide("revert", accepted.as_str().unwrap()).ok();
        assert_eq!(
            env.read("commands/review.md"),
            "---\ndescription: Review the staged changes.\n---\nRead the staged diff and list bugs first.\n"
        );
        env.assert_tidy();
    }
}

/// The fields of `theirs` that `ours` lacks, or has with another type. Lists go by their first item.
fn missing(theirs: &Value, ours: &Value, path: &str) -> Vec<String> {
    match (theirs, ours) {
        (Value::Object(fields), Value::Object(_)) => fields
            .iter()
            .flat_map(|(key, value)| missing(value, &ours[key], &format!("{path}.{key}")))
            .collect(),
        (Value::Array(theirs), Value::Array(_)) => {
            theirs.first().map_or(Vec::new(), |first| missing(first, &ours[0], path))
        }
        _ if theirs.is_null() || std::mem::discriminant(theirs) == std::mem::discriminant(ours) => Vec::new(),
        _ => vec![path.to_owned()],
    }
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn akms_recorded_commands_give_at_least_its_fields() {
    let mut differences = Vec::new();
    for version in ["0.8", "0.9"] {
        let start = migrated(version).var("RENGA_FORMAT", "json");
        let table =
            std::fs::read_to_string(corpus().join(format!("akm/{version}/output/commands.tsv"))).unwrap();
        for row in table
            .lines()
            .skip(1)
            .map(|row| row.split('\t').collect::<Vec<_>>())
            .filter(|row| row[0].ends_with(".json"))
        {
            let env = start.copy_to(row[0]);
            let (command, reason) = row[3]
                .split_once(" --reason ")
                .map_or((row[3], None), |(command, reason)| (command, Some(reason)));
            let mut words: Vec<&str> = command.split(' ').skip(1).collect();
            words.extend(reason.iter().flat_map(|reason| ["--reason", reason.trim_end_matches(" -y")]));
            // akm recorded these before the state that the sample ends in.
            match row[0] {
                "accept.json" | "accept-new.json" => {
                    drop(["revert", "reopen"].map(|verb| env.decide(verb, words[2]).ok()))
                }
                "revert.json" => drop(["reopen", "accept"].map(|verb| env.decide(verb, words[2]).ok())),
                "reject.json" => drop(env.decide("reopen", words[2]).ok()),
                "remember.json" => words = vec!["remember", "A fact.", "--name", "fact"],
                "import.json" => env.write("on-call.md", env.read("knowledge/on-call.md")),
                _ => {}
            }
            let ran = env.run(&words);
            if ran.code != row[1].parse().ok() {
                differences.push(format!("{version} {}: exit {}, not {}", row[0], ran.code.unwrap(), row[1]));
            } else {
                let theirs = recorded(version, row[0]);
                differences.extend(
                    missing(&theirs, &ran.json(), "")
                        .into_iter()
                        .map(|field| format!("{version} {}: no {field}", row[0])),
                );
                differences.extend(
                    (theirs["code"] != ran.json()["code"])
                        .then(|| format!("{version} {}: code {}", row[0], ran.json()["code"])),
                );
            }
        }
    }
    // docs/from-akm.md explains each of these.
    insta::assert_snapshot!(differences.join("\n"), @r#"
    0.8 revert.json: no .proposal.backup
    0.8 propose.json: exit 2, not 0
    0.8 diff-by-ref.json: exit 2, not 0
    0.8 accept-bulk-dry-run.json: exit 1, not 0
    0.8 drain-dry-run.json: no .promoted
    0.8 error-not-found.json: code "PROPOSAL_NOT_FOUND"
    0.8 error-needs-yes.json: exit 0, not 2
    0.8 error-revert-new.json: exit 0, not 2
    0.9 propose.json: exit 2, not 0
    0.9 list-rejected.json: no .proposals.confidence
    0.9 diff-by-ref.json: exit 2, not 0
    0.9 drain-dry-run.json: no .promoted
    0.9 error-needs-yes.json: exit 0, not 2
    0.9 error-revert-new.json: exit 0, not 2
    "#);
}
