//! The team's queue, through real remotes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::support::*;

#[test]
fn one_proposes_another_accepts_and_a_third_reverts() {
    let first = founder();
    let (second, third) = (first.teammate("second"), first.teammate("third"));
    let id = first.propose(&[(5, "A")]);
    first.sync();
    second.sync();
    assert!(second.decide("accept", &id).err.contains("renga sync"));
    second.sync();
    assert_eq!(each(items(&second.ok(&["status"])["unpushed"]), "id"), [&*id]);
    assert_eq!(first.remote().git(&["rev-list", "--count", "main"]), "1");

    third.sync();
    assert_eq!(third.read(PDF), pdf(&[]));
    assert_eq!(each(items(&third.ok(&["status"])["notOnBranch"]), "id"), [&*id]);
    second.git(&["push", "-q"]);
    assert_eq!(second.ok(&["status"])["unpushed"], json!([]));
    third.git(&["pull", "-q"]);
    third.decide("revert", &id).ok();
    assert_eq!(third.read(PDF), pdf(&[]));
    third.sync();
    first.sync();
    assert_eq!(first.status_of(&id), "reverted");
    first.remote().git(&["fsck", "--strict"]);
}

#[test]
fn the_first_push_shows_what_would_go_and_asks() {
    let env = founder().teammate("new");
    let id = env.propose(&[(5, "A")]);
    let before = env.shared_text();
    env.run(&["sync"]).failed(2, &["--yes", &id[..8]]);
    assert_eq!(env.ok(&["sync", "--dry-run"])["pushedEvents"], 1);
    assert_eq!(env.shared_text(), before);
    env.sync();
    env.propose(&[(40, "B")]);
    assert_eq!(env.ok(&["sync"])["pushedEvents"], 1);
}

#[test]
fn what_came_from_logs_stays_local_until_accepted_or_shared() {
    let env = founder();
    let reason = format!("Seen in {}, at /healthz", env.home().path("work/a.log"));
    let [accepted, shared, declined] = ["one", "two", "three"].map(|word| {
        env.submit(
            &format!("lessons/{word}"),
            format!("Lesson {word}.\n"),
            &["--generator", "distill", "--evidence", "A log excerpt", "--reason", &reason],
        )
    });
    assert_eq!(items(&env.sync()["keptLocal"]).len(), 3);
    assert!(!env.shared_text().contains("lessons/"));
    env.decide("accept", &accepted).ok();
    env.git(&["init", "-q", "--bare", "../other.git"]);
    env.run(&["sync", "../other.git", "--share", &declined]).failed(2, &["--yes"]);
    for verb in ["accept", "revert", "reopen"] {
        env.decide(verb, &declined).ok();
    }
    env.ok(&["sync", "--share", &shared]);
    let text = env.shared_text();
    assert!(text.contains("Lesson one."));
    assert!(text.contains("Lesson two."));
    assert!(text.contains("Seen in [path], at /healthz"));
    assert!(!text.contains("three"));
    assert!(!text.contains("A log excerpt"));
    assert!(!text.contains(&env.home().path("")));
}

#[test]
fn different_decisions_are_contested_until_a_person_settles_them() {
    let first = founder();
    let second = first.teammate("second");
    let [disputed, agreed, lapsed] = [5, 20, 40].map(|line| first.propose(&[(line, "New")]));
    let exchange = || [&first, &second, &first].map(Env::sync);
    exchange();
    first.decide("accept", &disputed).ok();
    second.decide("reject", &disputed).ok();
    for env in [&first, &second] {
        env.decide("reject", &agreed).ok();
    }
    first.decide("reject", &lapsed).ok();
    assert_eq!(second.days_later(40).status_of(&lapsed), "expired");
    assert_eq!(each(items(&exchange()[2]["contested"]), "id"), [&*disputed]);
    assert_eq!(
        [&disputed, &agreed, &lapsed].map(|id| second.days_later(90).status_of(id)),
        ["pending", "rejected", "rejected"]
    );

    second.run(&["proposal", "accept", "--generator", "cli", "--yes"]).failed(1, &["decided it differently"]);
    first.decide("reject", &disputed).failed(2, &["revert"]);
    first.decide("accept", &disputed).ok();
    assert_eq!(exchange()[2]["contested"], json!([]));
    assert_eq!(second.status_of(&disputed), "accepted");
    first.decide("revert", &disputed).ok();
}

#[test]
fn nothing_fetched_is_accepted_by_rule() {
    let first = founder();
    let second = first.teammate("second");
    second.set_policy("[improve.profiles.p]\nautoAccept = 0.1\nacceptFrom = ['cli']\n");
    first.set_policy("[improve.profiles.p]\n");
    let id = first.submit("lessons/a", "A.\n", &["--profile", "p", "--confidence", "1"]);
    first.sync();
    second.sync();
    assert_eq!(
        second.ok(&["proposal", "drain"])["deferred"],
        json!([{ "id": id, "reason": "it came from the team's queue" }])
    );
}

