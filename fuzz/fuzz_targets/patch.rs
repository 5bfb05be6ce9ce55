#![no_main]

use renga_core::asset::{AssetRef, File, Files};

libfuzzer_sys::fuzz_target!(|patch: &str| {
    let asset: AssetRef = "skills/a".parse().unwrap();
    let base = Files::from([(asset.main_path(), File::new(*b"a\nb\nc\nd\n", false))]);
    if let Ok(files) = renga_core::change::patch::apply(&asset, &asset.main_path(), &base, patch) {
        assert!(files.keys().all(|path| asset.owns(path)));
    }
});
