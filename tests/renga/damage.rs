//! A damaged queue, and taking a queue out and back in.

use crate::support::*;

const DATABASE: &str = ".git/renga/stash/queue.db";

#[test]
fn one_damaged_record_never_breaks_the_list_and_can_be_closed() {
    let harms = [
        "UPDATE blobs SET content = x'00' WHERE content LIKE '%Doomed%'",
        "DELETE FROM blobs WHERE content LIKE '%Doomed%'",
        "UPDATE events SET body = '{' WHERE seq = 1",
        "UPDATE proposals SET ref = x'ff', confidence = 'x', created_at = 'x' WHERE seq = 1",
    ];
    for (harm, way_out) in harms.into_iter().flat_map(|harm| [(harm, "reject"), (harm, "purge")]) {
        let env = stash();
        let (doomed, sound) = (env.propose(&[(5, "Doomed")]), env.propose(&[(40, "B")]));
        env.queue_db().execute(&harm.replace("content LIKE", "CAST(content AS TEXT) LIKE"), []).unwrap();
        assert_eq!(env.list(&[]).len(), 2, "{harm}");
        env.decide("accept", &doomed).failed(1, &["damaged", "reject"]);
        assert_eq!(env.proposal(&doomed)["applies"], "invalid");
        env.decide(way_out, &doomed).ok();
        assert_eq!(each(&env.list(&[]), "id"), [&*sound]);
        env.decide("accept", &sound).ok();
    }
}

#[test]
fn doctor_names_damage_rebuilds_rows_and_an_export_mends_content() {
    let env = stash();
    let id = env.propose(&[(5, "A")]);
    let export = env.run(&["proposal", "export"]).out;
    env.queue_db()
        .execute_batch("UPDATE blobs SET content = x'00'; UPDATE proposals SET status = 'accepted'")
        .unwrap();
    env.run(&["doctor"]).failed(1, &[&format!("the content of proposal {} is damaged", &id[..8])]);
    assert_eq!(env.applies(&id), "invalid");
    env.pipe(&["proposal", "restore"], export).ok();
    env.ok(&["doctor"]);
    assert_eq!(env.applies(&id), "clean");
}

#[test]
fn a_damaged_or_newer_database_is_reported_and_kept() {
    let harms: [(Deed, &str); 3] = [
        (&|env| env.write(DATABASE, "garbage ".repeat(1000)), "damaged"),
        (&|env| env.write(DATABASE, ""), "damaged"),
        (&|env| env.queue_db().execute_batch("PRAGMA user_version = 99").unwrap(), "Upgrade renga"),
    ];
    for (harm, words) in harms {
        let env = stash();
        env.propose(&[(5, "A")]);
        env.queue_db().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        harm(&env);
        let before = std::fs::read(env.path(DATABASE)).unwrap();
        for command in [&["proposal", "list"][..], &["remember", "A fact."], &["doctor"]] {
            env.run(command).failed(1, &[words]);
        }
        assert_eq!(env.run(&["search", "pdf"]).code == Some(0), words == "damaged");
        assert_eq!(std::fs::read(env.path(DATABASE)).unwrap(), before);
    }
}

#[test]
fn an_export_restores_the_whole_queue_in_a_fresh_clone() {
    let env = stash();
    let [accepted, rejected, purged, _] = [5, 15, 25, 35].map(|line| env.propose(&[(line, "New")]));
    for (verb, id) in [("accept", &accepted), ("reject", &rejected), ("purge", &purged)] {
        env.decide(verb, id).ok();
    }
    env.submit("scripts/a.bin", [0, 0xFF], &["--evidence", "Seen."]);
    let export = env.run(&["proposal", "export"]).out;
    env.git(&["clone", "-q", ".", "../clone"]);
    let clone = env.at("../clone");
    assert_eq!(clone.pipe(&["proposal", "restore"], &export).ok()["restored"], 5);
    assert_eq!(clone.pipe(&["proposal", "restore"], &export).ok()["restored"], 0);
    assert_eq!(clone.run(&["proposal", "export"]).out, export);
    clone.decide("revert", &accepted).ok();

    clone
        .pipe(&["proposal", "restore"], export.replace("\"format\":1", "\"format\":3"))
        .failed(1, &["Upgrade renga"]);
    clone.pipe(&["proposal", "restore"], &export[..100]).failed(1, &["not JSON"]);
}

/// Every later release must pass this with the same file.
#[test]
fn a_queue_stored_in_format_1_opens_whole() {
    let env = stash();
    std::fs::remove_dir_all(env.path(".git/renga/stash")).unwrap();
    env.at(".git/renga/stash");
    env.queue_db().execute_batch(include_str!("../fixtures/queue-format-1.sql")).unwrap();
    let env = env.var("RENGA_NOW", "2027-01-03T00:00:00Z");
    assert_eq!(env.run(&["proposal", "export"]).out, include_str!("../fixtures/export-format-1.jsonl"));
    assert_eq!(
        each(&env.list(&["--status", "all", "--sort", "age"]), "status"),
        ["reverted", "rejected", "pending"]
    );
    env.decide("accept", "lessons/c").ok();
    env.ok(&["doctor"]);
}

/// Every later release must pass this with the same files.
#[test]
fn excerpts_trials_and_copies_stored_in_format_1_open_whole() {
    let env = Env::empty().var("RENGA_NOW", "2027-01-03T00:00:00Z");
    env.ok(&["demo", "."]);
    let logs = env.path(".git/renga/stash/logs.db");
    std::fs::remove_file(&logs).unwrap();
    rusqlite::Connection::open(logs)
        .unwrap()
        .execute_batch(include_str!("../fixtures/logs-format-1.sql"))
        .unwrap();
    let lesson = &env.ok(&["improve", "--generator", "distill"])["proposals"][1];
    assert_eq!(lesson["ref"], "lessons/use-pnpm-instead-of-npm");
    let evidence = &env.ok(&["proposal", "show", lesson["id"].as_str().unwrap()])["evidence"];
    assert!(evidence[0]["excerpt"][0].as_str().unwrap().contains("pnpm"), "{evidence}");

    let copies = env.home().at("copies/deploy");
    let notes = include_str!("../fixtures/notes-format-1.sql").replace("COPIES", &env.home().path("copies"));
    env.queue_db().execute_batch(&format!("DELETE FROM notes; {notes}")).unwrap();
    assert_eq!(env.ok(&["recipe", "show", "snapshot"])["trials"][0]["inputs"]["archive"], "a.tar");
    assert_eq!(env.ok(&["install"])["installed"][0]["path"], copies.dir.to_str().unwrap());
}
