//! Following: one fetch at a time to each leader, for all the partitions that it leads.
//! Kafka's counterpart is `ReplicaFetcherThread`.
//!
//! A follower truncates by leader epoch (KIP-101), never to its own high watermark. That high watermark trails the
//! leader's, so truncating to it could drop committed records.

use kafka_protocol::messages::fetch_request::{FetchPartition, ReplicaState};
use kafka_protocol::messages::fetch_response::PartitionData;
use logarium_log::{Arrival, Error, Result, Stamps};

use super::fetch_read::AGED_FROM_TAG;
use super::{Broker, Replica, ReplicaRole};
use crate::message::{check, log_error};
use crate::settings::throttles::FOLLOWER_SIDE;
use crate::{Bug, Context, Event, KafkaError, Lane, Liveness, NodeId, Response};

/// Kafka's `replica.fetch.response.max.bytes`.
const MAX_RESPONSE_BYTES: i32 = 10 << 20;

impl Broker {
    pub(super) fn poll_fetchers(&mut self, ctx: &mut Context) {
        if self.is_throttling(ctx.now.calendar) {
            ctx.busy();
        }
        let throttled_from = self.update_wanted_partitions(ctx);
        let Some(broker_epoch) = self.lifecycle.epoch else { return };
        let settings = &self.settings.broker;
        for (leader, fetcher) in &mut self.fetchers {
            ctx.wake.awaits_fetch |= fetcher.is_outdated();
            if !fetcher.gate.is_open(ctx) {
                continue;
            }
            if fetcher.wants_nothing() {
                if throttled_from.contains(leader) {
                    fetcher.gate.leave(ctx, settings.replica_fetch_backoff_ms.max(1));
                    fetcher.gate.is_open(ctx);
                }
                continue;
            }
            let request = fetcher
                .next_request()
                .with_replica_state(
                    ReplicaState::default().with_replica_id(self.id.into()).with_replica_epoch(broker_epoch),
                )
                .with_max_wait_ms(settings.replica_fetch_wait_max_ms as i32)
                .with_min_bytes(1)
                .with_max_bytes(MAX_RESPONSE_BYTES);
            ctx.send(*leader, Lane::Data, request, settings.replica_socket_timeout_ms);
        }
    }

    /// Tells the fetchers of the replicas that have changed. Returns the leaders of those that a throttle holds back.
    fn update_wanted_partitions(&mut self, ctx: &mut Context) -> Vec<NodeId> {
        if self.stalled != ctx.stalled {
            self.stalled = ctx.stalled.into();
            self.replicas.wake_all();
        }
        let mut throttled_from = Vec::new();
        for replica in self.replicas.tended() {
            let ReplicaRole::Follower { leader: Some(leader), retry_at, .. } = replica.role else { continue };
            let is_due = ctx.reached(retry_at) && !self.stalled.contains(&replica.name);
            let is_throttled = is_due && replica.waits_for_quota(&self.quotas[FOLLOWER_SIDE], ctx.now.calendar);
            throttled_from.extend(is_throttled.then_some(leader));
            let max_bytes = self.settings.broker.replica_fetch_max_bytes;
            let wanted = (is_due && !is_throttled).then(|| replica.next_fetch(max_bytes));
            self.fetchers.entry(leader).or_default().set(replica.id(), wanted);
        }
        throttled_from
    }

    pub(super) fn on_fetch_response(&mut self, ctx: &mut Context, from: NodeId, response: Option<Response>) {
        let backoff_ms = self.settings.broker.replica_fetch_backoff_ms;
        let fetcher = self.fetchers.entry(from).or_default();
        let Some(response) = fetcher.on_response(response) else { return fetcher.gate.leave(ctx, backoff_ms) };
        let mut truncated = false;
        for topic in &response.responses {
            for answer in &topic.partitions {
                let Some(asked) = fetcher.asked.get(&(topic.topic_id.as_u128(), answer.partition_index)) else {
                    continue;
                };
                let replica =
                    self.image.name(topic.topic_id, asked.partition).and_then(|name| self.replicas.get_mut(&name));
                // An answer from an earlier epoch may hold records that the new leader does not have.
                let Some(replica) = replica.filter(|replica| replica.leader_epoch == asked.current_leader_epoch) else {
                    continue;
                };
                // If the log's end has moved since the request, the answer no longer continues this log.
                if replica.log.end_offset() == asked.fetch_offset {
                    replica.on_fetched(ctx, answer, backoff_ms);
                    let bytes = answer.records.as_ref().map_or(0, |records| replica.scaled(records.len()));
                    if replica.is_throttled[FOLLOWER_SIDE] && bytes > 0 {
                        self.quotas[FOLLOWER_SIDE].record(ctx.now.calendar, bytes);
                    }
                    truncated |= replica.log.recovery_point() < replica.checkpointed[1];
                }
            }
        }
        // The checkpointed recovery point is now too high: after a crash, recovery would trust unsynced records.
        if truncated {
            self.checkpoint_soon();
        }
    }
}

impl Replica {
    /// As a follower, it may be left out of a fetch now and be wanted in a later one, with no change to its log.
    pub(super) fn is_held_back(&self, now: Liveness) -> bool {
        matches!(self.role, ReplicaRole::Follower { retry_at, .. } if retry_at > now) || self.is_catching_up_throttled()
    }

