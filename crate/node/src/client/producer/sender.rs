//! Sending batches and dealing with the answers. Kafka's counterpart is `Sender`.

use std::rc::Rc;

use kafka_protocol::messages::ProduceRequest;
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use logarium_log::ProducerStamp;
use logarium_log::collections::{Map, Set, sorted_by};
use logarium_log::units::MINUTE;

use super::accumulator::PendingBatch;
use super::connection::Connection;
use super::{Completion, Delivered, FailureCause, Obstacle, Producer, SendFailure};
use crate::message::{by_topic, check, is_retriable, text};
use crate::{Bug, Context, Event, KafkaError, Lane, NodeId, Observation, Outgoing, Output, Response, TopicPartition};

/// An idempotent batch that has been retried for this long is taken to be stuck, however long its delivery timeout is.
const SAME_RETRY_MS: i64 = 5 * MINUTE;

impl Producer {
    /// With `is_urgent`, no batch lingers.
    pub(super) fn send_ready_batches(&mut self, ctx: &mut Context, is_urgent: bool) {
        // For each broker: whether any batch has waited long enough, and all the batches that could go along.
        let mut loads: Map<NodeId, (bool, Vec<(TopicPartition, usize)>)> = Map::new();
        let longest_wait_ms = self.cluster.longest_useful_wait_ms(self.settings.request_timeout_ms);
        self.in_use.retain(|name| !self.queues[name].batches.is_empty());
        for name in self.in_use.iter() {
            let Some(queue) = self.queues.get_mut(name) else { continue };
            let leader = self.cluster.leader(name);
            if let Some((_, route)) = leader.filter(|(_, route)| route.leader_epoch != queue.leader_epoch) {
                queue.leader_epoch = route.leader_epoch;
                queue.progress_at = ctx.now.live;
            }
            // Batches expire by the calendar, so it must not jump while a retry could still save them.
            ctx.waiting_until(queue.progress_at + longest_wait_ms);
            let (Some((leader, _)), Some(index)) = (leader, queue.next_to_send(&self.settings)) else { continue };
            let batch = &queue.batches[index];
            let in_flight = self.connections.get(&leader).map_or(0, Connection::requests_in_flight);
            // A new leader may take what the old one refused, so it is tried without a backoff (KIP-951).
            let is_backing_off = batch.leader_epoch == queue.leader_epoch && !ctx.reached(batch.retry_at);
            if in_flight < self.settings.max_in_flight as usize && !is_backing_off {
                let ready = batch.is_full
                    || is_urgent
                    || batch.attempts > 0
                    || ctx.reached(batch.created.live + self.settings.linger_ms);
                if !ready {
                    ctx.busy();
                    queue.progress_at = batch.created.live + self.settings.linger_ms;
                }
                let load = loads.entry(leader).or_default();
                load.0 |= ready;
                load.1.push((name.clone(), index));
            }
        }
        for (leader, (_, batches)) in loads.into_iter().filter(|(_, (ready, _))| *ready) {
            let timeout_ms = self.settings.request_timeout_ms;
            if self.connection(leader).is_ready() {
                self.send_request(ctx, leader, self.within_request_size(batches));
            } else {
                self.connection(leader).connect(ctx, leader, timeout_ms);
            }
        }
    }

    /// The oldest of these batches that together fit `max.request.size`, and at least one.
    fn within_request_size(&self, mut batches: Vec<(TopicPartition, usize)>) -> Vec<(TopicPartition, usize)> {
        let batch = |(name, index): &(TopicPartition, usize)| &self.queues[name].batches[*index];
        let size = |key: &(TopicPartition, usize)| {
            batch(key).builder.size() as u64 * self.kept_by_compression(&key.0.topic) / 1000
        };
        let limit = self.settings.max_request_size as u64;
        if batches.iter().map(size).sum::<u64>() > limit {
            let (mut total, mut fitting) = (0, Set::default());
            for key in sorted_by(&batches, |key| batch(key).created.live.0) {
                if total > 0 && total + size(key) > limit {
                    break;
                }
                total += size(key).max(1);
                fitting.insert(key.0.clone());
            }
            batches.retain(|(name, _)| fitting.contains(name));
        }
        batches
    }

