//! What a leader checks before it stores a producer's batch. Kafka's counterpart is `LogValidator`.

use super::{Arrival, Log};
use crate::{Batch, BatchBuilder, BatchHeader, Error, Result};

impl Log {
    /// The batch as it is to be stored: the producer's own bytes, unless the topic asks for another codec.
    pub(super) fn validate(&self, bytes: &[u8], arrival: Arrival) -> Result<(BatchHeader, Vec<u8>)> {
        let batch = Batch::all(bytes).next().unwrap_or(Err(Error::InvalidRecord("there is no whole batch")))?;
        let config = &self.config;
        let header = batch.header;
        if header.size != bytes.len() || header.base_offset != 0 || header.is_control() {
            return Err(Error::InvalidRecord("a producer sends one batch of data, with base offset 0"));
        }
        self.check_size(bytes)?;
        let codec = batch.verified()?.header.compression()?;
        if header.producer.id >= 0 && header.producer.base_sequence < 0 {
            return Err(Error::InvalidRecord("a batch with a producer id has no sequence number"));
        }
        let other_codec = config.compression.filter(|wanted| *wanted != codec);
        let mut copy = other_codec.map(|codec| BatchBuilder::like(&header, None).compressed(codec));
        let now = arrival.now;
        let allowed =
            now.saturating_sub(config.timestamp_before_max_ms)..=now.saturating_add(config.timestamp_after_max_ms);
        let mut count = 0;
        let mut max_timestamp = -1;
        batch.each_record_inlined(|record| {
            if record.offset != count {
                return Err(Error::InvalidRecord("the records' offset deltas do not count up from 0"));
            }
            if config.compact && record.key.is_none() {
                return Err(Error::InvalidRecord("a compacted topic takes no record without a key"));
            }
            // One timestamp far in the future would keep retention from this segment and from every later segment.
            let keeps_producers_timestamp = !config.log_append_time && record.timestamp != -1;
            if keeps_producers_timestamp && !allowed.contains(&self.calendar_time(record.timestamp, arrival)) {
                return Err(Error::InvalidTimestamp);
            }
            if let Some(copy) = &mut copy {
                copy.write(&record, count);
            }
            count += 1;
            max_timestamp = max_timestamp.max(record.timestamp);
            Ok(())
        })?;
        if count != header.record_count.into() || count != header.next_offset() {
            return Err(Error::InvalidRecord("the batch's record count is wrong"));
        }
        let mut bytes = copy.map_or_else(|| bytes.to_vec(), |copy| copy.finish());
        self.check_size(&bytes)?;
        if bytes.len() as u64 * config.scale > config.segment_bytes {
            return Err(Error::RecordListTooLarge);
        }
        let mut header = BatchHeader::read(&bytes)?;
        // Rolling and retention go by this field, and some clients leave it out.
        if header.max_timestamp != max_timestamp {
            header.max_timestamp = max_timestamp;
            header.seal(&mut bytes);
        }
        Ok((header, bytes))
    }

    fn check_size(&self, batch: &[u8]) -> Result<()> {
        if batch.len() as u64 > self.config.max_message_bytes { Err(Error::MessageTooLarge) } else { Ok(()) }
    }
}
