//! The offsets of a log that fetches wait on.

use super::Replica;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LogOffsets {
    pub start: i64,
    pub high_watermark: i64,
    pub end: i64,
}

/// Those of the leader's offsets that a response carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ReportedOffsets {
    pub log_start: i64,
    pub high_watermark: i64,
}

impl Replica {
    pub(super) fn log_offsets(&self) -> LogOffsets {
        LogOffsets {
            start: self.log.start_offset(),
            high_watermark: self.log.high_watermark(),
            end: self.log.end_offset(),
        }
    }

    pub(super) fn reported_offsets(&self) -> ReportedOffsets {
        ReportedOffsets { log_start: self.log.start_offset(), high_watermark: self.log.high_watermark() }
    }

    /// Whether its offsets have changed since the parked fetches were last checked.
    pub(super) fn has_unchecked_offsets(&self) -> bool {
        self.checked_offsets != Some(self.log_offsets())
    }
}
