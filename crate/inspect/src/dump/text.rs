//! A dump for people to read.

use std::fmt::Write;

use logarium_log::units::{Date, Harmless};

use super::{DumpedRecord, Format};
use crate::annotate::Field;
use crate::record_text::record_line;

pub(super) const TEXT: Format = Format { has_headings: true, field: write_field, record: write_record };

fn write_field(out: &mut String, _file: &str, field: &Field) {
    let warning = if field.has_damage() { "DAMAGED " } else { "" };
    let _ = writeln!(out, "{:>10}  {warning}{} {}", field.range.start, field.name, Harmless(&field.value));
}

fn write_record(out: &mut String, _file: &str, dumped: DumpedRecord) {
    let record = dumped.record;
    let schema_ids = [("key", dumped.schema_id(record.key)), ("value", dumped.schema_id(record.value))];
    let when = if record.timestamp < 0 { "no time".into() } else { Date(record.timestamp).to_string() };
    let _ =
        write!(out, "{:12}@{}  {when}  {}", "", record.offset, dumped.decoded.unwrap_or_else(|| record_line(record)));
    for (part, id) in schema_ids {
        if let Some(id) = id {
            let _ = write!(out, "  ({part} schema id {id})");
        }
    }
    out.push('\n');
}
