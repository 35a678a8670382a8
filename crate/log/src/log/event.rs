//! What a log did, and why.

use crate::{DeleteReason, Error, RollReason, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogEvent {
    Rolled {
        base_offset: i64,
        reason: RollReason,
    },
    Deleted {
        base_offset: i64,
        next_offset: i64,
        reason: DeleteReason,
    },
    /// `ratio` and `is_overdue` are the plan's.
    Cleaned {
        end_offset: i64,
        before: Tally,
        after: Tally,
        ratio: u64,
        is_overdue: bool,
    },
    Uncleanable {
        damage: Error,
    },
    Truncated {
        from: i64,
        to: i64,
    },
    /// Every segment was dropped, and the log goes on at `offset`.
    Restarted {
        offset: i64,
    },
    /// A closed segment was read to rebuild its index, and was cut at a bad batch. Later segments stay.
    SegmentCut {
        base_offset: i64,
        offset: i64,
        bytes: u64,
        damage: Error,
    },
    /// Recovery met a bad batch, and dropped that batch and all that followed.
    TailCut {
        offset: i64,
        bytes: u64,
        damage: Error,
    },
}