#[test]
fn unsound_events_are_set_aside_and_the_rest_go_in() {
    let first = founder();
    let id = first.propose(&[(5, "A")]);
    first.sync();
    let vandal = first.teammate("vandal");
    vandal.git(&["fetch", "-q", "origin", "refs/renga/queue"]);
    vandal.git(&["switch", "-q", "--detach", "FETCH_HEAD"]);
    let genuine: serde_json::Value =
        serde_json::from_str(&vandal.read(&vandal.git(&["ls-files", "stash/events"]))).unwrap();
    let plant = |number: u32, change: &dyn Fn(&mut serde_json::Value)| {
        let mut event = genuine.clone();
        let new_id = format!("{number:08x}-0000-4000-8000-000000000000");
        (event["id"], event["proposal"]) = (json!(new_id), json!(new_id));
        change(&mut event);
        let proposal = event["proposal"].as_str().unwrap();
        vandal.write(&format!("stash/events/{}/{proposal}.{new_id}.json", &proposal[..2]), event.to_string());
    };
    plant(1, &|event| event["format"] = json!(3));
    plant(2, &|event| event["reason"] = json!("x".repeat(5 << 20)));
    plant(3, &|event| event["files"][0]["path"] = json!("skills/pdf/../../.git/hooks/pre-push"));
    plant(4, &|event| event["files"][0]["after"]["sha256"] = json!("0".repeat(64)));
    plant(5, &|event| event["confidence"] = json!(7));
    plant(6, &|event| event["proposal"] = json!(id));
    plant(7, &|event| {
        (event["proposal"], event["kind"], event["after"]) = (json!(id), json!("purged"), json!([id]));
    });
    vandal.write("stash/events/zz/junk\x1b[2J", "not json");
    let reader = first.teammate("reader");
    reader.sync();
    vandal.commit_all();
    vandal.git(&["push", "-q", "origin", "HEAD:refs/renga/queue"]);
    let later = first.propose(&[(40, "B")]);
    first.sync();

    for _ in 0..2 {
        let reasons = each(items(&reader.sync()["setAside"]), "reason").join("\n");
        for words in [
            "newer renga",
            "over the limit",
            "unsafe-path",
            "missing or damaged",
            "not a confidence",
            "first event",
            "not JSON",
        ] {
            assert!(reasons.contains(words), "{words}: {reasons}");
        }
    }
    assert_eq!(each(&reader.list(&[]), "id"), [id, later]);
    reader.assert_tidy();
    let newcomer = first.teammate("newcomer");
    newcomer.sync();
    assert_eq!(each(&newcomer.list(&[]), "applies"), ["clean", "clean"]);
}

#[test]
fn purged_content_leaves_the_ref_and_never_returns() {
    let first = founder();
    let (holder, offline) = (first.teammate("holder"), first.teammate("offline"));
    let id = first.submit("skills/pdf", pdf(&[(5, "Regrettable")]), &["--reason", "Regrettable"]);
    let kept = first.propose(&[(40, "B")]);
    first.sync();
    holder.sync();
    offline.propose(&[(5, "Regrettable")]);
    first.ok(&["proposal", "reject", &id, "--reason", "Regrettable"]);
    first.sync();
    first.decide("purge", &id).ok();
    first.sync();
    assert!(!first.shared_text().contains("Regrettable"));

    holder.decide("accept", &id).ok();
    assert!(holder.pipe(&["sync", "--yes"], "").err.contains("renga proposal purge"));
    assert!(holder.at(".git/renga").holds("Regrettable"));
    assert_eq!(offline.sync()["keptLocal"][0]["reason"], "it has content that was purged");
    assert!(!first.shared_text().contains("Regrettable"));
    let newcomer = first.teammate("newcomer");
    assert_eq!(newcomer.sync()["setAside"], json!([]));
    newcomer.decide("accept", &kept).ok();
}

#[test]
fn a_lost_race_is_retried_and_a_deleted_ref_is_filled_again() {
    let first = founder();
    let second = first.teammate("second");
    for (env, line) in [(&first, 5), (&second, 40)] {
        env.propose(&[(line, "New")]);
    }
    // The other's push gets in after this one's fetch.
    let race = first.home().path("race");
    let script = format!(
        "test -e '{race}' || {{ touch '{race}'; '{RENGA}' sync --yes --stash '{}' >&2; }}; git-receive-pack",
        second.path("")
    );
    first.git(&["config", "remote.origin.receivepack", &script]);
    assert_eq!(first.sync()["fetchedEvents"], 1);
    first.remote().git(&["update-ref", "-d", "refs/renga/queue"]);
    assert_eq!(first.sync()["pushedEvents"], 2);
}

