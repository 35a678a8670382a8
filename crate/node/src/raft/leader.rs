//! Leading the quorum: announcing the epoch, serving fetches, moving the high watermark, and resigning.

use std::cmp::Ordering;

use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::*;
use logarium_log::collections::sorted_by;
use logarium_log::{BatchBuilder, ReadLimit};

use super::role::Progress;
use super::{Leadership, METADATA_TOPIC_ID, Raft, Role, SnapshotId};
use crate::message::{code, log_error, text};
use crate::metadata::{METADATA_TOPIC, MetadataRecord};
use crate::schema::Encoder;
use crate::{Bug, Caller, Context, Event, KafkaError, Lane, Liveness, NodeId};

const LEADER_CHANGE: i16 = 2;

#[derive(Clone)]
pub(super) struct ParkedFetch {
    caller: Caller,
    asked: FetchPartition,
    deadline: Liveness,
}

/// How a fetcher's log stands to the leader's.
enum Standing {
    Prefix,
    Diverged { epoch: i32, end_offset: i64 },
    BehindLogStart(SnapshotId),
}

impl Raft {
    pub(super) fn become_leader(&mut self, ctx: &mut Context, votes: Vec<NodeId>) {
        let unknown = Progress { end_offset: 0, last_fetch: ctx.now.live, remind_at: ctx.now.live };
        let followers = self.other_voters().into_iter().map(|voter| (voter, unknown)).collect();
        let epoch_start = self.store.log.end_offset();
        self.transition(ctx, self.epoch, Role::Leader(Leadership { epoch_start, followers }));
        // Until a record of this epoch is committed, the leader cannot know that any earlier one is.
        let mut value = Encoder::flexible();
        value.i16(0).i32(self.id.0);
        for list in [&self.voters, &votes] {
            value.array(list, |out, voter| out.i32(voter.0).tags(&[]));
        }
        let batch = super::store::control_batch(LEADER_CHANGE, &value.tags(&[]).finish(), ctx.now.calendar);
        self.append_batch(ctx, &batch);
        ctx.emit(Event::QuorumLeaderElected { epoch: self.epoch, votes });
    }

    /// As one batch, so that they are committed together or not at all.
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