    fn send_request(&mut self, ctx: &mut Context, leader: NodeId, batches: Vec<(TopicPartition, usize)>) {
        let (mut sends, mut data) = (Vec::new(), Vec::new());
        for (partition, index) in batches {
            let Some(queue) = self.queues.get_mut(&partition) else { continue };
            let stamp = self.producer_id.id.filter(|_| self.settings.idempotent).map_or(ProducerStamp::NONE, |id| {
                queue.stamp(index, id, self.transactions.as_ref().map(|manager| manager.epoch))
            });
            let batch = &mut queue.batches[index];
            batch.close();
            batch.in_flight = true;
            batch.leader_epoch = queue.leader_epoch;
            batch.attempts += 1;
            let bytes = match self.transactions {
                Some(_) => batch.builder.build_transactional(stamp),
                None if ctx.is_bug_planted(Bug::ForgetSequences) => batch.builder.build(ProducerStamp::NONE),
                None => batch.builder.build(stamp),
            };
            // As in Java, the estimate improves slowly and worsens quickly.
            let (estimate, seen) = (
                self.compression_estimates.entry(partition.topic.clone()).or_insert(1000),
                (bytes.len() as u64 * 1000 / batch.builder.size() as u64) as usize,
            );
            *estimate = if seen > *estimate { seen.max(*estimate + 50) } else { seen.max(estimate.saturating_sub(5)) };
            let records = Some(bytes.into());
            data.push((
                partition.topic.clone(),
                PartitionProduceData::default().with_index(partition.partition).with_records(records),
            ));
            sends.push(batch.send_ids(self.sender, partition));
        }
        let topics = by_topic(data)
            .map(|(topic, list)| TopicProduceData::default().with_name(text(&topic)).with_partition_data(list));
        let (acks, timeout_ms) = (self.settings.acks.code(), self.settings.request_timeout_ms);
        let request = ProduceRequest::default()
            .with_transactional_id(self.transactions.as_ref().map(|manager| text(&manager.transactional_id)))
            .with_acks(acks)
            .with_timeout_ms(timeout_ms as i32)
            .with_topic_data(topics.collect());
        let keys: Vec<_> = sends.iter().map(|send| (send.partition.clone(), send.ids.start)).collect();
        ctx.outputs.push(Output::Send(Outgoing {
            to: leader,
            lane: Lane::Data,
            request: Rc::new(request.into()),
            timeout_ms,
            sends,
        }));
        if acks == 0 {
            keys.iter().for_each(|(name, first_id)| self.on_outcome(ctx, name, *first_id, Ok(None)));
        } else {
            self.connection(leader).on_sent(keys, ctx.now.live + timeout_ms);
        }
    }

    pub(super) fn on_produce_response(&mut self, ctx: &mut Context, from: NodeId, response: Option<Response>) {
        let (keys, error_if_unanswered) = self.connection(from).on_request_ended(ctx);
        let topics = if let Some(Response::Produce(response)) = response { response.responses } else { Vec::new() };
        let mut answers = topics.iter().flat_map(|topic| &topic.partition_responses);
        for (name, first_id) in keys {
            let answer = answers.next().ok_or(error_if_unanswered);
            let outcome = answer.and_then(|answer| check(answer.error_code).map(|()| Some(answer.base_offset)));
            self.on_outcome(ctx, &name, first_id, outcome);
        }
    }

    /// A success holds the batch's base offset, except under `acks=0`.
    fn on_outcome(
        &mut self,
        ctx: &mut Context,
        name: &TopicPartition,
        first_id: i64,
        outcome: Result<Option<i64>, KafkaError>,
    ) {
        let batch_size = self.batch_size(&name.topic);
        let Some(queue) = self.queues.get_mut(name) else { return };
        // It may have run out of time while it was in flight.
        let Some(index) = queue.batches.iter().position(|batch| batch.first_id == first_id) else { return };
        queue.batches[index].in_flight = false;
        let error = match outcome {
            Ok(base_offset) => {
                queue.progress_at = ctx.now.live;
                if let Some(batch) = queue.batches.remove(index) {
                    self.succeed(ctx, name, batch, base_offset);
                }
                return;
            }
            Err(error) => error,
        };
        let is_too_large = matches!(error, KafkaError::MessageTooLarge | KafkaError::RecordListTooLarge);
        if is_too_large && queue.split(index, batch_size).is_some() {
            self.compression_estimates.remove(&name.topic);
            return ctx.emit(Event::BatchSplit { partition: name.clone(), error });
        }
        // The leader may have stored it. Then each retry adds a copy or, with idempotence, decides when the batches
        // behind it are stored. No jump may skip that.
        let may_be_stored = matches!(error, KafkaError::RequestTimedOut | KafkaError::NotEnoughReplicasAfterAppend);
        let is_repeating = self.settings.idempotent && ctx.now.live - queue.batches[index].created.live > SAME_RETRY_MS;
        if may_be_stored && !is_repeating {
            queue.progress_at = ctx.now.live;
        }
        let batch = &mut queue.batches[index];
        let out_of_order = error == KafkaError::OutOfOrderSequenceNumber;
        // Only the coordinator can give a transactional producer the new epoch that closes a gap, so it must abort.
        let may_close_gap = out_of_order && (index > 0 || self.transactions.is_none());
        if !is_retriable(error) && !may_close_gap {
            let cause = FailureCause::Refused { batch_bytes: batch.builder.held_bytes() };
            return self.give_up(ctx, name, index, error, cause);
        }
        if batch.attempts > self.settings.retries {
            return self.give_up(ctx, name, index, error, FailureCause::OutOfRetries);
        }
        let backoff = self.settings.retry_backoff_ms << (batch.attempts - 1).min(16);
        batch.retry_at = ctx.now.live + backoff.min(self.settings.retry_backoff_max_ms);
        if batch.last_error.replace(error).is_none() {
            ctx.emit(Event::Retrying { partition: name.clone(), error });
        }
        self.cluster.refresh();
        // Behind a failed batch this error is expected. At the front, it means that the broker expects another sequence number.
        if out_of_order && index == 0 {
            queue.restart_sequence();
        }
    }

