//! What a fetch would get from the logs, and reading that.
//!
//! A consumer reads up to the high watermark, or under `read_committed` up to the last stable offset. A follower reads
//! to the end.

use kafka_protocol::messages::fetch_request::FetchPartition;
use kafka_protocol::messages::fetch_response::{
    AbortedTransaction, EpochEndOffset, FetchableTopicResponse, PartitionData,
};
use kafka_protocol::messages::{FetchRequest, FetchResponse};
use logarium_log::{Batch, ReadLimit};

use super::fetch::follower_id;
use super::fetch_session::{CachedPartition, FetchSession};
use super::{Broker, Replica, missing_replica_error};
use crate::fetch_session_handler::{INITIAL_EPOCH, PartitionId};
use crate::message::{READ_COMMITTED, code, log_error};
use crate::metadata::is_internal;
use crate::settings::throttles::LEADER_SIDE;
use crate::{Bug, Context, KafkaError, NodeId, Uuid};

/// A tagged field of our own, in a response to a follower. Under `serve`, `step` moves the brokers' clock ahead of the
/// real clients', whose timestamps then look old. The leader corrects for that. This field says from when it counts a
/// segment's age, so that retention keeps the follower's copy as long.
pub(super) const AGED_FROM_TAG: i32 = 10_000;
/// From this version on, a consumer may read from a follower (KIP-392).
const FETCH_FROM_FOLLOWERS: i16 = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Readiness {
    Complete,
    /// There is less than `min_bytes`, or only what is throttled, or only a new high watermark or log start offset.
    /// It goes out at `max_wait_ms`.
    NonEmptyAtMaxWait,
    EmptyAtMaxWait,
}

/// The response to a full request has every partition, with news or without.
fn is_incremental(fetch: &FetchRequest) -> bool {
    fetch.session_epoch > INITIAL_EPOCH
}

