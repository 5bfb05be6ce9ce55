//! A skill's files with nothing in them that says who wrote it, or for whom.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;

use renga_core::asset::front_matter::{Document, head_and_body};
use renga_core::asset::recipe::{RECIPE_FILE, Recipe};
use renga_core::asset::{AssetRef, File, Files, path};
use renga_core::change::endings;
use renga_core::error::{Code, Error, Result};
use renga_core::privacy::{Anonymiser, Glossary, Kind, Replaced};
use renga_core::text::{one_line, pattern};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unsigned {
    #[serde(serialize_with = "as_texts")]
    pub files: Files,
    /// Each private detail, which now has a variable in its place. Secrets are not listed.
    pub replaced: Vec<String>,
    pub variables: Vec<Replaced>,
    /// What is not text cannot be checked for names.
    pub left_out: Vec<String>,
}

fn as_texts<S: serde::Serializer>(files: &Files, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(files.iter().map(|(path, file)| (path, file.text())))
}

/// Whoever the front matter credits is a name, whatever it looks like.
pub(crate) fn learn_authors(main_file: &str, glossary: &mut Glossary) {
    let fields = Value::Object(
        Document::parse(main_file).front_matter.map(|matter| matter.fields).unwrap_or_default(),
    );
    let keys = ["author", "authors", "owner", "maintainer", "maintainers"];
    let credits = keys.into_iter().flat_map(|key| [&fields[key], &fields["metadata"][key]]);
    let people =
        credits.flat_map(|credit| credit.as_array().map_or(std::slice::from_ref(credit), Vec::as_slice));
    let names = people.filter_map(|person| person.as_str().or(person["name"].as_str()));
    names.flat_map(|names| names.split(',')).for_each(|name| glossary.insist(Kind::Person, name.trim()));
}

pub(crate) fn unsign(asset: &AssetRef, files: Files, anonymiser: &Anonymiser) -> Result<Unsigned> {
    let refusal = |cause: String, hint: &str| {
        Error::new(Code::InvalidProposal, format!("{asset} cannot be shared: {cause}"), hint)
    };
    let (mut unsigned, mut pass) = (Unsigned::default(), anonymiser.pass());
    files.values().filter_map(File::text).for_each(|text| pass.avoid_variables_of(text));
    for (path, file) in files {
        let Some(text) = file.text() else {
            unsigned.left_out.push(path);
            continue;
        };
        let inside = path::below(&path, asset.as_str()).unwrap_or(&path);
        let stem = inside.rsplit_once('.').map_or(inside, |(stem, _)| path::split(stem).1);
        if [inside, stem].iter().any(|name| anonymiser.pass().document(name) != *name) {
            return Err(refusal(
                format!("the file name {} has a private detail", one_line(inside)),
                "Rename the file, or leave that detail in with --keep.",
            ));
        }
        let mut anonymous = pass.document(text);
        if anonymous != text && asset.is_main_path(&path) {
            anonymous = with_variables_quoted(&anonymous);
        }
        if anonymous != text && inside == RECIPE_FILE && Recipe::parse(anonymous.as_bytes()).is_err() {
            return Err(refusal(
                format!("its {RECIPE_FILE} has a private detail"),
                "Make that detail an input of the recipe.",
            ));
        }
        unsigned.files.insert(path, File::new(anonymous.into_bytes(), file.executable));
    }
    let variables = pass.into_replaced();
    for (_, main) in
        unsigned.files.iter_mut().filter(|(path, _)| asset.is_main_path(path) && !variables.is_empty())
    {
        *main = endings::with_paragraph(main, &legend(&variables));
    }
    let listed = variables.iter().filter(|variable| variable.kind != Kind::Secret);
    Ok(Unsigned {
        replaced: listed.map(|variable| variable.text.to_lowercase()).collect(),
        variables,
        ..unsigned
    })
}

/// Tells whoever uses the skill what to put in place of each variable. Those that differ only in
/// their number share a line.
fn legend(variables: &[Replaced]) -> String {
    let mut lines: Vec<(&Replaced, &Replaced)> = Vec::new();
    for variable in variables {
        match lines.iter_mut().find(|(first, _)| first.meaning == variable.meaning) {
            Some((_, last)) => *last = variable,
            None => lines.push((variable, variable)),
        }
    }
    let line = |(first, last): (&Replaced, &Replaced)| {
        let others = (first.variable != last.variable).then(|| format!(" to `{{{{{}}}}}`", last.variable));
        format!("\n- `{{{{{}}}}}`{}: {}", first.variable, others.unwrap_or_default(), first.meaning)
    };
    let lines: String = lines.into_iter().map(line).collect();
    format!(
        "## Variables\n\nEach of these stands for a value of your own. Ask for one that you do not know.\n{lines}"
    )
}

/// To YAML, a value that starts with a brace is a map.
fn with_variables_quoted(main_file: &str) -> String {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^( *(?:- |[\w-]+: +))(\{\{[^\r\n]*)|(\[|, ?)(\{\{\w+\}\})"));
    let (head, body) = head_and_body(main_file);
    let quote = |found: &Captures| {
        let line = head[..found.get_match().start()].rsplit('\n').next().unwrap_or_default();
        let is_in_list = format!("{line}{}", &found[0])
            .split_once(':')
            .is_some_and(|(_, value)| value.trim_start().starts_with('['));
        match (found.get(2), is_in_list) {
            (Some(value), _) => format!("{}{}", &found[1], Value::from(value.as_str())),
            (None, true) => format!("{}\"{}\"", &found[3], &found[4]),
            (None, false) => found[0].to_owned(),
        }
    };
    format!("{}{body}", VALUE.replace_all(head, quote))
}
