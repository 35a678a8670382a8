//! The inspector: it names the bytes of Kafka's files, checks them, and finds records in them.
//!
//! It does no I/O and never works for long. Each question gives its answer or a [`Wait`], and is then asked again.
//! That lets one decoder serve a node's disk, a gigabyte that was dropped on the page, and `logarium dump`.

pub mod annotate;
mod dump;
#[cfg(feature = "fuzzing")]
pub mod exercise;
mod find;
mod index_check;
mod kind;
mod lookup;
mod page;
mod record_text;
mod source;
mod survey;
mod surveyed_transactions;
mod transaction;
mod verdict;

use std::ops::Range;

use logarium_log::collections::Map;
use logarium_log::{AnyBatch, MemoryDisk};
use serde::Serialize;

pub use dump::Dumped;
pub use find::{Searched, Spot};
pub use lookup::{Lookup, LookupStep, Wanted};
pub use page::{FieldView, FileView, HexView};
pub use record_text::{Data, HeaderView, record_line};
pub use transaction::TransactionExtent;
pub use verdict::{Finding, Verdict};

use annotate::Table;
use index_check::IndexCheck;
use kind::Kind;
use source::{Content, Source};
use survey::{Flaw, FlawKind, Survey};
use verdict::{RECOVERY_POINTS, Verifying};

/// How much is read in one call.
const SLICE_BYTES: u64 = 2 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "wait", rename_all = "camelCase")]
pub enum Wait {
    /// Pass these to [`Inspector::supply`].
    Bytes {
        path: String,
        from: u64,
        length: u64,
    },
    Busy,
}

pub type Step<T> = Result<T, Wait>;

struct Known {
    kind: Kind,
    about: &'static str,
    survey: Survey,
}

#[derive(Default)]
pub struct Inspector {
    source: Source,
    known: Map<String, Known>,
    /// By the path of the segment.
    index_checks: Map<String, IndexCheck>,
    /// A note on each file or folder that could not be opened.
    unread: Vec<String>,
    verifying: Option<Verifying>,
}

/// A batch, or a stretch that is not one.
struct Unit<'a> {
    range: Range<u64>,
    flaw: Option<&'a Flaw>,
}

impl Unit<'_> {
    fn is_batch(&self) -> bool {
        self.flaw.is_none_or(|flaw| flaw.kind == FlawKind::BadBatch)
    }
}

impl Inspector {
    /// A file whose bytes will be asked for, unless there is a reason why it cannot be read.
    pub fn add(&mut self, path: String, size: u64, why_unread: Option<String>) {
        self.verifying = None;
        match why_unread {
            Some(why) => self.unread.push(format!("{path} was not read. {why}")),
            None => drop(self.source.files.insert(path, Content::Sliced { size, zeros_from: size })),
        }
    }

    /// If the file is known to be zeros from some position on, `zeros_from` saves reading them.
    pub fn supply(&mut self, path: String, from: u64, bytes: Vec<u8>, zeros_from: Option<u64>) {
        self.source.supply(path, from, bytes, zeros_from);
    }

    /// Takes a disk's files as they are now. Returns whether the verdict on `folder` may have changed.
    pub fn follow(&mut self, disk: &MemoryDisk, folder: &str) -> bool {
        self.verifying = None;
        let now = disk.files().iter().map(|(path, file)| (path.clone(), Content::Whole(file.bytes.clone())));
        let before = std::mem::replace(&mut self.source.files, now.collect());
        let matters = |path: &str| kind::split(path).0 == folder || path == RECOVERY_POINTS;
        let mut changed = false;
        for path in before.keys().filter(|path| !disk.files().contains_key(*path)) {
            changed |= matters(path);
            self.forget(path, false);
        }
        for (path, file) in disk.files() {
            let old = if let Some(Content::Whole(old)) = before.get(path) { Some(old) } else { None };
            if old != Some(&file.bytes) {
                changed |= matters(path);
                self.forget(path, old.is_some_and(|old| file.bytes.starts_with(old)));
            }
        }
        changed
    }

    /// Drops what is known of a file that has changed. What is known of a sound log still holds after appends.
    fn forget(&mut self, path: &str, has_only_grown: bool) {
        let is_sound = |known: &Known| known.survey.flaws.is_empty() && known.survey.settled() == known.survey.position;
        let sound = self.known.get(path).filter(|known| has_only_grown && is_sound(known));
        if sound.is_none()
            && let Some((stem, _extension)) = path.rsplit_once('.')
        {
            self.index_checks.remove(&format!("{stem}.log"));
        }
        if !sound.is_some_and(|known| matches!(known.kind, Kind::Batches(_))) {
            self.known.remove(path);
        }
    }

    pub fn paths(&self) -> Vec<String> {
        self.source.files.keys().cloned().collect()
    }

