//! Fetch, for consumers and followers alike. A fetch is parked until it has `min_bytes` or has waited `max_wait_ms`.
//! Kafka's counterpart is `DelayedFetch`.
//!
//! A consumer reads up to the high watermark, or under `read_committed` up to the last stable offset. A follower reads
//! to the end, and the offset that it asks for is its acknowledgement of all before it. Fetch sessions are not
//! modelled: each request lists all its partitions.

use std::rc::Rc;

use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::fetch_response::{
    AbortedTransaction, EpochEndOffset, FetchableTopicResponse, PartitionData,
};
use kafka_protocol::messages::{FetchRequest, FetchResponse};
use logarium_log::{Batch, ReadLimit};

use super::offsets::{LogOffsets, ReportedOffsets};
use super::{Broker, Follower, Replica, ReplicaRole, leader_replica_mut, missing_replica_error};
use crate::message::{READ_COMMITTED, log_error};
use crate::metadata::is_internal;
use crate::settings::throttles::LEADER_SIDE;
use crate::{Bug, Caller, Context, KafkaError, Liveness, NodeId, ReplyRoom, Request, Uuid};

/// A tagged field of our own, in a response to a follower. Under `serve`, `step` moves the brokers' clock ahead of the
/// real clients', whose timestamps then look old. The leader corrects for that. This field says from when it counts a
/// segment's age, so that retention keeps the follower's copy as long.
pub(super) const AGED_FROM_TAG: i32 = 10_000;
/// From this version on, a Fetch names topics by their ids (KIP-516).
pub const FETCH_BY_ID: i16 = 13;
/// From this version on, a consumer may read from a follower (KIP-392).
const FETCH_FROM_FOLLOWERS: i16 = 11;

#[derive(Clone)]
pub(super) struct ParkedFetch {
    caller: Caller,
    request: Rc<Request>,
    deadline: Liveness,
    /// The result of the last check. It holds until some log's offsets or the metadata change.
    readiness: Option<Readiness>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Readiness {
    Complete,
    /// There is less than `min_bytes`, or only what is throttled, or only a new high watermark or log start offset.
    /// It goes out at `max_wait_ms`.
    NonEmptyAtMaxWait,
    EmptyAtMaxWait,
}

/// Only Logarium's own brokers are followers, and they use the field of version 15 and later (KIP-903).
fn follower_id(request: &FetchRequest) -> Option<NodeId> {
    NodeId::from_wire(request.replica_state.replica_id.0)
}

impl Replica {
    fn log_offsets(&self) -> LogOffsets {
        LogOffsets {
            start: self.log.start_offset(),
            high_watermark: self.log.high_watermark(),
            end: self.log.end_offset(),
        }
    }

    fn reported_offsets(&self) -> ReportedOffsets {
        ReportedOffsets { log_start: self.log.start_offset(), high_watermark: self.log.high_watermark() }
    }

    /// Whether its offsets have changed since the parked fetches were last checked.
    pub(super) fn has_unchecked_offsets(&self) -> bool {
        self.checked_offsets != Some(self.log_offsets())
    }

    fn has_unreported_offsets(&self, follower: Option<NodeId>) -> bool {
        self.follower(follower).is_some_and(|follower| follower.last_reported != Some(self.reported_offsets()))
    }

    /// If the fetcher has records that this log does not: the last epoch that both may share, and its end offset here.
    /// The fetcher truncates to that (KIP-595).
    fn diverging_epoch(&self, asked: &FetchPartition) -> Result<Option<(i32, i64)>, KafkaError> {
        if asked.fetch_offset < self.log.start_offset() {
            return Err(KafkaError::OffsetOutOfRange);
        }
        if asked.last_fetched_epoch >= 0 {
            let (epoch, end) = self.log.end_of_epoch(asked.last_fetched_epoch).ok_or(KafkaError::OffsetOutOfRange)?;
            if epoch < asked.last_fetched_epoch || end < asked.fetch_offset {
                return Ok(Some((epoch, end)));
            }
        }
        if asked.fetch_offset > self.log.end_offset() { Err(KafkaError::OffsetOutOfRange) } else { Ok(None) }
    }

    fn follower(&self, id: Option<NodeId>) -> Option<&Follower> {
        self.leadership()?.followers.get(&id?)
    }

