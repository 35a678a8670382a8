//! The offsets of a log that fetches wait on.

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
