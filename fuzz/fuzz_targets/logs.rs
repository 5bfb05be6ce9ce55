#![no_main]

use renga_core::settings::Origin;
use renga_learn::logs::find;
use renga_learn::logs::read::Reading;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The same bytes are a log of whichever agent they look like, and an OpenCode message with its part.
    let dir = std::env::temp_dir().join(format!("renga-fuzz-{}", std::process::id()));
    let message = br#"{"id": "m", "role": "assistant"}"#;
    for (path, content) in [("a.jsonl", bytes), ("o/message/s/m.json", message), ("o/part/m/p.json", bytes)] {
        std::fs::create_dir_all(dir.join(path).parent().unwrap()).unwrap();
        std::fs::write(dir.join(path), content).unwrap();
    }
    for log in &find::logs_at(&dir).unwrap().0 {
        let deliver = |part: renga_learn::logs::read::Part| {
            assert!(part.cursor.offset <= bytes.len() as u64);
            true
        };
        let reading = Reading { log, origin: Origin::Personal, is_in_scope: &|_| true, deliver: &deliver };
        reading.read_on_from(None).unwrap();
    }
});
