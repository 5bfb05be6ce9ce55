//! Real skills, edits and merges. `RENGA_CORPUS` names the folder that holds them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::*;

fn folders(dir: PathBuf) -> Vec<PathBuf> {
    let mut folders: Vec<_> = std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders
}

fn text<'a>(case: &'a Value, key: &str) -> &'a str {
    case[key].as_str().unwrap()
}

/// A stash whose skill `sN` is the `key` of case N, committed by hand.
fn place(env: &Env, cases: &[Value], key: &str) {
    cases
        .iter()
        .enumerate()
        .for_each(|(number, case)| env.write(&format!("skills/s{number}/SKILL.md"), text(case, key)));
    env.commit_all();
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_skills_import_byte_for_byte() {
    let (mut imported, mut refused) = (0, Vec::new());
    for source in folders(corpus().join("skills")) {
        let env = Env::with(&[]);
        for result in items(&env.pipe(&["import", source.to_str().unwrap()], "").json()["results"]) {
            if result["ok"] == true {
                imported += 1;
                assert_eq!(env.at(text(result, "ref")).snapshot(), env.at(text(result, "source")).snapshot());
            } else {
                let finding = &result["findings"][0];
                assert!(finding["file"].is_string(), "{result}");
                assert!(finding["line"].is_u64(), "{result}");
                refused.push(each(items(&result["findings"]), "rule").into_iter().collect::<BTreeSet<_>>());
                println!("refused: {}", text(result, "error"));
            }
        }
        env.assert_tidy();
    }
    let by_content = refused
        .iter()
        .filter(|rules| rules.contains("secret") || rules.contains("hidden-characters"))
        .count();
    println!(
        "{imported} imported, {} refused, {by_content} of them for secrets or hidden characters",
        refused.len()
    );
    assert_eq!(imported + refused.len(), 530);
    assert!(imported >= 510);
    assert!(by_content <= 5);
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_skills_placed_by_hand_are_all_listed_and_found() {
    let env = Env::with(&[]);
    for file in files_under(&corpus().join("skills")) {
        env.write(file.strip_prefix(corpus()).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    let listed = env.ok(&["search"]);
    assert_eq!(items(&listed["hits"]).len(), 530);
    for hit in items(&listed["hits"]) {
        let words: String = text(hit, "description").chars().take(120).collect();
        let found = env.run(&["search", "--json", "--", &words]).ok();
        assert!(each(items(&found["hits"]), "ref").iter().any(|asset| asset == text(hit, "ref")), "{hit}");
    }
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_edits_go_through_submit_diff_accept_and_revert() {
    let edits = corpus_lines("edits.jsonl");
    let env = Env::with(&[]);
    place(&env, &edits, "before");
    let mut valid = 0;
    for (number, edit) in edits.iter().enumerate() {
        let path = format!("skills/s{number}/SKILL.md");
        let submitted = env.try_submit(&path, text(edit, "after"), &[]);
        if submitted.code != Some(0) {
            submitted.failed(2, &["findings"]);
            println!("refused: {}", submitted.json()["error"]);
            continue;
        }
        let (id, scratch) = (submitted.id(), env.at("../scratch"));
        scratch.write(&path, text(edit, "before"));
        assert_eq!(
            scratch.run_program("git", &["apply"], env.run(&["proposal", "diff", &id]).out).code,
            Some(0)
        );
        assert_eq!(scratch.read(&path), text(edit, "after"), "edit {number}");
        for (verb, side) in [("accept", "after"), ("revert", "before")] {
            env.decide(verb, &id).ok();
            assert_eq!(env.read(&path), text(edit, side), "edit {number}");
        }
        valid += 1;
    }
    println!("{valid} of {} edits are valid", edits.len());
    assert!(valid >= 370);
    env.assert_tidy();
}

#[test]
#[ignore = "needs RENGA_CORPUS"]
fn real_merges_come_out_as_gits_do() {
    let merges = corpus_lines("merges.jsonl");
    let env = Env::with(&[]);
    place(&env, &merges, "base");
    // So that each is queued, and it is the merged result that gets judged.
    let allow = [
        "--allow",
        "missing-front-matter,missing-description,description-too-long,duplicate-key,conflict-markers,hidden-characters,secret",
        "--reason",
        "A test.",
    ];
    let ids: Vec<_> = merges
        .iter()
        .enumerate()
        .map(|(number, case)| env.submit(&format!("skills/s{number}"), text(case, "theirs"), &allow))
        .collect();
    place(&env, &merges, "ours");
    let mut counts = [0; 3];
    for (number, (case, id)) in merges.iter().zip(ids).enumerate() {
        let ran = env.decide("accept", &id);
        let code = ran.code.unwrap() as usize;
        assert_eq!(code == 1, case["git_clean"] == false, "merge {number}: {ran:?}");
        assert_eq!(
            env.read(&format!("skills/s{number}/SKILL.md")),
            text(case, if code == 0 { "git_result" } else { "ours" }),
            "merge {number}"
        );
        counts[code] += 1;
    }
    println!("{} merged, {} conflicted, {} merged into something invalid", counts[0], counts[1], counts[2]);
    assert!(counts[0] >= 90);
}
