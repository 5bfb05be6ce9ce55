//! A skill's main file, through the front-matter parser and every rule.
#![no_main]

use renga_core::asset::front_matter::Document;
use renga_core::asset::{AssetRef, File, Files, Live};
use renga_core::change::Change;

libfuzzer_sys::fuzz_target!(|yaml: &str| {
    let text = format!("---\n{yaml}\n---\nBody\n");
    assert!(text.ends_with(Document::parse(&text).body));
    let asset: AssetRef = "skills/a".parse().unwrap();
    let files = Files::from([(asset.main_path(), File::new(text.into_bytes(), false))]);
    renga_core::validate::validate(
        &asset,
        Change::between(&Files::new(), &files),
        &Live::default(),
        &Files::new(),
    );
});