    /// How many bytes have been read, of how many.
    pub fn progress(&self) -> (u64, u64) {
        let total = self.source.files.keys().map(|path| self.source.size(path));
        (self.known.values().map(|known| known.survey.position).sum(), total.sum())
    }

    fn kind(&mut self, path: &str) -> Step<Kind> {
        if !self.known.contains_key(path) {
            let has_index = kind::has_segment_name(path)
                && self.source.files.contains_key(&kind::index_path(path, Table::OffsetIndex));
            let start = self.source.read(path, 0..256)?;
            let (mut kind, mut about) = kind::identify(path, self.source.size(path), &start, has_index);
            if kind == Kind::Foreign
                && path.ends_with(".log")
                && about != kind::REDPANDA
                && self.has_early_batch(path)?
            {
                kind = Kind::Batches(kind::topic(path));
                about = kind::SEGMENT;
            }
            self.known.insert(path.into(), Known { kind, about, survey: Survey::default() });
        }
        Ok(self.known[path].kind)
    }

    /// A segment whose start was overwritten looks like another kind of file, but sound batches follow.
    fn has_early_batch(&self, path: &str) -> Step<bool> {
        let mut survey = Survey::default();
        while survey.batches == 0 && survey.position < self.source.size(path).min(SLICE_BYTES / 4) {
            survey.advance(&self.source, path, Kind::Batches(annotate::Topic::Plain))?;
        }
        Ok(survey.batches > 0)
    }

    /// Surveys a file until it is `enough` or at its end. It reads on as far as is cheap.
    fn survey_until(&mut self, path: &str, enough: &dyn Fn(&Survey) -> bool) -> Step<Kind> {
        let (kind, size) = (self.kind(path)?, self.source.size(path));
        let Some(Known { survey, .. }) = self.known.get_mut(path).filter(|known| !enough(&known.survey)) else {
            return Ok(kind);
        };
        let (limit, mut wait) = (survey.position + SLICE_BYTES, Wait::Busy);
        while survey.settled() < size && survey.position < limit {
            if let Err(missing) = survey.advance(&self.source, path, kind) {
                wait = missing;
                break;
            }
        }
        if survey.settled() >= size || enough(survey) { Ok(kind) } else { Err(wait) }
    }

    fn survey(&self, path: &str) -> &Survey {
        &self.known[path].survey
    }

    /// `position` is where a unit starts, within what has been surveyed.
    fn unit_at(&self, path: &str, position: u64) -> Step<Unit<'_>> {
        if let Some(flaw) = self.survey(path).flaw_at(position) {
            return Ok(Unit { range: flaw.range.clone(), flaw: Some(flaw) });
        }
        // The survey found a batch here. Only a file that changed since can disagree.
        let size = AnyBatch::claimed_size(&self.source.read(path, position..position + AnyBatch::PEEK as u64)?);
        let end =
            size.map_or(u64::MAX, |size| position + size.min(survey::MAX_BATCH_BYTES)).min(self.source.size(path));
        Ok(Unit { range: position..end, flaw: None })
    }

    /// Hands over the batches from `position` on until `visit` returns false, or a slice is done.
    /// Returns where to go on.
    fn each_batch(
        &mut self,
        path: &str,
        mut position: u64,
        visit: &mut dyn FnMut(&Unit, Option<AnyBatch>) -> bool,
    ) -> Step<u64> {
        let start = position;
        self.survey_until(path, &|survey| survey.settled() > start)?;
        while position < self.survey(path).settled().min(start + SLICE_BYTES / 4) {
            let read = self.unit_at(path, position).and_then(|unit| {
                let bytes = self.source.read(path, if unit.is_batch() { unit.range.clone() } else { 0..0 })?;
                Ok((unit, bytes))
            });
            let (unit, bytes) = match read {
                Ok(read) => read,
                Err(wait) if position == start => return Err(wait),
                Err(_) => break,
            };
            position = unit.range.end;
            if !visit(&unit, AnyBatch::read(&bytes).ok()) {
                break;
            }
        }
        Ok(position)
    }

    /// The segments of the log that a file belongs to, in order.
    pub fn segments(&mut self, path: &str) -> Step<Vec<String>> {
        let mut segments = Vec::new();
        for other in self.paths().into_iter().filter(|other| kind::split(other).0 == kind::split(path).0) {
            let is_snapshot = kind::is_metadata_snapshot(&other);
            if matches!(self.kind(&other)?, Kind::Batches(_))
                && (other == path || !(kind::is_leftover(&other) || is_snapshot))
            {
                if is_snapshot || kind::is_leftover(&other) {
                    return Ok(vec![other]);
                }
                segments.push(other);
            }
        }
        Ok(segments)
    }
}