    fn next_fetch(&self, max_bytes: i64) -> FetchPartition {
        // Under `scale`, one fetch of the full size would take a whole log past its throttle.
        let max_bytes = if self.is_catching_up_throttled() { max_bytes / self.scaled(1) } else { max_bytes };
        FetchPartition::default()
            .with_partition(self.name.partition)
            .with_current_leader_epoch(self.leader_epoch)
            .with_fetch_offset(self.log.end_offset())
            .with_last_fetched_epoch(self.log.epochs().latest().unwrap_or(-1))
            .with_log_start_offset(self.log.start_offset())
            .with_partition_max_bytes(max_bytes as i32)
    }

    fn on_fetched(&mut self, ctx: &mut Context, answer: &PartitionData, backoff_ms: i64) {
        let applied = match check(answer.error_code) {
            Ok(()) if answer.diverging_epoch.epoch >= 0 => {
                self.truncate(ctx, answer.diverging_epoch.epoch, answer.diverging_epoch.end_offset)
            }
            Ok(()) => self.copy(ctx, answer),
            Err(KafkaError::OffsetOutOfRange) if self.must_start_over(answer.log_start_offset) => {
                self.log.restart_at(ctx.disk, answer.log_start_offset)
            }
            Err(error) => return self.back_off(ctx, error, backoff_ms),
        };
        self.report(ctx);
        match applied {
            Err(Error::DiskFull) => drop(ctx.or_halt(applied)),
            Err(error) => self.back_off(ctx, log_error(error), backoff_ms),
            Ok(()) => {
                if let ReplicaRole::Follower { last_error, .. } = &mut self.role {
                    *last_error = None;
                }
            }
        }
    }

    /// Whether OFFSET_OUT_OF_RANGE calls for emptying the log and fetching from the leader's log start offset.
    fn must_start_over(&self, leaders_start: i64) -> bool {
        let next_records_are_deleted = leaders_start > self.log.end_offset();
        // A log that ends in an epoch above the leader's means that the quorum has lost metadata. Copying again would
        // not help then. In any other case this log is empty, and starts too late.
        let has_unknown_epoch = self.log.epochs().latest() > Some(self.leader_epoch);
        next_records_are_deleted || !has_unknown_epoch
    }

    fn back_off(&mut self, ctx: &mut Context, error: KafkaError, backoff_ms: i64) {
        let ReplicaRole::Follower { retry_at, last_error, .. } = &mut self.role else { return };
        *retry_at = ctx.now.live + backoff_ms;
        let is_new_error = last_error.replace(error) != Some(error);
        // The other errors only mean that the leader or the follower has not read the latest metadata yet.
        if is_new_error && error == KafkaError::CorruptMessage {
            ctx.emit(Event::ReplicationStuck { partition: self.name.clone(), offset: self.log.end_offset() });
        }
    }

    fn copy(&mut self, ctx: &mut Context, answer: &PartitionData) -> Result<()> {
        let before = self.log.end_offset();
        let records = answer.records.as_deref().unwrap_or_default();
        // The leader has deleted every record that this log holds. Raise the start offset before appending, since the
        // leader's log may start in mid-batch, and only an empty log accepts a batch that begins below its end.
        if answer.log_start_offset == before {
            self.log.set_high_watermark(before);
            self.log.advance_start_offset(ctx.disk, before)?;
        }
        let mut arrival = Arrival::from(ctx.now.calendar);
        if let Some(time) = answer.unknown_tagged_fields.get(&AGED_FROM_TAG).and_then(|bytes| bytes.first_chunk()) {
            arrival.stamps = Stamps::AgedFrom(i64::from_be_bytes(*time));
        }
        self.log.append_as_follower(ctx.disk, records, arrival)?;
        if self.log.end_offset() > before {
            ctx.emit(Event::Replicated { partition: self.name.clone(), offsets: before..self.log.end_offset() });
        }
        self.has_lag = self.log.end_offset() < answer.high_watermark;
        self.log.set_high_watermark(answer.high_watermark);
        self.log.advance_start_offset(ctx.disk, answer.log_start_offset)
    }

    /// Drops the records that the leader does not have. The leader's `epoch` ends at `leaders_end`.
    fn truncate(&mut self, ctx: &mut Context, epoch: i32, leaders_end: i64) -> Result<()> {
        assert!(!ctx.is_bug_planted(Bug::PanicOnTruncation), "a planted bug");
        if ctx.is_bug_planted(Bug::SkipTruncation) {
            return self.log.begin_epoch(ctx.disk, self.leader_epoch);
        }
        let offset = match self.log.end_of_epoch(epoch) {
            // This log lacks that epoch, so the logs diverge earlier. The next fetch checks the epoch before (KIP-279).
            Some((found, own_end)) if found != epoch => own_end,
            // One leader wrote the whole epoch, so the logs agree as far as both hold the epoch.
            Some((_, own_end)) => own_end.min(leaders_end),
            None => leaders_end,
        };
        self.log.truncate_to(ctx.disk, offset)
    }
}
