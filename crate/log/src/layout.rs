//! One notation for the layouts of Kafka's requests and records, which Kafka itself has in JSON files.
//!
//! A layout is fields with white space between them, each written `name:type`.
//!
//! | Written | Means |
//! |---|---|
//! | `i8` `i16` `u16` `i32` `i64` `f64` `bool` `uuid` | A value of a fixed size |
//! | `time` | An `i64` that is a timestamp |
//! | `str` `bytes` | A length, and that many bytes |
//! | `subscription` `assignment` | Bytes that consumers pass through their coordinator |
//! | `[type]` | An array |
//! | `{fields}` | A struct |
//! | `?` after a struct | It may be null, and a byte before it says whether it is |
//! | `@3+` `@2-4` `@1` after a type | The versions that have the field. Without it, all do |
//! | `#0` at the end | It is a tagged field, and this is its tag |
//!
//! A *flexible* version (KIP-482) writes lengths as varints, plus one so that 0 is null. It ends each struct with its
//! tagged fields.

use std::ops::RangeInclusive;

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub kind: Type,
    pub is_nullable: bool,
    pub versions: RangeInclusive<i16>,
    pub tag: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Type {
    Fixed(Fixed),
    String,
    Bytes,
    Subscription,
    Assignment,
    Array(Box<Type>),
    Struct(Vec<Field>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixed {
    Bool,
    I8,
    I16,
    U16,
    I32,
    I64,
    F64,
    Time,
    Uuid,
}

impl Fixed {
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 => 4,
            Self::I64 | Self::F64 | Self::Time => 8,
            Self::Uuid => 16,
        }
    }
}

/// Layouts are part of the source, so one that is miswritten is a bug, and panics.
pub fn parse(layout: &'static str) -> Vec<Field> {
    let mut parser = Parser { rest: layout };
    let fields = parser.fields();
    assert!(parser.rest.is_empty(), "a layout goes on after its last field");
    fields
}

/// The fields that a version has, in their order and without the tagged ones.
pub fn untagged(fields: &[Field], version: i16) -> impl Iterator<Item = &Field> {
    fields.iter().filter(move |field| field.tag.is_none() && field.versions.contains(&version))
}

struct Parser {
    rest: &'static str,
}

impl Parser {
    fn eat(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, mark: char) {
        assert!(self.eat(mark), "a layout lacks a {mark}");
    }

    fn word(&mut self) -> &'static str {
        let end = self.rest.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        word
    }

    fn number(&mut self) -> i16 {
        self.word().parse().expect("a layout lacks a number")
    }

    fn fields(&mut self) -> Vec<Field> {
        let mut fields = Vec::new();
        loop {
            self.rest = self.rest.trim_ascii_start();
            let name = self.word();
            if name.is_empty() {
                return fields;
            }
            self.expect(':');
            let kind = self.kind();
            let is_nullable = self.eat('?');
            let versions = if self.eat('@') { self.versions() } else { 0..=i16::MAX };
            let tag = self.eat('#').then(|| self.number() as u64);
            fields.push(Field { name, kind, is_nullable, versions, tag });
        }
    }

    fn versions(&mut self) -> RangeInclusive<i16> {
        let first = self.number();
        if self.eat('+') {
            first..=i16::MAX
        } else if self.eat('-') {
            first..=self.number()
        } else {
            first..=first
        }
    }

    fn kind(&mut self) -> Type {
        if self.eat('[') {
            let element = self.kind();
            self.expect(']');
            return Type::Array(Box::new(element));
        }
        if self.eat('{') {
            let fields = self.fields();
            self.expect('}');
            return Type::Struct(fields);
        }
        match self.word() {
            "bool" => Type::Fixed(Fixed::Bool),
            "i8" => Type::Fixed(Fixed::I8),
            "i16" => Type::Fixed(Fixed::I16),
            "u16" => Type::Fixed(Fixed::U16),
            "i32" => Type::Fixed(Fixed::I32),
            "i64" => Type::Fixed(Fixed::I64),
            "f64" => Type::Fixed(Fixed::F64),
            "time" => Type::Fixed(Fixed::Time),
            "uuid" => Type::Fixed(Fixed::Uuid),
            "str" => Type::String,
            "bytes" => Type::Bytes,
            "subscription" => Type::Subscription,
            "assignment" => Type::Assignment,
            other => panic!("a layout has the unknown type {other}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_has_only_its_own_fields() {
        let fields = parse("always:i8 early:str@0-2 once:bytes@1\n late:[{id:uuid}]@12+ extra:i32@1+#4");
        let names = |version| untagged(&fields, version).map(|field| field.name).collect::<Vec<_>>().join(" ");
        assert_eq!([0, 1, 3, 12].map(names), ["always early", "always early once", "always", "always late"]);
        assert_eq!(fields[3].kind, Type::Array(Box::new(Type::Struct(parse("id:uuid")))));
        assert_eq!(fields[4].tag, Some(4));
    }
}
