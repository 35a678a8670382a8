//! Records that a consumer holds. They are kept as runs, so that its work follows the batches and not the records.

use std::ops::Range;

use bytes::Bytes;

/// Records of one batch, with no gap between their offsets.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub offsets: Range<i64>,
    /// The position after them. Compaction may have left a gap there.
    pub(super) next: i64,
    pub leader_epoch: i32,
    /// The whole batch that holds them.
    pub batch: Bytes,
}

impl Fetched {
    pub(super) fn count(&self) -> usize {
        (self.offsets.end - self.offsets.start) as usize
    }

    /// Takes its first `count` records, if it has more than that.
    pub(super) fn split_front(&mut self, count: usize) -> Option<Self> {
        let end = (count < self.count()).then(|| self.offsets.start + count as i64)?;
        let offsets = std::mem::replace(&mut self.offsets.start, end)..end;
        Some(Self { offsets, next: end, ..self.clone() })
    }
}
