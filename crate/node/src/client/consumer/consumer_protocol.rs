//! A member's side of the consumer protocol (KIP-848). Each heartbeat says what the member holds, and its answer
//! says what it may hold.

use kafka_protocol::messages::consumer_group_heartbeat_request::TopicPartitions;
use kafka_protocol::messages::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse};

use super::{Consumer, Membership, Stage};
use crate::group::{AUTO_COMMIT_TAG, BACK_SOON, JOINING, LEAVING};
use crate::message::{by_topic, text};
use crate::{Context, Purpose, Request, TopicPartition, base64_id};

impl Membership {
    fn heartbeat_in(&self, epoch: i32) -> ConsumerGroupHeartbeatRequest {
        ConsumerGroupHeartbeatRequest::default()
            .with_group_id(text(&self.group))
            .with_member_id(text(&self.member_id))
            .with_instance_id(self.instance_id.as_deref().map(text))
            .with_member_epoch(epoch)
    }

    pub(super) fn farewell_heartbeat(&self) -> Request {
        self.heartbeat_in(if self.instance_id.is_some() { BACK_SOON } else { LEAVING }).into()
    }
}

impl Consumer {
    /// Java's client leaves out what has not changed. This one always says everything.
    pub(super) fn consumer_heartbeat(&mut self, ctx: &mut Context, group: &mut Membership) -> Option<Request> {
        if group.generation < 0 {
            if !self.is_polling {
                return None;
            }
            self.cursors.clear();
            group.stage = Stage::Joining;
            group.assigned = Vec::new();
            if group.member_id.is_empty() {
                group.member_id = base64_id(ctx.random.of(Purpose::Ids).uuid());
            }
        } else if !ctx.due(group.next_heartbeat) {
            return None;
        }
        let owned = self
            .cursors
            .keys()
            .filter_map(|name| Some((self.cluster.topics.get(&name.topic)?.first()?.topic_id, name.partition)));
        let owned =
            by_topic(owned).map(|(id, list)| TopicPartitions::default().with_topic_id(id).with_partitions(list));
        let mut request = group
            .heartbeat_in(group.generation.max(JOINING))
            .with_rebalance_timeout_ms(self.settings.max_poll_interval_ms as i32)
            .with_subscribed_topic_names(Some(self.topics.iter().map(|topic| text(topic)).collect()))
            .with_server_assignor(self.settings.remote_assignor.as_deref().map(text))
            .with_topic_partitions(Some(owned.collect()));
        if self.settings.auto_commit {
            request = request.with_unknown_tagged_field(AUTO_COMMIT_TAG, Default::default());
        }
        Some(request.into())
    }

    pub(super) fn on_consumer_heartbeat(
        &mut self,
        ctx: &Context,
        group: &mut Membership,
        answer: &ConsumerGroupHeartbeatResponse,
    ) {
        let Some(assignment) = &answer.assignment else { return };
        group.generation = answer.member_epoch;
        group.next_heartbeat = ctx.now.live + answer.heartbeat_interval_ms.into();
        let mut granted = Vec::new();
        for topic in &assignment.topic_partitions {
            let known = self
                .cluster
                .topics
                .iter()
                .find(|(_, routes)| routes.iter().any(|route| route.topic_id == topic.topic_id));
            match known.map(|(name, _)| name.clone()) {
                Some(name) => granted.extend(
                    topic.partitions.iter().map(|&partition| TopicPartition { topic: name.clone(), partition }),
                ),
                // Only the metadata can put a name to a topic's id.
                None => {
                    self.cluster.refresh();
                    group.next_heartbeat = ctx.now.live + self.settings.retry_backoff_ms.max(1);
                    if group.stage == Stage::Joining {
                        return;
                    }
                }
            }
        }
        let is_first = std::mem::replace(&mut group.stage, Stage::Stable) == Stage::Joining;
        group.incoming = (granted != group.assigned || is_first || group.incoming.is_some()).then_some(granted);
    }
}
