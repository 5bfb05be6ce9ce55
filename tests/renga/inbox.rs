//! One inbox for every stash of a user.

use serde_json::json;

use crate::support::*;

/// A home stash and a project's, each with a proposal, and a folder that is in neither.
fn two_stashes() -> ([(Env, String); 2], Env) {
    let home = Env::empty().home().at(".claude").init();
    let shop = home.project("shop", &[("CLAUDE.md", "- Be brief.\n")]).init();
    let (own, theirs) = (
        home.submit("skills/pdf", pdf(&[]), &["--confidence", "0.5"]),
        shop.submit("CLAUDE.md", "- Be kind.\n", &["--confidence", "0.9"]),
    );
    let outside = home.at("../../elsewhere");
    ([(home, own), (shop, theirs)], outside)
}

#[test]
fn every_stash_is_listed_from_any_folder_until_it_has_gone() {
    let ([(home, own), (shop, theirs)], outside) = two_stashes();
    let listing = outside.ok(&["proposal", "list", "--all"]);
    assert_eq!(listing["totalCount"], 2);
    assert_eq!(each(items(&listing["proposals"]), "id"), [theirs, own]);
    assert_eq!(listing["proposals"][0]["stashDir"], json!(shop.dir));
    assert!(outside.run(&["proposal", "list", "--all"]).out.contains("~/shop"));
    assert!(home.run(&["status"]).out.contains("Elsewhere: 1 proposal waiting in ~/shop."));

    shop.git(&["worktree", "add", "-q", "../branch"]);
    shop.at("../branch").submit("CLAUDE.md", "- Be quick.\n", &[]);
    assert_eq!(outside.ok(&["status", "--all"])["pending"], 3);
    std::fs::remove_dir_all(&shop.dir).unwrap();
    let status = outside.pipe(&["status", "--all"], "");
    assert_eq!((items(&status.ok()["stashes"]).len(), status.err.as_str()), (1, ""));
}

#[test]
fn a_broken_stash_is_named_and_the_others_are_listed() {
    let ([_, (shop, _)], outside) = two_stashes();
    shop.write("renga.toml", "nonsense");
    let listed = outside.pipe(&["proposal", "list", "--all"], "");
    assert_eq!(listed.ok()["totalCount"], 1);
    assert!(listed.err.contains("shop/renga.toml:1"));
}

#[test]
fn an_id_works_from_anywhere_unless_a_stash_is_named() {
    let ([(home, own), (shop, theirs)], outside) = two_stashes();
    outside.run(&["proposal", "show", &theirs, "--stash", &home.path("")]).failed(1, &["no proposal"]);
    outside.decide("accept", &theirs[..8]).ok();
    shop.decide("reject", &own).ok();
    assert_eq!([shop.read("CLAUDE.md"), home.status_of(&own)], ["- Be kind.\n", "rejected"]);
}

#[test]
fn a_review_goes_through_every_stash_and_undoes_across_them() {
    let ([(home, own), (shop, theirs)], outside) = two_stashes();
    let mut review = Terminal::start(&outside, &["review", "--all"]);
    review.shows(&["1/2", "~/.claude", "in every conversation of claude"]);
    review.decide("a");
    review.shows(&["2/2", "~/shop"]);
    review.press("u");
    review.shows(&["Undone", "~/.claude"]);
    review.press("s");
    review.shows(&["2/2", "~/shop"]);
    review.decide("a");
    review.shows(&["That was the last one."]);
    review.press("q");
    assert_eq!(review.finish(), 0);
    assert_eq!([home.status_of(&own), shop.status_of(&theirs)], ["pending", "accepted"]);
}

#[test]
fn the_dashboard_has_one_inbox_and_decides_in_the_right_stash() {
    let ([_, (shop, theirs)], outside) = two_stashes();
    let (web, page) = (Web::with_flags(&outside, &["--all"]), format!("1/proposal/{theirs}"));
    let inbox = web.get("0/inbox");
    for part in ["~/shop", "~/.claude", &format!("../{page}")] {
        assert!(inbox.contains(part), "{part}");
    }
    let answer = web.post(&format!("{page}/accept"), &[("digest", &web.digest(&page))]);
    assert!(answer.head.contains(&web.path("1/")), "{answer:?}");
    assert_eq!(shop.status_of(&theirs), "accepted");
}

#[test]
fn a_project_is_found_by_its_folder_and_connecting_it_leaves_the_home_settings_alone() {
    let ([(home, _), (shop, _)], outside) = two_stashes();
    let narrow = home.project("narrow", &[]);
    narrow.ok(&["init", ".claude", "--yes"]);
    assert_eq!(outside.ok(&["status", "--stash", &narrow.path("")])["stashDir"], narrow.path(".claude"));
    outside.installed().ok(&["connect", "claude", "--yes"]);
    let settings = || [home.home().read(".claude.json"), home.read("settings.json")];
    let before = settings();
    for repository in [shop, home.home().at("team-skills").init()] {
        repository.installed().ok(&["connect", "claude", "--yes"]);
        assert!(repository.read(".mcp.json").contains("renga"));
        assert_eq!(settings(), before);
    }
}
