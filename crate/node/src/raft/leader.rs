//! Leading the quorum: announcing the epoch, moving the high watermark, and resigning.
//! Kafka's counterpart is `LeaderState`.

use kafka_protocol::messages::*;
use logarium_log::BatchBuilder;
use logarium_log::collections::sorted_by;

use super::role::Progress;
use super::{Leadership, Raft, Role};
use crate::message::text;
use crate::metadata::{METADATA_TOPIC, MetadataRecord};
use crate::schema::Encoder;
use crate::{Bug, Context, Event, Lane, Liveness, NodeId};

const LEADER_CHANGE: i16 = 2;

impl Raft {
    pub(super) fn become_leader(&mut self, ctx: &mut Context, votes: Vec<NodeId>) {
        let unknown = Progress { end_offset: 0, last_fetch: ctx.now.live, begin_epoch_at: ctx.now.live };
        let followers = self.other_voters().into_iter().map(|voter| (voter, unknown)).collect();
        let epoch_start = self.store.log.end_offset();
        self.transition(ctx, self.epoch, Role::Leader(Leadership { epoch_start, followers }));
        // Earlier records commit only with a record of this epoch, so the leader appends one at once (§8).
        let mut value = Encoder::flexible();
        value.i16(0).i32(self.id.0);
        for list in [&self.voters, &votes] {
            value.array(list, |out, voter| out.i32(voter.0).tags(&[]));
        }
        let batch = super::store::control_batch(LEADER_CHANGE, &value.tags(&[]).finish(), ctx.now.calendar);
        self.append_batch(ctx, &batch);
        ctx.emit(Event::QuorumLeaderElected { epoch: self.epoch, votes });
    }

    /// Appends the records as one batch, so that they are committed together or not at all.
    pub(crate) fn append(&mut self, ctx: &mut Context, records: &[MetadataRecord]) {
        self.append_batch(ctx, &super::store::data_batch(records, ctx.now.calendar));
    }

    fn append_batch(&mut self, ctx: &mut Context, batch: &BatchBuilder) {
        let appended = self.store.append_own(ctx, batch, self.epoch);
        ctx.or_halt(appended);
        self.advance_high_watermark(ctx);
    }

    /// Whether this node leads, and has applied everything that earlier leaders committed.
    pub fn is_established_leader(&self) -> bool {
        matches!(&self.role, Role::Leader(leadership) if self.store.applied > leadership.epoch_start)
    }

    /// The commit rule: a majority holds the log up to some offset, and that includes a record of this epoch.
    pub(super) fn advance_high_watermark(&mut self, ctx: &Context) {
        let Role::Leader(leadership) = &self.role else { return };
        let majority = if ctx.is_bug_planted(Bug::CommitWithoutMajority) { 1 } else { self.majority() };
        let log = &mut self.store.log;
        let end_offsets = leadership.followers.values().map(|follower| follower.end_offset).chain([log.end_offset()]);
        let longest_first = sorted_by(end_offsets, |end| -end);
        let majority_end = longest_first[majority - 1];
        // A majority is not enough for a record of an earlier epoch: a voter whose log ends in a later epoch could
        // still be elected and overwrite the record (§5.4.2, figure 8). Once the majority also holds a record of this
        // epoch, no such voter can win.
        let includes_own_epoch = majority_end > leadership.epoch_start;
        if includes_own_epoch && majority_end > log.high_watermark() {
            log.set_high_watermark(majority_end);
        }
    }

    /// Check-quorum: a leader resigns 1.5 fetch timeouts after a majority last fetched. A cut-off leader can commit
    /// nothing, yet would keep the nodes that still reach it from looking for the new leader. `None` for a lone voter.
    pub(super) fn resignation_deadline(&self, leadership: &Leadership) -> Option<Liveness> {
        let fetches = sorted_by(leadership.followers.values().map(|follower| follower.last_fetch), |time| -time.0);
        // The leader itself is one of the majority.
        let last_majority = *fetches.get(self.majority().checked_sub(2)?)?;
        Some(last_majority + self.settings.quorum_fetch_timeout_ms * 3 / 2)
    }

