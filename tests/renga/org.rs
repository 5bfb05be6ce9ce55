//! Members, the hub, and what goes between them.

use serde_json::{Value, json};

use crate::support::org::*;
use crate::support::*;

/// Skills of different topics share no line and no telling word.
fn about(name: &str, topic: &str, edits: &[(usize, &str)]) -> String {
    skill(&format!("{topic} and {topic}"), edits)
        .replace(&format!("name: {topic} and {topic}"), &format!("name: {name}"))
        .replace("How to do", "How to")
}

fn brew(edits: &[(usize, &str)]) -> String {
    about("brew", "steep oolong leaves", edits)
}

fn counts<const N: usize>(report: &Value, keys: [&str; N]) -> [u64; N] {
    keys.map(|key| report[key].as_u64().unwrap())
}

fn use_it(member: &Env, skill: &str, day: u32, times: usize) {
    let marker = marker(skill).replace("12-30", &format!("12-{day}"));
    let session = Session::new(format!("{skill}-{day}-{times}")).within("/work/kestrelbay").prompt("Go");
    let reply = |session: Session, _| {
        session.reply(&marker).with("timestamp", json!(format!("2026-12-{day}T10:00:00Z")))
    };
    (0..times).fold(session, reply).save(member);
    member.ok(&["ingest"]);
    member.ok(&["org", "pull"]);
}

fn gifts(member: &Env) -> Vec<String> {
    member.ok(&["org", "pull"]);
    each(items(&member.ok(&["gifts"])["gifts"]), "kind")
}

