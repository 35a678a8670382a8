//! Lending the broker's replicas to its two coordinators, which know nothing else of the broker.

use logarium_log::Log;

use super::{Broker, Replica};
use crate::coordinator::{Operation, PartitionWriter};
use crate::group::{group_id, partition_for_group};
use crate::metadata::{OFFSETS_TOPIC, TRANSACTION_TOPIC};
use crate::transaction::{partition_for_transaction, transactional_id};
use crate::{Caller, Context, KafkaError, Request, Response, TopicPartition};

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
        let appended = self.log.append_as_coordinator(ctx.disk, batch, self.leader_epoch, ctx.now.calendar);
        self.after_append(ctx, appended).map(drop)
    }
}

impl Broker {
    pub(super) fn on_group_request(&mut self, ctx: &mut Context, caller: Caller, request: &Request) {
        let Some(id) = group_id(request) else { return ctx.hang_up(caller) };
        let replica = partition_for_group(&self.image, id).and_then(|name| self.replicas.get_mut(&name));
        let partition = replica.map(|replica| replica as &mut dyn PartitionWriter);
        self.groups.on_request(ctx, partition, Operation::new(&self.image, &self.settings.broker), caller, request);
    }

    pub(super) fn on_transaction_request(&mut self, ctx: &mut Context, caller: Caller, request: &Request) {
        let Some(id) = transactional_id(request) else { return ctx.hang_up(caller) };
        let replica = partition_for_transaction(&self.image, id).and_then(|name| self.replicas.get_mut(&name));
        let partition = replica.map(|replica| replica as &mut dyn PartitionWriter);
        let operation = Operation::new(&self.image, &self.settings.broker);
        let mut has_wanted_id = false;
        self.transactions.on_request(ctx, partition, operation, (caller, request), &mut || {
            has_wanted_id = true;
            self.producer_ids.take()
        });
        if has_wanted_id {
            self.restock_producer_ids(ctx);
        }
    }

    /// The answer is dropped if the shard that asked has been unloaded since.
    pub(super) fn on_markers_response(&mut self, ctx: &mut Context, request: &Request, response: Option<Response>) {
        let Some(replica) = self.transactions.sender_of(request).and_then(|name| self.replicas.get_mut(&name)) else {
            return;
        };
        let Ok(loaded) = self.transactions.ready(replica, false) else { return };
        let mut operation = Operation::new(&self.image, &self.settings.broker);
        loaded.on_response(ctx, &mut operation, request, response);
        loaded.finish(ctx, replica, operation).ok();
    }

    pub(super) fn poll_coordinators(&mut self, ctx: &mut Context) {
        let leader_epoch_of = |name: &TopicPartition| self.replicas.get(name).map(|replica| replica.leader_epoch);
        self.groups.resign(ctx, &leader_epoch_of);
        self.transactions.resign(ctx, &leader_epoch_of);
        let operation = || Operation::new(&self.image, &self.settings.broker);
        if let Some((topic, _)) = self.image.topics.get_key_value(OFFSETS_TOPIC) {
            self.replicas.lend_leaders(topic, &mut |replica| self.groups.poll(ctx, replica, operation()));
        }
        if let Some((topic, _)) = self.image.topics.get_key_value(TRANSACTION_TOPIC) {
            self.replicas.lend_leaders(topic, &mut |replica| self.transactions.poll(ctx, replica, operation()));
        }
    }
}
