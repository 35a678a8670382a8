//! What a verdict could not see: files that were not read, and segments, indexes and partitions that are not there.

use super::{RECOVERY_POINTS, offsets};
use crate::Inspector;
use crate::annotate::Table;
use crate::kind::{self, Kind, index_path, named_offset};

const CLEANER_OFFSETS: &str = "cleaner-offset-checkpoint";
/// Of each sort.
const MAX_NOTES: usize = 3;

#[derive(Clone, Copy)]
enum Sort {
    UnreadFile,
    MissingOffsets,
    MissingPartition,
    IndexWithoutSegment,
    // The sorts from here on leave a verdict healthy.
    CompactedOffsets,
    OpenTransaction,
    MissingIndex,
    ForeignFile,
}

#[derive(Default)]
pub(super) struct Unseen([Vec<String>; Sort::ForeignFile as usize + 1]);

impl Unseen {
    fn note(&mut self, sort: Sort, text: String) {
        self.0[sort as usize].push(text);
    }

    /// Its marker may have come after the copy was made.
    pub fn note_open_transaction(&mut self, text: String) {
        self.note(Sort::OpenTransaction, text);
    }

    pub fn is_incomplete(&self) -> bool {
        self.0[..Sort::CompactedOffsets as usize].iter().any(|notes| !notes.is_empty())
    }

    pub fn write(&self, out: &mut Vec<String>) {
        for notes in &self.0 {
            out.extend_from_slice(&notes[..notes.len().min(MAX_NOTES)]);
            if notes.len() > MAX_NOTES {
                out.push(format!("The same goes for {} more.", notes.len() - MAX_NOTES));
            }
        }
    }
}

impl Inspector {
    pub(super) fn note_unread(&self, unseen: &mut Unseen) {
        unseen.0[Sort::UnreadFile as usize].extend_from_slice(&self.unread);
    }

    /// The offsets between one segment of a log and the next, and those after the last. Returns whether any are missing.
    pub(super) fn note_unseen_offsets(&self, log: &[&str], unseen: &mut Unseen) -> bool {
        let missing_before = unseen.0[Sort::MissingOffsets as usize].len();
        let folder = kind::split(log[0]).0;
        let base_offset = |segment| named_offset(segment).unwrap_or(0);
        let end_offset = |segment| self.survey(segment).offsets.as_ref().map_or(base_offset(segment), |held| held.end);
        // The cleaner works from the start of a log, so it has passed every segment before one that it has thinned.
        let last_compacted = log.iter().take(log.len() - 1).rposition(|segment| {
            let records = self.survey(segment).records as i64;
            !self.is_damaged(segment) && (records == 0 || records < end_offset(segment) - base_offset(segment))
        });
        let cleaner_offset = self.checkpointed(log[0], CLEANER_OFFSETS);

        for (index, segment) in log.iter().enumerate() {
            let end = end_offset(segment);
            let next = log.get(index + 1).map(|next| base_offset(next));
            // Every offset below the recovery point was on the disk.
            let due = next.or(self.checkpointed(segment, RECOVERY_POINTS)).unwrap_or(end);
            if due <= end || self.is_damaged(segment) {
                continue;
            }
            let is_compacted = cleaner_offset.map_or(last_compacted >= Some(index), |cleaned| due <= cleaned);
            let (sort, reason) = match next {
                None => (Sort::MissingOffsets, "The recovery point says that the log reached that far."),
                Some(_) if is_compacted => (Sort::CompactedOffsets, "Compaction leaves such gaps."),
                Some(_) => (Sort::MissingOffsets, "A segment is missing or was cut, unless the topic is compacted."),
            };
            let place = if folder.is_empty() { "this folder" } else { folder };
            unseen.note(sort, format!("No segment in {place} has {}. {reason}", offsets(end, due)));
        }
        unseen.0[Sort::MissingOffsets as usize].len() > missing_before
    }

    /// `all_paths` are in order.
    pub(super) fn note_unseen_file(&self, path: &str, all_paths: &[String], unseen: &mut Unseen) {
        let known = &self.known[path];
        let (folder, name) = kind::split(path);
        match known.kind {
            Kind::Foreign if name == ".lock" => {}
            Kind::Foreign => {
                let may_be_kafkas = named_offset(path).is_some() || kind::UNOPENED.contains(&known.about);
                let sort = if may_be_kafkas { Sort::UnreadFile } else { Sort::ForeignFile };
                unseen.note(sort, format!("{path} was not read. {}", known.about));
            }
            Kind::Table(_) if !kind::is_leftover(path) && !self.is_index_of_a_segment(path) => {
                unseen.note(Sort::IndexWithoutSegment, format!("{path} has no segment here to be checked against."));
            }
            Kind::Batches(_) if self.is_segment(path) => {
                let is_missing = |table| !self.known.contains_key(&index_path(path, table));
                if is_missing(Table::OffsetIndex) {
                    unseen.note(Sort::MissingIndex, format!("{path} has no .index here. A broker would rebuild it."));
                } else if is_missing(Table::TimeIndex) {
                    let text = format!("{path} has no .timeindex here. A broker would not rebuild it.");
                    unseen.note(Sort::MissingIndex, text);
                }
            }
            // With meta.properties beside it, this is a whole log directory, and it lists the partitions.
            Kind::Text(_)
                if name == RECOVERY_POINTS && self.known.contains_key(&format!("{folder}meta.properties")) =>
            {
                for partition in known.survey.checkpointed.keys() {
                    let prefix = format!("{folder}{partition}/");
                    let first_inside = all_paths.get(all_paths.partition_point(|other| *other < prefix));
                    if !first_inside.is_some_and(|other| other.starts_with(&prefix)) {
                        let text = format!("{folder}{partition} was not seen, though {name} lists it.");
                        unseen.note(Sort::MissingPartition, text);
                    }
                }
            }
            _ => {}
        }
    }
}
