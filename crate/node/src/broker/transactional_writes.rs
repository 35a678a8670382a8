//! Produce and TxnOffsetCommit inside a transaction, before and after [`super::verification`].

use std::rc::Rc;

use kafka_protocol::messages::{ProduceRequest, TxnOffsetCommitRequest};
use logarium_log::{BatchHeader, ProducerStamp};

use super::verification::{Refusals, TransactionalWrite};
use super::{Broker, Replica, ReplicaRole};
use crate::group::{partition_for_group, refuse};
use crate::transaction::TransactionVersion;
use crate::{Caller, Context, KafkaError, Request, TopicPartition};

/// From these versions on, a client knows TRANSACTION_ABORTABLE. From the next, it speaks transaction version 2.
const ABORTABLE_IN_PRODUCE: i16 = 11;
const ABORTABLE_IN_OFFSET_COMMIT: i16 = 4;

/// Each partition whose batch is transactional, and that batch's producer.
pub(super) fn transactional_batches(request: &ProduceRequest) -> Vec<(TopicPartition, ProducerStamp)> {
    let mut found = Vec::new();
    for topic in &request.topic_data {
        for data in &topic.partition_data {
            let header = BatchHeader::read(data.records.as_deref().unwrap_or_default());
            if let Some(header) = header.ok().filter(BatchHeader::is_transactional) {
                found.push((TopicPartition::new(&topic.name, data.index), header.producer));
            }
        }
    }
    found
}

impl Replica {
    /// A leader takes any sequence number from a producer that it does not know. But if the producer's first batch was
    /// refused while it was being verified, its second must not take its place.
    fn check_first_sequence(&mut self, producer: ProducerStamp, version: TransactionVersion) -> Result<(), KafkaError> {
        let known = self.log.producer(producer.id);
        let ReplicaRole::Leader(leadership) = &mut self.role else { return Ok(()) };
        if known.is_some() {
            leadership.first_sequences.remove(&producer.id);
            return Ok(());
        }
        let first = match version {
            // Each transaction has an epoch of its own, and so starts at 0.
            TransactionVersion::Two => 0,
            TransactionVersion::Original => {
                let lowest = leadership.first_sequences.entry(producer.id).or_insert(producer);
                if producer.epoch > lowest.epoch || producer.base_sequence < lowest.base_sequence {
                    *lowest = producer;
                }
                lowest.base_sequence
            }
        };
        if producer.base_sequence > first { Err(KafkaError::OutOfOrderSequenceNumber) } else { Ok(()) }
    }
}

impl Broker {
    pub(super) fn on_transactional_produce(
        &mut self,
        ctx: &mut Context,
        (caller, shared): (Caller, &Rc<Request>),
        request: &ProduceRequest,
        batches: Vec<(TopicPartition, ProducerStamp)>,
    ) {
        let producer = batches[0].1;
        let has_one_producer =
            batches.iter().all(|(_, other)| (other.id, other.epoch) == (producer.id, producer.epoch));
        let names = batches.into_iter().map(|(name, _)| name);
        let error = match request.transactional_id.clone() {
            None => KafkaError::TransactionalIdAuthorizationFailed,
            Some(_) if !has_one_producer => KafkaError::InvalidProducerIdMapping,
            Some(transactional_id) => {
                let version = TransactionVersion::of_request(caller.version, ABORTABLE_IN_PRODUCE + 1);
                let write = TransactionalWrite { caller, request: shared.clone(), transactional_id, producer, version };
                return self.verify(ctx, write, names.collect());
            }
        };
        self.append_batches(ctx, caller, request, &names.map(|name| (name, error)).collect());
    }

    pub(super) fn on_verified_produce(&mut self, ctx: &mut Context, write: TransactionalWrite, mut refusals: Refusals) {
        let Request::Produce(request) = &*write.request else { return };
        for (_, error) in &mut refusals {
            *error = match *error {
                KafkaError::TransactionAbortable if write.caller.version < ABORTABLE_IN_PRODUCE => {
                    KafkaError::InvalidTxnState
                }
                // A producer expects no coordinator's error from a leader. This one makes every client retry.
                KafkaError::NetworkException | KafkaError::CoordinatorNotAvailable | KafkaError::NotCoordinator => {
                    KafkaError::NotEnoughReplicas
                }
                KafkaError::ConcurrentTransactions if write.version == TransactionVersion::Original => {
                    KafkaError::NotEnoughReplicas
                }
                other => other,
            };
        }
        for (name, producer) in transactional_batches(request) {
            let outcome =
                self.replicas.get_mut(&name).map(|replica| replica.check_first_sequence(producer, write.version));
            if let Some(Err(error)) = outcome {
                refusals.push((name, error));
            }
        }
        self.append_batches(ctx, write.caller, request, &refusals);
    }

    pub(super) fn on_txn_offset_commit(
        &mut self,
        ctx: &mut Context,
        (caller, shared): (Caller, &Rc<Request>),
        request: &TxnOffsetCommitRequest,
    ) {
        // With nothing to write, it must not begin a transaction.
        let mut names = request.topics.iter().flat_map(|topic| {
            topic.partitions.iter().map(|asked| TopicPartition::new(&topic.name, asked.partition_index))
        });
        if names.all(|name| self.image.partition(&name).is_none()) {
            return refuse(ctx, caller, shared, KafkaError::UnknownTopicOrPartition);
        }
        if request.group_id.is_empty() {
            return refuse(ctx, caller, shared, KafkaError::InvalidGroupId);
        }
        let Some(name) = partition_for_group(&self.image, &request.group_id) else {
            return refuse(ctx, caller, shared, KafkaError::NotCoordinator);
        };
        let write = TransactionalWrite {
            version: TransactionVersion::of_request(caller.version, ABORTABLE_IN_OFFSET_COMMIT + 1),
            caller,
            request: shared.clone(),
            transactional_id: request.transactional_id.clone(),
            producer: ProducerStamp { id: request.producer_id.0, epoch: request.producer_epoch, base_sequence: -1 },
        };
        self.verify(ctx, write, vec![name]);
    }

    pub(super) fn on_verified_offset_commit(
        &mut self,
        ctx: &mut Context,
        write: TransactionalWrite,
        refusals: Refusals,
    ) {
        let TransactionalWrite { caller, request, .. } = write;
        let error = match refusals.first().map(|(_, error)| *error) {
            None => return self.on_group_request(ctx, caller, &request),
            Some(KafkaError::TransactionAbortable) if caller.version < ABORTABLE_IN_OFFSET_COMMIT => {
                KafkaError::InvalidTxnState
            }
            Some(KafkaError::NotLeaderOrFollower) => KafkaError::NotCoordinator,
            Some(KafkaError::UnknownTopicOrPartition) => KafkaError::CoordinatorNotAvailable,
            Some(KafkaError::NetworkException) => KafkaError::CoordinatorLoadInProgress,
            Some(other) => other,
        };
        refuse(ctx, caller, &request, error);
    }
}
