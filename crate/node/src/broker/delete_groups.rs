//! DeleteGroups. Its groups may be in several partitions of `__consumer_offsets`, and it is answered when the
//! tombstones of all of them are committed.

use kafka_protocol::messages::delete_groups_response::DeletableGroupResult;
use kafka_protocol::messages::{DeleteGroupsRequest, DeleteGroupsResponse, GroupId};

use crate::broker::Broker;
use crate::coordinator::Operation;
use crate::group::partition_for_group;
use crate::message::code;
use crate::{Caller, Context, KafkaError, Liveness, TopicPartition};

#[derive(Clone)]
pub(super) struct ParkedGroupDeletion {
    caller: Caller,
    deadline: Liveness,
    groups: Vec<(GroupId, Result<Tombstones, KafkaError>)>,
}

/// Where one group's tombstones were appended.
#[derive(Clone)]
struct Tombstones {
    partition: TopicPartition,
    leader_epoch: i32,
    end_offset: i64,
}

impl Broker {
    pub(super) fn on_delete_groups(&mut self, ctx: &mut Context, caller: Caller, request: &DeleteGroupsRequest) {
        let groups = request.groups_names.iter().map(|id| (id.clone(), self.delete_group(ctx, id))).collect();
        let deadline = ctx.now.live + self.settings.broker.offsets_commit_timeout_ms;
        self.parked_group_deletions.push(ParkedGroupDeletion { caller, deadline, groups });
    }

    fn delete_group(&mut self, ctx: &mut Context, id: &str) -> Result<Tombstones, KafkaError> {
        let replica = partition_for_group(&self.image, id).and_then(|name| self.replicas.get_mut(&name));
        let replica = replica.ok_or(KafkaError::NotCoordinator)?;
        self.groups.delete_group(ctx, replica, Operation::new(&self.image, &self.settings.broker), id)?;
        let end_offset = replica.log.end_offset();
        Ok(Tombstones { partition: replica.name.clone(), leader_epoch: replica.leader_epoch, end_offset })
    }

    /// `None` while they may yet be committed.
    fn outcome_of(&self, tombstones: &Result<Tombstones, KafkaError>) -> Option<Result<(), KafkaError>> {
        let tombstones = match tombstones {
            Ok(tombstones) => tombstones,
            Err(error) => return Some(Err(*error)),
        };
        match self.leader_replica(&tombstones.partition, tombstones.leader_epoch) {
            Ok(replica) => (replica.log.high_watermark() >= tombstones.end_offset).then_some(Ok(())),
            Err(_) => Some(Err(KafkaError::NotCoordinator)),
        }
    }

    pub(super) fn answer_parked_group_deletions(&mut self, ctx: &mut Context) {
        for parked in std::mem::take(&mut self.parked_group_deletions) {
            let is_waiting = parked.groups.iter().any(|(_, tombstones)| self.outcome_of(tombstones).is_none());
            if is_waiting && !ctx.due(parked.deadline) {
                self.parked_group_deletions.push(parked);
                continue;
            }
            let results = parked.groups.into_iter().map(|(id, tombstones)| {
                let outcome = self.outcome_of(&tombstones).unwrap_or(Err(KafkaError::CoordinatorNotAvailable));
                DeletableGroupResult::default().with_group_id(id).with_error_code(code(&outcome))
            });
            ctx.reply(parked.caller, DeleteGroupsResponse::default().with_results(results.collect()));
        }
    }
}
