//! DeleteGroups (KIP-229). Only a group that has no members can go.

use logarium_log::collections::Set;

use super::{Group, GroupCoordinator};
use crate::coordinator::{Operation, PartitionWriter};
use crate::{Context, KafkaError};

impl GroupCoordinator {
    pub(crate) fn delete_group(
        &mut self,
        ctx: &mut Context,
        partition: &mut dyn PartitionWriter,
        mut operation: Operation,
        id: &str,
    ) -> Result<(), KafkaError> {
        let loaded = self.ready(partition, true)?;
        loaded.shard.groups.get_mut(id).ok_or(KafkaError::GroupIdNotFound)?.delete(ctx, &mut operation)?;
        loaded.finish(ctx, partition, operation)
    }
}

impl Group {
    fn delete(&mut self, ctx: &mut Context, operation: &mut Operation) -> Result<(), KafkaError> {
        if !self.is_empty() {
            return Err(KafkaError::NonEmptyGroup);
        }
        let pending = self.pending_offsets.iter().map(|pending| &pending.partition);
        for name in Set::from_iter(self.offsets.keys().chain(pending).cloned()).into_vec() {
            self.write_offset(operation, name, None);
        }
        self.forget_protocol(ctx, operation);
        Ok(())
    }
}
