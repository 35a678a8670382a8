//! The groups of one partition of `__consumer_offsets`. Kafka's counterpart is `GroupCoordinatorShard`.

use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_log::{Marker, Record, Result};

use super::records::RecordKey;
use super::requests::with_error;
use super::{Group, Protocol};
use crate::coordinator::{Operation, Runtime, Shard, partition_for_key};
use crate::metadata::{Image, OFFSETS_TOPIC};
use crate::settings::BrokerSettings;
use crate::time::next_run;
use crate::{Context, Event, KafkaError, Response, TopicPartition};

pub type GroupCoordinator = Runtime<GroupShard>;

pub fn partition_for_group(image: &Image, group: &str) -> Option<TopicPartition> {
    partition_for_key(image, OFFSETS_TOPIC, group)
}

#[derive(Clone)]
pub struct GroupShard {
    pub groups: Map<Rc<str>, Group>,
    /// The periodic check for expired offsets counts from here.
    loaded_at: i64,
}

impl GroupCoordinator {
    /// `Ok(None)` if this broker would be its coordinator, and does not know it.
    pub fn find(&self, image: &Image, id: &str) -> std::result::Result<Option<&Group>, KafkaError> {
        let shard = partition_for_group(image, id).and_then(|name| self.shard(&name));
        Ok(shard.ok_or(KafkaError::NotCoordinator)?.groups.get(id))
    }

    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.shards().flat_map(|shard| shard.groups.values())
    }
}

impl GroupShard {
    /// A group that this makes, and that nothing comes of, is dropped at the next poll.
    pub(super) fn group(&mut self, id: &str) -> &mut Group {
        let id: Rc<str> = id.into();
        self.groups.entry(id.clone()).or_insert_with(|| Group::new(id))
    }

    /// For a marker that the broker has just appended to the shard's partition.
    pub(crate) fn on_marker(&mut self, ctx: &mut Context, marker: Marker) {
        for group in self.groups.values_mut() {
            for (partition, offset) in group.end_transaction(marker) {
                ctx.emit(Event::OffsetCommitted { group: group.id.clone(), partition, offset });
            }
        }
    }
}

impl Shard for GroupShard {
    fn new(ctx: &Context, _leader_epoch: i32) -> Self {
        Self { groups: Map::new(), loaded_at: ctx.now.calendar }
    }

    fn replay(&mut self, image: &Image, record: &Record, producer_id: Option<i64>) -> Result<()> {
        let key = RecordKey::read(record.key.unwrap_or_default())?;
        self.group(&key.group).replay(image, key, record.value, producer_id)
    }

    fn replay_marker(&mut self, marker: Marker) {
        for group in self.groups.values_mut() {
            group.end_transaction(marker);
        }
    }

    fn on_loaded(&mut self, ctx: &mut Context, settings: &BrokerSettings, name: &TopicPartition, outcome: Result<()>) {
        self.groups.retain(|_, group| !group.is_dead());
        // Timers are not in the log, so a new coordinator starts them afresh.
        for group in self.groups.values_mut() {
            match &mut group.protocol {
                Protocol::Classic(classic) => classic.start_timers(ctx.now.live),
                Protocol::Consumer(consumer) => consumer.start_timers(ctx.now.live, settings),
            }
        }
        if outcome.is_err() || !self.groups.is_empty() {
            ctx.emit(Event::GroupsLoaded { partition: name.clone(), groups: outcome.map(|()| self.groups.len()) });
        }
    }

    fn poll(&mut self, ctx: &mut Context, operation: &mut Operation) {
        let now = ctx.now.calendar;
        let period = operation.settings.offsets_retention_check_interval_ms;
        let first_check = self.loaded_at.saturating_add(period);
        let check_from = |time: i64| next_run(first_check, period, time.max(now));
        for group in self.groups.values_mut() {
            match &mut group.protocol {
                Protocol::Classic(classic) => classic.poll(ctx, operation),
                Protocol::Consumer(consumer) => consumer.poll(ctx, operation),
            }
            group.write_skipped_commits(ctx, operation);
            group.downgrade_if_all_classic(ctx, operation);
            group.drop_old_offsets(ctx, operation, &check_from);
        }
        self.groups.retain(|_, group| !group.is_dead());
    }

    fn on_unloaded(&mut self, ctx: &mut Context) {
        for group in self.groups.values_mut() {
            if let Protocol::Classic(classic) = &mut group.protocol {
                classic.refuse_parked(ctx, KafkaError::NotCoordinator);
            }
        }
    }

    fn error_response(response: Response, error: KafkaError) -> Response {
        with_error(response, error)
    }
}
