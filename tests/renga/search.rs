//! Searching what is live.

use crate::support::*;

fn found(env: &Env, query: &str) -> Vec<String> {
    each(items(&env.ok(&["search", query])["hits"]), "ref")
}

#[test]
fn words_are_found_in_four_languages() {
    let env = Env::with(&[
        ("lessons/en.md", "Deploying the café's services.\n"),
        ("lessons/ko.md", "배포를 하기 전에 테스트를 실행한다.\n"),
        ("lessons/ja.md", "確定申告のＰＤＦを作成する。\n"),
        ("lessons/zh.md", "部署之前先运行测试猫\n"),
    ]);
    let queries = [
        ("deploy", "en"),
        ("CAFE", "en"),
        ("serv", "en"),
        ("배포", "ko"),
        ("테스트가", "ko"),
        ("申告", "ja"),
        ("pdf", "ja"),
        ("测试", "zh"),
        ("猫", "zh"),
        ("怎样部署这个服务", "zh"),
    ];
    for (query, language) in queries {
        assert_eq!(found(&env, query), [format!("lessons/{language}")], "{query}");
    }
    assert!(found(&env, "告申").is_empty());
}

#[test]
fn a_name_outranks_a_description_which_outranks_a_body() {
    let other = |name: &str| (format!("lessons/{name}.md"), "Nothing of note.\n".to_owned());
    let mut files = vec![
        ("skills/body/SKILL.md".to_owned(), skill("body", &[(1, "zebra")])),
        ("skills/described/SKILL.md".to_owned(), skill("described", &[]).replace("How to", "A zebra can")),
        ("skills/zebra/SKILL.md".to_owned(), skill("other", &[])),
    ];
    files.extend(["a", "b", "c", "d"].map(other));
    let env = Env::with(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    assert_eq!(found(&env, "zebra"), ["skills/zebra", "skills/described", "skills/body"]);
    assert_eq!(items(&env.ok(&["search", "zebra", "--limit", "1"])["hits"]).len(), 1);
    assert!(items(&env.ok(&["search", "zebra", "--type", "lesson"])["hits"]).is_empty());
}

#[test]
fn a_description_that_fits_a_sentence_outranks_bodies_that_all_have_its_words() {
    let filler = |number: usize| {
        let name = format!("s{number}");
        let line = if number < 3 { "Sometimes a test fails." } else { "Go on unless a test fails." };
        (format!("skills/{name}/SKILL.md"), skill(&name, &[(1, line)]))
    };
    let mut files: Vec<_> = (0..30).map(filler).collect();
    files.push(("skills/flaky/SKILL.md".to_owned(), skill("flaky", &[]).replace("How to", "A test fails:")));
    let env = Env::with(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    assert_eq!(found(&env, "A test fails only sometimes")[0], "skills/flaky");
}

#[test]
fn hand_edits_are_noticed_even_with_the_same_size_and_time() {
    let env = stash();
    env.write(PDF, pdf(&[(1, "apple")]));
    std::thread::sleep(std::time::Duration::from_millis(60));
    assert_eq!(found(&env, "apple"), ["skills/pdf"]);
    let time = std::fs::metadata(env.path(PDF)).unwrap().modified().unwrap();
    env.write(PDF, pdf(&[(1, "mango")]));
    std::fs::File::open(env.path(PDF)).unwrap().set_modified(time).unwrap();
    assert!(found(&env, "apple").is_empty());
    std::fs::rename(env.path("skills/pdf"), env.path("skills/moved")).unwrap();
    assert_eq!(found(&env, "mango"), ["skills/moved"]);
}

#[test]
fn proposals_are_found_only_when_asked_for_and_are_marked() {
    let env = stash();
    let id = env.propose(&[(1, "quokka")]);
    assert!(found(&env, "quokka").is_empty());
    let hit = env.ok(&["search", "quokka", "--include-proposed"])["hits"][0].take();
    assert_eq!([&hit["quality"], &hit["id"]], ["proposed", &id]);
    assert!(found(&env, "quokka").is_empty());
    env.decide("reject", &id).ok();
    assert!(items(&env.ok(&["search", "quokka", "--include-proposed"])["hits"]).is_empty());
}

#[test]
fn a_query_is_never_syntax_and_a_damaged_index_is_rebuilt() {
    let env = stash();
    for query in
        ["\"pdf", "pdf AND", "NOT pdf", "name:x pdf", "pdf NEAR(", "pdf'); DROP TABLE documents; --", "^pdf*"]
    {
        assert_eq!(found(&env, query), ["skills/pdf"], "{query}");
    }
    assert!(found(&env, "*").is_empty());
    env.write(
        ".git/renga/stash/search.db",
        "Not a database, though long enough to be read as one.".repeat(20),
    );
    assert_eq!(found(&env, "pdf"), ["skills/pdf"]);
}