    fn follower_mut(&mut self, id: NodeId) -> Option<&mut Follower> {
        if let ReplicaRole::Leader(leadership) = &mut self.role { leadership.followers.get_mut(&id) } else { None }
    }

    fn read_limit(&self, ctx: &Context, fetch: &FetchRequest, max_bytes: i64, at_least_one_batch: bool) -> ReadLimit {
        let follower = follower_id(fetch);
        let mut end_offset = if follower.is_some() || ctx.is_bug_planted(Bug::ServeUncommitted) {
            self.log.end_offset()
        } else if fetch.isolation_level == READ_COMMITTED && !ctx.is_bug_planted(Bug::ServeOpenTransactions) {
            self.log.last_stable_offset()
        } else {
            self.log.high_watermark()
        };
        // A server that is past its storage limit gives followers nothing, or their copies would fill its memory.
        // Internal topics are spared, so that groups can still commit.
        if follower.is_some() && ctx.host.pauses_replication && !is_internal(&self.name.topic) {
            end_offset = 0;
        }
        ReadLimit { end_offset, max_bytes: max_bytes.max(0) as u64, at_least_one_batch }
    }

    /// Those that overlap the records read from `offset`. The broker sends the file's bytes as they are, aborted or not.
    fn aborted_in(&self, ctx: &Context, offset: i64, records: &[u8]) -> Vec<AbortedTransaction> {
        let last_batch = Batch::all(records).map_while(Result::ok).last();
        let Some(last_batch) = last_batch.filter(|_| !ctx.is_bug_planted(Bug::HideAbortedTransactions)) else {
            return Vec::new();
        };
        let aborted = self.log.aborted_transactions(ctx.disk, offset..last_batch.header.next_offset());
        let listed = aborted.iter().map(|aborted| {
            AbortedTransaction::default()
                .with_producer_id(aborted.producer_id.into())
                .with_first_offset(aborted.first_offset)
        });
        listed.collect()
    }
}

impl Broker {
    fn fetched_replica(
        &self,
        topic_id: Uuid,
        asked: &FetchPartition,
        follower: Option<NodeId>,
        version: i16,
    ) -> Result<&Replica, KafkaError> {
        let name = self.image.name(topic_id, asked.partition).ok_or(KafkaError::UnknownTopicId)?;
        if follower.is_none() && version >= FETCH_FROM_FOLLOWERS {
            let replica = self.replicas.get(&name).ok_or_else(|| missing_replica_error(&self.image, &name))?;
            return replica.check_epoch(asked.current_leader_epoch).map(|()| replica);
        }
        let replica = self.leader_replica(&name, asked.current_leader_epoch)?;
        // A follower may hear of a reassignment before its leader does.
        if follower.is_some() && replica.follower(follower).is_none() {
            Err(KafkaError::UnknownLeaderEpoch)
        } else {
            Ok(replica)
        }
    }

    pub(super) fn on_fetch(&mut self, ctx: &mut Context, caller: Caller, request: &Rc<Request>) {
        let Request::Fetch(fetch) = &**request else { return };
        if let Some(id) = follower_id(fetch) {
            self.note_follower_fetch(ctx, id, fetch);
        }
        let request =
            if caller.version < FETCH_BY_ID { Rc::new(self.with_topic_ids(fetch).into()) } else { request.clone() };
        let deadline = ctx.now.live + fetch.max_wait_ms.into();
        self.parked_fetches.push(ParkedFetch { caller, request, deadline, readiness: None });
    }

    /// A topic that is unknown gets the nil id.
    fn with_topic_ids(&self, fetch: &FetchRequest) -> FetchRequest {
        let mut fetch = fetch.clone();
        for topic in &mut fetch.topics {
            topic.topic_id = self.image.topics.get(topic.topic.as_str()).map(|known| known.id).unwrap_or_default();
        }
        fetch
    }

    fn note_follower_fetch(&mut self, ctx: &Context, id: NodeId, fetch: &FetchRequest) {
        for topic in &fetch.topics {
            for asked in &topic.partitions {
                let Some(name) = self.image.name(topic.topic_id, asked.partition) else { continue };
                let Ok(replica) =
                    leader_replica_mut(&mut self.replicas, &self.image, &name, asked.current_leader_epoch)
                else {
                    continue;
                };
                let (end, position) = (replica.log.end_offset(), replica.diverging_epoch(asked));
                if let (Ok(None), Some(follower)) = (position, replica.follower_mut(id)) {
                    let followers_log = asked.log_start_offset..asked.fetch_offset;
                    follower.note_fetch(ctx.now.live, fetch.replica_state.replica_epoch, followers_log, end);
                    replica.expand_isr(ctx, id, &self.image);
                }
            }
        }
    }

