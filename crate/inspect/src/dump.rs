//! A file as lines of text or JSON, a slice at a time. No control character comes out raw.

use std::fmt::Write;

use logarium_log::units::{Date, Harmless};
use logarium_log::{AnyBatch, Record};
use serde::Serialize;

use super::kind::Kind;
use super::page::unit_field;
use super::survey::small_file;
use super::{Inspector, Step, Unit};
use crate::annotate::{EVERYWHERE, Field, Focus, Topic, describe};
use crate::record_text::{Data, HeaderView, record_line};

#[derive(Default)]
pub struct Dumped {
    pub output: Vec<u8>,
    /// Where to go on, unless the file has ended.
    pub next: Option<u64>,
}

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
}

#[derive(Serialize)]
struct FieldLine<'a> {
    field: &'a str,
    value: &'a str,
    damaged: bool,
    position: u64,
    file: &'a str,
}

fn write_json(out: &mut String, line: &impl Serialize) {
    let _ = writeln!(out, "{}", Harmless(&serde_json::to_string(line).unwrap_or_default()));
}

fn write_field(out: &mut String, file: &str, field: &Field, json: bool) {
    let (position, damaged) = (field.range.start, field.has_damage());
    if json {
        return write_json(out, &FieldLine { field: field.name, value: &field.value, damaged, position, file });
    }
    let _ = writeln!(
        out,
        "{position:>10}  {}{} {}",
        if damaged { "DAMAGED " } else { "" },
        field.name,
        Harmless(&field.value)
    );
}

fn write_records(out: &mut String, file: &str, unit: &Unit, batch: AnyBatch, topic: Topic, json: bool) {
    let (crc_valid, control) = (unit.flaw.is_none() || batch.has_valid_checksum(), batch.is_control());
    // The survey has noted any damage, and the verdict tells of it.
    let _ = batch.each_record(&mut |record: Record| {
        let (offset, timestamp, decoded) =
            (record.offset, record.timestamp, describe(&record, if control { Topic::Control } else { topic }));
        if json {
            let (key, value, headers) =
                (record.key.map(Data::from), record.value.map(Data::from), HeaderView::all(&record));
            write_json(
                out,
                &RecordLine {
                    offset,
                    timestamp,
                    key,
                    value,
                    headers,
                    crc_valid,
                    position: unit.range.start,
                    file,
                    control,
                    decoded,
                },
            );
        } else {
            let when = if timestamp < 0 { "no time".into() } else { Date(timestamp).to_string() };
            let _ = writeln!(out, "{:12}@{offset}  {when}  {}", "", decoded.unwrap_or_else(|| record_line(&record)));
        }
        Ok(())
    });
}

impl Inspector {
    pub fn is_log(&mut self, path: &str) -> Step<bool> {
        self.kind(path).map(|kind| matches!(kind, Kind::Batches(_)))
    }

    pub fn dump(&mut self, path: &str, position: u64, json: bool) -> Step<Dumped> {
        let (kind, size, mut out) =
            (self.survey_until(path, &|survey| survey.settled() > position)?, self.source.size(path), String::new());
        if position == 0 && !json && kind != Kind::Foreign {
            let _ = writeln!(out, "{}, {size} bytes. {}", Harmless(path), self.known[path].about);
        }
        let fields = match kind {
            Kind::Batches(topic) => {
                let next = self.each_batch(path, position, &mut |unit, batch| {
                    if !json {
                        write_field(
                            &mut out,
                            path,
                            &unit_field(unit, batch, Focus { position: EVERYWHERE, inner: None }, topic),
                            json,
                        );
                    }
                    batch.into_iter().for_each(|batch| write_records(&mut out, path, unit, batch, topic, json));
                    out.len() < 1 << 20
                })?;
                return Ok(Dumped { output: out.into(), next: (next < size).then_some(next) });
            }
            Kind::Table(table) => self.entries(path, table, position, 2000)?,
            Kind::Foreign => Vec::new(),
            _ => small_file(kind, &self.source.read(path, 0..size)?, EVERYWHERE),
        };
        fields.iter().for_each(|field| write_field(&mut out, path, field, json));
        Ok(Dumped { output: out.into(), next: fields.last().map(|last| last.range.end).filter(|next| *next < size) })
    }

    /// The sound batches from `position` on, made fit for loading as a topic.
    pub fn adopt(&mut self, path: &str, position: u64) -> Step<Dumped> {
        let mut output = Vec::new();
        let next = self.each_batch(path, position, &mut |unit, batch| {
            output.extend(
                batch.filter(|_| unit.flaw.is_none()).and_then(|batch| batch.adopted(0).ok()).unwrap_or_default(),
            );
            output.len() < 1 << 20
        })?;
        Ok(Dumped { output, next: (next < self.source.size(path)).then_some(next) })
    }
}
