//! The prefix that Confluent's Schema Registry serializers give a key or value: a zero byte, and a 4-byte schema id.
//!
//! Nothing else marks such a value, so other bytes can look like one.

use super::Field;
use super::walk::{Walk, shown};

pub fn schema_id(bytes: Option<&[u8]>) -> Option<i32> {
    let &[0, a, b, c, d, ref payload @ ..] = bytes? else { return None };
    let id = i32::from_be_bytes([a, b, c, d]);
    // A time in milliseconds, written as an 8-byte number, would pass for an id above 65,535.
    let is_likely_a_number = payload.len() == 3 && id > 0xffff;
    (id > 0 && !is_likely_a_number).then_some(id)
}

/// Opens the field of a key or value that has the prefix.
pub(super) fn explain(field: &mut Field, bytes: Option<&[u8]>) {
    let Some(id) = schema_id(bytes) else { return };
    let mut walk = Walk::new(bytes.unwrap_or_default(), field.range.start);
    // The id was read, so the bytes are there.
    let _ = walk.number("magic", 1, "Schema Registry's format starts with 0. Other bytes may do so by chance.");
    let _ = walk.number("schemaId", 4, "Names the schema in the registry.");
    if let Ok(payload @ [_, ..]) = walk.reader.take(walk.reader.remaining()) {
        walk.name("payload", &shown(Some(payload)), "The data, in that schema's encoding.");
    }
    field.value = format!("schema id {id}, {}", field.value);
    field.children = walk.fields;
}
