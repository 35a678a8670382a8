//! Reads bytes by a schema that is written as text, so that each of Kafka's many record types takes one line.
//!
//! A schema is fields with spaces between, each `name:type`. `@2` after it means from version 2 on, `@1=` in version 1
//! only, and `#3` that it is tagged field 3. A type is a primitive, `[type]` for an array, or `{schema}` for a struct.
//! A *flexible* version writes lengths as varints, plus one so that 0 is null, and ends each struct with tagged fields.

use logarium_log::units::{Date, base64_id};
use logarium_log::{Error, Result};

use super::meanings;
use super::walk::{Walk, shown};

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub version: i64,
    pub flexible: bool,
}

#[derive(Clone, Copy)]
struct Spec {
    name: &'static str,
    kind: &'static str,
    tag: Option<u64>,
}

const SUBSCRIPTION: &str =
    "topics:[str] userData:bytes ownedPartitions:[{topic:str partitions:[i32]}]@1 generation:i32@2 rack:str@3";
const ASSIGNMENT: &str = "assignedPartitions:[{topic:str partitions:[i32]}] userData:bytes";

/// The fields that exist in a version.
fn specs(schema: &'static str, version: i64) -> impl Iterator<Item = Spec> {
    let mut depth = 0;
    let words = schema.split(move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ' ' && depth == 0
    });
    words.filter_map(move |word| {
        let (name, rest) = word.split_once(':')?;
        let marks_at = rest.rfind([']', '}']).unwrap_or(0);
        let (kind, marks) = rest.split_at(rest[marks_at..].find(['@', '#']).map_or(rest.len(), |at| marks_at + at));
        let digit_after =
            |mark| marks.split_once(mark).and_then(|(_, after): (_, &str)| after[..1].parse::<u64>().ok());
        let first = digit_after('@').unwrap_or(0) as i64;
        (version == first || (version > first && !marks.contains('='))).then_some(Spec {
            name,
            kind,
            tag: digit_after('#'),
        })
    })
}

/// Reads a struct, and returns it in one line.
pub(super) fn read_struct(walk: &mut Walk, schema: &'static str, format: Format) -> Result<String> {
    let mut parts = Vec::new();
    for spec in specs(schema, format.version).filter(|spec| spec.tag.is_none()) {
        parts.push(format!("{}={}", spec.name, read_field(walk, spec, format)?));
    }
    let tagged =
        if format.flexible { walk.unsigned_varint("taggedFields", "How many optional fields follow.")? } else { 0 };
    for _ in 0..tagged {
        let tag = walk.unsigned_varint("tag", "Which optional field this is.")?;
        let size = walk.unsigned_varint("size", "How many bytes it takes.")?;
        let end = walk.position().saturating_add(size);
        match specs(schema, format.version).find(|spec| spec.tag == Some(tag)) {
            Some(spec) => parts.push(format!("{}={}", spec.name, read_field(walk, spec, format)?)),
            None => drop(walk.payload(
                "unknown",
                size.min(i64::MAX as u64) as i64,
                "A tagged field that Logarium does not know.",
            )?),
        }
        if walk.position() != end {
            return Err(Error::Corrupt("a tagged field is not as long as it says"));
        }
    }
    Ok(parts.join(" "))
}

fn read_length(walk: &mut Walk, classic_size: usize, format: Format) -> Result<i64> {
    const MEANING: &str = "How many bytes or items follow.";
    if !format.flexible {
        return walk.number("length", classic_size, MEANING);
    }
    let length = (walk.unsigned_varint("length", MEANING)? as i64).wrapping_sub(1);
    walk.last().value = length.to_string();
    walk.last().working += " It is the length plus one, so that 0 can stand for null.";
    Ok(length)
}

fn read_field(walk: &mut Walk, spec: Spec, format: Format) -> Result<String> {
    let (name, meaning) = (spec.name, meanings::of(spec.name));
    let inside = spec.kind.get(1..spec.kind.len() - 1).unwrap_or_default();
    let reader = &mut walk.reader;
    let value = match spec.kind {
        "i8" => reader.i8()?.to_string(),
        "i16" => reader.i16()?.to_string(),
        "u16" => (reader.i16()? as u16).to_string(),
        "i32" => reader.i32()?.to_string(),
        "i64" => reader.i64()?.to_string(),
        // Formatting a float takes a lot of code, so this keeps three decimals.
        "f64" => reader
            .array()
            .map(|bytes| (f64::from_be_bytes(bytes) * 1000.0) as i64)
            .map(|n| format!("{}.{:03}", n / 1000, (n % 1000).abs()))?,
        "bool" => (reader.i8()? != 0).to_string(),
        "time" => reader.i64().map(|ms| if ms < 0 { ms.to_string() } else { Date(ms).to_string() })?,
        "uuid" => base64_id(u128::from_be_bytes(reader.array()?)),
        kind if kind.starts_with('{') => {
            return walk.group(name, meaning, &mut |walk| Ok(format!("{{{}}}", read_struct(walk, inside, format)?)));
        }
        kind if kind.starts_with('[') => {
            return walk.group(name, meaning, &mut |walk| {
                let length = read_length(walk, 4, format)?;
                let items = (0..length).map(|_| read_field(walk, Spec { kind: inside, ..spec }, format));
                let items = items.collect::<Result<Vec<_>>>()?.join(",");
                Ok(if length < 0 { "null".into() } else { format!("[{items}]") })
            });
        }
        kind => return walk.group(name, meaning, &mut |walk| read_bytes(walk, spec, kind, format)),
    };
    walk.name(name, &value, meaning);
    Ok(value)
}

/// A string, plain bytes, or one of the two blobs that consumers pass through the coordinator.
fn read_bytes(walk: &mut Walk, spec: Spec, kind: &str, format: Format) -> Result<String> {
    let length = read_length(walk, if kind == "str" { 2 } else { 4 }, format)?;
    let origin = walk.position();
    let bytes = walk.payload(spec.name, length, meanings::of(spec.name))?;
    let schema = match kind {
        "subscription" => SUBSCRIPTION,
        "assignment" => ASSIGNMENT,
        _ => return Ok(shown(bytes)),
    };
    // Kafka Connect and others put bytes of their own here.
    let mut blob = Walk::new(bytes.unwrap_or_default(), origin);
    let read = blob
        .number("version", 2, meanings::of("version"))
        .and_then(|version| read_struct(&mut blob, schema, Format { version, flexible: false }));
    let Some(value) = read.ok().filter(|_| blob.reader.remaining() == 0) else { return Ok(shown(bytes)) };
    (walk.last().value, walk.last().children) = (value.clone(), blob.fields);
    Ok(format!("{{{value}}}"))
}
