//! The group coordinator. Kafka's counterpart is `GroupCoordinatorService`.
//!
//! Groups live in the partitions of `__consumer_offsets`, and the broker that leads a partition coordinates its groups.
//! A new leader rebuilds them by reading the log. A reply that rests on a write is held until that write is committed.

mod group;
mod offsets;
mod records;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use kafka_protocol::messages::*;
use logarium_log::{BatchBuilder, ProducerStamp, Record};

pub use group::{Group, GroupState, Member};
pub use records::{GroupRecord, decode_assignment};
pub(crate) use records::{decode_subscription, encode_assignment, encode_subscription};

use crate::broker::{Replica, Replicas};
use crate::metadata::{Image, OFFSETS_TOPIC};
use crate::settings::BrokerSettings;
use crate::{Caller, Context, Event, KafkaError, Liveness, Request, Response, TopicPartition};

/// Java's `String.hashCode`, made positive, modulo the partition count.
pub fn partition_for_group(image: &Image, group: &str) -> Option<TopicPartition> {
    let (topic, state) = image.topics.get_key_value(OFFSETS_TOPIC)?;
    let hash = crate::client::producer::java_hash(group);
    Some(TopicPartition {
        topic: topic.clone(),
        partition: hash.checked_abs().unwrap_or(0) % state.partitions.len() as i32,
    })
}

#[derive(Clone, Default)]
pub struct Coordinator {
    pub shards: BTreeMap<TopicPartition, Shard>,
}

/// The groups of one partition.
#[derive(Clone)]
pub struct Shard {
    pub groups: BTreeMap<Rc<str>, Group>,
    leader_epoch: i32,
    /// The log could not be read, so the groups are unknown.
    failed: bool,
    held: VecDeque<Held>,
}

#[derive(Clone)]
struct Held {
    until_offset: i64,
    deadline: Liveness,
    caller: Caller,
    response: Response,
}

/// What an operation on a group wants written, and what it wants said once that is committed.
#[derive(Default)]
struct Effects {
    records: Vec<GroupRecord>,
    after_commit: Vec<(Caller, Response)>,
}

impl Coordinator {
    pub(crate) fn on_request(
        &mut self,
        ctx: &mut Context,
        replicas: &mut Replicas,
        image: &Image,
        settings: &BrokerSettings,
        caller: Caller,
        request: &Request,
    ) {
        let (id, empty): (_, Response) = match request {
            Request::JoinGroup(request) => (&request.group_id, JoinGroupResponse::default().into()),
            Request::SyncGroup(request) => (&request.group_id, SyncGroupResponse::default().into()),
            Request::Heartbeat(request) => (&request.group_id, HeartbeatResponse::default().into()),
            Request::LeaveGroup(request) => (&request.group_id, LeaveGroupResponse::default().into()),
            Request::OffsetCommit(request) => (&request.group_id, offsets::commit_response(request).into()),
            Request::OffsetFetch(request) => (&request.group_id, OffsetFetchResponse::default().into()),
            _ => return ctx.hang_up(caller),
        };
        let name = partition_for_group(image, id);
        let Some((shard, replica)) = name.and_then(|name| self.shards.get_mut(&name).zip(replicas.get_mut(&name)))
        else {
            return ctx.reply(caller, with_error(empty, KafkaError::NotCoordinator));
        };
        let needs_write = matches!(request, Request::JoinGroup(_) | Request::OffsetCommit(_));
        if shard.failed || (needs_write && replica.is_under_min_isr()) {
            return ctx.reply(caller, with_error(empty, KafkaError::CoordinatorNotAvailable));
        }
        let (group, mut effects) = (shard.group(id), Effects::default());
        let outcome = match request {
            Request::JoinGroup(request) => group.join(ctx, settings, &caller, request),
            Request::SyncGroup(request) => group.sync(ctx, &mut effects, &caller, request),
            Request::Heartbeat(request) => {
                group.heartbeat(ctx, request).map(|()| ctx.reply(caller.clone(), empty.clone()))
            }
            Request::LeaveGroup(request) => {
                group.leave(ctx, request).map(|()| ctx.reply(caller.clone(), empty.clone()))
            }
            Request::OffsetCommit(request) => group.commit(ctx, &mut effects, image, &caller, request),
            Request::OffsetFetch(request) => {
                group.fetch_offsets(&mut effects, &caller, request);
                Ok(())
            }
            _ => Ok(()),
        };
        if let Err(error) = outcome {
            ctx.reply(caller, with_error(empty, error));
        }
        shard.carry_out(ctx, replica, settings, effects);
    }

