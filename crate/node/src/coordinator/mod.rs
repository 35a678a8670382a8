//! What every coordinator needs, whatever it coordinates. Kafka's counterpart is `CoordinatorRuntime`.
//!
//! A coordinator keeps its state in an internal topic. The broker that leads a partition of that topic holds the
//! partition's state in memory, as a [`Shard`]. A shard only decides. The [`Runtime`] does the rest:
//!
//! - It loads a shard by reading the partition, when the broker becomes its leader.
//! - It appends the records that an [`Operation`] asks for.
//! - It holds back that operation's replies and requests until the records are committed. Otherwise a client could
//!   learn of a change that the next leader has never heard of.
//! - It unloads the shard when the broker loses the partition, and refuses whatever was held back.

mod loaded;
mod operation;
#[cfg(test)]
mod tests;

use logarium_log::collections::Map;
use logarium_log::{Log, Marker, Record, Result};

pub use loaded::Loaded;
pub use operation::{CoordinatorRecord, Operation};

use crate::ids::java_hash;
use crate::metadata::Image;
use crate::settings::BrokerSettings;
use crate::{Context, KafkaError, Request, Response, TopicPartition};

/// The partition of an internal topic that a group id or a transactional id belongs to.
pub(crate) fn partition_for_key(image: &Image, topic: &str, key: &str) -> Option<TopicPartition> {
    let (topic, state) = image.topics.get_key_value(topic)?;
    Some(TopicPartition { topic: topic.clone(), partition: index_for_key(key, state.partitions.len() as i32) })
}

/// Java's `String.hashCode`, made positive, modulo the partition count.
pub(crate) fn index_for_key(key: &str, partitions: i32) -> i32 {
    java_hash(key).checked_abs().unwrap_or(0) % partitions
}

/// All that a coordinator may know of a partition that its broker leads.
pub trait PartitionWriter {
    fn name(&self) -> &TopicPartition;
    fn leader_epoch(&self) -> i32;
    fn log(&self) -> &Log;
    fn is_under_min_isr(&self) -> bool;
    fn append(&mut self, ctx: &mut Context, batch: &[u8]) -> std::result::Result<(), KafkaError>;
}

/// The state that one partition holds. It does no I/O but through an [`Operation`].
pub trait Shard {
    /// `leader_epoch` is that of its partition, and tells this coordinator from earlier ones.
    fn new(ctx: &Context, leader_epoch: i32) -> Self;

    /// Applies one record while the partition is read. Without a value it is a tombstone. With a `producer_id`, it was
    /// written in that producer's transaction.
    fn replay(&mut self, image: &Image, record: &Record, producer_id: Option<i64>) -> Result<()>;

    fn replay_marker(&mut self, _marker: Marker) {}

    /// After the last record, or after the one that could not be read.
    fn on_loaded(&mut self, ctx: &mut Context, settings: &BrokerSettings, name: &TopicPartition, outcome: Result<()>);

    /// Does whatever is due.
    fn poll(&mut self, ctx: &mut Context, operation: &mut Operation);

    /// The answer to a request that it sent. `None` means that the connection failed or the request timed out.
    fn on_response(&mut self, _: &mut Context, _: &mut Operation, _request: &Request, _: Option<Response>) {}

    /// It must answer the requests that it has parked itself.
    fn on_unloaded(&mut self, ctx: &mut Context);

    /// Turns one of its responses into a refusal.
    fn error_response(response: Response, error: KafkaError) -> Response;
}

/// The shards of one coordinator on one broker.
#[derive(Clone)]
pub struct Runtime<S> {
    partitions: Map<TopicPartition, Loaded<S>>,
}

impl<S> Default for Runtime<S> {
    fn default() -> Self {
        Self { partitions: Map::new() }
    }
}

impl<S: Shard> Runtime<S> {
    pub fn shard(&self, name: &TopicPartition) -> Option<&S> {
        self.partitions.get(name).map(|loaded| &loaded.shard)
    }

    pub fn shards(&self) -> impl Iterator<Item = &S> {
        self.partitions.values().map(|loaded| &loaded.shard)
    }

    /// The shard that a request is for. A write that could not be committed is refused before it changes anything.
    pub fn ready(
        &mut self,
        partition: &dyn PartitionWriter,
        needs_write: bool,
    ) -> std::result::Result<&mut Loaded<S>, KafkaError> {
        let loaded = self.partitions.get_mut(partition.name()).ok_or(KafkaError::NotCoordinator)?;
        if loaded.has_load_failed || (needs_write && partition.is_under_min_isr()) {
            return Err(KafkaError::CoordinatorNotAvailable);
        }
        Ok(loaded)
    }

    /// Unloads each shard whose partition has gone, or has moved on to another leader epoch.
    pub fn resign(&mut self, ctx: &mut Context, leader_epoch_of: &dyn Fn(&TopicPartition) -> Option<i32>) {
        self.partitions.retain(|name, loaded| {
            let stays = !loaded.needs_reload && leader_epoch_of(name) == Some(loaded.leader_epoch);
            if !stays {
                loaded.unload(ctx);
            }
            stays
        });
    }

    /// For each partition that the broker leads, on every poll. The first call loads it.
    pub fn poll(&mut self, ctx: &mut Context, partition: &mut dyn PartitionWriter, operation: Operation) {
        let entry = self.partitions.entry(partition.name().clone());
        entry.or_insert_with(|| Loaded::load(ctx, partition, &operation)).poll(ctx, partition, operation);
    }

    /// The partition whose shard sent a request, if it is still loaded.
    pub fn sender_of(&self, request: &Request) -> Option<TopicPartition> {
        self.partitions.iter().find(|(_, loaded)| loaded.has_in_flight(request)).map(|(name, _)| name.clone())
    }
}