impl Replica {
    /// If the fetcher has records that this log does not: the last epoch that both may share, and its end offset here.
    /// The fetcher truncates to that (KIP-595).
    pub(super) fn diverging_epoch(&self, asked: &FetchPartition) -> Result<Option<(i32, i64)>, KafkaError> {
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

    /// The offset before which a fetcher may read.
    fn readable_end(&self, ctx: &Context, fetch: &FetchRequest) -> i64 {
        if follower_id(fetch).is_some() || ctx.is_bug_planted(Bug::ServeUncommitted) {
            self.log.end_offset()
        } else if fetch.isolation_level == READ_COMMITTED && !ctx.is_bug_planted(Bug::ServeOpenTransactions) {
            self.log.last_stable_offset()
        } else {
            self.log.high_watermark()
        }
    }

    fn read_limit(&self, ctx: &Context, fetch: &FetchRequest, max_bytes: i64, at_least_one_batch: bool) -> ReadLimit {
        // A server that is past its storage limit gives followers nothing, or their copies would fill its memory.
        // Internal topics are spared, so that groups can still commit.
        let is_paused = follower_id(fetch).is_some() && ctx.host.pauses_replication && !is_internal(&self.name.topic);
        let end_offset = if is_paused { 0 } else { self.readable_end(ctx, fetch) };
        ReadLimit { end_offset, max_bytes: max_bytes.max(0) as u64, at_least_one_batch }
    }

    /// Whether the same fetch can change nothing, and be told nothing, until this log or the metadata changes.
    fn has_no_news(&self, ctx: &Context, fetch: &FetchRequest, cached: &CachedPartition) -> bool {
        let offset = cached.asked.fetch_offset;
        // Each fetch of a follower that is outside the ISR is a chance to join it.
        let is_in_sync = |id| {
            self.leadership().is_some_and(|leadership| leadership.isr.contains(&id))
                && self.follower(id).is_some_and(|follower| follower.end_offset == offset)
        };
        offset >= self.readable_end(ctx, fetch)
            && cached.reported == Some(self.reported_offsets())
            && follower_id(fetch).is_none_or(is_in_sync)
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
        id: PartitionId,
        asked: &FetchPartition,
        follower: Option<NodeId>,
        version: i16,
    ) -> Result<&Replica, KafkaError> {
        let name = self.name_of(id).ok_or(KafkaError::UnknownTopicId)?;
        if follower.is_none() && version >= FETCH_FROM_FOLLOWERS {
            let replica = self.replicas.get(&name).ok_or_else(|| missing_replica_error(&self.image, &name))?;
            return replica.check_epoch(asked.current_leader_epoch).map(|()| replica);
        }
        let replica = self.leader_replica(&name, asked.current_leader_epoch)?;
        // A follower may hear of a reassignment before its leader does.
        if follower.is_some_and(|id| replica.follower(id).is_none()) {
            Err(KafkaError::UnknownLeaderEpoch)
        } else {
            Ok(replica)
        }
    }

    /// Looks at the session's pending partitions. Those with no news are pending no longer.
    pub(super) fn readiness(
        &self,
        ctx: &Context,
        session: &mut FetchSession,
        fetch: &FetchRequest,
        version: i16,
        on_no_news: &mut dyn FnMut(PartitionId),
    ) -> Readiness {
        let (follower, mut available, mut waiting) = (session.follower, 0, Readiness::EmptyAtMaxWait);
        let mut is_urgent = false;
        session.pending.retain(|id| {
            let Some(cached) = session.partitions.get_mut(id) else { return false };
            let asked = &cached.asked;
            // An error, a divergence or another replica to read from is worth telling at once.
            let replica = self.fetched_replica(*id, asked, follower, version).ok().filter(|replica| {
                replica.diverging_epoch(asked) == Ok(None)
                    && self.preferred_read_replica(replica, fetch, asked.fetch_offset).is_none()
            });
            let Some(replica) = replica else {
                is_urgent = true;
                return true;
            };
            if is_incremental(fetch) && replica.has_no_news(ctx, fetch, cached) {
                cached.is_pending = false;
                on_no_news(*id);
                return false;
            }
            let limit = replica.read_limit(ctx, fetch, asked.partition_max_bytes.into(), true);
            match replica.log.locate(ctx.disk, asked.fetch_offset, limit) {
                Ok(None) => {}
                Ok(Some(_)) if self.withholds(replica, follower, ctx.now.calendar) => {
                    waiting = Readiness::NonEmptyAtMaxWait;
                }
                Ok(Some((segment, range))) if segment.next_offset >= limit.end_offset => {
                    available += range.end - range.start;
                }
                // An older segment will not grow, so there is no use in waiting on it.
                _ => is_urgent = true,
            }
            // A new high watermark alone does not end the wait, so a follower learns of it only at `max_wait_ms`.
            if available > 0 || (follower.is_some() && cached.reported != Some(replica.reported_offsets())) {
                waiting = Readiness::NonEmptyAtMaxWait;
            }
            true
        });
        let has_enough = available as i64 >= fetch.min_bytes.into();
        if is_urgent || has_enough || session.partitions.is_empty() { Readiness::Complete } else { waiting }
    }

    /// About how many bytes of records a fetch would get now, without reading them.
    pub(super) fn reply_size(
        &self,
        ctx: &Context,
        session: &FetchSession,
        fetch: &FetchRequest,
        version: i16,
        max_bytes: i64,
    ) -> i64 {
        let mut size = 0;
        for id in &session.pending {
            let asked = &session.partitions[id].asked;
            let Ok(replica) = self.fetched_replica(*id, asked, session.follower, version) else { continue };
            let max_bytes = (max_bytes - size).min(asked.partition_max_bytes.into());
            let limit = replica.read_limit(ctx, fetch, max_bytes, size == 0);
            if let Ok(Some((_, range))) = replica.log.locate(ctx.disk, asked.fetch_offset, limit) {
                size += (range.end - range.start) as i64;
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
    pub(super) fn read(
        &mut self,
        ctx: &mut Context,
        session: &mut FetchSession,
        fetch: &FetchRequest,
        version: i16,
        max_bytes: i64,
    ) -> (FetchResponse, i64) {
        let follower = session.follower;
        let (mut sent, mut throttled_bytes) = (0, 0);
        let crosses_racks = self.crosses_racks(fetch);
        // It gives the offsets that the fetcher will take from the answer.
        let mut read_partition = |id, asked: &FetchPartition, answer: &mut PartitionData| {
            let replica = self.fetched_replica(id, asked, follower, version)?;
            answer.log_start_offset = replica.log.start_offset();
            answer.high_watermark = replica.log.high_watermark();
            answer.last_stable_offset = replica.log.last_stable_offset();
            if let Some((epoch, end)) = replica.diverging_epoch(asked)? {
                answer.diverging_epoch = EpochEndOffset::default().with_epoch(epoch).with_end_offset(end);
                return Ok(None);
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
            Ok(preferred.is_none().then(|| replica.reported_offsets()))
        };
        let (mut response, mut served) = (FetchResponse::default(), Vec::new());
        session.pending.retain(|id| {
            let Some(cached) = session.partitions.get_mut(id) else { return false };
            let mut answer = PartitionData::default().with_partition_index(id.1).with_high_watermark(-1);
            let outcome = read_partition(*id, &cached.asked, &mut answer);
            answer.error_code = code(&outcome);
            let has_records = answer.records.as_ref().is_some_and(|records| !records.is_empty());
            let before = std::mem::replace(&mut cached.reported, outcome.ok().flatten());
            let is_as_before = before.is_some() && before == cached.reported && !has_records;
            if !is_as_before || !is_incremental(fetch) {
                add_answer(&mut response, Uuid::from_u128(id.0), cached, answer);
            }
            served.extend(has_records.then_some(*id));
            !has_records
        });
        // Those that gave records go last next time, or a busy partition could fill every response (KIP-74).
        session.pending.append(&mut served);
        if throttled_bytes > 0 {
            self.quotas[LEADER_SIDE].record(ctx.now.calendar, throttled_bytes);
        }
        (response, sent)
    }
}

fn add_answer(response: &mut FetchResponse, topic_id: Uuid, cached: &CachedPartition, answer: PartitionData) {
    match response.responses.last_mut().filter(|topic| topic.topic_id == topic_id) {
        Some(topic) => topic.partitions.push(answer),
        None => {
            let topic = FetchableTopicResponse::default().with_topic(cached.topic.clone()).with_topic_id(topic_id);
            response.responses.push(topic.with_partitions(vec![answer]));
        }
    }
}
