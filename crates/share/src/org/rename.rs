//! Giving a skill another name: in its paths, its front matter and its marker.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use renga_core::asset::front_matter::head_and_body;
use renga_core::asset::{AssetRef, File, Files, marker};
use renga_core::text::pattern;

pub fn renamed(files: &Files, from: &AssetRef, to: &AssetRef) -> Files {
    let rename = |(path, file): (&String, &File)| {
        let text = file.text().filter(|_| from.is_main_path(path) && from != to);
        let file = text.map_or_else(
            || file.clone(),
            |text| File::new(in_main_file(text, from, to).into_bytes(), file.executable),
        );
        (format!("{to}{}", &path[from.as_str().len()..]), file)
    };
    files.iter().map(rename).collect()
}

fn in_main_file(text: &str, from: &AssetRef, to: &AssetRef) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^name:[^\r\n]*"));
    let (head, body) = head_and_body(text);

    let head = NAME.replace(head, |_: &Captures| format!("name: {}", to.name()));
    format!("{head}{}", body.replace(&marker::start_for(from.name()), &marker::start_for(to.name())))
}