    pub(super) fn answer_parked_fetches(&mut self, ctx: &mut Context) {
        let mut parked = std::mem::take(&mut self.parked_fetches);
        let has_moved = self.note_log_offsets();
        parked.retain_mut(|parked| {
            let Request::Fetch(fetch) = &*parked.request else { return false };
            let version = parked.caller.version;
            let is_overdue = ctx.reached(parked.deadline);
            if !is_overdue && (has_moved || parked.readiness.is_none()) {
                parked.readiness = Some(self.readiness(ctx, fetch, version));
            }
            if !is_overdue && parked.readiness != Some(Readiness::Complete) {
                if parked.readiness == Some(Readiness::NonEmptyAtMaxWait) {
                    // The simulation must not jump over this wait.
                    ctx.busy();
                }
                return true;
            }
            // A reply to a real client is a copy in memory, so it may have to wait for room, even past its deadline.
            let mut room = if parked.caller.is_real { ctx.host.reply_room } else { ReplyRoom::default() };
            let admitted =
                room.admit(|max_bytes| self.reply_size(ctx, fetch, version, max_bytes.min(fetch.max_bytes.into())));
            if let Some(max_bytes) = admitted {
                let (response, bytes) = self.read(ctx, fetch, version, max_bytes.min(fetch.max_bytes.into()));
                room.take(bytes);
                ctx.reply(parked.caller.clone(), response);
            }
            if parked.caller.is_real {
                ctx.host.reply_room = room;
            }
            admitted.is_none()
        });
        self.parked_fetches = parked;
    }

    /// Returns whether any log has moved since the last call.
    fn note_log_offsets(&mut self) -> bool {
        let mut has_moved = false;
        for replica in self.replicas.awake().filter(|replica| replica.has_unchecked_offsets()) {
            replica.checked_offsets = Some(replica.log_offsets());
            has_moved = true;
        }
        has_moved
    }

    /// After a change of metadata, any of them may have to be refused.
    pub(super) fn reconsider_fetches(&mut self) {
        self.parked_fetches.iter_mut().for_each(|parked| parked.readiness = None);
    }

    fn readiness(&self, ctx: &Context, fetch: &FetchRequest, version: i16) -> Readiness {
        let (follower, mut available, mut waiting) = (follower_id(fetch), 0, Readiness::EmptyAtMaxWait);
        for topic in &fetch.topics {
            for asked in &topic.partitions {
                // An error or a divergence is worth telling at once.
                let Ok(replica) = self.fetched_replica(topic.topic_id, asked, follower, version) else {
                    return Readiness::Complete;
                };
                if self.preferred_read_replica(replica, fetch, asked.fetch_offset).is_some() {
                    return Readiness::Complete;
                }
                let limit = replica.read_limit(ctx, fetch, asked.partition_max_bytes.into(), true);
                match (replica.diverging_epoch(asked), replica.log.locate(ctx.disk, asked.fetch_offset, limit)) {
                    (Ok(None), Ok(None)) => {}
                    (Ok(None), Ok(Some(_))) if self.withholds(replica, follower, ctx.now.calendar) => {
                        waiting = Readiness::NonEmptyAtMaxWait;
                    }
                    // An older segment will not grow, so there is no use in waiting on it.
                    (Ok(None), Ok(Some((segment, range)))) if segment.next_offset >= limit.end_offset => {
                        available += range.end - range.start;
                    }
                    _ => return Readiness::Complete,
                }
                // A new high watermark alone does not end the wait, so a follower learns of it only at `max_wait_ms`.
                if available > 0 || replica.has_unreported_offsets(follower) {
                    waiting = Readiness::NonEmptyAtMaxWait;
                }
            }
        }
        if available as i64 >= fetch.min_bytes.into() { Readiness::Complete } else { waiting }
    }

