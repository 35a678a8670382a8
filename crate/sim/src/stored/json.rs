//! Reading stored JSON into types that derive `Deserialize`.
//!
//! `serde_json::from_str` compiles its parser again for each type, and the printing of floats for its messages. Here
//! the text is parsed once, into a `Value`, and each type only picks its parts out of that. The page's engine is
//! smaller for it: see docs/performance.md.

use std::fmt::{self, Display, Formatter};

use serde::de::value::UsizeDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Expected, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use serde::forward_to_deserialize_any;
use serde_json::Value;

/// `T` must say what it expects, so it cannot use serde's `untagged`, `flatten` or `alias`. Nor can it hold a float.
pub fn from_json<T: DeserializeOwned>(json: &Value) -> Result<T, Mismatch> {
    T::deserialize(Part(json))
}

/// The JSON is not what the type expects.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mismatch {
    /// The innermost one.
    field: Option<&'static str>,
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.field {
            Some(field) => write!(f, "the field `{field}` is missing or wrong"),
            None => f.write_str("it is the wrong kind of JSON"),
        }
    }
}

impl std::error::Error for Mismatch {}

/// Serde's own wording is left out, and with it the code that prints any value.
impl serde::de::Error for Mismatch {
    fn custom<T: Display>(_: T) -> Self {
        Self::default()
    }

    fn invalid_type(_: Unexpected, _: &dyn Expected) -> Self {
        Self::default()
    }

    fn invalid_value(_: Unexpected, _: &dyn Expected) -> Self {
        Self::default()
    }

    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        Self::default()
    }

    fn unknown_variant(_: &str, _: &'static [&'static str]) -> Self {
        Self::default()
    }
}

/// A value somewhere in the JSON.
struct Part<'a>(&'a Value);

impl<'a> Deserializer<'a> for Part<'a> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.0 {
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::String(text) => visitor.visit_str(text),
            Value::Number(number) => match number.as_i64() {
                Some(number) => visitor.visit_i64(number),
                None => visitor.visit_u64(number.as_u64().ok_or_else(Mismatch::default)?),
            },
            _ => Err(Mismatch::default()),
        }
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct identifier ignored_any
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let items = self.0.as_array().ok_or_else(Mismatch::default)?;
        visitor.visit_seq(&mut Items(items.iter()))
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value, Mismatch> {
        if self.0.as_array().map(Vec::len) != Some(length) {
            return Err(Mismatch::default());
        }
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let object = self.0.as_object().ok_or_else(Mismatch::default)?;
        visitor.visit_map(&mut Entries { rest: object.iter(), value: &Value::Null })
    }

    /// The fields are handed over in the order of their declaration. So no struct needs code to tell their names apart.
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        let object = self.0.as_object().ok_or_else(Mismatch::default)?;
        let mut fields = Fields { object, names: names.iter(), current: None };
        visitor.visit_seq(&mut fields).map_err(|mismatch| Mismatch { field: mismatch.field.or(fields.current) })
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(Variant::find(self.0, names).ok_or_else(Mismatch::default)?)
    }
}

/// What is left of an array.
struct Items<'a>(std::slice::Iter<'a, Value>);

impl<'a> SeqAccess<'a> for Items<'a> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        self.0.next().map(|item| seed.deserialize(Part(item))).transpose()
    }
}

/// What is left of a struct.
struct Fields<'a> {
    object: &'a serde_json::Map<String, Value>,
    names: std::slice::Iter<'static, &'static str>,
    current: Option<&'static str>,
}

impl<'a> Fields<'a> {
    fn next_value(&mut self) -> Option<&'a Value> {
        self.current = self.names.next().copied();
        self.object.get(self.current?)
    }
}

impl<'a> SeqAccess<'a> for Fields<'a> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let value = self.next_value();
        // A field that is absent is read as `null`, which suits an `Option`. Any other takes its default, if it has one.
        match seed.deserialize(Part(value.unwrap_or(&Value::Null))) {
            Err(_) if value.is_none() => Ok(None),
            read => read.map(Some),
        }
    }
}

