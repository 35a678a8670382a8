//! Moving a live group between the two protocols, so that its members can be restarted one at a time (KIP-848).
//!
//! A group has the consumer protocol from when its first member of that protocol joins until its last one leaves.
//! That is Kafka's default, `group.consumer.migration.policy=bidirectional`.

use super::blobs::{encode_assignment_for, has_user_data};
use super::classic::{CONSUMERS, ClassicMember};
use super::classic_members::ClassicSide;
use super::consumer::{ConsumerMember, Progress};
use super::{ClassicGroup, ClassicState, ConsumerGroup, Group, Protocol};
use crate::coordinator::Operation;
use crate::event::RebalanceCause;
use crate::{Context, Event, KafkaError};

impl Group {
    /// For a member of the consumer protocol that joins.
    pub(super) fn upgrade(&mut self, ctx: &mut Context, operation: &mut Operation) -> Result<(), KafkaError> {
        let Protocol::Classic(classic) = &mut self.protocol else { return Ok(()) };
        let mut consumer = ConsumerGroup::new(self.id.clone());
        if classic.state != ClassicState::Empty {
            // The coordinator's assignors could not take the place of one that passes data of its own around.
            if !classic.has_consumers() || classic.members.values().any(|member| has_user_data(&member.assignment)) {
                return Err(KafkaError::GroupIdNotFound);
            }
            classic.refuse_parked(ctx, KafkaError::RebalanceInProgress);
            consumer.epoch = classic.generation;
            for (id, member) in std::mem::take(&mut classic.members) {
                consumer.members.insert(id, as_consumer_member(ctx, member, classic.generation));
            }
            ctx.emit(Event::GroupConverted { group: self.id.clone(), to_consumer_protocol: true });
        }
        self.forget_protocol(ctx, operation);
        if !consumer.members.is_empty() {
            consumer.metadata_hash = consumer.hash_metadata(operation.image);
            consumer.write_all(operation);
        }
        self.protocol = Protocol::Consumer(consumer);
        Ok(())
    }

    pub(super) fn downgrade_if_all_classic(&mut self, ctx: &mut Context, operation: &mut Operation) {
        let Protocol::Consumer(consumer) = &mut self.protocol else { return };
        if !consumer.has_only_classic_members() {
            return;
        }
        // Without a departure, a static member has come back with the classic protocol. Then nothing need move.
        let straggler = consumer.stragglers().next().map(|member| RebalanceCause::Rejoined(member.client_id.clone()));
        let cause = consumer.unanswered_departure.take().or(straggler);
        consumer.write_tombstones(operation);

        let mut classic = ClassicGroup::new(self.id.clone());
        classic.state = ClassicState::Stable;
        classic.protocol_type = CONSUMERS.into();
        classic.generation = consumer.epoch;
        classic.changed_at = ctx.now.calendar;
        for (id, member) in std::mem::take(&mut consumer.members) {
            classic.leader_id.get_or_insert_with(|| id.clone());
            classic.members.insert(id, as_classic_member(member));
        }
        classic.assignor = classic.elect_assignor();
        classic.start_timers(ctx.now.live);
        operation.records.push(classic.record());
        ctx.emit(Event::GroupConverted { group: self.id.clone(), to_consumer_protocol: false });
        if let Some(cause) = cause {
            classic.prepare_rebalance(ctx, cause, 0);
        }
        self.protocol = Protocol::Classic(classic);
    }
}

/// It starts with what it has, and is told to rejoin at its next heartbeat.
fn as_consumer_member(
    ctx: &Context,
    ClassicMember { mut common, offers, .. }: ClassicMember,
    generation: i32,
) -> ConsumerMember {
    // While the leader's assignment is awaited, a cooperative member goes on reading what it had.
    if common.assigned.is_empty() {
        common.assigned = common.owned.clone();
    }
    common.last_heard = ctx.now.live;
    let granted = common.assigned.clone();
    ConsumerMember {
        named_topics: common.topics.clone(),
        classic: Some(ClassicSide { offers, must_ask_by: None }),
        progress: Progress { epoch: generation, previous_epoch: generation, granted, ..Progress::default() },
        common,
        ..ConsumerMember::default()
    }
}

/// Its target becomes its assignment.
fn as_classic_member(ConsumerMember { common, classic, .. }: ConsumerMember) -> ClassicMember {
    let offers = classic.unwrap_or_default().offers;
    let assignment = encode_assignment_for(offers.first().map_or(&[], |(_, blob)| blob), &common.assigned);
    ClassicMember { common, offers, assignment }
}
