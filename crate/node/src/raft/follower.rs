//! Following the quorum's leader: fetching its log or its snapshot, and hearing that an epoch began or ended.

use kafka_protocol::messages::*;

use super::{METADATA_TOPIC_ID, RETRY_BACKOFF_MS, Raft, Role, SnapshotId};
use crate::message::{check, code, text};
use crate::metadata::METADATA_TOPIC;
use crate::{Context, KafkaError, Lane, NodeId, Purpose, Request};

const MAX_FETCH_BYTES: i32 = 8 << 20;
/// Each place further down a resigning leader's list of successors waits this much longer to start an election.
const SUCCESSOR_STAGGER_MS: i64 = 100;
/// So many tries for each voter leave less than one chance in a million that a given voter is never picked.
const SEARCH_TRIES_PER_VOTER: i64 = 14;

impl Raft {
    /// How long an observer may take to find a leader that can be reached. It asks voters at random, and each one that
    /// is silent costs it a request timeout.
    pub(crate) fn longest_search_for_leader_ms(&self) -> i64 {
        let tries = SEARCH_TRIES_PER_VOTER * self.voters.len() as i64;
        tries * (self.settings.quorum_request_timeout_ms + RETRY_BACKOFF_MS)
    }

    pub(super) fn poll_fetch(&mut self, ctx: &mut Context) {
        let (to, wanted_snapshot) = match self.role {
            Role::Follower { leader, wanted_snapshot, .. } => (leader, wanted_snapshot),
            // An observer that knows no leader asks a random voter, whose error response names the leader.
            Role::Unattached { .. } if !self.is_voter() && self.fetch_gates.values().all(|gate| gate.is_open(ctx)) => {
                let Some(voter) = ctx.random.of(Purpose::Timers).pick(&self.voters) else { return };
                (*voter, None)
            }
            _ => return,
        };
        if self.fetch_gates.entry(to).or_default().enter(ctx) {
            let request = wanted_snapshot.map_or_else(|| self.fetch_request(), |id| self.snapshot_request(id));
            ctx.send(to, Lane::Data, request, self.settings.quorum_request_timeout_ms);
        }
    }

    fn fetch_request(&self) -> Request {
        use fetch_request::{FetchPartition, FetchTopic, ReplicaState};
        let partition = FetchPartition::default()
            .with_current_leader_epoch(self.epoch)
            .with_fetch_offset(self.store.log.end_offset())
            .with_last_fetched_epoch(self.store.last_epoch())
            .with_high_watermark(if self.has_caught_up { self.store.log.high_watermark() } else { -1 })
            .with_partition_max_bytes(MAX_FETCH_BYTES);
        // The response is the leader's only sign of life, so an idle fetch must return well before either timeout.
        let shortest_timeout_ms = self.settings.quorum_fetch_timeout_ms.min(self.settings.quorum_request_timeout_ms);
        FetchRequest::default()
            .with_replica_state(ReplicaState::default().with_replica_id(self.id.into()))
            .with_max_wait_ms((shortest_timeout_ms / 4).min(500) as i32)
            .with_topics(vec![FetchTopic::default().with_topic_id(METADATA_TOPIC_ID).with_partitions(vec![partition])])
            .into()
    }

    fn snapshot_request(&self, id: SnapshotId) -> Request {
        use fetch_snapshot_request::{PartitionSnapshot, TopicSnapshot};
        let id = fetch_snapshot_request::SnapshotId::default().with_end_offset(id.end_offset).with_epoch(id.epoch);
        let partition = PartitionSnapshot::default().with_current_leader_epoch(self.epoch).with_snapshot_id(id);
        let topic = TopicSnapshot::default().with_name(text(METADATA_TOPIC)).with_partitions(vec![partition]);
        FetchSnapshotRequest::default().with_replica_id(self.id.into()).with_topics(vec![topic]).into()
    }

