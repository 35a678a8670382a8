//! Reads bytes by a [`layout`], and names each field that it passes.

use logarium_log::codec::Reader;
use logarium_log::layout::{self, Field, Fixed, Type};
use logarium_log::units::{Date, base64_id};
use logarium_log::{Error, Result};
use logarium_node::transaction::TransactionState;

use super::meanings;
use super::walk::{Walk, shown};

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub version: i64,
    pub flexible: bool,
}

const SUBSCRIPTION: &str =
    "topics:[str] userData:bytes ownedPartitions:[{topic:str partitions:[i32]}]@1+ generation:i32@2+ rack:str@3+";
const ASSIGNMENT: &str = "assignedPartitions:[{topic:str partitions:[i32]}] userData:bytes";

/// Reads a struct, and returns it in one line.
pub(super) fn read_struct(walk: &mut Walk, layout: &'static str, format: Format) -> Result<String> {
    read_fields(walk, &layout::parse(layout), format)
}

fn read_fields(walk: &mut Walk, fields: &[Field], format: Format) -> Result<String> {
    let version = format.version.clamp(-1, i16::MAX.into()) as i16;
    let mut parts = Vec::new();
    for field in layout::untagged(fields, version) {
        parts.push(read_field(walk, field, format)?);
    }
    let tagged =
        if format.flexible { walk.unsigned_varint("taggedFields", "How many optional fields follow.")? } else { 0 };
    for _ in 0..tagged {
        let tag = walk.unsigned_varint("tag", "Which optional field this is.")?;
        let size = walk.unsigned_varint("size", "How many bytes it takes.")?;
        let end = walk.position().saturating_add(size);
        match fields.iter().find(|field| field.tag == Some(tag) && field.versions.contains(&version)) {
            Some(field) => parts.push(read_field(walk, field, format)?),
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

fn read_field(walk: &mut Walk, field: &Field, format: Format) -> Result<String> {
    let is_null = field.is_nullable && walk.number("isPresent", 1, "1 if a struct follows, and -1 for null.")? < 0;
    let value = if is_null { "null".into() } else { read_value(walk, field.name, &field.kind, format)? };
    Ok(format!("{}={value}", field.name))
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

fn read_value(walk: &mut Walk, name: &'static str, kind: &Type, format: Format) -> Result<String> {
    let meaning = meanings::of(name);
    match kind {
        Type::Fixed(fixed) => {
            let mut value = read_fixed(&mut walk.reader, *fixed)?;
            if name == "transactionState"
                && let Some(state) = value.parse().ok().and_then(|number: usize| TransactionState::ALL.get(number))
            {
                value += &format!(" ({})", state.name());
            }
            walk.name(name, &value, meaning);
            Ok(value)
        }
        Type::Struct(fields) => {
            walk.group(name, meaning, &mut |walk| Ok(format!("{{{}}}", read_fields(walk, fields, format)?)))
        }
        Type::Array(element) => walk.group(name, meaning, &mut |walk| {
            let length = read_length(walk, 4, format)?;
            let items = (0..length).map(|_| read_value(walk, name, element, format));
            let items = items.collect::<Result<Vec<_>>>()?.join(",");
            Ok(if length < 0 { "null".into() } else { format!("[{items}]") })
        }),
        _ => walk.group(name, meaning, &mut |walk| read_bytes(walk, name, kind, format)),
    }
}

fn read_fixed(reader: &mut Reader, fixed: Fixed) -> Result<String> {
    Ok(match fixed {
        Fixed::I8 => reader.i8()?.to_string(),
        Fixed::I16 => reader.i16()?.to_string(),
        Fixed::U16 => (reader.i16()? as u16).to_string(),
        Fixed::I32 => reader.i32()?.to_string(),
        Fixed::I64 => reader.i64()?.to_string(),
        // Formatting a float takes a lot of code, so this keeps three decimals.
        Fixed::F64 => {
            let thousandths = (f64::from_be_bytes(reader.array()?) * 1000.0) as i64;
            format!("{}.{:03}", thousandths / 1000, (thousandths % 1000).abs())
        }
        Fixed::Bool => (reader.i8()? != 0).to_string(),
        Fixed::Time => reader.i64().map(|ms| if ms < 0 { ms.to_string() } else { Date(ms).to_string() })?,
        Fixed::Uuid => base64_id(u128::from_be_bytes(reader.array()?)),
    })
}

/// A string, plain bytes, or one of the two blobs that consumers pass through the coordinator.
fn read_bytes(walk: &mut Walk, name: &'static str, kind: &Type, format: Format) -> Result<String> {
    let length = read_length(walk, if matches!(kind, Type::String) { 2 } else { 4 }, format)?;
    let origin = walk.position();
    let bytes = walk.payload(name, length, meanings::of(name))?;
    let schema = match kind {
        Type::Subscription => SUBSCRIPTION,
        Type::Assignment => ASSIGNMENT,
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
