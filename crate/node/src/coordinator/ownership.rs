//! Assignment is not ownership. A member *owns* a partition from when it claims it until it releases it.
//!
//! Kafka's classic coordinator keeps no account of this, and Kafka has no request for it. Here the usual requests
//! imply it: collecting an assignment claims it, and a JoinGroup or ConsumerGroupHeartbeat says what is still held.
//! A claim or release by hand travels in a tagged field of a Heartbeat, which a real broker would ignore.

use kafka_protocol::messages::HeartbeatRequest;

use super::{Group, decode_assignment};
use crate::{Context, Event, KafkaError, TopicPartition};

/// Far beyond Kafka's own tags.
pub(crate) const CLAIM_TAG: i32 = 10_000;
pub(crate) const RELEASE_TAG: i32 = 10_001;

/// Kafka has no error for a partition that is not the member's, so the nearest one stands in.
pub const NOT_THE_OWNER: KafkaError = KafkaError::PolicyViolation;

impl Group {
    pub fn assignee(&self, name: &TopicPartition) -> Option<&super::Member> {
        self.members.values().find(|member| member.assigned.contains(name))
    }

    pub fn owner(&self, name: &TopicPartition) -> Option<&super::Member> {
        self.members.values().find(|member| member.owned.contains(name))
    }

    /// Succeeds only for a partition that is assigned to the member and that nobody else holds.
    pub(super) fn claim(&mut self, member_id: &str, name: &TopicPartition) -> Result<(), KafkaError> {
        let is_free = self.owner(name).is_none();
        let member = self.members.get_mut(member_id).ok_or(KafkaError::UnknownMemberId)?;
        if is_free && member.assigned.contains(name) {
            member.owned.push(name.clone());
        }
        if member.owned.contains(name) { Ok(()) } else { Err(NOT_THE_OWNER) }
    }

    /// Carries out the claims and releases that a heartbeat has with it.
    pub(super) fn change_ownership(&mut self, ctx: &mut Context, request: &HeartbeatRequest) -> Result<(), KafkaError> {
        let (group, id) = (self.id.clone(), request.member_id.as_str());
        let tagged =
            |tag| request.unknown_tagged_fields.get(&tag).map(|bytes| decode_assignment(bytes)).unwrap_or_default();
        let member = self.member(id, None)?;
        let client = member.client_id.clone();

        for partition in tagged(RELEASE_TAG) {
            if member.owned.extract_if(.., |name| *name == partition).count() > 0 {
                ctx.emit(Event::OwnershipChanged {
                    group: group.clone(),
                    partition,
                    client: client.clone(),
                    claimed: false,
                });
            }
        }
        for partition in tagged(CLAIM_TAG) {
            let was_free = self.owner(&partition).is_none();
            self.claim(id, &partition)?;
            if was_free {
                ctx.emit(Event::OwnershipChanged {
                    group: group.clone(),
                    partition,
                    client: client.clone(),
                    claimed: true,
                });
            }
        }
        Ok(())
    }
}