    /// About how many bytes of records a fetch would get now, without reading them.
    fn reply_size(&self, ctx: &Context, fetch: &FetchRequest, version: i16, max_bytes: i64) -> i64 {
        let follower = follower_id(fetch);
        let mut size = 0;
        for topic in &fetch.topics {
            for asked in &topic.partitions {
                let Ok(replica) = self.fetched_replica(topic.topic_id, asked, follower, version) else { continue };
                let max_bytes = (max_bytes - size).min(asked.partition_max_bytes.into());
                let limit = replica.read_limit(ctx, fetch, max_bytes, size == 0);
                if let Ok(Some((_, range))) = replica.log.locate(ctx.disk, asked.fetch_offset, limit) {
                    size += (range.end - range.start) as i64;
                }
            }
        }
        size
    }

    /// A consumer's place is known only from its `client.rack`.
    fn crosses_racks(&self, fetch: &FetchRequest) -> bool {
        let of_consumer = Some(fetch.rack_id.as_str()).filter(|rack| !rack.is_empty());
        let theirs = follower_id(fetch).map_or(of_consumer, |id| self.image.rack_of(id));
        self.image.rack_of(self.id).zip(theirs).is_some_and(|(own, theirs)| own != theirs)
    }

    /// The response, and how many bytes of records it has.
    fn read(&mut self, ctx: &mut Context, fetch: &FetchRequest, version: i16, max_bytes: i64) -> (FetchResponse, i64) {
        let follower = follower_id(fetch);
        let (mut sent, mut throttled_bytes, mut reported) = (0, 0, Vec::new());
        let crosses_racks = self.crosses_racks(fetch);
        let mut read_partition = |topic_id, asked: &FetchPartition, answer: &mut PartitionData| {
            let replica = self.fetched_replica(topic_id, asked, follower, version)?;
            answer.log_start_offset = replica.log.start_offset();
            answer.high_watermark = replica.log.high_watermark();
            answer.last_stable_offset = replica.log.last_stable_offset();
            if replica.has_unreported_offsets(follower) {
                reported.push((replica.name.clone(), replica.reported_offsets()));
            }
            if let Some((epoch, end)) = replica.diverging_epoch(asked)? {
                answer.diverging_epoch = EpochEndOffset::default().with_epoch(epoch).with_end_offset(end);
                return Ok(());
            }
            let preferred = self.preferred_read_replica(replica, fetch, asked.fetch_offset);
            answer.preferred_read_replica = NodeId::to_wire(preferred);
            let mut limit =
                replica.read_limit(ctx, fetch, (max_bytes - sent).min(asked.partition_max_bytes.into()), sent == 0);
            if preferred.is_some() || self.withholds(replica, follower, ctx.now.calendar) {
                limit.end_offset = 0;
            }
            let records = replica.log.read(ctx.disk, asked.fetch_offset, limit).map_err(log_error)?;
            sent += records.len() as i64;
            let bytes = replica.scaled(records.len());
            ctx.meters.count_sent(bytes, follower.is_some(), crosses_racks);
            if follower.is_some() && replica.is_throttled[LEADER_SIDE] {
                throttled_bytes += bytes;
            }
            if fetch.isolation_level == READ_COMMITTED {
                answer.aborted_transactions = Some(replica.aborted_in(ctx, asked.fetch_offset, &records));
            }
            let segment = replica.log.segment_for(asked.fetch_offset);
            if follower.is_some() && segment.clock_lag.is_present {
                answer.unknown_tagged_fields.insert(AGED_FROM_TAG, segment.aged_from().to_be_bytes().to_vec().into());
            }
            answer.records = Some(records.into());
            Ok(())
        };
        let topics = fetch.topics.iter().map(|topic| {
            let partitions = topic.partitions.iter().map(|asked| {
                let mut answer = PartitionData::default().with_partition_index(asked.partition).with_high_watermark(-1);
                answer.error_code = crate::message::code(&read_partition(topic.topic_id, asked, &mut answer));
                answer
            });
            FetchableTopicResponse::default()
                .with_topic(topic.topic.clone())
                .with_topic_id(topic.topic_id)
                .with_partitions(partitions.collect())
        });
        let response = FetchResponse::default().with_responses(topics.collect());
        if throttled_bytes > 0 {
            self.quotas[LEADER_SIDE].record(ctx.now.calendar, throttled_bytes);
        }
        for (name, offsets) in reported {
            if let Some(follower) = follower.and_then(|id| self.replicas.get_mut(&name)?.follower_mut(id)) {
                follower.last_reported = Some(offsets);
            }
        }
        (response, sent)
    }
}
