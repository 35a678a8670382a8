//! Assignment is not ownership. A member *owns* a partition from when it claims it until it releases it.
//!
//! Kafka's classic coordinator keeps no account of this, and Kafka has no request for it. Here the usual requests
//! imply it: collecting an assignment claims it, and a JoinGroup or ConsumerGroupHeartbeat says what is still held.
//! A claim or release by hand travels in a tagged field of a Heartbeat, which a real broker would ignore.

use kafka_protocol::messages::HeartbeatRequest;

use super::{Group, Member, decode_assignment};
use crate::{Context, Event, KafkaError, TopicPartition};

/// Far beyond Kafka's own tags.
pub(crate) const CLAIM_TAG: i32 = 10_000;
pub(crate) const RELEASE_TAG: i32 = 10_001;

/// Kafka has no error for a partition that is not the member's, so the nearest one stands in.
pub const NOT_THE_OWNER: KafkaError = KafkaError::PolicyViolation;

impl Group {
    pub fn assignee(&self, name: &TopicPartition) -> Option<&Member> {
        self.members().find(|member| member.assigned.contains(name))
    }

    pub fn owner(&self, name: &TopicPartition) -> Option<&Member> {
        self.members().find(|member| member.owned.contains(name))
    }

    /// Carries out the releases and claims that a heartbeat has with it.
    pub(super) fn change_ownership(&mut self, ctx: &mut Context, request: &HeartbeatRequest) -> Result<(), KafkaError> {
        let tagged =
            |tag| request.unknown_tagged_fields.get(&tag).map(|bytes| decode_assignment(bytes)).unwrap_or_default();
        let group = self.id.clone();
        let client = self.member_mut(&request.member_id)?.client_id.clone();
        let mut announce = |partition, claimed| {
            ctx.emit(Event::OwnershipChanged { group: group.clone(), partition, client: client.clone(), claimed });
        };
        for partition in tagged(RELEASE_TAG) {
            let owned = &mut self.member_mut(&request.member_id)?.owned;
            if owned.contains(&partition) {
                owned.retain(|name| *name != partition);
                announce(partition, false);
            }
        }
        for partition in tagged(CLAIM_TAG) {
            // A claim succeeds only for a partition that is assigned to the member and that nobody else holds.
            let is_free = self.owner(&partition).is_none();
            let member = self.member_mut(&request.member_id)?;
            if is_free && member.assigned.contains(&partition) {
                member.owned.push(partition.clone());
                announce(partition, true);
            } else if !member.owned.contains(&partition) {
                return Err(NOT_THE_OWNER);
            }
        }
        Ok(())
    }
}