    pub(crate) fn poll(
        &mut self,
        ctx: &mut Context,
        replicas: &mut Replicas,
        image: &Image,
        settings: &BrokerSettings,
    ) {
        self.shards.retain(|name, shard| {
            let still_led = replicas.get(name).is_some_and(|replica| replica.leader_epoch == shard.leader_epoch);
            if !still_led {
                shard.resign(ctx);
            }
            still_led
        });
        let Some((topic, _)) = image.topics.get_key_value(OFFSETS_TOPIC) else { return };
        let partition = |partition| TopicPartition { topic: topic.clone(), partition };
        for (name, replica) in replicas.range_mut(partition(0)..=partition(i32::MAX)) {
            if replica.leadership().is_some() {
                self.shards
                    .entry(name.clone())
                    .or_insert_with(|| Shard::load(ctx, replica))
                    .poll(ctx, replica, image, settings);
            }
        }
    }
}

impl Shard {
    fn load(ctx: &mut Context, replica: &Replica) -> Self {
        let mut shard =
            Self { groups: BTreeMap::new(), leader_epoch: replica.leader_epoch, failed: false, held: VecDeque::new() };
        let now = ctx.now.live;
        let replayed = replica.log.scan(ctx.disk, replica.log.start_offset()..replica.log.end_offset(), |batch| {
            batch.records().try_for_each(|record| {
                let record = GroupRecord::decode(&record?)?;
                shard.group(record.group()).replay(now, record);
                Ok(())
            })
        });
        shard.failed = replayed.is_err();
        if shard.failed || !shard.groups.is_empty() {
            ctx.emit(Event::GroupsLoaded {
                partition: replica.name.clone(),
                groups: replayed.map(|()| shard.groups.len()),
            });
        }
        shard
    }

    fn group(&mut self, id: &str) -> &mut Group {
        let id: Rc<str> = id.into();
        self.groups.entry(id.clone()).or_insert_with(|| Group::new(id))
    }

    fn carry_out(&mut self, ctx: &mut Context, replica: &mut Replica, settings: &BrokerSettings, effects: Effects) {
        let mut batch = BatchBuilder::default();
        for (key, value) in effects.records.iter().map(|record| record.encode(ctx.now.calendar)) {
            batch.push(&Record {
                timestamp: ctx.now.calendar,
                key: Some(&key),
                value: value.as_deref(),
                ..Record::default()
            });
        }
        let failed = batch.count() > 0 && replica.append(ctx, &batch.build(ProducerStamp::NONE)).is_err();
        for record in
            effects.records.into_iter().filter(|record| !failed && !matches!(record, GroupRecord::Metadata(_)))
        {
            self.group(record.group()).replay(ctx.now.live, record);
        }
        let (until_offset, deadline) = (replica.log.end_offset(), ctx.now.live + settings.offsets_commit_timeout_ms);
        for (caller, response) in effects.after_commit {
            if failed {
                ctx.reply(caller, with_error(response, KafkaError::UnknownServerError));
            } else {
                self.held.push_back(Held { until_offset, deadline, caller, response });
            }
        }
    }

    fn poll(&mut self, ctx: &mut Context, replica: &mut Replica, image: &Image, settings: &BrokerSettings) {
        let mut effects = Effects::default();
        for group in self.groups.values_mut().filter(|_| !self.failed) {
            group.poll(ctx, &mut effects, settings);
            group.forget_deleted_topics(&mut effects, image);
        }
        self.carry_out(ctx, replica, settings, effects);
        while let Some(held) = self.held.front() {
            let committed = held.until_offset <= replica.log.high_watermark();
            if !committed && !ctx.due(held.deadline) {
                break;
            }
            let Some(Held { caller, response, .. }) = self.held.pop_front() else { break };
            ctx.reply(
                caller,
                if committed { response } else { with_error(response, KafkaError::CoordinatorNotAvailable) },
            );
        }
    }

    fn resign(&mut self, ctx: &mut Context) {
        self.groups.values_mut().for_each(|group| group.refuse_waiting(ctx, KafkaError::NotCoordinator));
        self.held
            .drain(..)
            .for_each(|held| ctx.reply(held.caller, with_error(held.response, KafkaError::NotCoordinator)));
    }
}

fn with_error(mut response: Response, error: KafkaError) -> Response {
    let code = error.code();
    match &mut response {
        Response::JoinGroup(response) => response.error_code = code,
        Response::SyncGroup(response) => response.error_code = code,
        Response::Heartbeat(response) => response.error_code = code,
        Response::LeaveGroup(response) => response.error_code = code,
        Response::OffsetFetch(response) => response.error_code = code,
        Response::OffsetCommit(response) => {
            response
                .topics
                .iter_mut()
                .flat_map(|topic| &mut topic.partitions)
                .for_each(|answer| answer.error_code = code);
        }
        _ => {}
    }
    response
}
