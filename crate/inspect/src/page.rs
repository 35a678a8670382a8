//! The bytes around one spot of a file, and the fields that they belong to.

use std::collections::VecDeque;
use std::ops::Range;

use logarium_log::AnyBatch;
use logarium_log::units::Count;
use serde::Serialize;

use super::kind::{Kind, named_offset};
use super::survey::{Flaw, FlawKind, TORN, small_file};
use super::{Inspector, Spot, Step, Unit};
use crate::annotate::{self, Field, Focus, Place, Table, Topic};

const NEIGHBOURS: usize = 8;
const NEIGHBOURING_BYTES: u64 = 1 << 20;
/// The bytes that are shown are three of these, with the spot in the middle one.
const HEX_BYTES: u64 = 384;
const MAX_CHILDREN: usize = 300;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct FileView {
    pub about: &'static str,
    pub is_log: bool,
    pub hex: HexView,
    /// If the spot lies in compressed bytes and is open to them.
    pub unpacked: Option<HexView>,
    pub fields: Vec<FieldView>,
    /// The offset of the record that is chosen, or that holds the chosen field.
    pub record_offset: Option<i64>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct HexView {
    pub size: u64,
    pub from: u64,
    pub bytes: Vec<u8>,
    /// Where the chosen field starts and ends, and the bytes that it is the checksum of.
    pub selected: Option<(u64, u64)>,
    pub covered: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct FieldView {
    pub name: &'static str,
    pub value: String,
    pub meaning: &'static str,
    pub working: String,
    pub from: u64,
    pub to: u64,
    /// Choosing the field goes here.
    pub spot: Spot,
    pub is_selected: bool,
    pub is_damaged: bool,
    pub is_branch: bool,
    /// For an index entry, one of the two places in its log.
    pub leads_to_position: Option<u64>,
    pub leads_to_offset: Option<i64>,
    /// Only for the fields that hold the spot.
    pub children: Vec<FieldView>,
}

fn hex_window(position: u64) -> Range<u64> {
    let from = (position / HEX_BYTES).saturating_sub(1) * HEX_BYTES;
    from..from + 3 * HEX_BYTES
}

fn folded(range: Range<u64>) -> Option<Field> {
    let value = Count((range.end - range.start) as i64, "byte").to_string();
    (!range.is_empty()).then(|| Field { folded: true, ..Field::plain("…", value, "Choose this to see them.", range) })
}

pub(super) fn flaw_field(flaw: &Flaw) -> Field {
    let size = Count((flaw.range.end - flaw.range.start) as i64, "byte");
    let (name, value, meaning) = match flaw.kind {
        FlawKind::Padding => (
            "padding",
            format!("{size} of zeros"),
            "Kafka sets space aside in a file that is in use, and trims it on closing.",
        ),
        _ if flaw.why == TORN => (
            "unfinished batch",
            format!("{size}: {TORN}"),
            "A write was cut short, or the file was copied while it grew.",
        ),
        _ => ("unreadable", format!("{size}: {}", flaw.why), "These bytes do not follow the format."),
    };
    Field { damaged: flaw.kind != FlawKind::Padding, ..Field::plain(name, value, meaning, flaw.range.clone()) }
}

impl Inspector {
    /// `None` if there is no such file.
    pub fn page(&mut self, spot: &Spot) -> Step<Option<FileView>> {
        let (path, size) = (spot.path.as_str(), self.source.size(&spot.path));
        if !self.source.files.contains_key(path) {
            return Ok(None);
        }
        let spot = &Spot { position: spot.position.min(size.saturating_sub(1)), ..spot.clone() };
        let (kind, fields) = (self.kind(path)?, self.fields(spot)?);
        let window = hex_window(spot.position);
        let hex = HexView {
            size,
            from: window.start,
            bytes: self.source.read(path, window)?.into(),
            selected: None,
            covered: None,
        };
        let mut view = FileView {
            about: self.known[path].about,
            is_log: matches!(kind, Kind::Batches(_)),
            hex,
            unpacked: None,
            fields: Vec::new(),
            record_offset: None,
        };
        view.fields = present(fields, spot, 0, false, &mut view);
        Ok(Some(view))
    }

    /// The whole file as fields, spelled out around the spot.
    pub fn fields(&mut self, spot: &Spot) -> Step<Vec<Field>> {
        let (path, position, size) = (spot.path.as_str(), spot.position, self.source.size(&spot.path));
        let kind = self.survey_until(path, &|survey| survey.settled() > position)?;
        let near = match kind {
            _ if position >= size => Vec::new(),
            Kind::Batches(topic) => self.batches_near(path, Focus { position, inner: spot.inner }, topic)?,
            Kind::Table(table) => self.entries(path, table, position.saturating_sub(16 * table.entry_size()), 48)?,
            Kind::Foreign => {
                vec![Field::plain("bytes", Count(size as i64, "byte").to_string(), self.known[path].about, 0..size)]
            }
            _ => small_file(kind, &self.source.read(path, 0..size)?, position),
        };
        let (start, end) =
            (near.first().map_or(0, |first| first.range.start), near.last().map_or(0, |last| last.range.end));
        Ok(folded(0..start).into_iter().chain(near).chain(folded(end..size)).collect())
    }

    /// Up to `count` entries, from the one that holds `position`.
    pub(super) fn entries(&self, path: &str, table: Table, position: u64, count: usize) -> Step<Vec<Field>> {
        let (survey, step, mut fields) = (self.survey(path), table.entry_size(), Vec::new());
        let mut position = position - position % step;
        while fields.len() < count && position < survey.settled() {
            let field = match survey.flaw_at(position) {
                Some(flaw) => flaw_field(flaw),
                None => table.entry(
                    &self.source.read(path, position..position + step)?,
                    position,
                    named_offset(path).unwrap_or(0),
                ),
            };
            position = field.range.end;
            fields.push(field);
        }
        Ok(fields)
    }

    fn batches_near(&self, path: &str, focus: Focus, topic: Topic) -> Step<Vec<Field>> {
        let (survey, mut units) = (self.survey(path), VecDeque::<Unit>::new());
        let passed = survey.signposts.partition_point(|post| post.position + 4096 <= focus.position);
        let mut position = passed.checked_sub(1).map_or(0, |at| survey.signposts[at].position);
        let is_small = |unit: &Unit| {
            !unit.is_batch() || unit.range.end - unit.range.start <= NEIGHBOURING_BYTES / NEIGHBOURS as u64
        };
        let mut later = 0;
        while position < survey.settled() && later < NEIGHBOURS {
            let unit = self.unit_at(path, position)?;
            position = unit.range.end;
            if position <= focus.position {
                units.push_back(unit);
                let kept = if units.back().is_some_and(is_small) { NEIGHBOURS } else { 0 };
                units.drain(..units.len().saturating_sub(kept));
            } else if unit.range.start <= focus.position || is_small(&unit) {
                later += usize::from(unit.range.start > focus.position);
                units.push_back(unit);
            } else {
                break;
            }
        }
        let field = |unit: Unit| {
            let bytes = self.source.read(path, if unit.is_batch() { unit.range.clone() } else { 0..0 })?;
            Ok(unit_field(&unit, AnyBatch::read(&bytes).ok(), focus, topic))
        };
        units.into_iter().map(field).collect()
    }
}

pub(super) fn unit_field(unit: &Unit, batch: Option<AnyBatch>, focus: Focus, topic: Topic) -> Field {
    match (batch.map(|batch| annotate::batch(batch, unit.range.start, focus, topic)), unit.flaw) {
        (Some(field), None) => field,
        (Some(field), Some(flaw)) => Field { value: format!("{}: {}", field.value, flaw.why), damaged: true, ..field },
        (None, Some(flaw)) => flaw_field(flaw),
        (None, None) => Field::plain("unreadable", "the file has changed".into(), "Open it again.", unit.range.clone()),
    }
}

/// Keeps the children of the fields on the way to the spot, and notes the selection in `view`.
fn present(fields: Vec<Field>, spot: &Spot, depth: usize, is_unpacked: bool, view: &mut FileView) -> Vec<FieldView> {
    let cursor = if is_unpacked { spot.inner.unwrap_or(0) } else { spot.position };
    let first =
        fields.iter().position(|field| field.range.contains(&cursor)).unwrap_or(0).saturating_sub(MAX_CHILDREN / 2);
    let views = fields.into_iter().skip(first).take(MAX_CHILDREN).map(|field| {
        let (Range { start: from, end: to }, is_branch) = (
            field.range.clone(),
            !field.children.is_empty() || ["batch", "record", "message", "producer"].contains(&field.name),
        );
        let is_open = field.range.contains(&cursor) && depth <= spot.depth && (!is_unpacked || spot.inner.is_some());
        let goes_on =
            depth < spot.depth && !field.children.is_empty() && (field.unpacked.is_none() || spot.inner.is_some());
        let is_selected = is_open && !goes_on;
        if let Some(bytes) = field.unpacked.as_ref().filter(|_| is_open && goes_on) {
            let Range { start, end } = hex_window(spot.inner.unwrap_or(0));
            let shown = bytes.iter().skip(start as usize).take((end - start) as usize).copied().collect();
            view.unpacked =
                Some(HexView { size: bytes.len() as u64, from: start, bytes: shown, selected: None, covered: None });
            view.hex.selected = Some((from, to));
        }
        if is_open {
            view.record_offset = field.offset.or(view.record_offset);
        }
        if is_selected {
            let hex = view.unpacked.as_mut().unwrap_or(&mut view.hex);
            hex.selected = Some((from, to));
            hex.covered = field.covers.clone().map(|range| (range.start, range.end));
        }
        // Of what was folded away, the part nearest to the spot is wanted.
        let target = if field.folded && to <= cursor { to - 1 } else { from };
        let (position, inner) = if is_unpacked { (spot.position, Some(target)) } else { (target, None) };
        FieldView {
            name: field.name,
            value: field.value.chars().take(if is_selected { 2000 } else { 160 }).collect(),
            meaning: field.meaning,
            working: field.working,
            from,
            to,
            spot: Spot { path: spot.path.clone(), position, inner, depth },
            is_selected,
            is_damaged: field.damaged,
            is_branch,
            leads_to_position: if let Some(Place::Position(position)) = field.leads_to { Some(position) } else { None },
            leads_to_offset: if let Some(Place::Offset(offset)) = field.leads_to { Some(offset) } else { None },
            children: if is_open {
                present(field.children, spot, depth + 1, is_unpacked || field.unpacked.is_some(), view)
            } else {
                Vec::new()
            },
        }
    });
    views.collect()
}
