//! Editing a JSON settings file by splicing its text, so that removing what was added restores it
//! byte for byte.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, parse_to_ast};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::receipt::Found;

/// A JSON file being edited. A `place` in it is a path of object keys and list indexes.
pub struct Document<'a> {
    text: String,
    found: &'a mut Found,
}

/// The byte ranges of an object or list, and of each of its members.
struct Container {
    /// Between the brackets.
    inside: Range<usize>,
    is_list: bool,
    members: Vec<Member>,
}

struct Member {
    key: String,
    whole: Range<usize>,
    value: Range<usize>,
    comma: Option<usize>,
}

impl<'a> Document<'a> {
    pub fn edit(
        text: &str,
        found: &'a mut Found,
        edit: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<String, String> {
        parse_to_ast(text, &Default::default(), &Default::default()).map_err(|error| error.to_string())?;
        let mut document = Self { text: text.to_owned(), found };
        edit(&mut document)?;
        Ok(document.text)
    }

    pub fn get(&self, place: &[&str]) -> Option<Value> {
        let root = parse_to_ast(&self.text, &Default::default(), &Default::default()).ok()?.value?;
        Some(descend(&root, place)?.clone().into())
    }

    pub fn items(&self, place: &[&str]) -> Vec<Value> {
        self.get(place).and_then(|list| list.as_array().cloned()).unwrap_or_default()
    }

    /// Sets a field or an item, and makes the objects above it that are missing.
    pub fn set(&mut self, place: &[&str], value: &Value) -> Result<(), String> {
        let Some((key, above)) = place.split_last() else {
            let gap = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
            self.text += &format!("{gap}{value:#}{}", if gap.is_empty() { "\n" } else { "" });
            return Ok(());
        };
        let Some(old) = self.get(above) else { return self.set(above, &json!({ *key: value })) };
        let container = self.container(above).ok_or_else(|| wrong_kind(above, "an object"))?;
        match container.members.iter().rfind(|member| member.key == *key) {
            Some(_) if old.get(key) == Some(value) => {}
            Some(member) => {
                let written = self.written(value, self.own_line(member.whole.start));
                self.text.replace_range(member.value.clone(), &written);
            }
            None if container.is_list => return Err(wrong_kind(above, "an object")),
            None => self.insert(above, &container, &format!("{}: ", json!(key)), value),
        }
        Ok(())
    }

    pub fn push(&mut self, place: &[&str], item: &Value) -> Result<(), String> {
        if self.get(place).is_none() {
            return self.set(place, &json!([item]));
        }
        let list =
            self.container(place).filter(|list| list.is_list).ok_or_else(|| wrong_kind(place, "a list"))?;
        self.insert(place, &list, "", item);
        Ok(())
    }

    /// Removes a field or an item. A container that this empties is removed too, unless it was there before.
    pub fn remove(&mut self, place: &[&str]) {
        let Some((key, above)) = place.split_last() else { return };
        let Some(Container { inside, members, .. }) = self.container(above) else { return };
        let Some(index) = members.iter().rposition(|member| member.key == *key) else { return };
        let (member, previous) = (&members[index], members[..index].last());

        let before =
            &self.text[previous.map_or(inside.start, |previous| previous.whole.end)..member.whole.start];
        let after = &self.text[member.comma.map_or(member.whole.end, |comma| comma + 1)..];
        let would_join_a_comment = ends_in_comment(before) && !after.starts_with(['\r', '\n']);
        let space = if would_join_a_comment { 0 } else { before.len() - before.trim_end().len() };
        let comma = member.comma.or(previous.and_then(|previous| previous.comma));
        let mut cuts = Vec::from_iter(comma.map(|comma| comma..comma + 1));
        cuts.push(member.whole.start - space..member.whole.end);
        cuts.sort_by_key(|cut| std::cmp::Reverse(cut.start));
        let inside = inside.start..inside.end - cuts.iter().map(Range::len).sum::<usize>();
        cuts.into_iter().for_each(|cut| self.text.replace_range(cut, ""));

        if members.len() == 1 && self.text[inside.clone()].trim().is_empty() {
            match self.found.empty.remove(&above.join("/")) {
                Some(space) => self.text.replace_range(inside, &space),
                None if above.is_empty() => self.remove_root(inside),
                None => self.remove(above),
            }
        }
    }

    fn remove_root(&mut self, inside: Range<usize>) {
        let (before, after) = (&self.text[..inside.start - 1], &self.text[inside.end + 1..]);
        self.text = match after.strip_prefix('\n') {
            Some(after) => format!("{before}{after}"),
            None => format!("{}{after}", before.strip_suffix('\n').unwrap_or(before)),
        };
    }

    /// Appends a member, indented like the previous one and after any comment on that one's line.
    fn insert(&mut self, place: &[&str], container: &Container, label: &str, value: &Value) {
        let inside = &self.text[container.inside.clone()];
        let (end, last) = (container.inside.start + inside.trim_end().len(), container.members.last());
        let outer = self.indent_at(container.inside.start).to_owned();
        let after_last = &self.text[last.map_or(container.inside.start, |last| last.whole.end)..end];
        let indent = last.and_then(|last| self.own_line(last.whole.start)).map(str::to_owned).or_else(|| {
            (inside.trim().is_empty() || ends_in_comment(after_last))
                .then(|| format!("{outer}{}", self.step()))
        });
        let lead = indent.as_ref().map_or(" ".to_owned(), |indent| format!("\n{indent}"));
        let mut added = format!("{lead}{label}{}", self.written(value, indent.as_deref()));
        if inside.trim().is_empty() {
            self.found.empty.insert(place.join("/"), inside.to_owned());
            added += &format!("\n{outer}");
            return self.text.replace_range(container.inside.clone(), &added);
        }
        added.extend(last.and_then(|last| last.comma).map(|_| ','));
        self.text.insert_str(end, &added);
        if let Some(last) = last.filter(|last| last.comma.is_none()) {
            self.text.insert(last.whole.end, ',');
        }
    }

    /// Formats `value`: pretty-printed at `indent`, or on one line if `indent` is `None`.
    fn written(&self, value: &Value, indent: Option<&str>) -> String {
        let Some(indent) = indent else { return value.to_string() };
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.step().as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)).expect("a value is JSON");
        String::from_utf8_lossy(&bytes).replace('\n', &format!("\n{indent}"))
    }

    fn indent_at(&self, at: usize) -> &str {
        indent_of(self.text[..at].rsplit('\n').next().unwrap_or_default())
    }

    /// The indent before offset `at`, if nothing else precedes it on its line.
    fn own_line(&self, at: usize) -> Option<&str> {
        let indent = self.indent_at(at);
        self.text[..at].strip_suffix(indent)?.ends_with('\n').then_some(indent)
    }

    fn step(&self) -> &str {
        let fields = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        fields.map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn container(&self, place: &[&str]) -> Option<Container> {
        let with_tokens = CollectOptions { tokens: true, ..Default::default() };
        let parsed = parse_to_ast(&self.text, &with_tokens, &Default::default()).ok()?;
        let (node, tokens) = (descend(parsed.value.as_ref()?, place)?, parsed.tokens.as_ref()?);
        let member = |key: String, start: usize, value: &Node| {
            let next = tokens.get(tokens.partition_point(|token| token.range.start < value.end()));
            let comma = next.filter(|next| next.token == Token::Comma).map(|next| next.range.start);
            Member { key, whole: start..value.end(), value: value.start()..value.end(), comma }
        };
        let members = match node {
            Node::Object(object) => (object.properties.iter())
                .map(|field| member(field.name.as_str().to_owned(), field.start(), &field.value))
                .collect(),
            Node::Array(list) => (list.elements.iter().enumerate())
                .map(|(index, item)| member(index.to_string(), item.start(), item))
                .collect(),
            _ => return None,
        };
        Some(Container {
            inside: node.start() + 1..node.end() - 1,
            is_list: node.as_array().is_some(),
            members,
        })
    }
}

