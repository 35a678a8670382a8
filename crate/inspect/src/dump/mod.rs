//! A file as lines of text or JSON, a slice at a time. No control character comes out raw.

mod json;
mod text;

use std::fmt::Write;

use logarium_log::units::Harmless;
use logarium_log::{AnyBatch, Record};

use super::kind::Kind;
use super::page::unit_field;
use super::survey::small_file;
use super::{Inspector, Step, Unit};
use crate::annotate::{self, EVERYWHERE, Field, Focus, Topic, describe};

#[derive(Default)]
pub struct Dumped {
    pub output: Vec<u8>,
    /// Where to go on, unless the file has ended.
    pub next: Option<u64>,
}

/// How lines are written. Each function takes the output and the file's path.
struct Format {
    /// Whether each file and each batch has a line of its own.
    has_headings: bool,
    field: fn(&mut String, &str, &Field),
    record: fn(&mut String, &str, DumpedRecord),
}

struct DumpedRecord<'a> {
    record: &'a Record<'a>,
    batch_position: u64,
    crc_valid: bool,
    is_control: bool,
    /// If it is one of Kafka's own records.
    decoded: Option<String>,
}

impl DumpedRecord<'_> {
    /// Kafka's own records also start with a zero byte, but have no schema id.
    fn schema_id(&self, key_or_value: Option<&[u8]>) -> Option<i32> {
        annotate::schema_id(key_or_value).filter(|_| self.decoded.is_none())
    }
}

fn write_records(out: &mut String, file: &str, unit: &Unit, batch: AnyBatch, topic: Topic, format: &Format) {
    let crc_valid = unit.flaw.is_none() || batch.has_valid_checksum();
    let is_control = batch.is_control();
    // The survey has noted any damage, and the verdict tells of it.
    let _ = batch.each_record(&mut |record: Record| {
        let decoded = describe(&record, if is_control { Topic::Control } else { topic });
        let dumped = DumpedRecord { record: &record, batch_position: unit.range.start, crc_valid, is_control, decoded };
        (format.record)(out, file, dumped);
        Ok(())
    });
}

impl Inspector {
    pub fn is_log(&mut self, path: &str) -> Step<bool> {
        self.kind(path).map(|kind| matches!(kind, Kind::Batches(_)))
    }

    /// It is inlined so that the page's engine, which never asks for JSON, is built without that code.
    #[inline(always)]
    pub fn dump(&mut self, path: &str, position: u64, json: bool) -> Step<Dumped> {
        self.dump_as(path, position, if json { &json::JSON } else { &text::TEXT })
    }

    fn dump_as(&mut self, path: &str, position: u64, format: &Format) -> Step<Dumped> {
        let kind = self.survey_until(path, &|survey| survey.settled() > position)?;
        let size = self.source.size(path);
        let mut out = String::new();
        if position == 0 && format.has_headings && kind != Kind::Foreign {
            let _ = writeln!(out, "{}, {size} bytes. {}", Harmless(path), self.known[path].about);
        }
        let fields = match kind {
            Kind::Batches(topic) => {
                let next = self.each_batch(path, position, &mut |unit, batch| {
                    if format.has_headings {
                        let heading = unit_field(unit, batch, Focus { position: EVERYWHERE, inner: None }, topic);
                        (format.field)(&mut out, path, &heading);
                    }
                    if let Some(batch) = batch {
                        write_records(&mut out, path, unit, batch, topic, format);
                    }
                    out.len() < 1 << 20
                })?;
                return Ok(Dumped { output: out.into(), next: (next < size).then_some(next) });
            }
            Kind::Table(table) => self.entries(path, table, position, 2000)?,
            Kind::Foreign => Vec::new(),
            _ => small_file(kind, &self.source.read(path, 0..size)?, EVERYWHERE),
        };
        fields.iter().for_each(|field| (format.field)(&mut out, path, field));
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