    pub(crate) fn resign(&mut self, ctx: &mut Context, shutting_down: bool) {
        let Role::Leader(leadership) = &self.role else { return };
        let successors = sorted_by(self.other_voters(), |voter| -leadership.followers[voter].end_offset);
        let role = self.resigned(ctx, successors);
        self.transition(ctx, self.epoch, role);
        ctx.emit(Event::QuorumLeaderResigned { epoch: self.epoch, shutting_down });
    }

    pub(super) fn resigned(&self, ctx: &mut Context, successors: Vec<NodeId>) -> Role {
        Role::Resigned { timeout: self.election_deadline(ctx), unacknowledged: successors.clone(), successors }
    }

    /// Tells voters that this node's epoch has begun, or has ended. Replication is pulled, so a voter that has not
    /// heard of the new leader would not know where to fetch.
    pub(super) fn poll_leader(&mut self, ctx: &mut Context) {
        let timeout_ms = self.settings.quorum_request_timeout_ms;
        match &mut self.role {
            Role::Leader(leadership) => {
                for (voter, progress) in &mut leadership.followers {
                    if ctx.reached(progress.begin_epoch_at) && self.election_gates.entry(*voter).or_default().enter(ctx)
                    {
                        progress.begin_epoch_at = ctx.now.live + self.settings.quorum_fetch_timeout_ms / 2;
                        ctx.send(*voter, Lane::Election, begin_epoch(self.id, self.epoch), timeout_ms);
                    }
                }
            }
            Role::Resigned { successors, unacknowledged, .. } => {
                for voter in unacknowledged {
                    if self.election_gates.entry(*voter).or_default().enter(ctx) {
                        ctx.send(*voter, Lane::Election, end_epoch(self.id, self.epoch, successors), timeout_ms);
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn on_begin_epoch_response(
        &mut self,
        ctx: &mut Context,
        response: &BeginQuorumEpochResponse,
    ) -> Option<()> {
        let answer = response.topics.first()?.partitions.first()?;
        self.maybe_transition(ctx, answer.leader_epoch, NodeId::from_wire(answer.leader_id.0));
        Some(())
    }

    pub(super) fn on_end_epoch_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        response: &EndQuorumEpochResponse,
    ) -> Option<()> {
        let answer = response.topics.first()?.partitions.first()?;
        self.maybe_transition(ctx, answer.leader_epoch, NodeId::from_wire(answer.leader_id.0));
        if let Role::Resigned { unacknowledged, .. } = &mut self.role {
            unacknowledged.retain(|voter| *voter != from);
        }
        Some(())
    }
}

fn begin_epoch(leader: NodeId, epoch: i32) -> BeginQuorumEpochRequest {
    use begin_quorum_epoch_request::{PartitionData, TopicData};
    let partition = PartitionData::default().with_leader_id(leader.into()).with_leader_epoch(epoch);
    let topic = TopicData::default().with_topic_name(text(METADATA_TOPIC)).with_partitions(vec![partition]);
    BeginQuorumEpochRequest::default().with_topics(vec![topic])
}

fn end_epoch(leader: NodeId, epoch: i32, successors: &[NodeId]) -> EndQuorumEpochRequest {
    use end_quorum_epoch_request::{PartitionData, TopicData};
    let partition = PartitionData::default()
        .with_leader_id(leader.into())
        .with_leader_epoch(epoch)
        .with_preferred_successors(successors.iter().map(|voter| voter.0).collect());
    let topic = TopicData::default().with_topic_name(text(METADATA_TOPIC)).with_partitions(vec![partition]);
    EndQuorumEpochRequest::default().with_topics(vec![topic])
}
