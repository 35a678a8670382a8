//! Answering Fetch and FetchSnapshot. A node that does not lead answers too, and says who does.

use std::cmp::Ordering;

use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::*;
use logarium_log::ReadLimit;

use super::{METADATA_TOPIC_ID, Raft, Role, SnapshotId};
use crate::message::{code, log_error, text};
use crate::metadata::METADATA_TOPIC;
use crate::{Caller, Context, KafkaError, Liveness, NodeId};

#[derive(Clone)]
pub(super) struct ParkedFetch {
    caller: Caller,
    asked: FetchPartition,
    deadline: Liveness,
}

/// How a fetcher's log compares with the leader's. Kafka's counterpart is `ValidOffsetAndEpoch`.
enum FetchPosition {
    /// The fetcher's log is a prefix of the leader's.
    Valid,
    Diverged {
        epoch: i32,
        end_offset: i64,
    },
    BehindLogStart(SnapshotId),
}

impl Raft {
    fn check_leader_epoch(&self, epoch: i32) -> Result<(), KafkaError> {
        match epoch.cmp(&self.epoch) {
            Ordering::Less => Err(KafkaError::FencedLeaderEpoch),
            Ordering::Greater => Err(KafkaError::UnknownLeaderEpoch),
            Ordering::Equal if matches!(self.role, Role::Leader(_)) => Ok(()),
            Ordering::Equal => Err(KafkaError::NotLeaderOrFollower),
        }
    }

    fn validate_position(&self, asked: &FetchPartition) -> Result<FetchPosition, KafkaError> {
        self.check_leader_epoch(asked.current_leader_epoch)?;
        let offset = asked.fetch_offset;
        let epoch = asked.last_fetched_epoch;
        if let (Some(base), Some(latest)) = (self.store.base_snapshot(), self.store.snapshots.last()) {
            // The records that the fetcher needs, or that would show where it diverged, are deleted (§7, KIP-630).
            let is_before_start = offset < base.end_offset || epoch < base.epoch;
            let differs_at_start = offset == base.end_offset && epoch != base.epoch;
            if is_before_start || differs_at_start {
                return Ok(FetchPosition::BehindLogStart(*latest));
            }
        }
        // Log matching (§5.3): logs that hold an offset under the same epoch agree up to that offset. So checking the
        // fetcher's last record checks its whole log. An empty log cannot diverge.
        let own = self.store.end_of_epoch(epoch);
        let has_last_record = own.epoch == epoch && own.end_offset >= offset;
        if offset > 0 && !has_last_record {
            return Ok(FetchPosition::Diverged { epoch: own.epoch, end_offset: own.end_offset });
        }
        Ok(FetchPosition::Valid)
    }

    fn note_fetch(&mut self, ctx: &Context, voter: NodeId, end_offset: Option<i64>) {
        let Role::Leader(leadership) = &mut self.role else { return };
        let Some(progress) = leadership.followers.get_mut(&voter) else { return };
        progress.end_offset = end_offset.unwrap_or(progress.end_offset);
        progress.last_fetch = ctx.now.live;
        progress.begin_epoch_at = ctx.now.live + self.settings.quorum_fetch_timeout_ms / 2;
        self.advance_high_watermark(ctx);
    }

    pub(super) fn on_fetch(&mut self, ctx: &mut Context, caller: &Caller, request: &FetchRequest) -> Option<()> {
        let asked = request.topics.first()?.partitions.first()?.clone();
        if let Ok(position) = self.validate_position(&asked) {
            // Fetching from an offset acknowledges that all records before it are synced. A diverged log holds other
            // records, so its fetch counts for check-quorum but not towards a commit.
            let synced = matches!(position, FetchPosition::Valid).then_some(asked.fetch_offset);
            self.note_fetch(ctx, request.replica_state.replica_id.into(), synced);
            #[cfg(feature = "real-clients")]
            self.remember_fetch(ctx.now.live, request.replica_state.replica_id.into(), synced.unwrap_or(-1));
        }
        let deadline = ctx.now.live + request.max_wait_ms.into();
        self.parked.push(ParkedFetch { caller: caller.clone(), asked, deadline });
        Some(())
    }

    pub(super) fn answer_parked_fetches(&mut self, ctx: &mut Context) {
        let mut parked = std::mem::take(&mut self.parked);
        parked.retain(|fetch| {
            let position = self.validate_position(&fetch.asked);
            let log = &self.store.log;
            let nothing_new =
                fetch.asked.fetch_offset == log.end_offset() && fetch.asked.high_watermark >= log.high_watermark();
            if matches!(position, Ok(FetchPosition::Valid)) && nothing_new && !ctx.due(fetch.deadline) {
                return true;
            }
            let topic = fetch_response::FetchableTopicResponse::default()
                .with_topic_id(METADATA_TOPIC_ID)
                .with_partitions(vec![self.fetch_answer(ctx, &fetch.asked, position)]);
            ctx.reply(fetch.caller.clone(), FetchResponse::default().with_responses(vec![topic]));
            false
        });
        self.parked = parked;
    }

    fn fetch_answer(
        &self,
        ctx: &Context,
        asked: &FetchPartition,
        position: Result<FetchPosition, KafkaError>,
    ) -> fetch_response::PartitionData {
        use fetch_response::{EpochEndOffset, LeaderIdAndEpoch, PartitionData};
        let log = &self.store.log;
        let leader =
            LeaderIdAndEpoch::default().with_leader_id(NodeId::to_wire(self.leader())).with_leader_epoch(self.epoch);
        let answer = PartitionData::default()
            .with_current_leader(leader)
            .with_high_watermark(if self.is_established_leader() { log.high_watermark() } else { -1 })
            .with_log_start_offset(log.start_offset());
        match position {
            Err(error) => answer.with_error_code(error.code()),
            Ok(FetchPosition::Diverged { epoch, end_offset }) => {
                answer.with_diverging_epoch(EpochEndOffset::default().with_epoch(epoch).with_end_offset(end_offset))
            }
            Ok(FetchPosition::BehindLogStart(id)) => answer.with_snapshot_id(
                fetch_response::SnapshotId::default().with_end_offset(id.end_offset).with_epoch(id.epoch),
            ),
            Ok(FetchPosition::Valid) => {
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
        let bytes = self.check_leader_epoch(asked.current_leader_epoch).and_then(|()| {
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