#[test]
fn a_skill_goes_from_logs_to_a_colleague_and_a_gift_comes_back_with_no_name_anywhere() {
    let mut org = Org::new("");
    let names = ["quillfeather", "marrowgate", "thistledown", "wrenhollow"];
    let [author, user, taker, curator] = names.map(|name| org.member(name));
    // The hub's operator is a member too.
    org.hub =
        org.hub.var("GIT_AUTHOR_NAME", names[3]).var("GIT_COMMITTER_NAME", names[3]).var("TZ", "Asia/Seoul");
    for db in ["orders", "billing", "stock"] {
        let session = Session::new(db).within("/home/quillfeather/kestrelbay");
        let session = session.prompt(&format!("Restore the {db} database from its dump"));
        session
            .run(&format!("createdb {db}"))
            .run(&format!("pg_restore --dbname {db} dumps/{db}.dump"))
            .save(&author);
    }
    let distilled = author.ok(&["improve"])["proposals"][0].clone();
    let asset = distilled["ref"].as_str().unwrap();
    author.decide("accept", asset).ok();
    author.run(&["publish", asset]).failed(2, &["pg_restore", "--yes"]);
    author.ok(&["publish", asset, "--yes"]);
    let private =
        [(1, "Ask Quillfeather (quillfeather@corp.invalid) about Kestrelbay, in /home/quillfeather/x.")];
    let sent = author.share("kestrelbay-tea", &about("kestrelbay-tea", "steep oolong leaves", &private));
    assert_eq!(sent["ref"], "skills/project-tea");

    assert_eq!(counts(&org.run(), ["read", "new", "proposed", "pending"]), [4, 2, 2, 2]);
    assert!(org.skills().is_empty());
    curator.home().git(&["clone", "-q", &org.catalogue.path(""), "curating"]);
    let desk = curator.home().at("curating");
    desk.git(&["config", "user.name", "Curators"]);
    desk.git(&["config", "user.email", "curators@example.invalid"]);
    desk.sync();
    desk.ok(&["proposal", "accept", "--generator", "hub", "--include-cautions", "--yes"]);
    desk.git(&["push", "-q"]);
    desk.sync();
    assert_eq!(counts(&org.run(), ["read", "pending"]), [0, 0]);

    user.ok(&["org", "pull"]);
    let answer = user.ok(&["ask", "How do I restore a database from a dump?"]);
    assert_eq!(
        (&answer["recommendations"][0]["ref"], &answer["recommendations"][0]["inCatalogue"]),
        (&json!(asset), &json!(true))
    );
    assert!(Mcp::start(&user).call("read", json!({ "ref": asset })).to_string().contains("pg_restore"));
    assert!(items(&user.var("RENGA_MODE", "personal").ok(&["search", "restore"])["hits"]).is_empty());
    user.ok(&["install", asset, "--to", "codex"]);
    use_it(&user, &asset["skills/".len()..], 30, 1);
    assert_eq!(counts(&org.run(), ["read", "uses", "gifts"]), [1, 1, 1]);

    assert_eq!(author.ok(&["org", "pull"])["newGifts"], 1);
    assert!(author.run(&["status"]).out.contains(&format!("Someone used your {asset}")));
    assert!(Web::start(&author).get("inbox").contains("Someone used your"));
    let gift = json!({ "kind": "first-use", "ref": asset, "date": "2026-12-31", "seen": false });
    assert_eq!(author.ok(&["gifts"])["gifts"], json!([gift]));
    assert!(gifts(&author).is_empty());
    assert!(gifts(&user).is_empty());
    assert_eq!(
        (author.ok(&["status"])["gifts"].clone(), items(&author.ok(&["gifts", "--all"])["gifts"]).len()),
        (json!([]), 1)
    );

    taker.ok(&["org", "pull"]);
    let web = Web::start(&taker);
    assert!(web.get("catalogue?q=restore").contains("1 use"));
    assert!(web.get(&format!("asset/{asset}")).contains("pg_restore"));
    assert_eq!(web.post(&format!("asset/{asset}"), &[]).status, 303);
    assert_eq!(
        (each(&taker.list(&[]), "ref"), taker.dir.join(asset).exists()),
        (vec![asset.to_owned()], false)
    );

    let everything = org.catalogue.every_object().to_lowercase();
    assert!(everything.contains("pg_restore"));
    assert!(everything.contains("oolong"));
    for trace in [&names[..], &["kestrelbay", "corp.invalid", "outbox", "tester"]].concat() {
        assert!(!everything.contains(trace), "{trace}");
    }
    assert!(!user.home().at("outbox.git").every_object().contains("kestrelbay"));
    let hubs_times = org.catalogue.git(&[
        "log",
        "--author=renga",
        "--format=%aI %cI",
        "renga-records",
        "refs/renga/queue",
    ]);
    assert!(
        hubs_times.split_whitespace().all(|time| time.starts_with("2026-12-31T00:00:00")),
        "{hubs_times}"
    );
    let records = org.records();
    assert_ne!(records[0]["handles"], records[1]["handles"]);
}

#[test]
fn skills_are_merged_derived_renamed_and_updated() {
    let org = Org::new(ACCEPT_ALL);
    let [first, second] = ["quillfeather", "marrowgate"].map(|name| org.member(name));
    first.share("brew", &brew(&[]));
    org.run();
    second.share("tea", &brew(&[]).replace("name: brew", "name: tea"));
    second.share("brew", &about("brew", "ferment barley malt", &[]));
    second.share(
        "iced",
        &brew(&[]).replace("name: brew", "name: iced").replacen("steep oolong", "chill sweet", 2),
    );
    assert_eq!(counts(&org.run(), ["merged", "new", "derived", "accepted"]), [1, 1, 1, 2]);
    assert_eq!(org.skills(), ["skills/brew", "skills/brew-2", "skills/iced"]);
    assert!(org.text_of("brew-2").contains("name: brew-2\n"));
    assert!(org.text_of("brew-2").contains("id=brew-2 "));
    assert_eq!(items(&org.records()[0]["handles"]).len(), 2);
    assert_eq!((gifts(&first), gifts(&second)), (vec!["built-on".to_owned()], vec![]));
    assert_eq!(first.ok(&["show", "skills/iced"])["lineage"]["parents"], json!(["skills/brew"]));

    // Neither the curator's edit nor the taker's is undone by the updates.
    let taker = org.member("thistledown");
    taker.decide("accept", &taker.pipe(&["org", "take", "skills/brew"], "").id()).ok();
    let edit = |env: &Env, from: &str, to: &str| {
        env.write("skills/brew/SKILL.md", env.read("skills/brew/SKILL.md").replace(from, to));
        env.commit_all();
    };
    edit(&org.hub, "Step 20 ", "Curated ");
    edit(&taker, "Step 30 ", "Mine ");
    for line in ["Rinse first.", "Rinse twice."] {
        first.share("brew", &brew(&[(10, line)]));
        assert_eq!(counts(&org.run(), ["updated", "merged", "accepted"]), [1, 0, 1]);
        let updates = taker.ok(&["org", "pull"])["updates"].clone();
        assert!(!taker.read("skills/brew/SKILL.md").contains(line));
        taker.decide("accept", updates[0]["id"].as_str().unwrap()).ok();
        assert!(
            [line, "Curated ", "Mine "].iter().all(|part| taker.read("skills/brew/SKILL.md").contains(part))
        );
    }
    assert_eq!(taker.ok(&["org", "pull"])["updates"], json!([]));
}

