#![no_main]

use renga_core::asset::AssetRef;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(asset) = text.parse::<AssetRef>() {
        let path = asset.main_path();
        assert!(path.split('/').all(|part| !part.is_empty() && !part.starts_with('.')));
        assert!(asset.owns(&path));
        assert_eq!(AssetRef::from_canonical(asset.as_str()).unwrap(), asset);
    }
});
