//! Asking the coordinator before a transaction's first write to a partition (KIP-890). Kafka's counterpart is
//! `AddPartitionsToTxnManager`.
//!
//! A batch that the coordinator has not heard of would open a *hanging* transaction: no marker ever comes for it, and
//! the last stable offset stays behind it for good. So the leader has the coordinator add the partition, or, for a
//! producer of the older protocol, confirm that the producer has done so.

use std::rc::Rc;

use kafka_protocol::messages::add_partitions_to_txn_request::{AddPartitionsToTxnTopic, AddPartitionsToTxnTransaction};
use kafka_protocol::messages::{AddPartitionsToTxnRequest, TransactionalId};
use logarium_log::{Marker, ProducerStamp};

use super::Broker;
use crate::message::{by_topic, check, text};
use crate::transaction::{TransactionVersion, partition_for_transaction};
use crate::{Caller, Context, KafkaError, Lane, Liveness, Request, Response, TopicPartition};

const REQUEST_TIMEOUT_MS: i64 = 30_000;
/// The defaults of `add.partitions.to.txn.retry.backoff.ms` and `add.partitions.to.txn.retry.backoff.max.ms`.
const RETRY_BACKOFF_MS: i64 = 20;
const RETRY_FOR_MS: i64 = 100;

/// A Produce or a TxnOffsetCommit, and what the coordinator must be asked about it.
#[derive(Clone)]
pub(super) struct TransactionalWrite {
    pub caller: Caller,
    pub request: Rc<Request>,
    pub transactional_id: TransactionalId,
    pub producer: ProducerStamp,
    pub version: TransactionVersion,
}

#[derive(Clone)]
pub(super) struct ParkedVerification {
    write: TransactionalWrite,
    partitions: Vec<Verification>,
    /// Its AddPartitionsToTxn, until that is answered.
    asked: Option<Rc<Request>>,
    retry_at: Liveness,
    retry_until: Liveness,
}

#[derive(Clone)]
struct Verification {
    name: TopicPartition,
    leader_epoch: i32,
    /// `None` until the coordinator has answered.
    outcome: Option<Result<(), KafkaError>>,
}

/// The partitions that must not be written to, each with its reason.
pub(super) type Refusals = Vec<(TopicPartition, KafkaError)>;

impl ParkedVerification {
    fn unanswered(&mut self) -> impl Iterator<Item = &mut Verification> {
        self.partitions.iter_mut().filter(|partition| partition.outcome.is_none())
    }

    fn request(&mut self) -> Request {
        let names = self.unanswered().map(|Verification { name, .. }| (name.topic.clone(), name.partition));
        let topics = by_topic(names)
            .map(|(topic, list)| AddPartitionsToTxnTopic::default().with_name(text(&topic)).with_partitions(list));
        let transaction = AddPartitionsToTxnTransaction::default()
            .with_topics(topics.collect())
            .with_transactional_id(self.write.transactional_id.clone())
            .with_producer_id(self.write.producer.id.into())
            .with_producer_epoch(self.write.producer.epoch)
            .with_verify_only(self.write.version == TransactionVersion::Original);
        AddPartitionsToTxnRequest::default().with_transactions(vec![transaction]).into()
    }
}

impl Broker {
    /// Parks a write until each of these partitions is known to be in the transaction, or to be refused.
    pub(super) fn verify(&mut self, ctx: &Context, write: TransactionalWrite, names: Vec<TopicPartition>) {
        let must_ask = write.version == TransactionVersion::Two || self.settings.broker.verifies_transactions;
        let partitions = names.into_iter().map(|name| {
            let replica = self.leader_replica(&name, -1);
            let known = replica.ok().and_then(|replica| replica.log.producer(write.producer.id));
            let outcome = match (replica, known) {
                (Err(error), _) => Some(Err(error)),
                (_, Some(known)) if write.producer.epoch < known.epoch => Some(Err(KafkaError::InvalidProducerEpoch)),
                // An earlier batch of this transaction has been verified.
                (_, Some(known)) if write.producer.epoch == known.epoch && known.open_since.is_some() => Some(Ok(())),
                _ => (!must_ask).then_some(Ok(())),
            };
            Verification { leader_epoch: replica.map_or(-1, |replica| replica.leader_epoch), name, outcome }
        });
        let partitions = partitions.collect();
        let (retry_at, retry_until) = (ctx.now.live, ctx.now.live + RETRY_FOR_MS);
        self.parked_verifications.push(ParkedVerification { write, partitions, asked: None, retry_at, retry_until });
    }

