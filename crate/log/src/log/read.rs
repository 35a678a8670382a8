//! Reading by offset and by time: choose the segment, search its index, then scan.
//! Kafka's counterpart is `LocalLog.read`.

use std::ops::Range;

use super::Log;
use crate::{Batch, Disk, Error, Result, Segment};

#[derive(Clone, Copy, Debug)]
pub struct ReadLimit {
    /// The high watermark for a consumer, the log's end for a follower.
    pub end_offset: i64,
    pub max_bytes: u64,
    /// Whether the first batch comes whole even if over `max_bytes`, so that a reader can always move on (KIP-74).
    pub at_least_one_batch: bool,
}

impl Log {
    /// Bytes from the start of the batch that holds `offset`. They come from one segment, and may end mid-batch.
    pub fn read(&self, disk: &dyn Disk, offset: i64, limit: ReadLimit) -> Result<Vec<u8>> {
        let Some((segment, range)) = self.locate(disk, offset, limit)? else { return Ok(Vec::new()) };
        let bytes = disk.read(&segment.path, range.start, range.end - range.start);
        if (bytes.len() as u64) < range.end - range.start {
            return Err(Error::Corrupt("the file is shorter than the broker left it"));
        }
        Ok(bytes)
    }

    /// The bytes that `read` would return, without reading them.
    pub fn locate(&self, disk: &dyn Disk, offset: i64, limit: ReadLimit) -> Result<Option<(&Segment, Range<u64>)>> {
        if offset < self.start_offset || offset > self.end_offset() {
            return Err(Error::OffsetOutOfRange);
        }
        if offset >= limit.end_offset {
            return Ok(None);
        }
        for segment in &self.segments[self.segment_index(offset)..] {
            let Some((start, first)) = segment.find_offset(disk, offset)? else { continue };
            let mut end = segment.size;
            if limit.end_offset < segment.next_offset {
                end = segment.find_offset(disk, limit.end_offset)?.map_or(end, |(position, _)| position);
            }
            let length = match first.size as u64 {
                size if size <= limit.max_bytes => limit.max_bytes,
                size if limit.at_least_one_batch => size,
                _ => 0,
            };
            let range = start..end.min(start.saturating_add(length));
            return Ok((!range.is_empty()).then_some((segment, range)));
        }
        Ok(None)
    }

    /// Hands over each batch that overlaps `offsets`, with its checksum verified.
    pub fn scan(&self, disk: &dyn Disk, offsets: Range<i64>, mut visit: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        self.scan_batches(disk, offsets, &mut visit)
    }

    /// Not generic, so that the page's engine has it only once.
    fn scan_batches(
        &self,
        disk: &dyn Disk,
        offsets: Range<i64>,
        visit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let limit = ReadLimit { end_offset: self.end_offset(), max_bytes: 64 * 1024, at_least_one_batch: true };
        let mut offset = offsets.start;
        while offset < offsets.end {
            let before = offset;
            let bytes = self.read(disk, offset, limit)?;
            // Truncation may have left a gap between the last batch and the log's end.
            if bytes.is_empty() {
                break;
            }
            for batch in Batch::all(&bytes) {
                // Compaction may have left a gap that reaches past the end of the range.
                if offset >= offsets.end || batch.is_ok_and(|batch| batch.header.base_offset >= offsets.end) {
                    return Ok(());
                }
                let batch = batch?.verified()?;
                offset = batch.header.next_offset();
                visit(batch)?;
            }
            if offset <= before {
                return Err(Error::Corrupt("records are missing from the log"));
            }
        }
        Ok(())
    }

    /// The size of the batches from the one that holds `offset` to the log's end.
    pub fn bytes_from(&self, disk: &dyn Disk, offset: i64) -> u64 {
        let segments = &self.segments[self.segment_index(offset)..];
        let position = segments[0].find_offset(disk, offset).ok().flatten().map_or(segments[0].size, |(at, _)| at);
        segments.iter().map(|segment| segment.size).sum::<u64>() - position
    }

    /// How many records a segment holds from the log's start on, markers aside. After compaction its offsets no longer tell.
    pub fn count_records(&self, disk: &dyn Disk, segment: &Segment) -> i64 {
        let mut count = 0;
        let mut next = segment.base_offset.max(self.start_offset);
        for found in segment.headers(disk, 0) {
            // Past a damaged header nothing can be read, so count one record for each remaining offset.
            let Ok((position, header)) = found else { return count + (segment.next_offset - next).max(0) };
            next = next.max(header.next_offset());
            if header.is_marker() {
                continue;
            }
            if header.base_offset >= self.start_offset {
                count += i64::from(header.record_count);
            } else if header.last_offset() >= self.start_offset {
                let bytes = disk.read(&segment.path, position, header.size as u64);
                let counted = Batch { header, bytes: &bytes }.each_record(|record| {
                    count += i64::from(record.offset >= self.start_offset);
                    Ok(())
                });
                counted.ok();
            }
        }
        count
    }

    /// The offset and timestamp of the first record stamped at or after `timestamp`.
    pub fn offset_for_time(&self, disk: &dyn Disk, timestamp: i64) -> Result<Option<(i64, i64)>> {
        let candidates = self.segments.iter().filter(|segment| segment.max_timestamp >= timestamp);
        let mut found = candidates.map(|segment| segment.find_time(disk, timestamp, self.start_offset));
        found.find_map(Result::transpose).transpose()
    }
}
