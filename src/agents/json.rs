//! Edits to a JSON settings file that keep its order, spacing and comments.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

pub struct Document(CstRootNode);

impl Document {
    /// Runs `edit` on `text`. A document that this leaves empty comes back blank.
    pub fn edit(text: &str, edit: impl FnOnce(&Self) -> Result<(), String>) -> Result<String, String> {
        let document =
            Self(CstRootNode::parse(text, &Default::default()).map_err(|error| error.to_string())?);
        edit(&document)?;
        let edited = document.0.to_string();
        let is_empty = edited.split_whitespace().collect::<String>() == "{}";
        Ok(if is_empty && edited != text { String::new() } else { edited })
    }

    fn object(&self, keys: &[&str]) -> Option<CstObject> {
        keys.iter().try_fold(self.0.object_value()?, |object, key| object.object_value(key))
    }

    fn object_or_new(&self, keys: &[&str]) -> Result<CstObject, String> {
        let root = self.0.object_value_or_create().ok_or("it is not a JSON object")?;
        keys.iter().try_fold(root, |object, key| {
            object.object_value_or_create(key).ok_or_else(|| format!("`{key}` is not an object"))
        })
    }

    /// Gives the object at `keys` each field of `fields`, and leaves its others.
    pub fn merge(&self, keys: &[&str], fields: &Value) -> Result<(), String> {
        let object = self.object_or_new(keys)?;
        for (key, value) in fields.as_object().into_iter().flatten() {
            match object.get(key) {
                Some(field) if field.to_serde_value().as_ref() == Some(value) => {}
                Some(field) => field.set_value(input(value)),
                None => drop(object.append(key, input(value))),
            }
        }
        Ok(())
    }

    /// Removes a key, and then the object that held it if that is left empty.
    pub fn remove(&self, keys: &[&str]) {
        if let Some((key, above)) = keys.split_last()
            && let Some(object) = self.object(above)
            && let Some(field) = object.get(key)
        {
            field.remove();
            if object.properties().is_empty() && !object.children().iter().any(|child| child.is_comment()) {
                self.remove(above);
            }
        }
    }

    /// Makes the items of the list at `keys` for which `is_ours` holds exactly `wanted`.
    pub fn set_items(
        &self,
        keys: [&str; 2],
        is_ours: impl Fn(&Value) -> bool,
        wanted: &[Value],
    ) -> Result<(), String> {
        let [holder, name] = keys;
        let mut missing: Vec<&Value> = wanted.iter().collect();
        if let Some(list) = self.object(&[holder]).and_then(|object| object.array_value(name)) {
            let had_items = !list.elements().is_empty();
            for item in list.elements() {
                match item.to_serde_value() {
                    Some(value) if wanted.contains(&value) => missing.retain(|wanted| **wanted != value),
                    Some(value) if is_ours(&value) => item.remove(),
                    _ => {}
                }
            }
            if had_items && list.elements().is_empty() && wanted.is_empty() {
                self.remove(&keys);
            }
        }
        self.append(keys, missing)
    }

    /// Adds `block` to the list at `keys` as a whole, or takes it out. Its last item marks it as
    /// there, and an equal item that the user had before is theirs to keep. An older block is filled up.
    pub fn set_block(&self, keys: [&str; 2], block: &[Value], is_wanted: bool) -> Result<(), String> {
        let list = self.object(&keys[..1]).and_then(|object| object.array_value(keys[1]));
        let find = |value: &Value| {
            list.as_ref()?.elements().into_iter().rfind(|item| item.to_serde_value().as_ref() == Some(value))
        };
        match (block.last().and_then(find).is_some(), is_wanted) {
            (false, true) => return self.append(keys, block),
            (true, true) => return self.append(keys, block.iter().filter(|item| find(item).is_none())),
            (true, false) => {
                block.iter().filter_map(find).for_each(|item| item.remove());
                if list.is_some_and(|list| list.elements().is_empty()) {
                    self.remove(&keys);
                }
            }
            (false, false) => {}
        }
        Ok(())
    }

    fn append<'a>(
        &self,
        [holder, name]: [&str; 2],
        items: impl IntoIterator<Item = &'a Value>,
    ) -> Result<(), String> {
        for item in items {
            let list = self
                .object_or_new(&[holder])?
                .array_value_or_create(name)
                .ok_or_else(|| format!("`{name}` is not a list"))?;
            if list.elements().is_empty() {
                list.ensure_multiline();
            }
            list.append(input(item));
        }
        Ok(())
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