    pub(super) fn poll_verifications(&mut self, ctx: &mut Context) {
        for mut parked in std::mem::take(&mut self.parked_verifications) {
            if parked.asked.is_none() && parked.unanswered().next().is_some() && ctx.reached(parked.retry_at) {
                self.ask_coordinator(ctx, &mut parked);
            }
            if parked.unanswered().next().is_some() {
                ctx.busy();
                self.parked_verifications.push(parked);
            } else {
                self.finish_verification(ctx, parked);
            }
        }
    }

    fn ask_coordinator(&self, ctx: &mut Context, parked: &mut ParkedVerification) {
        let name = partition_for_transaction(&self.image, &parked.write.transactional_id);
        match name.and_then(|name| self.image.partition(&name)?.leader) {
            Some(coordinator) => {
                let request = Rc::new(parked.request());
                parked.asked = Some(request.clone());
                ctx.send_shared(coordinator, Lane::Verification, request, REQUEST_TIMEOUT_MS);
            }
            None => parked.unanswered().for_each(|each| each.outcome = Some(Err(KafkaError::CoordinatorNotAvailable))),
        }
    }

    pub(super) fn on_verification_response(&mut self, ctx: &Context, request: &Request, response: Option<Response>) {
        let has_asked =
            |parked: &&mut ParkedVerification| parked.asked.as_deref().is_some_and(|own| std::ptr::eq(own, request));
        let Some(parked) = self.parked_verifications.iter_mut().find(has_asked) else { return };
        parked.asked = None;
        let Some(Response::AddPartitionsToTxn(response)) = response else {
            return parked.unanswered().for_each(|each| each.outcome = Some(Err(KafkaError::NetworkException)));
        };
        // Under version 2 the next transaction often starts before the markers of the last are written.
        let may_retry = parked.write.version == TransactionVersion::Two && ctx.now.live < parked.retry_until;
        parked.retry_at = ctx.now.live + RETRY_BACKOFF_MS;
        for topic in response.results_by_transaction.iter().flat_map(|result| &result.topic_results) {
            for answer in &topic.results_by_partition {
                let outcome = match check(answer.partition_error_code) {
                    Err(KafkaError::ConcurrentTransactions) if may_retry => None,
                    Err(KafkaError::ProducerFenced) => Some(Err(KafkaError::InvalidProducerEpoch)),
                    outcome => Some(outcome),
                };
                let name = TopicPartition::new(&topic.name, answer.partition_index);
                parked.unanswered().filter(|each| each.name == name).for_each(|each| each.outcome = outcome);
            }
        }
    }

    /// A transaction may end between the coordinator's answer and the append, and then that answer no longer holds.
    /// Kafka's counterpart is `VerificationGuard`.
    pub(super) fn void_verifications(&mut self, name: &TopicPartition, marker: Marker) {
        for ParkedVerification { write, partitions, .. } in &mut self.parked_verifications {
            let error = match write.version {
                _ if marker.producer_id != write.producer.id => continue,
                _ if marker.producer_epoch > write.producer.epoch => KafkaError::InvalidProducerEpoch,
                TransactionVersion::Original => KafkaError::InvalidTxnState,
                // Without a higher epoch, it is the marker of the transaction before.
                TransactionVersion::Two => continue,
            };
            partitions.iter_mut().filter(|each| each.name == *name).for_each(|each| each.outcome = Some(Err(error)));
        }
    }

    fn finish_verification(&mut self, ctx: &mut Context, parked: ParkedVerification) {
        let mut refusals = Refusals::new();
        for Verification { name, leader_epoch, outcome } in parked.partitions {
            // As a follower in the meantime, this broker may have copied the marker.
            let has_led_throughout =
                self.leader_replica(&name, leader_epoch).map(drop).map_err(|_| KafkaError::NotLeaderOrFollower);
            if let Err(error) = outcome.unwrap_or(Ok(())).and(has_led_throughout) {
                refusals.push((name, error));
            }
        }
        match *parked.write.request {
            Request::Produce(_) => self.on_verified_produce(ctx, parked.write, refusals),
            _ => self.on_verified_offset_commit(ctx, parked.write, refusals),
        }
    }
}
