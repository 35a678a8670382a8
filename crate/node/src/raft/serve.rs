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

/// How a fetcher's log stands to the leader's.
enum Standing {
    Prefix,
    Diverged { epoch: i32, end_offset: i64 },
    BehindLogStart(SnapshotId),
}

impl Raft {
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
