//! A broker's lookup of an offset or a time, told step by step: choose the segment, search the index, seek, scan.

use logarium_log::AnyBatch;
use logarium_log::codec::Reader;
use logarium_log::units::{Count, Date};
use serde::Serialize;

use super::kind::{self, Kind, named_offset};
use super::survey::{Flaw, FlawKind};
use super::{Inspector, Spot, Step};
use crate::annotate::Table;

const MAX_SCANS_TOLD: usize = 12;
const MAX_BYTES_TOLD: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    Offset(i64),
    Time(i64),
}

#[derive(Default, Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Lookup {
    pub steps: Vec<LookupStep>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct LookupStep {
    pub text: String,
    pub spot: Spot,
}

impl Lookup {
    fn tell(&mut self, spot: Spot, text: String) {
        self.steps.push(LookupStep { text, spot });
    }
}

impl Inspector {
    /// In the log that `path` belongs to. The last step is at the record, if there is one.
    pub fn lookup(&mut self, path: &str, wanted: Wanted) -> Step<Lookup> {
        let (segments, mut told) = (self.segments(path)?, Lookup::default());
        let Some(chosen) = self.choose_segment(&segments, wanted)? else {
            told.tell(
                Spot::at(path, 0),
                format!(
                    "No segment here has a record that {}.",
                    if let Wanted::Time(_) = wanted { "late" } else { "far on" }
                ),
            );
            return Ok(told);
        };
        let (segment, all) = (&segments[chosen], Count(segments.len() as i64, "segment"));
        let base = named_offset(segment).unwrap_or(0);
        told.tell(Spot::at(segment, 0), match wanted {
            Wanted::Offset(offset) => format!("Choose the segment. Of {all}, this has the greatest base offset that is not above {offset}, or else is the first."),
            Wanted::Time(time) => format!("Choose the segment. Of {all}, this is the first whose newest record is not before {}.", Date(time)),
        });
        let offset = match wanted {
            Wanted::Offset(offset) => offset,
            Wanted::Time(time) => base + self.search_index(segment, Table::TimeIndex, time, &mut told)?.unwrap_or(0),
        };
        let start = self.search_index(segment, Table::OffsetIndex, offset - base, &mut told)?.unwrap_or(0);
        let start = u64::from(start as u32);
        told.tell(Spot::at(segment, start), format!("Seek to byte {start} of the segment."));
        if self.is_batch_start(segment, start)? {
            self.tell_scan(segment, start, wanted, &mut told)?;
        }
        for later in &segments[chosen..] {
            let Some((spot, found)) = self.seek(later, wanted)? else { continue };
            let position = if later == segment { spot.position } else { u64::MAX };
            let obstacle = match wanted {
                Wanted::Time(time) if chosen + 1 < segments.len() && self.is_passed_over(segment, time)? => {
                    Some("The time index ends too early, so a broker passes over this segment")
                }
                Wanted::Offset(offset) => self.obstacle(segment, start, position, offset)?,
                Wanted::Time(_) => self.obstacle(segment, start, position, found)?,
            };
            let text = match (obstacle, wanted) {
                (Some(obstacle), _) => {
                    format!("{obstacle}. The request may fail or skip records. Offset {found} is here.")
                }
                (None, Wanted::Offset(offset)) if found != offset => {
                    format!("There is no offset {offset}. Arrive at the next, {found}.")
                }
                _ => format!(
                    "Arrive at offset {found}. A fetch starts with its whole batch, and the client drops what comes before."
                ),
            };
            told.tell(spot, text);
            return Ok(told);
        }
        told.tell(Spot::at(segment, u64::from(u32::MAX)), "The log ends before that.".into());
        Ok(told)
    }