/// What is left of a map.
struct Entries<'a> {
    rest: serde_json::map::Iter<'a>,
    /// Of the key that was taken last.
    value: &'a Value,
}

impl<'a> MapAccess<'a> for Entries<'a> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.value = value;
        seed.deserialize(Key(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(Part(self.value))
    }
}

/// A map's key is a text or a `u64`. JSON has both in quotes.
struct Key<'a>(&'a str);

impl<'a> Deserializer<'a> for Key<'a> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(self.0)
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_u64(self.0.parse().map_err(|_| Mismatch::default())?)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string bytes byte_buf unit unit_struct identifier ignored_any
        option newtype_struct seq tuple tuple_struct map struct enum
    }
}

/// An enum's variant, stored as `"name"` or as `{"name": content}`.
struct Variant<'a> {
    index: usize,
    content: &'a Value,
}

impl<'a> Variant<'a> {
    fn find(json: &'a Value, names: &[&str]) -> Option<Self> {
        let (name, content) = match json {
            Value::String(name) => (name, &Value::Null),
            Value::Object(object) if object.len() == 1 => object.iter().next()?,
            _ => return None,
        };
        Some(Self { index: names.iter().position(|known| known == name)?, content })
    }
}

impl<'a> EnumAccess<'a> for Variant<'a> {
    type Error = Mismatch;
    type Variant = Part<'a>;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Part<'a>), Mismatch> {
        let variant = seed.deserialize(UsizeDeserializer::new(self.index))?;
        Ok((variant, Part(self.content)))
    }
}

impl<'a> VariantAccess<'a> for Part<'a> {
    type Error = Mismatch;

    fn unit_variant(self) -> Result<(), Mismatch> {
        self.0.as_null().ok_or_else(Mismatch::default)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, names: &'static [&'static str], visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_struct("", names, visitor)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use logarium_log::collections::Map;
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Sample {
        small: i16,
        large: u64,
        absent: Option<String>,
        #[serde(default)]
        added: Vec<(bool, Range<i64>)>,
        by_id: Map<u64, Shape>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Shape {
        NoContent,
        One([u8; 2]),
        Two(i32, String),
        Named { exact: bool },
    }

    fn sample() -> Value {
        json!({
            "small": -1, "large": u64::MAX, "unknown": 0.5,
            "by_id": { "9": "no-content", "10": { "one": [1, 2] }, "11": { "two": [1, ""] }, "12": { "named": { "exact": true } } },
        })
    }

    #[test]
    fn it_accepts_and_refuses_what_serde_json_does() {
        let values = json!([
            null, true, 1, -1, 40_000, 0.5, "1", [], {}, [[true]], [[true, { "start": 1, "end": 2 }]],
            [[true, { "start": 1 }]], { "x": "no-content" }, { "1": "other" }, { "1": "one" }, { "1": { "one": [1, 2, 3] } },
            { "1": { "one": [1, 256] } }, { "1": { "no-content": 1 } }, { "1": { "named": {} } },
            { "1": { "no-content": null, "one": [1, 2] } },
        ]);
        assert!(from_json::<Sample>(&sample()).is_ok());
        for field in ["small", "large", "absent", "added", "by_id"] {
            for value in values.as_array().unwrap().iter().map(Some).chain([None]) {
                let mut changed = sample();
                changed.as_object_mut().unwrap().remove(field);
                if let Some(value) = value {
                    changed[field] = value.clone();
                }
                let theirs = serde_json::from_str::<Sample>(&changed.to_string());
                assert_eq!(from_json(&changed).ok(), theirs.ok(), "{changed}");
            }
        }
    }

    #[test]
    fn a_mismatch_names_the_innermost_field() {
        let mut changed = sample();
        changed["by_id"]["12"]["named"] = json!({});
        assert_eq!(from_json::<Sample>(&changed).unwrap_err().to_string(), "the field `exact` is missing or wrong");
    }
}
