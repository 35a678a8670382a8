//! A dump as JSON: a line for each record of a log, or for each field of any other file.

use std::fmt::Write;

use logarium_log::units::Harmless;
use serde::Serialize;

use super::{DumpedRecord, Format};
use crate::annotate::Field;
use crate::record_text::{Data, HeaderView};

pub(super) const JSON: Format = Format { has_headings: false, field: write_field, record: write_record };

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RecordLine<'a> {
    offset: i64,
    timestamp: i64,
    key: Option<Data>,
    value: Option<Data>,
    headers: Vec<HeaderView>,
    crc_valid: bool,
    /// Of its batch.
    position: u64,
    file: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    control: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    decoded: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key_schema_id: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value_schema_id: Option<i32>,
}

#[derive(Serialize)]
struct FieldLine<'a> {
    field: &'a str,
    value: &'a str,
    damaged: bool,
    position: u64,
    file: &'a str,
}

fn write_line(out: &mut String, line: &impl Serialize) {
    let _ = writeln!(out, "{}", Harmless(&serde_json::to_string(line).unwrap_or_default()));
}

fn write_field(out: &mut String, file: &str, field: &Field) {
    let position = field.range.start;
    write_line(out, &FieldLine { field: field.name, value: &field.value, damaged: field.has_damage(), position, file });
}

fn write_record(out: &mut String, file: &str, dumped: DumpedRecord) {
    let record = dumped.record;
    let line = RecordLine {
        offset: record.offset,
        timestamp: record.timestamp,
        key: record.key.map(Data::from),
        value: record.value.map(Data::from),
        headers: HeaderView::all(record),
        crc_valid: dumped.crc_valid,
        position: dumped.batch_position,
        file,
        control: dumped.is_control,
        key_schema_id: dumped.schema_id(record.key),
        value_schema_id: dumped.schema_id(record.value),
        decoded: dumped.decoded,
    };
    write_line(out, &line);
}
