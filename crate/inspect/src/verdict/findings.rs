//! The words for a damaged file: what is at risk, what a broker would do, and what to do about it.
//!
//! People act on these. `tests/kafka/advice.test.mjs` tries each prediction and each piece of advice on Kafka.

use logarium_log::MAX_OFFSET;
use logarium_log::codec::Reader;
use logarium_log::units::Count;

use super::{Finding, RECOVERY_POINTS, offsets};
use crate::annotate::{Table, Topic};
use crate::kind::{self, Kind, index_path, named_offset};
use crate::survey::{Flaw, FlawKind, TORN};
use crate::{Inspector, Spot, Step};

pub(super) const COPY_FROM_THE_LEADER: &str = "If another broker leads the partition and its copy is sound: stop this broker, move the partition's folder out of the log directory, and start the broker. It then copies the partition from the leader.";

fn finding_at(path: &str, position: u64, why: &dyn std::fmt::Display) -> Finding {
    Finding { spot: Spot::at(path, position), lines: vec![format!("{path}, at byte {position}: {why}.")] }
}

fn harm(table: Table) -> &'static str {
    match table {
        Table::OffsetIndex => {
            "A fetch may fail or skip records. In the newest segment, a wrong last entry can make a broker start with too low a log end offset."
        }
        Table::TimeIndex => "A lookup by time may skip records, and retention may delete the segment too early.",
        Table::TransactionIndex => "A read_committed consumer may be given aborted records, or miss committed ones.",
    }
}

impl Inspector {
    pub(super) fn is_metadata(&self, path: &str) -> bool {
        self.known[path].kind == Kind::Batches(Topic::ClusterMetadata)
    }

    pub(super) fn bad_batch_finding(&self, path: &str, later: &[&str]) -> Step<Option<Finding>> {
        let survey = self.survey(path);
        let Some(flaw) = survey.damage().next() else { return Ok(None) };
        let position = flaw.range.start;
        let header = self.source.read(path, position..position + 8)?;
        let claimed = Reader::new(&header).i64().ok().filter(|offset| (0..MAX_OFFSET).contains(offset));
        let first = flaw.expected.or(named_offset(path)).or(claimed).unwrap_or(0);
        let resumes = flaw
            .resumes
            .or_else(|| later.iter().find_map(|segment| Some(self.survey(segment).offsets.as_ref()?.start)));
        let mut lines = vec![format!("The first bad batch of {path} is at byte {position}: {}.", flaw.why)];

        let at_risk = match resumes {
            Some(end) if end > first => offsets(first, end),
            _ => format!("the offsets from {first} on"),
        };
        lines.push(match survey.damage().count() - 1 {
            0 => format!("At risk: {at_risk}."),
            others => format!("At risk: {at_risk}, and {} in this file.", Count(others as i64, "more damaged place")),
        });

        let (_, beyond) = self.dropped_by_cut(path, flaw, later);
        lines.push(match resumes.filter(|_| beyond > 0) {
            Some(offset) => format!("Readable beyond it: {}, from offset {offset} on.", Count(beyond, "record")),
            None if flaw.why == TORN => {
                "Nothing follows it. A copy of a file that was being written ends like this, and so does a crash."
                    .into()
            }
            None => "Nothing is readable beyond it.".into(),
        });
        // Log recovery concerns neither metadata snapshots nor files on their way into or out of a log.
        if !kind::is_leftover(path) && !kind::is_metadata_snapshot(path) {
            self.predict_recovery(path, flaw, later, &mut lines);
        }
        Ok(Some(Finding { spot: Spot::at(path, position), lines }))
    }

    /// The bytes, and the sound records, from a flaw to the end of the `later` segments.
    fn dropped_by_cut(&self, path: &str, flaw: &Flaw, later: &[&str]) -> (i64, i64) {
        let mut bytes = self.source.size(path) - flaw.range.start;
        let mut records = self.survey(path).records - flaw.records_before;
        for segment in later {
            bytes += self.source.size(segment);
            records += self.survey(segment).records;
        }
        (bytes as i64, records as i64)
    }