    /// What keeps a broker that scans from `start` away from `offset`. The inspector finds a record at `position`
    /// all the same, because it trusts no index and reads past damage.
    fn obstacle(&mut self, segment: &str, start: u64, position: u64, offset: i64) -> Step<Option<&'static str>> {
        // A scan checks no checksums, so it steps over a bad batch whose length is right.
        let is_in_the_way = |flaw: &Flaw| {
            let is_crossed = start < flaw.range.end && flaw.range.start <= position;
            let may_hold_offset = flaw.resumes.is_none_or(|resumes| offset < resumes);
            is_crossed && (flaw.kind == FlawKind::Unreadable || may_hold_offset)
        };
        Ok(if self.survey(segment).damage().any(is_in_the_way) {
            Some("The scan runs into damage")
        } else if start > 0 && !self.is_batch_start(segment, start)? {
            Some("The index is wrong: no batch starts where it points")
        } else if start > position {
            Some("The index is wrong: it points past the record")
        } else {
            None
        })
    }

    fn is_batch_start(&mut self, segment: &str, position: u64) -> Step<bool> {
        if position >= self.source.size(segment) {
            return Ok(false);
        }
        self.survey_until(segment, &|survey| survey.settled() > position)?;
        let signposts = &self.survey(segment).signposts;
        let mut start = signposts.iter().rfind(|post| post.position <= position).map_or(0, |post| post.position);
        while start < position {
            start = self.unit_at(segment, start)?.range.end;
        }
        Ok(start == position)
    }

    /// A broker takes the last entry of a rolled segment's time index for the time of its newest record.
    fn is_passed_over(&mut self, segment: &str, time: i64) -> Step<bool> {
        let Some(index) = self.companion(segment, Kind::Table(Table::TimeIndex))? else { return Ok(false) };
        let slots = self.source.size(&index) / Table::TimeIndex.entry_size();
        Ok(slots > 0 && self.entry_numbers(&index, Table::TimeIndex, slots - 1)?[0] < time)
    }

    fn choose_segment(&mut self, segments: &[String], wanted: Wanted) -> Step<Option<usize>> {
        let mut chosen = None;
        for (index, path) in segments.iter().enumerate() {
            match wanted {
                Wanted::Offset(offset) => {
                    // A renamed copy has only its first batch to go by.
                    let first = Reader::new(&self.source.read(path, 0..8)?).i64().ok();
                    chosen = Some(index)
                        .filter(|_| index == 0 || named_offset(path).or(first).is_some_and(|base| base <= offset))
                        .or(chosen);
                }
                Wanted::Time(time) => {
                    self.survey_until(path, &|survey| survey.max_timestamp >= time && survey.offsets.is_some())?;
                    if self.survey(path).max_timestamp >= time && self.survey(path).offsets.is_some() {
                        return Ok(Some(index));
                    }
                }
            }
        }
        Ok(chosen)
    }

    /// One of a segment's other files.
    fn companion(&mut self, segment: &str, kind: Kind) -> Step<Option<String>> {
        let stem = |path: &str| {
            let (folder, name) = kind::split(path);
            (folder.to_string(), name.split('.').next().map(str::to_ascii_lowercase), kind::is_leftover(path))
        };
        for path in self.paths().into_iter().filter(|path| stem(path) == stem(segment)) {
            let found = self.kind(&path)?;
            if found == kind || matches!((found, kind), (Kind::Batches(_), Kind::Batches(_))) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The segment that an index belongs to.
    pub fn segment_of(&mut self, index: &str) -> Step<Option<String>> {
        self.companion(index, Kind::Batches(crate::annotate::Topic::Plain))
    }

    /// A binary search for the last entry whose first number is not above `target`. Returns its second number.
    fn search_index(&mut self, segment: &str, table: Table, target: i64, told: &mut Lookup) -> Step<Option<i64>> {
        let name = if table == Table::TimeIndex { "time index" } else { "offset index" };
        let Some(path) = self.companion(segment, Kind::Table(table))? else {
            told.tell(Spot::at(segment, 0), format!("Its {name} is not here. Start from the segment's beginning."));
            return Ok(None);
        };
        self.survey_until(&path, &|_| false)?;
        let (count, step, mut best) = (self.survey(&path).records, table.entry_size(), None);
        let (mut low, mut high) = (0, count);
        while low < high {
            let slot = low.midpoint(high);
            let bytes = self.source.read(&path, slot * step..(slot + 1) * step)?;
            let [key, value, ..] = self.entry_numbers(&path, table, slot)?;
            let entry = table.entry(&bytes, 0, named_offset(&path).unwrap_or(0)).value;
            let verdict = if key <= target {
                "That is not past the goal, so keep it and look later"
            } else {
                "That is past the goal, so look earlier"
            };
            told.tell(
                Spot::at(&path, slot * step),
                format!("Search the {name}, entry {} of {count}: {entry}. {verdict}.", slot + 1),
            );
            if key <= target { (low, best) = (slot + 1, Some(value)) } else { high = slot }
        }
        if best.is_none() {
            told.tell(
                Spot::at(&path, 0),
                format!("The {name} is sparse, and has no entry that early. Start from the segment's beginning."),
            );
        }
        Ok(best)
    }

    fn tell_scan(&self, segment: &str, start: u64, wanted: Wanted, told: &mut Lookup) -> Step<()> {
        let mut position = start;
        for _ in 0..MAX_SCANS_TOLD {
            let peek = self.source.read(segment, position..position + AnyBatch::PEEK as u64)?;
            let Some(size) = AnyBatch::claimed_size(&peek).ok().filter(|size| position + size - start < MAX_BYTES_TOLD)
            else {
                return Ok(());
            };
            let bytes = self.source.read(segment, position..position + size)?;
            let Ok(batch) = AnyBatch::read(&bytes) else { return Ok(()) };
            let (reached, is_far_enough) = match wanted {
                Wanted::Offset(offset) => (format!("offset {}", batch.last_offset()), batch.last_offset() >= offset),
                Wanted::Time(time) => (Date(batch.max_timestamp()).to_string(), batch.max_timestamp() >= time),
            };
            let verdict =
                if is_far_enough { "which is far enough".into() } else { format!("so skip its {size} bytes") };
            told.tell(
                Spot::at(segment, position),
                format!("Scan. This batch's header says that it reaches {reached}, {verdict}."),
            );
            if is_far_enough {
                return Ok(());
            }
            position += size;
        }
        told.tell(Spot::at(segment, position), "The scan goes on like this.".into());
        Ok(())
    }
}