/// The node at `place`. If a key is duplicated the last one wins, as it does for the agents.
fn descend<'n, 't>(root: &'n Node<'t>, place: &[&str]) -> Option<&'n Node<'t>> {
    place.iter().try_fold(root, |node, key| match node {
        Node::Object(object) => {
            Some(&object.properties.iter().rfind(|field| field.name.as_str() == *key)?.value)
        }
        Node::Array(list) => list.elements.get(key.parse::<usize>().ok()?),
        _ => None,
    })
}

/// Whether `gap`, the text between two members, ends in a `//` comment.
fn ends_in_comment(gap: &str) -> bool {
    gap.trim_end().rsplit('\n').next().is_some_and(|line| line.contains("//"))
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn wrong_kind(place: &[&str], kind: &str) -> String {
    format!("{} is not {kind}", place.last().map_or("it".to_owned(), |key| format!("`{key}`")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An object with each kind of spacing, comment and comma, and sometimes the keys that are edited.
    fn object(random: &mut fastrand::Rng, depth: usize) -> String {
        let gap = |random: &mut fastrand::Rng| {
            random.choice(["", " ", "\n", "\n\t", "\r\n    ", " /* a, b */ ", " // c, }\n  "]).unwrap()
        };
        let mut text = format!("{{{}", gap(random));
        let keys: Vec<&str> = ["x", "a", "list", "y"].into_iter().filter(|_| random.bool()).collect();
        for (index, key) in keys.iter().enumerate() {
            let value = match *key {
                "a" if depth < 2 => object(random, depth + 1),
                "list" => random.choice(["[]", "[ ]", "[1]", "[\n  1,\n]", "[ // d\n]"]).unwrap().to_owned(),
                _ => "\"http://e\"".to_owned(),
            };
            let comma = if index + 1 < keys.len() || random.usize(..4) == 0 { "," } else { "" };
            text += &format!("\"{key}\":{value}{}{comma}{}", gap(random), gap(random));
        }
        text + "}"
    }

    #[test]
    fn removing_what_was_added_gives_back_every_byte() {
        let mut random = fastrand::Rng::with_seed(17);
        let texts = (0..2000).map(|_| object(&mut random, 0));
        for text in texts.chain(["", "// Mine.", "// Mine.\n"].map(String::from)) {
            let (mut found, entry) = (Found::default(), json!({ "args": ["mcp"] }));
            let added = Document::edit(&text, &mut found, |document| {
                document.set(&["a", "renga"], &entry)?;
                document.push(&["a", "list"], &entry)
            });
            let added = added.unwrap();
            let removed = Document::edit(&added, &mut found, |document| {
                let mut items = document.items(&["a", "list"]);
                assert_eq!([document.get(&["a", "renga"]), items.pop()], [Some(entry.clone()), Some(entry)]);
                document.remove(&["a", "list", &items.len().to_string()]);
                document.remove(&["a", "renga"]);
                Ok(())
            });
            assert_eq!(removed.unwrap(), text, "{added}");
        }
    }
}
