//! Lending the broker's replicas to its coordinator, which knows nothing else of the broker.

use logarium_log::Log;

use super::{Broker, Replica};
use crate::coordinator::{Operation, PartitionWriter};
use crate::group::{group_id, partition_for_group};
use crate::metadata::OFFSETS_TOPIC;
use crate::{Caller, Context, KafkaError, NodeId, Request, Response, TopicPartition};

impl PartitionWriter for Replica {
    fn name(&self) -> &TopicPartition {
        &self.name
    }

    fn leader_epoch(&self) -> i32 {
        self.leader_epoch
    }

    fn log(&self) -> &Log {
        &self.log
    }

    fn is_under_min_isr(&self) -> bool {
        Replica::is_under_min_isr(self)
    }

    fn append(&mut self, ctx: &mut Context, batch: &[u8]) -> Result<(), KafkaError> {
        Replica::append(self, ctx, batch, 0).map(drop)
    }
}

impl Broker {
    pub(super) fn on_group_request(&mut self, ctx: &mut Context, caller: Caller, request: &Request) {
        let Some(id) = group_id(request) else { return ctx.hang_up(caller) };
        let replica = partition_for_group(&self.image, id).and_then(|name| self.replicas.get_mut(&name));
        let partition = replica.map(|replica| replica as &mut dyn PartitionWriter);
        self.groups.on_request(ctx, partition, Operation::new(&self.image, &self.settings.broker), caller, request);
    }

    /// The answer is dropped if the shard that asked has been unloaded since.
    pub(super) fn on_coordinator_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        request: &Request,
        response: Option<Response>,
    ) {
        let Some(replica) = self.groups.sender_of(request).and_then(|name| self.replicas.get_mut(&name)) else {
            return;
        };
        let Ok(loaded) = self.groups.ready(replica, false) else { return };
        let mut operation = Operation::new(&self.image, &self.settings.broker);
        loaded.on_response(&mut operation, from, request, response);
        loaded.finish(ctx, replica, operation).ok();
    }

    pub(super) fn poll_coordinators(&mut self, ctx: &mut Context) {
        self.groups.resign(ctx, &|name| self.replicas.get(name).map(|replica| replica.leader_epoch));
        let Some((topic, _)) = self.image.topics.get_key_value(OFFSETS_TOPIC) else { return };
        for replica in self.replicas.of_topic_mut(topic).filter(|replica| replica.leadership().is_some()) {
            self.groups.poll(ctx, replica, Operation::new(&self.image, &self.settings.broker));
        }
    }
}
