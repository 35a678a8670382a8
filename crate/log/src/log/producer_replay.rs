//! Rebuilding what is derived from the batches' producers: their state, and the `.txnindex` files.
//! Kafka's counterpart is `UnifiedLog.rebuildProducerState`.

use std::ops::Range;

use super::Log;
use crate::producers::Producers;
use crate::segment::{file_offsets, file_path};
use crate::{AbortedTransaction, Batch, Disk, Marker, Result};

impl Log {
    pub(super) fn delete_snapshots(&self, disk: &mut dyn Disk, unwanted: impl Fn(i64) -> bool) {
        for offset in file_offsets(disk, &self.dir, "snapshot").into_iter().filter(|offset| unwanted(*offset)) {
            disk.delete(&file_path(&self.dir, offset, "snapshot"));
        }
    }

    /// The newest sound snapshot that is not beyond `end`, and its offset. Without one, no producers at offset 0.
    fn load_snapshot(&self, disk: &dyn Disk, end: i64) -> (i64, Producers) {
        let load = |offset| {
            let producers = Producers::from_snapshot(&disk.read_all(&file_path(&self.dir, offset, "snapshot")));
            producers.ok().map(|producers| (offset, producers))
        };
        let usable = self.segments[0].base_offset..=end;
        let offsets = file_offsets(disk, &self.dir, "snapshot").into_iter();
        offsets.rev().filter(|offset| usable.contains(offset)).find_map(load).unwrap_or_default()
    }

    /// Applies the batches that start within `offsets`, and returns the transactions that their markers abort.
    fn replay(&self, disk: &dyn Disk, producers: &mut Producers, offsets: Range<i64>) -> Vec<AbortedTransaction> {
        let mut aborted = Vec::new();
        let segments = self.segments[self.segment_index(offsets.start)..].iter();
        for segment in segments.take_while(|segment| segment.base_offset < offsets.end) {
            let headers = segment.headers(disk, segment.indexed_position(disk, offsets.start)).map_while(Result::ok);
            for (position, header) in headers.filter(|(_, header)| offsets.contains(&header.base_offset)) {
                if !header.is_marker() {
                    producers.note(&header);
                    continue;
                }
                let bytes = disk.read(&segment.path, position, header.size as u64);
                if let Some(marker) = Marker::read(&Batch { header, bytes: &bytes }) {
                    aborted.extend(producers.note_marker(&header, marker));
                    producers.on_high_watermark(self.high_watermark);
                }
            }
        }
        aborted
    }

    /// Starts from the newest sound snapshot, and replays the batches after it.
    pub(super) fn rebuild_producers(&mut self, disk: &mut dyn Disk) {
        let first = self.segments[0].base_offset;
        let end = self.end_offset();
        self.delete_snapshots(disk, |offset| offset < first || offset > end);
        let (from, mut producers) = self.load_snapshot(disk, end);
        self.replay(disk, &mut producers, from..i64::MAX);
        self.producers = producers;
        // Snapshots from earlier shutdowns belong to no segment, so retention would never remove them.
        self.delete_snapshots(disk, |offset| offset < from && self.segment_for(offset).base_offset != offset);
    }

    /// For a segment that has been recovered. A transaction that it aborts may have begun in an earlier segment.
    pub(super) fn rebuild_txn_index(&self, disk: &mut dyn Disk, segment: usize) -> Result<()> {
        let segment = &self.segments[segment];
        let (from, mut producers) = self.load_snapshot(disk, segment.base_offset);
        self.replay(disk, &mut producers, from..segment.base_offset);
        let index = segment.txn_index();
        for aborted in self.replay(disk, &mut producers, segment.base_offset..segment.next_offset) {
            index.append(disk, aborted)?;
        }
        // The marker may have been synced already, and then no later recovery would come to mend the index.
        disk.sync(&index.path);
        Ok(())
    }
}
