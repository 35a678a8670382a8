//! Records that a consumer holds. They are kept as runs, so that its work follows the batches and not the records.

use std::ops::Range;

use bytes::Bytes;
use logarium_log::{Batch, Error, Result};

use super::{AbortedFilter, Cursor, Position};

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
    pub fn count(&self) -> usize {
        (self.offsets.end - self.offsets.start) as usize
    }

    /// Takes its first `count` records, if it has more than that.
    pub fn split_front(&mut self, count: usize) -> Option<Self> {
        let end = (count < self.count()).then(|| self.offsets.start + count as i64)?;
        let offsets = std::mem::replace(&mut self.offsets.start, end)..end;
        Some(Self { offsets, next: end, ..self.clone() })
    }
}

/// The offsets of a fetch that the application is given no record for.
#[derive(Default)]
pub(super) struct PassedOver {
    /// Compaction has left nothing there.
    pub gaps: Vec<Range<i64>>,
    /// Markers, and aborted records.
    pub filtered: Vec<Range<i64>>,
}

impl Cursor {
    /// Buffers the records from `offset` on, up to the first bad batch.
    pub(super) fn take_in(
        &mut self,
        bytes: &Bytes,
        offset: i64,
        check_crcs: bool,
        mut aborted: AbortedFilter,
        PassedOver { gaps, filtered }: &mut PassedOver,
    ) -> Result<()> {
        let mut next = offset;
        let decoded = Batch::all(bytes).try_for_each(|batch| {
            let batch = if check_crcs { batch?.verified()? } else { batch? };
            let (header, whole) = (batch.header, bytes.slice_ref(batch.bytes));
            if aborted.hides(&batch) && next < header.next_offset() {
                gaps.extend((next < header.base_offset).then_some(next..header.base_offset));
                filtered.push(next.max(header.base_offset)..header.next_offset());
                next = header.next_offset();
                return Ok(());
            }
            batch.each_record_inlined(|record| {
                if record.offset > header.last_offset() {
                    return Err(Error::Corrupt("a record's offset lies outside its batch"));
                }
                // The response starts at a batch's start, which may be before the offset that was asked for.
                if record.offset >= next {
                    gaps.extend((next < record.offset).then_some(next..record.offset));
                    next = record.offset + 1;
                    match self.buffer.back_mut() {
                        Some(run) if run.next == record.offset && run.batch.as_ptr() == whole.as_ptr() => {
                            run.offsets.end = next;
                            run.next = next;
                        }
                        _ => self.buffer.push_back(Fetched {
                            offsets: record.offset..next,
                            next,
                            leader_epoch: header.leader_epoch,
                            batch: whole.clone(),
                        }),
                    }
                }
                Ok(())
            })?;
            gaps.extend((next < header.next_offset()).then_some(next..header.next_offset()));
            next = next.max(header.next_offset());
            Ok(())
        });
        match self.buffer.back_mut() {
            Some(last) => last.next = next,
            None => self.position = Position::At(next),
        }
        self.at_end = next == offset;
        decoded
    }
}
