//! `send`: choosing a record's partition, and adding the record to that partition's batch.

use std::rc::Rc;

use logarium_log::{BatchBuilder, Record};

use super::{FailureCause, Producer, SendFailure, Sticky};
use crate::{Context, KafkaError, TopicPartition};

/// A real producer refreshes old metadata in the background. This one sleeps, and so allows a moment for it on waking.
const REFRESH_WAIT_MS: i64 = 100;

/// Why Java's `send` would not return yet. The application asks again in a later turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocked {
    Refreshing,
    /// The partition is unknown, and no broker has answered for long.
    NoMetadata,
    UnknownPartition,
    BufferFull,
}

impl Blocked {
    /// What `send` fails with after `max.block.ms`. A refresh ends by itself.
    pub fn error_on_timeout(self) -> Option<KafkaError> {
        match self {
            Self::Refreshing => None,
            Self::NoMetadata | Self::BufferFull => Some(KafkaError::RequestTimedOut),
            Self::UnknownPartition => Some(KafkaError::UnknownTopicOrPartition),
        }
    }
}

/// Sends records to one topic. It holds what would otherwise be looked up again for each record.
pub struct TopicSender<'p> {
    producer: &'p mut Producer,
    /// Its partition is that of the last record.
    destination: TopicPartition,
    given_partition: Option<i32>,
    partition_count: usize,
    batch_limit: usize,
    batch_allocation: usize,
    /// What is left of `buffer.memory`.
    free_bytes: usize,
    sticky: Option<Sticky>,
}

impl Producer {
    /// Kafka's counterpart is `waitOnMetadata`. `called_at` is when the application first asked.
    pub fn sender_to(
        &mut self,
        ctx: &mut Context,
        topic: &Rc<str>,
        partition: Option<i32>,
        called_at: i64,
    ) -> Result<TopicSender<'_>, Blocked> {
        self.cluster.watch(topic);
        let is_stale = self.cluster.refresh_if_older(ctx, self.settings.metadata_max_age_ms);
        if is_stale && ctx.now.calendar < called_at + REFRESH_WAIT_MS {
            ctx.due_on(called_at + REFRESH_WAIT_MS);
            return Err(Blocked::Refreshing);
        }
        let partition_count = self.cluster.partition_count(topic);
        if partition.unwrap_or(0) as usize >= partition_count {
            self.cluster.refresh();
            return Err(if is_stale { Blocked::NoMetadata } else { Blocked::UnknownPartition });
        }
        Ok(TopicSender {
            destination: TopicPartition { topic: topic.clone(), partition: 0 },
            given_partition: partition,
            partition_count,
            batch_limit: self.batch_limit(topic),
            batch_allocation: self.batch_size(topic),
            free_bytes: (self.settings.buffer_memory as usize).saturating_sub(self.allocated_bytes()),
            sticky: self.sticky.get(topic).copied().filter(|sticky| (sticky.partition as usize) < partition_count),
            producer: self,
        })
    }
}

impl TopicSender<'_> {
    /// `callback` is any number. It comes back in the record's [`super::Completion`].
    pub fn send(&mut self, ctx: &mut Context, record: &Record, callback: u64) -> Result<(), Blocked> {
        let size_alone = BatchBuilder::size_of_one(record);
        if self.refuses_size(ctx, size_alone, callback) {
            return Ok(());
        }
        let chosen =
            self.given_partition.or_else(|| self.producer.partitioner.partition(record.key, self.partition_count));
        let mut sticky = None;
        self.destination.partition = chosen.unwrap_or_else(|| {
            self.destination.partition = self.sticky.map_or(0, |last| last.partition);
            sticky.insert(self.producer.keyless_partition(ctx, &self.destination, self.sticky)).partition
        });
        let settings = &self.producer.settings;
        let queue = self.producer.queues.entry(self.destination.clone()).or_default();
        if queue.batches.is_empty() {
            self.producer.in_use.insert(self.destination.clone());
        }
        if !queue.has_room_for(record) {
            let allocation = self.batch_allocation.max(size_alone).min(settings.buffer_memory as usize);
            if allocation > self.free_bytes {
                self.producer.is_exhausted = true;
                return Err(Blocked::BufferFull);
            }
            self.free_bytes -= allocation;
            queue.begin_batch(ctx.now, self.batch_limit, allocation, settings.compression);
        }
        let added = queue.push(ctx.now, record, callback) as i64;
        if let Some(manager) = &mut self.producer.transactions {
            manager.has_writes = true;
        }
        self.sticky = sticky.map(|sticky| Sticky { bytes: sticky.bytes + added, ..sticky }).or(self.sticky);
        Ok(())
    }

    /// The partition of the record that was sent last, and that record's number there. See [`crate::SendIds`].
    pub(crate) fn last_sent(&self) -> (TopicPartition, i64) {
        let next_id = self.producer.queues.get(&self.destination).map_or(0, |queue| queue.next_id);
        (self.destination.clone(), next_id - 1)
    }

    /// A record that no request or buffer could hold fails without reaching a broker.
    fn refuses_size(&mut self, ctx: &mut Context, bytes: usize, callback: u64) -> bool {
        let settings = &self.producer.settings;
        let limits = [("max.request.size", settings.max_request_size), ("buffer.memory", settings.buffer_memory)];
        let Some((setting, _)) = limits.into_iter().find(|(_, limit)| bytes as i64 > *limit) else { return false };
        let cause = FailureCause::RecordTooLarge { bytes, setting };
        let failure = SendFailure { topic: self.destination.topic.clone(), error: KafkaError::MessageTooLarge, cause };
        self.producer.fail(ctx, &[(callback, 1)], failure);
        true
    }
}

impl Drop for TopicSender<'_> {
    fn drop(&mut self) {
        if let Some(sticky) = self.sticky {
            self.producer.sticky.insert(self.destination.topic.clone(), sticky);
        }
    }
}