    pub(super) fn on_fetch_response(
        &mut self,
        ctx: &mut Context,
        from: NodeId,
        request: &FetchRequest,
        response: &FetchResponse,
    ) -> Option<()> {
        let asked = request.topics.first()?.partitions.first()?;
        let answer = response.responses.first()?.partitions.first()?;
        let epoch = answer.current_leader.leader_epoch;
        let end_before = self.store.log.end_offset();
        self.maybe_transition(ctx, epoch, NodeId::from_wire(answer.current_leader.leader_id.0));
        check(answer.error_code).ok()?;
        // A response from an older epoch, or for an offset where the log no longer ends, may not continue this log.
        if epoch != self.epoch || asked.fetch_offset != end_before {
            return None;
        }
        // The leader is alive after all, so the pre-vote is called off.
        if matches!(self.role, Role::Prospective { .. }) {
            let role = self.role_under(ctx, Some(from));
            self.transition(ctx, epoch, role);
        }
        let is_voter = self.is_voter();
        let Role::Follower { timeout, has_fetched, wanted_snapshot, .. } = &mut self.role else { return None };
        *timeout = ctx.now.live + self.settings.quorum_fetch_timeout_ms;
        *has_fetched = true;
        self.pre_vote_reported = false;
        if answer.diverging_epoch.epoch >= 0 {
            let truncated = self.store.truncate(ctx, answer.diverging_epoch.epoch, answer.diverging_epoch.end_offset);
            return ctx.or_halt(truncated);
        }
        if answer.snapshot_id.end_offset >= 0 {
            *wanted_snapshot =
                Some(SnapshotId { end_offset: answer.snapshot_id.end_offset, epoch: answer.snapshot_id.epoch });
            return Some(());
        }
        // A voter syncs, because its next fetch counts towards a commit. An observer's fetch does not.
        let appended = self.store.append(ctx, answer.records.as_deref().unwrap_or_default(), is_voter);
        ctx.or_halt(appended)?;
        let log = &mut self.store.log;
        // What is committed stays committed, even if a new leader does not know its high watermark yet.
        log.set_high_watermark(answer.high_watermark.max(log.high_watermark()));
        self.has_caught_up |= (0..=log.end_offset()).contains(&answer.high_watermark);
        // A new leader has no high watermark yet. Unless it sent records, asking again at once would only spin.
        let made_progress = answer.high_watermark >= 0 || log.end_offset() > end_before;
        made_progress.then_some(())
    }

    pub(super) fn on_snapshot_response(&mut self, ctx: &mut Context, response: &FetchSnapshotResponse) -> Option<()> {
        let answer = response.topics.first()?.partitions.first()?;
        let leader = NodeId::from_wire(answer.current_leader.leader_id.0);
        self.maybe_transition(ctx, answer.current_leader.leader_epoch, leader);
        let Role::Follower { timeout, wanted_snapshot, .. } = &mut self.role else { return None };
        let id = wanted_snapshot.take().filter(|id| id.end_offset == answer.snapshot_id.end_offset)?;
        check(answer.error_code).ok()?;
        *timeout = ctx.now.live + self.settings.quorum_fetch_timeout_ms;
        let installed = self.store.install_snapshot(ctx, id, &answer.unaligned_records);
        ctx.or_halt(installed)
    }

    fn accept_leader(&mut self, ctx: &mut Context, leader: BrokerId, epoch: i32) -> Result<(), KafkaError> {
        self.maybe_transition(ctx, epoch, Some(leader.into()));
        if epoch < self.epoch { Err(KafkaError::FencedLeaderEpoch) } else { Ok(()) }
    }

    pub(super) fn on_begin_epoch(
        &mut self,
        ctx: &mut Context,
        request: &BeginQuorumEpochRequest,
    ) -> Option<BeginQuorumEpochResponse> {
        use begin_quorum_epoch_response::{PartitionData, TopicData};
        let announced = request.topics.first()?.partitions.first()?;
        let partition = PartitionData::default()
            .with_error_code(code(&self.accept_leader(ctx, announced.leader_id, announced.leader_epoch)))
            .with_leader_id(NodeId::to_wire(self.leader()))
            .with_leader_epoch(self.epoch);
        let topic = TopicData::default().with_topic_name(text(METADATA_TOPIC)).with_partitions(vec![partition]);
        Some(BeginQuorumEpochResponse::default().with_topics(vec![topic]))
    }

    pub(super) fn on_end_epoch(
        &mut self,
        ctx: &mut Context,
        request: &EndQuorumEpochRequest,
    ) -> Option<EndQuorumEpochResponse> {
        use end_quorum_epoch_response::{PartitionData, TopicData};
        let announced = request.topics.first()?.partitions.first()?;
        let accepted = self.accept_leader(ctx, announced.leader_id, announced.leader_epoch);
        if let (Ok(()), Role::Follower { timeout, has_fetched, .. }) = (accepted, &mut self.role) {
            // The successor with the longest log goes first, and so is likely to win without a split vote.
            let place = announced.preferred_successors.iter().take_while(|voter| **voter != self.id.0).count();
            *timeout = ctx.now.live + place as i64 * SUCCESSOR_STAGGER_MS;
            // The leader is leaving, so this voter now grants pre-votes.
            *has_fetched = false;
        }
        let partition = PartitionData::default()
            .with_error_code(code(&accepted))
            .with_leader_id(NodeId::to_wire(self.leader()))
            .with_leader_epoch(self.epoch);
        let topic = TopicData::default().with_topic_name(text(METADATA_TOPIC)).with_partitions(vec![partition]);
        Some(EndQuorumEpochResponse::default().with_topics(vec![topic]))
    }
}
