//! JSON that is parsed only as far as it is asked about. Most of a log is output that nobody needs.
//!
//! No log's format is stable, so a value of another type than expected reads as absent.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// The text of one value, or nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(pub &'a str);

impl<'a> Json<'a> {
    /// `None` if this is not a whole object.
    pub(crate) fn try_fields<const N: usize>(self, names: [&str; N]) -> Option<[Self; N]> {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        let fields = self.0.starts_with('{').then(|| parser.deserialize_map(Fields(names)))?.ok()?;
        parser.end().ok().map(|()| fields)
    }

    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        self.try_fields(names).unwrap_or([Self::default(); N])
    }

    pub fn get(self, name: &str) -> Self {
        self.fields([name])[0]
    }

    pub fn items(self) -> Vec<Self> {
        let items: Option<Vec<&RawValue>> =
            self.0.starts_with('[').then(|| serde_json::from_str(self.0).ok()).flatten();
        items.into_iter().flatten().map(|item| Self(item.get())).collect()
    }

    /// The fields of each object in a list, in one pass over it.
    pub(crate) fn fields_of_items<const N: usize>(self, names: [&str; N]) -> Vec<[Self; N]> {
        let mut parser = serde_json::Deserializer::from_str(self.0);
        let all = self.0.starts_with('[').then(|| parser.deserialize_seq(Items(Fields(names))));
        all.map(|all| all.unwrap_or_else(|_| self.items().iter().map(|item| item.fields(names)).collect()))
            .unwrap_or_default()
    }

    pub fn exists(self) -> bool {
        !matches!(self.0, "" | "null")
    }

    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    pub(crate) fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub(crate) fn is_false(self) -> bool {
        self.0 == "false"
    }

    pub fn number(self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// A string as it is written, for names and ids, which have no escapes.
    pub fn word(self) -> &'a str {
        self.inside_quotes().unwrap_or(self.0)
    }

    fn inside_quotes(self) -> Option<&'a str> {
        self.0.strip_prefix('"')?.strip_suffix('"')
    }

    /// A string's text. Half of a surrogate pair becomes a replacement character.
    pub fn text(self) -> Cow<'a, str> {
        match self.inside_quotes() {
            Some(inner) if !inner.contains('\\') => inner.into(),
            Some(_) => {
                serde_json::Deserializer::from_str(self.0).deserialize_bytes(Lossy).unwrap_or_default().into()
            }
            None => Cow::default(),
        }
    }

    /// A string, or the texts of a block or a list of them.
    pub fn prose(self) -> Cow<'a, str> {
        let of_block = |block: Self| block.get("text").or(block).text();
        match self.items().as_slice() {
            [] => of_block(self),
            [only] => of_block(*only),
            blocks => blocks
                .iter()
                .copied()
                .map(of_block)
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        }
    }
}

#[derive(Clone, Copy)]
struct Fields<'n, const N: usize>([&'n str; N]);

impl<'de, const N: usize> Visitor<'de> for Fields<'_, N> {
    type Value = [Json<'de>; N];

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = [Json::default(); N];
        while let Some(key) = map.next_key::<Json>()?.map(Json::word) {
            match self.0.iter().position(|name| *name == key) {
                Some(place) => found[place] = map.next_value()?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(found)
    }
}

impl<'de, const N: usize> DeserializeSeed<'de> for Fields<'_, N> {
    type Value = [Json<'de>; N];

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

struct Items<'n, const N: usize>(Fields<'n, N>);

impl<'de, const N: usize> Visitor<'de> for Items<'_, N> {
    type Value = Vec<[Json<'de>; N]>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self.0).transpose()).collect()
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(encoding_rs::UTF_8.decode_without_bom_handling(bytes).0.into_owned())
    }
}