    fn advance_high_watermark(&mut self, ctx: &Context) {
        let Role::Leader(leadership) = &self.role else { return };
        let majority = if ctx.planted(Bug::CommitWithoutMajority) { 1 } else { self.majority() };
        let log = &mut self.store.log;
        let ends = sorted_by(leadership.followers.values().map(|f| f.end_offset).chain([log.end_offset()]), |end| -end);
        if ends[majority - 1] > leadership.epoch_start.max(log.high_watermark()) {
            log.set_high_watermark(ends[majority - 1]);
        }
    }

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
        Role::Resigned { timeout: self.election_deadline(ctx), untold: successors.clone(), successors }
    }

    /// Tells voters that this node's epoch has begun, or that it has ended.
    pub(super) fn poll_leader(&mut self, ctx: &mut Context) {
        let timeout_ms = self.settings.quorum_request_timeout_ms;
        match &mut self.role {
            Role::Leader(leadership) => {
                for (voter, progress) in &mut leadership.followers {
                    if ctx.reached(progress.remind_at) && self.election_gates.entry(*voter).or_default().enter(ctx) {
                        progress.remind_at = ctx.now.live + self.settings.quorum_fetch_timeout_ms / 2;
                        ctx.send(*voter, Lane::Election, begin_epoch(self.id, self.epoch), timeout_ms);
                    }
                }
            }
            Role::Resigned { successors, untold, .. } => {
                for voter in untold {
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
        self.learn(ctx, answer.leader_epoch, NodeId::from_wire(answer.leader_id.0));
        Some(())
    }

    pub(super) fn on_end_epoch_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        response: &EndQuorumEpochResponse,
    ) -> Option<()> {
        let answer = response.topics.first()?.partitions.first()?;
        self.learn(ctx, answer.leader_epoch, NodeId::from_wire(answer.leader_id.0));
        if let Role::Resigned { untold, .. } = &mut self.role {
            untold.retain(|voter| *voter != from);
        }
        Some(())
    }

    fn check_leads(&self, epoch: i32) -> Result<(), KafkaError> {
        match epoch.cmp(&self.epoch) {
            Ordering::Less => Err(KafkaError::FencedLeaderEpoch),
            Ordering::Greater => Err(KafkaError::UnknownLeaderEpoch),
            Ordering::Equal if matches!(self.role, Role::Leader(_)) => Ok(()),
            Ordering::Equal => Err(KafkaError::NotLeaderOrFollower),
        }
    }

    fn standing(&self, asked: &FetchPartition) -> Result<Standing, KafkaError> {
        self.check_leads(asked.current_leader_epoch)?;
        let (offset, epoch) = (asked.fetch_offset, asked.last_fetched_epoch);
        if let (Some(base), Some(latest)) = (self.store.base_snapshot(), self.store.snapshots.last())
            && (offset < base.end_offset || epoch < base.epoch || (offset == base.end_offset && epoch != base.epoch))
        {
            return Ok(Standing::BehindLogStart(*latest));
        }
        Ok(match self.store.end_of_epoch(epoch) {
            (found, end_offset) if offset > 0 && (found != epoch || end_offset < offset) => {
                Standing::Diverged { epoch: found, end_offset }
            }
            _ => Standing::Prefix,
        })
    }

    fn note_fetch(&mut self, ctx: &Context, voter: NodeId, end_offset: Option<i64>) {
        let Role::Leader(leadership) = &mut self.role else { return };
        let Some(progress) = leadership.followers.get_mut(&voter) else { return };
        progress.end_offset = end_offset.unwrap_or(progress.end_offset);
        progress.last_fetch = ctx.now.live;
        progress.remind_at = ctx.now.live + self.settings.quorum_fetch_timeout_ms / 2;
        self.advance_high_watermark(ctx);
    }

    pub(super) fn on_fetch(&mut self, ctx: &mut Context, caller: &Caller, request: &FetchRequest) -> Option<()> {
        let asked = request.topics.first()?.partitions.first()?.clone();
        if let Ok(standing) = self.standing(&asked) {
            // Asking for an offset says that all before it are synced.
            let synced = matches!(standing, Standing::Prefix).then_some(asked.fetch_offset);
            self.note_fetch(ctx, request.replica_state.replica_id.into(), synced);
        }
        let deadline = ctx.now.live + request.max_wait_ms.into();
        self.parked.push(ParkedFetch { caller: caller.clone(), asked, deadline });
        Some(())
    }

    pub(super) fn answer_parked_fetches(&mut self, ctx: &mut Context) {
        let mut parked = std::mem::take(&mut self.parked);
        parked.retain(|fetch| {
            let (standing, log) = (self.standing(&fetch.asked), &self.store.log);
            let nothing_new =
                fetch.asked.fetch_offset == log.end_offset() && fetch.asked.high_watermark >= log.high_watermark();
            if matches!(standing, Ok(Standing::Prefix)) && nothing_new && !ctx.due(fetch.deadline) {
                return true;
            }
            let topic = fetch_response::FetchableTopicResponse::default()
                .with_topic_id(METADATA_TOPIC_ID)
                .with_partitions(vec![self.fetch_answer(ctx, &fetch.asked, standing)]);
            ctx.reply(fetch.caller.clone(), FetchResponse::default().with_responses(vec![topic]));
            false
        });
        self.parked = parked;
    }

    fn fetch_answer(
        &self,
        ctx: &Context,
        asked: &FetchPartition,
        standing: Result<Standing, KafkaError>,
    ) -> fetch_response::PartitionData {
        use fetch_response::{EpochEndOffset, LeaderIdAndEpoch, PartitionData};
        let log = &self.store.log;
        let leader =
            LeaderIdAndEpoch::default().with_leader_id(NodeId::to_wire(self.leader())).with_leader_epoch(self.epoch);
        let answer = PartitionData::default()
            .with_current_leader(leader)
            .with_high_watermark(if self.is_established_leader() { log.high_watermark() } else { -1 })
            .with_log_start_offset(log.start_offset());
        match standing {
            Err(error) => answer.with_error_code(error.code()),
            Ok(Standing::Diverged { epoch, end_offset }) => {
                answer.with_diverging_epoch(EpochEndOffset::default().with_epoch(epoch).with_end_offset(end_offset))
            }
            Ok(Standing::BehindLogStart(id)) => answer.with_snapshot_id(
                fetch_response::SnapshotId::default().with_end_offset(id.end_offset).with_epoch(id.epoch),
            ),
            Ok(Standing::Prefix) => {
                let max_bytes = asked.partition_max_bytes as u64;
                let limit = ReadLimit { end_offset: log.end_offset(), max_bytes, at_least_one_batch: true };
                let records = log.read(ctx.disk, asked.fetch_offset, limit).map_err(log_error);
                answer.with_error_code(code(&records)).with_records(records.ok().map(Into::into))
            }
        }
    }

    /// A snapshot goes in one response, whatever its size.
    pub(super) fn on_fetch_snapshot(
        &mut self,
        ctx: &mut Context,
        request: &FetchSnapshotRequest,
    ) -> Option<FetchSnapshotResponse> {
        use fetch_snapshot_response::{LeaderIdAndEpoch, PartitionSnapshot, TopicSnapshot};
        let asked = request.topics.first()?.partitions.first()?;
        let id = SnapshotId { end_offset: asked.snapshot_id.end_offset, epoch: asked.snapshot_id.epoch };
        let bytes = self.check_leads(asked.current_leader_epoch).and_then(|()| {
            self.note_fetch(ctx, request.replica_id.into(), None);
            self.store
                .snapshots
                .contains(&id)
                .then(|| ctx.disk.read_all(&id.path()))
                .ok_or(KafkaError::SnapshotNotFound)
        });
        let leader =
            LeaderIdAndEpoch::default().with_leader_id(NodeId::to_wire(self.leader())).with_leader_epoch(self.epoch);
        let partition = PartitionSnapshot::default()
            .with_error_code(code(&bytes))
            .with_current_leader(leader)
            .with_snapshot_id(
                fetch_snapshot_response::SnapshotId::default().with_end_offset(id.end_offset).with_epoch(id.epoch),
            )
            .with_size(bytes.as_ref().map_or(0, |bytes| bytes.len() as i64))
            .with_unaligned_records(bytes.unwrap_or_default().into());
        let topic = TopicSnapshot::default().with_name(text(METADATA_TOPIC)).with_partitions(vec![partition]);
        Some(FetchSnapshotResponse::default().with_topics(vec![topic]))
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