#[test]
fn recipes_merge_by_identity_alone() {
    let org = Org::new("");
    for (member, topic, target) in [
        ("a", "steep oolong leaves", "all"),
        ("b", "ferment barley malt", "all"),
        ("c", "steep oolong leaves", "docs"),
    ] {
        let outbox = org.raw_member(member);
        outbox.write("skills/make/SKILL.md", about("make", topic, &[]));
        let recipe = format!(
            "name: {member}\ndescription: {topic}\nsteps:\n- run: make clean\n- run: make {target}\nexpect:\n- file: out\n"
        );
        outbox.write("skills/make/recipe.yaml", recipe);
        outbox.commit_all();
        assert_eq!(org.run()["merged"], u8::from(member == "b"));
    }
    assert_eq!(org.hub.list(&[]).len(), 2);
}

#[test]
fn a_skill_waits_for_enough_people_and_can_be_taken_back() {
    let org = Org::new(&format!("{ACCEPT_ALL}[hub]\nminContributors = 2"));
    let [first, second] = ["quillfeather", "marrowgate"].map(|name| org.member(name));
    first.share("brew", &brew(&[(1, "First.")]));
    org.run();
    first.share("again", &brew(&[(1, "First.")]).replace("name: brew", "name: again"));
    assert_eq!(counts(&org.run(), ["waiting", "proposed"]), [2, 0]);
    assert!(!org.catalogue.every_object().contains("brew"));
    first.ok(&["publish", "skills/again", "--withdraw"]);
    org.run();
    second.share("brew", &brew(&[(1, "Second.")]));
    assert_eq!(counts(&org.run(), ["read", "waiting", "accepted"]), [1, 0, 1]);
    assert!(org.text_of("brew").contains("First."));

    first.ok(&["publish", "skills/brew", "--withdraw"]);
    org.run();
    assert!(org.text_of("brew").contains("Second."));
    second.ok(&["publish", "skills/brew", "--withdraw"]);
    assert_eq!(org.run()["withdrawn"], 1);
    assert!(org.skills().is_empty());
    assert!(org.records().is_empty());
    second.run(&["publish", "skills/brew", "--withdraw"]).failed(1, &["not in your outbox"]);
}

#[test]
fn a_withdrawn_text_can_be_sent_again_and_a_rejected_one_stays_down() {
    let org = Org::new("");
    let member = org.member("quillfeather");
    let withdraw_and_publish = || {
        member.ok(&["publish", "skills/brew", "--withdraw"]);
        assert_eq!(org.run()["pending"], 0);
        member.ok(&["publish", "skills/brew", "--yes"]);
        org.run()["pending"].clone()
    };
    member.share("brew", &brew(&[]));
    org.run();
    assert_eq!(withdraw_and_publish(), 1);
    org.hub.decide("reject", "skills/brew").ok();
    assert_eq!(withdraw_and_publish(), 0);
    assert_eq!(member.ok(&["org", "pull"])["published"][0]["unlisted"], "rejected: No.");
}