    fn describe_cut(&self, path: &str, flaw: &Flaw, deleted: &[&str]) -> String {
        let (bytes, records) = self.dropped_by_cut(path, flaw, deleted);
        let mut text = "would cut the file there".to_string();
        if !deleted.is_empty() {
            text += &format!(" and delete {}", Count(deleted.len() as i64, "later segment"));
        }
        format!("{text}, dropping {} and {}", Count(bytes, "byte"), Count(records, "sound record"))
    }

    /// The rules are those of Kafka's `LogLoader`.
    fn predict_recovery(&self, path: &str, flaw: &Flaw, later: &[&str], lines: &mut Vec<String>) {
        if !self.survey(path).fails_recovery {
            lines.push("Recovery checks only lengths and checksums, so do not count on it to cut here. If it meets offsets out of order, it may empty the segment, or the broker may not start.".into());
            return;
        }
        let cut = self.describe_cut(path, flaw, later);
        if self.is_metadata(path) {
            lines.push(format!("A node recovers its metadata log at every start. That {cut}."));
            return;
        }
        // Recovery starts with the segment that holds the recovery point.
        let next_base_offset = later.first().and_then(|next| named_offset(next));
        lines.push(match (self.checkpointed(path, RECOVERY_POINTS), next_base_offset) {
            (Some(point), Some(next)) if next <= point => {
                format!("After a crash nothing is cut, since the segment ends before the recovery point, {point}.")
            }
            (Some(_), _) => format!("After a crash, recovery {cut}."),
            (None, _) => format!("After a crash, recovery {cut}, unless the segment ends before the recovery point."),
        });
        lines.push(
            "After a clean stop nothing is cut, and a consumer that gets this far fails or skips records.".into(),
        );
        if later.is_empty() && flaw.kind == FlawKind::Unreadable && flaw.why != TORN {
            // A broker reads the newest segment's last batches to find the log end offset.
            lines.push("If this is the newest segment, the broker may then not start.".into());
        }
        let cut_alone = self.describe_cut(path, flaw, &[]);
        lines.push(format!("But if the segment's .index is missing, any start {cut_alone}. Later segments then stay."));
    }

    /// No checksum covers a base offset, and within a segment only the batch after it shows that one is too high.
    pub(super) fn overlap_finding(&self, segment: &str, later: &[&str]) -> Option<Finding> {
        let held = self.survey(segment).offsets.as_ref()?;
        let next_base_offset = later.first().and_then(|next| named_offset(next)).unwrap_or(MAX_OFFSET);
        let fits = named_offset(segment)? <= held.start && held.end <= next_base_offset;
        let why = "its offsets do not fit the names of this segment and the next";
        (!fits).then(|| finding_at(segment, 0, &why))
    }

    pub(super) fn index_finding(
        &self,
        segment: &str,
        table: Table,
        has_rolled: bool,
        is_log_sound: bool,
    ) -> Option<Finding> {
        let index = index_path(segment, table);
        let mut finding = match self.known.get(&index).and_then(|known| known.survey.damage().next()) {
            Some(flaw) => finding_at(&index, flaw.range.start, &flaw.why),
            None => {
                let fault = self.index_fault(segment, table, has_rolled)?;
                if self.known.contains_key(&index) {
                    finding_at(&index, fault.position, &fault.why)
                } else {
                    Finding {
                        spot: Spot::at(segment, 0),
                        lines: vec![format!("{index} is missing, so {}.", fault.why)],
                    }
                }
            }
        };
        finding.lines.push(harm(table).into());
        // Rebuilding is a recovery of the segment. It also replays the later segments for their producers' state.
        finding.lines.push(if is_log_sound {
            format!(
                "To repair it: stop the broker, delete {}, and start the broker. Only a missing .index makes a broker rebuild a segment's three indexes.",
                index_path(segment, Table::OffsetIndex)
            )
        } else {
            "Delete no index while the log is damaged too. Rebuilding one may cut the log, or the broker may not start."
                .into()
        });
        Some(finding)
    }

    /// For a small file, or an index without its segment.
    pub(super) fn other_finding(&self, path: &str) -> Option<Finding> {
        let flaw = self.survey(path).damage().next()?;
        let mut finding = finding_at(path, flaw.range.start, &flaw.why);
        if let Kind::Table(table) = self.known[path].kind {
            finding.lines.push(harm(table).into());
            finding.lines.push("Open the partition's whole folder before you delete any index.".into());
        }
        Some(finding)
    }
}
