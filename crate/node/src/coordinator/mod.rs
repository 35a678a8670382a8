//! The group coordinator. Kafka's counterpart is `GroupCoordinatorService`.
//!
//! Groups live in the partitions of `__consumer_offsets`, and the broker that leads a partition coordinates its groups.
//! A new leader rebuilds them by reading the log. A reply that rests on a write is held until that write is committed.

mod blobs;
mod classic;
mod consumer;
mod group;
mod offsets;
mod ownership;
mod records;
mod shard;

use kafka_protocol::messages::*;
use logarium_log::collections::Map;

pub(crate) use blobs::{decode_assignment, decode_subscription, encode_assignment, encode_subscription};
pub(crate) use consumer::{BACK_SOON, JOINING, LEAVING};
pub use group::{Group, GroupState, Member};
pub use ownership::NOT_THE_OWNER;
pub(crate) use ownership::{CLAIM_TAG, RELEASE_TAG};
pub use records::MEMBER_HOST;
pub use shard::Shard;

use crate::broker::Replicas;
use crate::metadata::{Image, OFFSETS_TOPIC};
use crate::settings::BrokerSettings;
use crate::{Caller, Context, KafkaError, Request, Response, TopicPartition};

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
    pub shards: Map<TopicPartition, Shard>,
}

/// What an operation on a group wants written, and what it wants said once that is committed.
#[derive(Default)]
struct Effects {
    records: Vec<records::GroupRecord>,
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
            Request::ConsumerGroupHeartbeat(request) => {
                (&request.group_id, ConsumerGroupHeartbeatResponse::default().into())
            }
            Request::OffsetCommit(request) => (&request.group_id, offsets::commit_response(request).into()),
            Request::OffsetFetch(request) => (&request.group_id, OffsetFetchResponse::default().into()),
            _ => return ctx.hang_up(caller),
        };
        // For old clients' sake, offsets may belong to the group with no name.
        if id.is_empty() && !matches!(request, Request::OffsetCommit(_) | Request::OffsetFetch(_)) {
            return ctx.reply(caller, with_error(empty, KafkaError::InvalidGroupId));
        }
        let name = partition_for_group(image, id);
        let Some((shard, replica)) = name.and_then(|name| self.shards.get_mut(&name).zip(replicas.get_mut(&name)))
        else {
            return ctx.reply(caller, with_error(empty, KafkaError::NotCoordinator));
        };
        let needs_write = match request {
            Request::ConsumerGroupHeartbeat(request) => request.member_epoch == JOINING,
            _ => matches!(request, Request::JoinGroup(_) | Request::OffsetCommit(_)),
        };
        if shard.failed || (needs_write && replica.is_under_min_isr()) {
            return ctx.reply(caller, with_error(empty, KafkaError::CoordinatorNotAvailable));
        }
        let (group, mut effects) = (shard.group(id), Effects::default());
        let outcome = match request {
            Request::JoinGroup(request) => group.join(ctx, &mut effects, settings, &caller, request),
            Request::ConsumerGroupHeartbeat(request) => {
                group.consumer_heartbeat(ctx, &mut effects, image, settings, &caller, request)
            }
            Request::SyncGroup(request) => group.sync(ctx, &mut effects, &caller, request),
            Request::Heartbeat(request) => {
                group.heartbeat(ctx, request).map(|()| ctx.reply(caller.clone(), empty.clone()))
            }
            Request::LeaveGroup(request) => {
                let response = group.leave(ctx, request);
                ctx.reply(caller.clone(), response);
                Ok(())
            }
            Request::OffsetCommit(request) => group.commit(ctx, &mut effects, image, settings, &caller, request),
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

    pub(crate) fn delete_group(
        &mut self,
        ctx: &mut Context,
        replicas: &mut Replicas,
        image: &Image,
        settings: &BrokerSettings,
        id: &str,
    ) -> Result<(), KafkaError> {
        let held =
            partition_for_group(image, id).and_then(|name| self.shards.get_mut(&name).zip(replicas.get_mut(&name)));
        let ((shard, replica), mut effects) = (held.ok_or(KafkaError::NotCoordinator)?, Effects::default());
        if shard.failed || replica.is_under_min_isr() {
            return Err(KafkaError::CoordinatorNotAvailable);
        }
        shard.groups.get_mut(id).ok_or(KafkaError::GroupIdNotFound)?.delete(&mut effects)?;
        shard.is_ahead_of_log |= !shard.carry_out(ctx, replica, settings, effects);
        if shard.is_ahead_of_log { Err(KafkaError::UnknownServerError) } else { Ok(()) }
    }

    pub(crate) fn poll(
        &mut self,
        ctx: &mut Context,
        replicas: &mut Replicas,
        image: &Image,
        settings: &BrokerSettings,
    ) {
        self.shards.retain(|name, shard| {
            let still_led = !shard.is_ahead_of_log
                && replicas.get(name).is_some_and(|replica| replica.leader_epoch == shard.leader_epoch);
            if !still_led {
                shard.resign(ctx);
            }
            still_led
        });
        let Some((topic, _)) = image.topics.get_key_value(OFFSETS_TOPIC) else { return };
        for replica in replicas.of_topic_mut(topic) {
            if replica.leadership().is_some() {
                self.shards
                    .entry(replica.name.clone())
                    .or_insert_with(|| Shard::load(ctx, replica, image, settings))
                    .poll(ctx, replica, image, settings);
            }
        }
    }
}

fn with_error(mut response: Response, error: KafkaError) -> Response {
    let code = error.code();
    match &mut response {
        Response::JoinGroup(response) => response.error_code = code,
        Response::SyncGroup(response) => response.error_code = code,
        Response::Heartbeat(response) => response.error_code = code,
        Response::LeaveGroup(response) => response.error_code = code,
        Response::ConsumerGroupHeartbeat(response) => response.error_code = code,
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
