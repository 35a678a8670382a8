//! Produce: append, then answer at once (`acks=1`), never (`acks=0`), or when the whole ISR has the batch (`acks=all`).
//! Kafka's counterpart is `DelayedProduce`.

use std::rc::Rc;

use kafka_protocol::messages::produce_response::{PartitionProduceResponse, TopicProduceResponse};
use kafka_protocol::messages::{ProduceRequest, ProduceResponse};
use logarium_log::BatchHeader;

use super::transactional_writes::transactional_batches;
use super::verification::Refusals;
use super::{Broker, leader_replica_mut};
use crate::message::{by_topic, text};
use crate::metadata::{OFFSETS_TOPIC, TRANSACTION_TOPIC};
use crate::{Bug, Caller, Context, Event, KafkaError, Liveness, Observation, Request, TopicPartition};

#[derive(Clone)]
pub(super) struct ParkedProduce {
    caller: Caller,
    arrived: Liveness,
    deadline: Liveness,
    writes: Vec<Write>,
}

#[derive(Clone)]
struct Write {
    name: TopicPartition,
    answer: PartitionProduceResponse,
    /// The leader epoch of the append, and the offset that the high watermark has yet to reach.
    awaiting: Option<(i32, i64)>,
}

impl Broker {
    pub(super) fn on_produce(
        &mut self,
        ctx: &mut Context,
        (caller, shared): (Caller, &Rc<Request>),
        request: &ProduceRequest,
    ) {
        let transactional = transactional_batches(request);
        if transactional.is_empty() {
            self.append_batches(ctx, caller, request, &Refusals::new());
        } else {
            self.on_transactional_produce(ctx, (caller, shared), request, transactional);
        }
    }

    pub(super) fn append_batches(
        &mut self,
        ctx: &mut Context,
        caller: Caller,
        request: &ProduceRequest,
        refusals: &Refusals,
    ) {
        let lack_of_room = (caller.is_real && ctx.host.is_out_of_room).then_some(KafkaError::KafkaStorageError);
        let mut writes = Vec::new();
        for topic in &request.topic_data {
            for data in &topic.partition_data {
                let name = TopicPartition::new(&topic.name, data.index);
                let answer = PartitionProduceResponse::default().with_index(data.index).with_base_offset(-1);
                let refusal =
                    refusals.iter().find(|(refused, _)| *refused == name).map(|(_, error)| *error).or(lack_of_room);
                let mut write = Write { name, answer, awaiting: None };
                let batch = data.records.as_deref().unwrap_or_default();
                if let Some(error) =
                    refusal.or_else(|| self.append(ctx, &caller, &mut write, batch, request.acks).err())
                {
                    write.answer.error_code = error.code();
                }
                writes.push(write);
            }
        }
        if request.acks != 0 {
            self.parked_produces.push(ParkedProduce {
                caller,
                arrived: ctx.now.live,
                deadline: ctx.now.live + request.timeout_ms.into(),
                writes,
            });
        } else if writes.iter().any(|write| write.answer.error_code != 0) {
            // With no response to carry an error, a closed connection is the only hint to refresh metadata.
            ctx.hang_up(caller);
        }
    }

    fn append(
        &mut self,
        ctx: &mut Context,
        caller: &Caller,
        write: &mut Write,
        batch: &[u8],
        acks: i16,
    ) -> Result<(), KafkaError> {
        if !(-1..=1).contains(&acks) {
            return Err(KafkaError::InvalidRequiredAcks);
        }
        if [OFFSETS_TOPIC, TRANSACTION_TOPIC].contains(&&*write.name.topic) {
            return Err(KafkaError::InvalidTopicException);
        }
        let replica = leader_replica_mut(&mut self.replicas, &self.image, &write.name, -1)?;
        if acks == -1 && replica.is_under_min_isr() {
            return Err(KafkaError::NotEnoughReplicas);
        }
        let clock_lag_ms = if caller.is_real { ctx.host.clock_lag_ms } else { 0 };
        let appended = replica.append(ctx, batch, clock_lag_ms)?;
        let (partition, offsets, epoch) =
            (write.name.clone(), appended.base_offset..appended.next_offset, replica.leader_epoch);
        if appended.duplicate {
            ctx.emit(Event::RetryRecognised { partition, offsets });
        } else {
            ctx.meters.bytes_in += replica.scaled(batch.len());
            ctx.emit(Event::Appended { partition: partition.clone(), offsets: offsets.clone() });
            let transaction =
                BatchHeader::read(batch).ok().filter(BatchHeader::is_transactional).map(|header| header.producer);
            let sent = caller.sends.iter().find(|sent| sent.partition == partition).cloned();
            ctx.observe(Observation::Stored {
                partition,
                topic_id: replica.topic_id,
                epoch,
                offsets,
                transaction,
                sent,
            });
        }
        write.answer.base_offset = appended.base_offset;
        write.answer.log_start_offset = replica.log.start_offset();
        if replica.log.config.log_append_time {
            write.answer.log_append_time_ms = appended.max_timestamp;
        }
        write.awaiting = (acks == -1 && !ctx.is_bug_planted(Bug::AcknowledgeBeforeReplication))
            .then_some((epoch, appended.next_offset));
        Ok(())
    }

    /// Whatever the answer, the batch stays in the log, and may yet be committed.
    pub(super) fn replication_outcome(
        &self,
        name: &TopicPartition,
        epoch: i32,
        offset: i64,
    ) -> Option<Result<(), KafkaError>> {
        match self.leader_replica(name, epoch) {
            Err(_) => Some(Err(KafkaError::NotLeaderOrFollower)),
            Ok(replica) if replica.log.high_watermark() < offset => None,
            Ok(replica) if replica.is_under_min_isr() => Some(Err(KafkaError::NotEnoughReplicasAfterAppend)),
            Ok(_) => Some(Ok(())),
        }
    }

    pub(super) fn answer_parked_produces(&mut self, ctx: &mut Context) {
        for mut parked in std::mem::take(&mut self.parked_produces) {
            for write in &mut parked.writes {
                let Some((epoch, offset)) = write.awaiting else { continue };
                let timed_out = || ctx.due(parked.deadline).then_some(Err(KafkaError::RequestTimedOut));
                if let Some(outcome) = self.replication_outcome(&write.name, epoch, offset).or_else(timed_out) {
                    write.awaiting = None;
                    write.answer.error_code = crate::message::code(&outcome);
                }
            }
            if parked.writes.iter().any(|write| write.awaiting.is_some()) {
                // Its connection may hold more batches, which are stored once this request has been answered.
                ctx.busy();
                self.parked_produces.push(parked);
                continue;
            }
            let topics = by_topic(parked.writes.into_iter().map(|write| (write.name.topic, write.answer))).map(
                |(topic, answers)| {
                    TopicProduceResponse::default().with_name(text(&topic)).with_partition_responses(answers)
                },
            );
            ctx.meters.produce_requests += 1;
            ctx.meters.produce_time_ms += ctx.now.live - parked.arrived;
            ctx.reply(parked.caller, ProduceResponse::default().with_responses(topics.collect()));
        }
    }
}