#[test]
fn three_clones_that_work_offline_converge() {
    for seed in 1..=2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let first = founder();
        let clones = [first.teammate("b"), first.teammate("c"), first];
        let events = |env: &Env| {
            let export = env.run(&["proposal", "export"]).out;
            let records: Vec<serde_json::Value> =
                export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            let shared = records
                .iter()
                .flat_map(|record| items(&record["events"]))
                .filter(|event| event["kind"] != "fetched");
            each(shared, "id").into_iter().collect::<std::collections::BTreeSet<_>>()
        };
        for step in 0..90 {
            let env = clones[random.usize(..3)].days_later(if random.u8(..15) == 0 { 40 } else { 0 });
            let known = each(&env.list(&["--status", "all", "--sort", "age"]), "id");
            match random.u8(..10) {
                0..3 => drop(env.sync()),
                _ if known.is_empty() || step % 12 == 0 => {
                    drop(env.submit(&format!("lessons/l{step}"), "Text.\n", &[]))
                }
                _ => {
                    let ran = env.decide(
                        ["accept", "reject", "revert", "reopen"][random.usize(..4)],
                        &known[random.usize(..known.len())],
                    );
                    assert!(matches!(ran.code, Some(0..=2)), "{ran:?}");
                }
            }
        }
        let made: std::collections::BTreeSet<_> = clones.iter().flat_map(events).collect();
        clones.iter().chain(&clones).for_each(|env| assert_eq!(env.sync()["setAside"], json!([])));
        let queue = |env: &Env| {
            env.list(&["--status", "all", "--sort", "age"])
                .iter()
                .map(|p| json!([p["id"], p["status"], p["contested"], p["review"]]))
                .collect::<Vec<_>>()
        };
        for env in &clones {
            assert_eq!(events(env), made, "seed {seed}");
            assert_eq!(queue(env), queue(&clones[0]), "seed {seed}");
        }
    }
}

/// Serves the home folder's repositories on loopback, through `git http-backend`.
fn serve_http(home: Env) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/remote.git", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().take(100).flatten() {
            let mut reader = BufReader::new(&stream);
            let head: Vec<String> =
                reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let header =
                |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
            let mut body = vec![0; header("Content-Length: ").parse().unwrap_or(0)];
            reader.read_exact(&mut body).unwrap();
            let words: Vec<&str> = head[0].split([' ', '?']).collect();
            let variables = [
                ("REQUEST_METHOD", words[0]),
                ("PATH_INFO", words[1]),
                ("QUERY_STRING", words[2]),
                ("CONTENT_TYPE", header("Content-Type: ")),
                ("REMOTE_USER", "tester"),
                ("GIT_HTTP_EXPORT_ALL", "1"),
            ];
            home.write("request", body);
            let mut backend = home.command("git", &["http-backend"]);
            let response = backend
                .envs(variables)
                .env("GIT_PROJECT_ROOT", &home.dir)
                .stdin(std::fs::File::open(home.path("request")).unwrap())
                .output();
            stream.write_all(&[b"HTTP/1.0 200 OK\r\n", &response.unwrap().stdout[..]].concat()).unwrap();
        }
    });
    url
}

#[test]
fn the_queue_travels_over_http() {
    let first = founder();
    let second = first.teammate("second");
    let url = serve_http(first.home());
    for env in [&first, &second] {
        env.git(&["remote", "set-url", "origin", &url]);
    }
    let id = first.propose(&[(5, "A")]);
    first.sync();
    second.sync();
    second.decide("accept", &id).ok();
}

#[test]
fn status_counts_the_accepts_that_are_not_synced() {
    let env = founder();
    env.decide("accept", &env.propose(&[(1, "A")])).ok();
    assert_eq!(env.ok(&["status"])["unsynced"], 1);
    env.sync();
    assert_eq!(env.ok(&["status"])["unsynced"], 0);
}

/// Every later release must pass this with the same file.
#[test]
fn a_queue_shared_in_format_1_opens_whole() {
    let env = founder().var("RENGA_NOW", "2027-01-03T00:00:00Z");
    let stream = include_str!("../fixtures/ref-format-1.fast-export");
    assert_eq!(env.remote().run_program("git", &["fast-import", "--force"], stream).code, Some(0));
    env.sync();
    for (id, status) in [("71e02884", "reverted"), ("78b32974", "rejected"), ("4a5e1f4c", "pending")] {
        assert_eq!(env.status_of(id), status);
    }
    env.decide("accept", "4a5e1f4c").ok();
    assert_eq!(env.read("lessons/c.md"), "Lesson c.\n");
}

#[test]
fn a_fresh_clone_is_told_to_sync_and_then_no_more() {
    let founder = founder();
    let clone = founder.teammate("clone");
    let suggests = |env: &Env| {
        [&["proposal", "list"][..], &["status"]].map(|command| env.run(command).out.contains("renga sync"))
    };
    assert_eq!([suggests(&founder), suggests(&clone)], [[false; 2], [true; 2]]);
    clone.sync();
    assert_eq!(suggests(&clone), [false; 2]);
}

#[test]
fn a_remote_given_as_a_url_is_remembered() {
    let env = founder();
    env.git(&["init", "-q", "--bare", "../queue.git"]);
    env.propose(&[(5, "A")]);
    env.ok(&["sync", "--yes", &env.home().path("queue.git")]);
    let before = env.shared_text();
    env.propose(&[(40, "B")]);
    assert_eq!(env.sync()["pushedEvents"], 1);
    assert_eq!(env.shared_text(), before);
}
