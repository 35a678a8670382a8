//! How a `read_committed` consumer leaves out aborted records. Kafka's counterpart is `CompletedFetch`.
//!
//! A fetch lists each aborted transaction by its producer and its first offset. From there on, that producer's batches
//! are dropped until its abort marker comes.

use kafka_protocol::messages::fetch_response::AbortedTransaction;
use logarium_log::collections::{Set, sorted_by};
use logarium_log::{Batch, Marker, TransactionResult};

#[derive(Default)]
pub struct AbortedFilter {
    /// Those that the batches have not reached yet, as first offset and producer id. The earliest comes last.
    ahead: Vec<(i64, i64)>,
    aborting_producers: Set<i64>,
}

impl AbortedFilter {
    pub fn new(listed: &[AbortedTransaction]) -> Self {
        let starts = listed.iter().map(|aborted| (aborted.first_offset, aborted.producer_id.0));
        Self { ahead: sorted_by(starts, |(first_offset, _)| !first_offset), aborting_producers: Set::default() }
    }

    /// For each batch of the fetch, in order. No application sees a marker, whatever its isolation level.
    pub fn hides(&mut self, batch: &Batch) -> bool {
        let header = &batch.header;
        while let Some((_, producer_id)) = self.ahead.pop_if(|(first_offset, _)| *first_offset <= header.last_offset())
        {
            self.aborting_producers.insert(producer_id);
        }
        if Marker::read(batch).is_some_and(|marker| marker.result == TransactionResult::Abort) {
            self.aborting_producers.retain(|id| *id != header.producer.id);
        }
        header.is_control() || (header.is_transactional() && self.aborting_producers.contains(&header.producer.id))
    }
}