    fn succeed(&mut self, ctx: &mut Context, name: &TopicPartition, batch: PendingBatch, base_offset: Option<i64>) {
        let records = i64::from(batch.builder.count());
        let batch_latency_ms = (ctx.now.calendar - batch.created.calendar) * records - batch.arrivals_ms;
        let mut first_offset = base_offset;
        for &(callback, count) in &batch.callbacks {
            let latency_ms = batch_latency_ms * count as i64 / records;
            let delivered = Delivered { partition: name.partition, first_offset, latency_ms };
            self.completions.push(Completion { callback, count, outcome: Ok(delivered) });
            first_offset = first_offset.map(|offset| offset + count as i64);
        }
        if let Some(start) = base_offset {
            let sends = batch.send_ids(self.sender, name.clone());
            ctx.observe(Observation::Acknowledged { sends, by_all_replicas: self.settings.acks.code() == -1 });
            ctx.emit(Event::Acknowledged { partition: name.clone(), offsets: start..start + records });
        }
    }

    pub(super) fn give_up(
        &mut self,
        ctx: &mut Context,
        name: &TopicPartition,
        index: usize,
        error: KafkaError,
        cause: FailureCause,
    ) {
        let Some(queue) = self.queues.get_mut(name) else { return };
        let Some(batch) = queue.batches.remove(index) else { return };
        queue.has_gap |= batch.stamp.is_some() && self.transactions.is_none();
        self.fail(ctx, &batch.callbacks, SendFailure { topic: name.topic.clone(), error, cause });
    }

    /// `delivery.timeout.ms` covers lingering, waiting and all retries (KIP-91). The application is told only that time
    /// ran out, whatever the errors were that the producer retried after.
    pub fn expire_batches(&mut self, ctx: &mut Context) {
        if self.awaits_producer_id() && !self.is_closing {
            return;
        }
        let mut expired = Vec::new();
        for name in self.in_use.iter() {
            let queue = &self.queues[name];
            let is_expired =
                |batch: &&PendingBatch| ctx.due_on(batch.created.calendar + self.settings.delivery_timeout_ms);
            // Batches wait behind the first, so its trouble is theirs too.
            expired.extend(
                queue
                    .batches
                    .iter()
                    .take_while(is_expired)
                    .map(|_| (name.clone(), self.obstacle(name, &queue.batches[0]))),
            );
        }
        for (name, obstacle) in expired {
            self.give_up(ctx, &name, 0, KafkaError::RequestTimedOut, FailureCause::Expired(obstacle));
        }
    }

    /// What holds up a batch that has stopped lingering.
    pub fn obstacle(&self, name: &TopicPartition, batch: &PendingBatch) -> Obstacle {
        let leader = self.cluster.route(name).and_then(|route| route.leader);
        match (leader, batch.last_error) {
            // It may have come too late.
            _ if self.awaits_producer_id()
                || self.producer_id.obtained_at >= batch.created.calendar + self.settings.delivery_timeout_ms =>
            {
                Obstacle::NoProducerId
            }
            (None, _) => Obstacle::NoLeader,
            (Some(leader), _) if !self.connections.get(&leader).is_some_and(Connection::is_ready) => {
                Obstacle::NoConnection
            }
            (_, Some(error)) => Obstacle::Error(error),
            (_, None) => Obstacle::NoAnswer,
        }
    }
}
