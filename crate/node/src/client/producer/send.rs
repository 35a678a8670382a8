//! `send`: choosing a record's partition, and adding the record to that partition's batch.

use std::rc::Rc;

use logarium_log::{BatchBuilder, Record};

use super::{Partitioner, Producer};
use crate::{Context, KafkaError, Purpose, TopicPartition};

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

/// Where a topic's keyless records go, and how many bytes have gone there.
#[derive(Clone, Copy)]
pub(super) struct Sticky {
    partition: i32,
    bytes: i64,
}

/// Sends records to one topic. It holds what would otherwise be looked up again for each record.
pub struct TopicSender<'p> {
    producer: &'p mut Producer,
    /// Its partition is that of the last record.
    destination: TopicPartition,
    given_partition: Option<i32>,
    partition_count: usize,
    batch_limit: usize,
    buffered_bytes: usize,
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
            buffered_bytes: self.buffered_bytes(),
            sticky: self.sticky.get(topic).copied().filter(|sticky| (sticky.partition as usize) < partition_count),
            producer: self,
        })
    }
}

impl TopicSender<'_> {
    /// `callback` is any number. It comes back in the record's [`super::Completion`].
    pub fn send(&mut self, ctx: &mut Context, record: &Record, callback: u64) -> Result<(), Blocked> {
        let settings = &self.producer.settings;
        if self.buffered_bytes >= settings.buffer_memory as usize {
            return Err(Blocked::BufferFull);
        }
        // No request could carry it, so it fails without reaching a broker.
        if BatchBuilder::size_of_one(record) as i64 > settings.max_request_size.min(settings.buffer_memory) {
            let topic = &self.destination.topic;
            self.producer.fail(ctx, topic, &[(callback, 1)], KafkaError::MessageTooLarge, Some("max.request.size"));
            return Ok(());
        }
        let compression = settings.compression;
        let chosen =
            self.given_partition.or_else(|| self.producer.partitioner.partition(record.key, self.partition_count));
        self.destination.partition = chosen.unwrap_or_else(|| self.keyless_partition(ctx));
        let queue = self.producer.queues.entry(self.destination.clone()).or_default();
        let added = queue.push(ctx.now, record, callback, self.batch_limit, compression);
        self.buffered_bytes += added;
        if let (None, Some(sticky)) = (chosen, &mut self.sticky) {
            sticky.bytes += added as i64;
        }
        Ok(())
    }

    /// Keyless records stay with one partition for `batch.size` bytes, which makes for fuller batches than dealing them
    /// out (KIP-794). A partition without a leader is passed over.
    fn keyless_partition(&mut self, ctx: &mut Context) -> i32 {
        let producer = &*self.producer;
        let available = || {
            let routes = (0..).zip(&producer.cluster.topics[&self.destination.topic]);
            routes.filter(|(_, route)| route.leader.is_some()).map(|(index, _)| index)
        };
        let next = match (producer.partitioner, self.sticky) {
            (Partitioner::RoundRobin, last) => {
                available().find(|index| last.is_none_or(|last| *index > last.partition)).or_else(|| available().next())
            }
            (_, Some(sticky)) if sticky.bytes < producer.settings.batch_size => return sticky.partition,
            _ => ctx.random.of(Purpose::Placement).pick(&available().collect::<Vec<_>>()).copied(),
        };
        self.sticky.insert(Sticky { partition: next.unwrap_or(0), bytes: 0 }).partition
    }
}

impl Drop for TopicSender<'_> {
    fn drop(&mut self) {
        if let Some(sticky) = self.sticky {
            self.producer.sticky.insert(self.destination.topic.clone(), sticky);
        }
    }
}
