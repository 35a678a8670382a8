//! Sending batches and dealing with the answers. Kafka's counterpart is `Sender`.

use std::rc::Rc;

use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use kafka_protocol::messages::{InitProducerIdRequest, ProduceRequest};
use logarium_log::ProducerStamp;
use logarium_log::collections::Map;

use super::accumulator::PendingBatch;
use super::{Completion, Delivered, Producer};
use crate::message::{by_topic, check, text};
use crate::{Bug, Context, Event, KafkaError, Lane, NodeId, Observation, Outgoing, Output, Response, TopicPartition};

impl Producer {
    pub(super) fn obtain_producer_id(&mut self, ctx: &mut Context) {
        if self.settings.idempotent && self.producer_id.is_none() && self.producer_id_gate.enter(ctx) {
            let request = InitProducerIdRequest::default().with_transactional_id(None);
            ctx.send(self.cluster.any_broker(), Lane::Coordinator, request, self.settings.request_timeout_ms);
        }
    }

    pub(super) fn on_producer_id(&mut self, ctx: &mut Context, from: NodeId, response: Option<Response>) {
        self.producer_id_gate.leave(ctx, self.settings.retry_backoff_ms);
        match response {
            Some(Response::InitProducerId(answer)) => {
                self.producer_id = check(answer.error_code).ok().map(|()| answer.producer_id.0)
            }
            _ => self.cluster.on_failure(from),
        }
    }

    pub(super) fn send_ready_batches(&mut self, ctx: &mut Context) {
        if self.settings.idempotent && self.producer_id.is_none() {
            return;
        }
        // Nothing lingers when the producer is closing, or when the application may be waiting for room.
        let is_urgent = self.is_closing || self.buffered_bytes() >= self.settings.buffer_memory as usize;
        // For each broker: whether any batch has waited long enough, and all the batches that could go along.
        let mut loads: Map<NodeId, (bool, Vec<(TopicPartition, usize)>)> = Map::new();
        for (name, queue) in &self.queues {
            let Some(index) = queue.next_to_send(self.settings.idempotent) else { continue };
            let Some((leader, _)) = self.cluster.leader(name) else { continue };
            let (batch, in_flight) =
                (&queue.batches[index], self.in_flight.get(&leader).map_or(0, |requests| requests.len()));
            if in_flight < self.settings.max_in_flight as usize && ctx.reached(batch.retry_at) {
                let ready = batch.is_full || is_urgent || ctx.reached(batch.created.live + self.settings.linger_ms);
                if !ready {
                    ctx.busy();
                }
                let load = loads.entry(leader).or_default();
                load.0 |= ready;
                load.1.push((name.clone(), index));
            }
        }
        for (leader, (_, batches)) in loads.into_iter().filter(|(_, (ready, _))| *ready) {
            self.send_request(ctx, leader, batches);
        }
    }

    fn send_request(&mut self, ctx: &mut Context, leader: NodeId, batches: Vec<(TopicPartition, usize)>) {
        let (mut sends, mut data) = (Vec::new(), Vec::new());
        for (partition, index) in batches {
            let Some(queue) = self.queues.get_mut(&partition) else { continue };
            let stamp = self
                .producer_id
                .filter(|_| self.settings.idempotent)
                .map_or(ProducerStamp::NONE, |id| queue.stamp(index, id));
            let batch = &mut queue.batches[index];
            batch.in_flight = true;
            batch.attempts += 1;
            let bytes =
                batch.builder.build(if ctx.is_bug_planted(Bug::ForgetSequences) { ProducerStamp::NONE } else { stamp });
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
            self.in_flight.entry(leader).or_default().push_back(keys);
        }
    }

    pub(super) fn on_produce_response(&mut self, ctx: &mut Context, from: NodeId, response: Option<Response>) {
        let keys = self.in_flight.get_mut(&from).and_then(|requests| requests.pop_front()).unwrap_or_default();
        let topics = if let Some(Response::Produce(response)) = response { response.responses } else { Vec::new() };
        if topics.is_empty() {
            self.cluster.on_failure(from);
        }
        let mut answers = topics.iter().flat_map(|topic| &topic.partition_responses);
        for (name, first_id) in keys {
            let answer = answers.next().ok_or(KafkaError::NetworkException);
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
        let Some(queue) = self.queues.get_mut(name) else { return };
        // It may have run out of time while it was in flight.
        let Some(index) = queue.batches.iter().position(|batch| batch.first_id == first_id) else { return };
        queue.batches[index].in_flight = false;
        let error = match outcome {
            Ok(base_offset) => {
                if let Some(batch) = queue.batches.remove(index) {
                    self.succeed(ctx, name, batch, base_offset);
                }
                return;
            }
            Err(error) => error,
        };
        if matches!(error, KafkaError::MessageTooLarge | KafkaError::RecordListTooLarge) && queue.split(index).is_some()
        {
            self.compression_estimates.remove(&name.topic);
            return ctx.emit(Event::BatchSplit { partition: name.clone(), error });
        }
        let batch = &mut queue.batches[index];
        let out_of_order = error == KafkaError::OutOfOrderSequenceNumber;
        if !(error.is_retriable() || out_of_order) || batch.attempts > self.settings.retries {
            return self.give_up(ctx, name, index, error, error.is_retriable().then_some("retries"));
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

    fn give_up(
        &mut self,
        ctx: &mut Context,
        name: &TopicPartition,
        index: usize,
        error: KafkaError,
        limit: Option<&'static str>,
    ) {
        let Some(queue) = self.queues.get_mut(name) else { return };
        let Some(batch) = queue.batches.remove(index) else { return };
        queue.has_gap |= batch.stamp.is_some();
        self.fail(ctx, &name.topic, &batch.callbacks, error, limit);
    }

    /// `delivery.timeout.ms` covers lingering, waiting and all retries (KIP-91).
    pub fn expire_batches(&mut self, ctx: &mut Context) {
        let mut expired = Vec::new();
        for (name, queue) in &self.queues {
            let old = queue
                .batches
                .iter()
                .take_while(|batch| ctx.due_on(batch.created.calendar + self.settings.delivery_timeout_ms));
            // Batches wait behind the first, so its trouble is theirs too.
            let reason = queue
                .batches
                .front()
                .and_then(|batch| batch.last_error)
                .filter(|error| *error == KafkaError::NotEnoughReplicas);
            expired.extend(old.map(|_| (name.clone(), reason.unwrap_or(KafkaError::RequestTimedOut))));
        }
        for (name, error) in expired {
            self.give_up(ctx, &name, 0, error, Some("delivery.timeout.ms"));
        }
    }
}