#[test]
fn only_others_uses_count_once_and_up_to_the_cap() {
    let org = Org::new(ACCEPT_ALL);
    let [author, user, namesake] = ["quillfeather", "marrowgate", "thistledown"].map(|name| org.member(name));
    author.share("brew", &brew(&[]));
    org.run();
    use_it(&author, "brew", 29, 3);
    namesake.write("skills/brew/SKILL.md", about("brew", "ferment barley malt", &[]));
    use_it(&namesake, "brew", 29, 3);
    use_it(&user, "unshared", 29, 3);
    assert_eq!(counts(&org.run(), ["uses", "gifts"]), [0, 0]);
    assert!(!user.home().at("outbox.git").every_object().contains("unshared"));

    use_it(&user, "brew", 29, 40);
    assert_eq!(counts(&org.run(), ["uses", "gifts"]), [5, 1]);
    use_it(&user, "brew", 30, 4);
    assert_eq!(counts(&org.run(), ["uses", "gifts"]), [4, 0]);
    use_it(&user, "brew", 30, 1);
    assert_eq!(counts(&org.run(), ["uses", "gifts"]), [1, 1]);
    assert_eq!(
        (gifts(&author), org.records()[0]["uses"].clone()),
        (vec!["first-use".to_owned(), "uses".to_owned()], json!(10))
    );

    let forger = org.raw_member("forger");
    forger.write("skills/brew/SKILL.md", brew(&[]));
    let uses = json!({ "2026-12-30": { "skills/brew": 3, "skills/none": 1 } });
    forger
        .write("outbox.json", json!({ "format": 1, "key": uuid::Uuid::new_v4(), "uses": uses }).to_string());
    forger.commit_all();
    assert_eq!(counts(&org.run(), ["new", "derived", "uses"]), [0, 0, 0]);
}

