//! Seeded properties of what parses, diffs and merges. `fuzz/` searches further.

use renga_core::asset::front_matter::Document;
use renga_core::asset::{AssetRef, File, Files, Live};
use renga_core::change::{Change, diff, merge, patch, unified};
use renga_core::text::hidden;
use renga_core::validate::validate;

fn soup(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn cases(mut test: impl FnMut(&mut fastrand::Rng)) {
    (0..2000).for_each(|seed| test(&mut fastrand::Rng::with_seed(seed)));
}

const LINES: [&str; 9] = ["a\n", "b\n", "c\n", "\n", "--- a\n", "+++ b\n", "@@ x\n", "한글\n", "end"];

fn version(random: &mut fastrand::Rng) -> Files {
    Files::from([("lessons/a.md".to_owned(), File::new(soup(random, &LINES, 14).into_bytes(), false))])
}

#[test]
fn a_ref_that_parses_is_safe_and_reads_back() {
    cases(|random| {
        let text = soup(
            random,
            &[
                "skills", "lesson", "scripts", "/", "/", ":", ".", "..", "a", "é", ".md", "SKILL.md", ".git",
                "\\",
            ],
            7,
        );
        if let Ok(asset) = text.parse::<AssetRef>() {
            assert_eq!(AssetRef::from_stored(asset.as_str(), None).unwrap(), asset);
            assert!(
                asset.main_path().split('/').all(|part| !part.is_empty() && !part.starts_with('.')),
                "{text}"
            );
            assert_eq!(renga_core::layout::Layout::default().of_main_path(&asset.main_path()), Some(asset));
        }
    });
}

#[test]
fn any_front_matter_is_read_the_same_with_a_mark_or_crlf() {
    let asset: AssetRef = "skills/a".parse().unwrap();
    cases(|random| {
        let pieces = [
            "description: ",
            "name: ",
            "\n",
            "\n",
            "  ",
            "word",
            ": ",
            "[",
            "\"",
            "&a ",
            "*a",
            ">",
            "#",
            "- ",
            "---\n",
            "字",
        ];
        let text = format!("---\n{}\n---\nBody\n", soup(random, &pieces, 12));
        let saved = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        assert_eq!(Document::parse(&text).summary(), Document::parse(&saved).summary(), "{text:?}");
        let findings = |text: &str| {
            let change = Change::between(
                &Files::new(),
                &Files::from([(asset.main_path(), File::new(text.as_bytes(), false))]),
            );
            validate(&asset, change, &Live::default(), &Files::new())
                .findings()
                .iter()
                .map(|finding| finding.rule)
                .collect::<Vec<_>>()
        };
        assert_eq!(findings(&text), findings(&saved), "{text:?}");
    });
}

#[test]
fn a_patch_of_a_change_makes_that_change() {
    let asset: AssetRef = "lessons/a".parse().unwrap();
    cases(|random| {
        let (before, after) = (version(random), version(random));
        if let [file] = Change::between(&before, &after).files() {
            let text = unified::write(
                file,
                &file.path,
                renga_core::change::deadline::deadline(),
                |_| unreachable!(),
            )
            .unwrap();
            assert_eq!(patch::apply(&asset, &file.path, &before, &text).unwrap(), after, "{text}");
        }
    });
}

#[test]
fn a_clean_merge_invents_nothing_and_is_the_same_from_either_side() {
    cases(|random| {
        let [base, ours, theirs] = [(); 3].map(|()| version(random).into_values().next());
        let merged = |ours: &Option<File>, theirs: &Option<File>| {
            merge::merge_file(base.as_ref(), ours.as_ref(), theirs.as_ref(), merge::Method::Git).ok()
        };
        assert_eq!(merged(&ours, &theirs), merged(&theirs, &ours));
        assert_eq!(merged(&base, &theirs), Some(theirs.clone()));
        let lines = |file: &Option<File>| {
            file.as_ref().unwrap().text().unwrap().lines().map(str::to_owned).collect::<Vec<_>>()
        };
        for line in merged(&ours, &theirs).iter().flat_map(lines) {
            assert!(lines(&ours).contains(&line) || lines(&theirs).contains(&line), "{line:?}");
        }
    });
}

#[test]
fn word_runs_spell_both_sides_and_drawn_text_cannot_act() {
    cases(|random| {
        let [old, new] = [(); 2].map(|()| {
            soup(random, &["word", " ", "\n", "字", "\x1b", "\r", "\u{202E}", "\u{9B}", "👩", "\u{200D}"], 12)
        });
        let runs = diff::words(&old, &new, renga_core::change::deadline::deadline());
        let without = |side| runs.iter().filter(|run| run.0 != side).map(|run| &*run.1).collect::<String>();
        assert_eq!((without(diff::Side::Insert), without(diff::Side::Delete)), (old.clone(), new));
        assert!(!hidden::draw(&old).replace("\r\n", "").contains(['\x1b', '\r', '\u{202E}', '\u{9B}']));
    });
}