#[test]
fn a_bad_outbox_is_named_and_the_rest_go_on() {
    let org = Org::new(ACCEPT_ALL);
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..33 << 20).map(|_| random.u8(..)).collect();
    let faults: [(&str, &str, &[u8]); 6] = [
        ("gone", "x", b""),
        ("garbled", "outbox.json", b"{"),
        ("newer", "outbox.json", br#"{"format": 99}"#),
        ("packed", "zeros", &vec![0; 33 << 20]),
        ("vast", "noise", &noise),
        ("leaky", "skills/key/SKILL.md", &skill("key", &[(1, &secret(1))]).into_bytes()),
    ];
    for (name, path, bytes) in faults {
        let outbox = org.raw_member(name);
        outbox.write(path, bytes);
        outbox.git(&["-c", "core.compression=0", "add", "-A"]);
        outbox.commit_all();
    }
    std::fs::remove_dir_all(org.hub.home().path("gone")).unwrap();
    let member = org.member("quillfeather");
    member.share("brew", &brew(&[]));
    let ran = org.hub.pipe(&["hub", "run"], "");
    let problems: Value = serde_json::from_str::<Value>(&ran.out).unwrap()["problems"].clone();
    assert_eq!(each(items(&problems), "member"), ["garbled", "gone", "leaky", "newer", "packed", "vast"]);
    for (error, cause) in each(items(&problems), "error").iter().zip([
        "not JSON",
        "cannot use",
        "secret",
        "format 99",
        "32 MiB",
        "32 MiB",
    ]) {
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!((ran.code, org.skills()), (Some(1), vec!["skills/brew".to_owned()]));
    assert!(!org.catalogue.every_object().contains(&secret(1)));
    assert!(!ran.out.contains(&secret(1)));
}

#[test]
fn an_outbox_that_anyone_can_read_is_refused() {
    let org = Org::new("");
    let (env, host) = (Env::empty(), Mock::start(vec![says("refs")]));
    for url in [host.url.replace("//", "//me@"), "git://127.0.0.1:9/outbox".to_owned()] {
        env.run(&["org", "join", &org.catalogue.path(""), "--outbox", &url])
            .failed(2, &["without credentials"]);
        org.hub.run(&["hub", "add", "someone", &url]).failed(2, &["without credentials"]);
    }
    assert!(!format!("{:?}", host.requests()).to_lowercase().contains("authorization"));
    env.run(&["gifts"]).failed(2, &["renga org join"]);
}

#[test]
fn what_cannot_be_made_anonymous_is_not_sent() {
    let org = Org::new("");
    let member = org.member("quillfeather");
    member.write("skills/brew/photo.png", b"\x89PNG\0quillfeather");
    let sent = member.share("brew", &brew(&[]).replacen("\n---\n", "\nauthor: zq-nightjar\n---\n", 1));
    assert_eq!(sent["leftOut"], json!(["skills/brew/photo.png"]));
    member.write("skills/brew/quillfeather.md", "Notes.\n");
    member.commit_all();
    member.run(&["publish", "skills/brew", "--yes"]).failed(2, &["file name"]);
    let outbox = member.home().at("outbox.git").every_object();
    assert!(outbox.contains("oolong"));
    assert!(!outbox.contains("quillfeather"));
    assert!(!outbox.contains("nightjar"));
}

#[test]
#[cfg(debug_assertions)]
fn a_run_that_is_killed_at_any_step_loses_and_doubles_nothing() {
    for point in 1.. {
        let org = Org::new(ACCEPT_ALL);
        let outbox = org.raw_member("a");
        outbox.write("skills/brew/SKILL.md", brew(&[]));
        outbox.commit_all();
        let ran = org.hub.var("RENGA_FAIL_AT", format!("{point}:crash")).run(&["hub", "run"]);
        // At the hub's own steps, the working copy is lost too, as on a machine made for one run.
        let is_lost = ran.err.contains("failpoint: hub");
        let next = if is_lost { org.hub.home().at("elsewhere") } else { org.hub.clone() };
        if is_lost {
            org.set_up(&next);
            assert!(ran.err.contains("records") || next.run(&["hub", "run"]).err.contains("a hub elsewhere"));
        }
        next.var("RENGA_NOW", "2026-12-31T11:00:00Z").ok(&["hub", "run"]);
        assert_eq!(each(&next.list(&["--status", "all"]), "status"), ["accepted"], "{}", ran.err);
        assert_eq!((org.skills().len(), items(&org.records()[0]["handles"]).len()), (1, 1));
        if ran.code == Some(0) {
            return assert!(point > 10);
        }
    }
}

#[test]
fn hubs_that_run_at_once_propose_each_text_once() {
    let org = Org::new("");
    let member = org.member("quillfeather");
    member.share("brew", &brew(&[]));
    let other = org.hub.home().at("other");
    org.set_up(&other);
    assert_eq!(
        (org.hub.ok(&["hub", "run", "--dry-run"])["proposed"].clone(), org.hub.list(&[]).len()),
        (json!(1), 0)
    );
    std::thread::scope(|scope| {
        [&org.hub, &org.hub, &other]
            .map(|hub| scope.spawn(|| hub.run(&["hub", "run"])))
            .map(|run| run.join().unwrap())
    });
    for hub in [&org.hub, &other] {
        hub.ok(&["hub", "run"]);
        assert_eq!(each(&hub.list(&["--status", "all"]), "status"), ["pending"]);
    }
}

#[test]
#[cfg(debug_assertions)]
fn after_any_mix_of_changes_and_kills_the_catalogue_has_what_the_outboxes_have() {
    const TOPICS: [&str; 3] = ["steep oolong leaves", "ferment barley malt", "grind coffee beans"];
    for seed in 0..4 {
        let (org, mut random) = (Org::new(ACCEPT_ALL), fastrand::Rng::with_seed(seed));
        let outboxes = ["a", "b"].map(|name| org.raw_member(name));
        let mut sent = std::collections::BTreeMap::new();
        for step in 0..10 {
            let (member, topic) = (random.usize(..2), random.usize(..3));
            let (outbox, name) = (&outboxes[member], format!("t{topic}"));
            if random.bool() && sent.remove(&(topic, member)).is_some() {
                std::fs::remove_dir_all(outbox.path(&format!("skills/{name}"))).unwrap();
            } else {
                sent.insert((topic, member), format!("Version {step}."));
                outbox.write(
                    &format!("skills/{name}/SKILL.md"),
                    about(&name, TOPICS[topic], &[(1, &format!("Version {step}."))]),
                );
            }
            outbox.commit_all();
            org.hub.var("RENGA_FAIL_AT", format!("{}:crash", random.u8(1..40))).run(&["hub", "run"]);
        }
        org.run();
        // Two contributors' updates may conflict, and then one waits. No text that has lapsed does.
        for waiting in each(&org.hub.list(&[]), "id") {
            let text = each(items(&org.hub.proposal(&waiting)["changes"]), "after").concat();
            assert!(sent.values().any(|version| text.contains(version)), "seed {seed}: {text}");
        }
        let mut expected: Vec<String> = sent.keys().map(|(topic, _)| format!("skills/t{topic}")).collect();
        expected.dedup();
        assert_eq!(org.skills(), expected, "seed {seed}");
        let handles: usize = org.records().iter().map(|record| items(&record["handles"]).len()).sum();
        assert_eq!(handles, sent.len(), "seed {seed}");
    }
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_edits_are_merged_and_real_skills_are_not() {
    let org = Org::new("[hub]\nminContributors = 3");
    let outboxes = ["before", "after"].map(|name| org.raw_member(name));
    let mut names = std::collections::HashSet::new();
    for edit in corpus_lines("edits.jsonl") {
        let name = edit["path"].as_str().unwrap().rsplit('/').nth(1).unwrap_or("skill").to_owned();
        let texts = ["before", "after"].map(|side| edit[side].as_str().unwrap());
        let is_sound = |text: &&str| org.hub.try_submit("skills/x", text, &["--dry-run"]).code == Some(0);
        if similar::TextDiff::from_lines(texts[0], texts[1]).ratio() >= 0.8
            && texts.iter().all(is_sound)
            && names.insert(name.clone())
        {
            outboxes
                .iter()
                .zip(texts)
                .for_each(|(outbox, text)| outbox.write(&format!("skills/{name}/SKILL.md"), text));
        }
    }
    let [first, second] = outboxes.map(|outbox| {
        outbox.commit_all();
        counts(&org.run(), ["merged", "updated"]).map(|count| count as usize)
    });
    assert!(names.len() > 100, "{first:?} {second:?} of {}", names.len());
    assert!(first[1] * 100 <= names.len(), "{first:?} {second:?} of {}", names.len());
    assert!(second[0] * 10 >= names.len() * 9, "{first:?} {second:?} of {}", names.len());
}

/// Every later release must pass this with the same files.
#[test]
fn an_organisation_stored_in_format_1_opens_whole() {
    let org = Org::new("");
    let [author, user] = ["a", "b"].map(|name| org.member(name));
    let stored: Value = serde_json::from_str(include_str!("../fixtures/org-format-1.json")).unwrap();
    let restore = |repository: &Env, branch: &str, files: &Value| {
        let work = Env::empty();
        work.git(&["init", "-q"]);
        for (path, text) in files.as_object().unwrap() {
            let text = text.as_str().unwrap().replace("OUTBOX-a", &author.home().path("outbox.git"));
            work.write(path, text.replace("OUTBOX-b", &user.home().path("outbox.git")));
        }
        work.commit_all();
        work.git(&["push", "-qf", &repository.path(""), &format!("HEAD:refs/heads/{branch}")]);
    };
    restore(&org.ledger, "main", &stored["ledger"]);
    restore(&author.home().at("outbox.git"), "main", &stored["outbox-a"]);
    restore(&user.home().at("outbox.git"), "main", &stored["outbox-b"]);
    org.hub
        .write("skills/rollback/SKILL.md", stored["outbox-a"]["skills/rollback/SKILL.md"].as_str().unwrap());
    org.hub.commit_all();
    let report = org.hub.var("RENGA_NOW", "2027-01-03T00:00:00Z").ok(&["hub", "run"]);
    assert_eq!(counts(&report, ["read", "new", "updated", "uses", "gifts"]), [2, 0, 0, 0, 0]);
    assert_eq!(
        org.catalogue.git(&["show", "renga-records:records.jsonl"]),
        stored["records"].as_str().unwrap()
    );

    let kept = std::fs::read_dir(author.home().path(".local/share/renga/org"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    std::fs::write(kept.join("gifts.json"), stored["gifts"].as_str().unwrap()).unwrap();
    assert!(gifts(&author).is_empty());
    assert_eq!(each(items(&author.ok(&["gifts", "--all"])["gifts"]), "date"), ["2027-01-02"]);
    let uses = rusqlite::Connection::open(user.path(".git/renga/stash/uses.db")).unwrap();
    uses.execute_batch(stored["uses"].as_str().unwrap()).unwrap();
    assert_eq!(user.ok(&["usage"])["elsewhere"], json!({ "rollback": 1 }));
}

#[test]
fn code_and_public_links_survive_publishing_and_private_details_do_not() {
    let org = Org::new("");
    let member = org.member("mgrant");
    member.git(&["config", "user.name", "Mark Núñez"]);
    let sound = "@dataclass\npassword = os.environ[\"PW\"]\ntoken = get_token()\nimport scipy.io, threading.local\n\
        ssh into the server, in $HOME/out or /home/user/x\ncurl -u https://docs.python.org/3 https://github.com/rust-lang/cargo\n\
        Mark it as done. 仕様を読む。\n";
    let private = [
        "Nunez",
        "Mark Núñez",
        "https://github.com/mgrant/dots",
        "ann@acme.dev",
        "/Users/annika",
        "db-3.prod.internal",
        "10.2.3.4",
        "http://wiki.acme.corp/x",
        "hunter22",
    ];
    let details = private.join("\n").replace("hunter", "PASSWORD=hunter");
    let text = format!(
        "---\nname: x\ndescription: Núñez way to wax skis\nauthors: [zq-nightjar, zq-owl]\n---\n{sound}{details}\n"
    );
    let sent = member.share("x", &text)["files"]["skills/x/SKILL.md"].as_str().unwrap().to_owned();
    assert!(sent.contains(sound), "{sent}");
    private
        .iter()
        .chain(&["nightjar", "owl", "annika"])
        .for_each(|detail| assert!(!sent.contains(detail), "{sent}"));
    assert_eq!(
        renga_core::asset::front_matter::Document::parse(&sent).front_matter.unwrap().fault,
        None,
        "{sent}"
    );
    assert!(
        member.ok(&["publish", "skills/x", "--keep", "10.2.3.4", "--yes"])["files"]
            .to_string()
            .contains("10.2.3.4")
    );
}

#[test]
fn no_skill_silently_takes_the_place_of_another() {
    let org = Org::new(ACCEPT_ALL);
    let [first, second] = ["quillfeather", "marrowgate"].map(|name| org.member(name));
    first.share("brew", &brew(&[]));
    let other_stash = first.home().at("other");
    other_stash.ok(&["init"]);
    assert_eq!(other_stash.share("brew", &about("brew", "ferment barley malt", &[]))["ref"], "skills/brew-2");
    org.run();
    let otherwise = |name: &str, line: &str| {
        format!("---\nname: {name}\ndescription: How to steep oolong leaves.\n---\n{line}\n")
    };
    first.share("twin", &otherwise("twin", "Cold, overnight."));
    second.share("brew", &otherwise("brew", "In a pan."));
    org.run();
    second.share("brew", &otherwise("brew", "In a clean pan."));
    assert_eq!(counts(&org.run(), ["updated", "accepted", "pending"]), [1, 0, 1]);
    assert!(org.text_of("brew").contains("Step 50"));
    assert!(org.text_of("twin").contains("Cold"));

    first.ok(&["publish", "skills/brew-2", "--withdraw"]);
    org.run();
    second.share("brew-2", &about("brew-2", "grind coffee beans", &[]));
    org.run();
    assert_eq!(org.skills(), ["skills/brew", "skills/brew-2-2", "skills/twin"]);
}
