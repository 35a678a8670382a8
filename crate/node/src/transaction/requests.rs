//! The four requests that change a transactional id: InitProducerId, AddPartitionsToTxn, AddOffsetsToTxn and EndTxn.

use kafka_protocol::messages::add_partitions_to_txn_request::AddPartitionsToTxnTransaction;
use kafka_protocol::messages::add_partitions_to_txn_response::{
    AddPartitionsToTxnPartitionResult, AddPartitionsToTxnResult, AddPartitionsToTxnTopicResult,
};
use kafka_protocol::messages::*;
use logarium_log::TransactionResult;

use super::metadata::{Ending, NO_EPOCH, NO_PRODUCER_ID, NewProducerId};
use super::shard::decide;
use super::{
    TransactionCoordinator, TransactionMetadata, TransactionShard, TransactionState, TransactionVersion, records,
};
use crate::coordinator::{Operation, PartitionWriter, index_for_key};
use crate::event::DecisionCause;
use crate::group::partition_for_group;
use crate::message::code;
use crate::metadata::{Image, OFFSETS_TOPIC, is_internal};
use crate::{Caller, Context, Event, KafkaError, Request, Response, TopicPartition};

/// From these versions on, each request belongs to transaction version 2. Only brokers send such an AddPartitionsToTxn.
const ADD_PARTITIONS_OF_VERSION_TWO: i16 = 4;
const END_TXN_OF_VERSION_TWO: i16 = 5;

/// The one transactional id that a request for the coordinator is about.
pub(crate) fn transactional_id(request: &Request) -> Option<&str> {
    Some(match request {
        Request::InitProducerId(request) => request.transactional_id.as_ref()?,
        Request::AddPartitionsToTxn(request) => &request.transactions.first()?.transactional_id,
        Request::AddOffsetsToTxn(request) => &request.transactional_id,
        Request::EndTxn(request) => &request.transactional_id,
        _ => return None,
    })
}

impl TransactionCoordinator {
    /// `partition` is that of the request's transactional id, if this broker has a replica of it.
    pub(crate) fn on_request(
        &mut self,
        ctx: &mut Context,
        partition: Option<&mut dyn PartitionWriter>,
        mut operation: Operation,
        (caller, request): (Caller, &Request),
        new_producer_id: NewProducerId,
    ) {
        let id = transactional_id(request).unwrap_or_default();
        if let Err(error) = validate(id, request, &operation) {
            return ctx.reply(caller, refusal(request, error));
        }
        if let Request::AddPartitionsToTxn(add) = request
            && let Some(response) = refuse_wrong_partitions(&add.transactions[0], caller.version, operation.image)
        {
            return ctx.reply(caller, response);
        }
        let Some(partition) = partition else { return ctx.reply(caller, refusal(request, KafkaError::NotCoordinator)) };
        let only_verifies = matches!(request, Request::AddPartitionsToTxn(add) if add.transactions[0].verify_only);
        let loaded = match self.ready(partition, !only_verifies) {
            Ok(loaded) => loaded,
            Err(error) => return ctx.reply(caller, refusal(request, error)),
        };
        let outcome = loaded.shard.handle(ctx, &mut operation, id, (&caller, request), new_producer_id);
        // Even a refusal waits, since it may rest on a change that is not committed yet.
        operation.reply_after_commit(caller, outcome.unwrap_or_else(|error| refusal(request, error)));
        loaded.finish(ctx, partition, operation).ok();
    }
}

/// What any broker can refuse, coordinator or not.
fn validate(id: &str, request: &Request, operation: &Operation) -> Result<(), KafkaError> {
    if id.is_empty() {
        return Err(KafkaError::InvalidRequest);
    }
    let Request::InitProducerId(init) = request else { return Ok(()) };
    if (init.producer_id.0 == NO_PRODUCER_ID) != (init.producer_epoch == NO_EPOCH) {
        return Err(KafkaError::InvalidRequest);
    }
    let allowed_ms = 1..=operation.settings.transaction_max_timeout_ms;
    if allowed_ms.contains(&init.transaction_timeout_ms.into()) {
        Ok(())
    } else {
        Err(KafkaError::InvalidTransactionTimeout)
    }
}

/// The offsets topic may not exist yet. It is created when the producer goes on to look for the group's coordinator.
fn offsets_partition(operation: &Operation, group: &str) -> TopicPartition {
    partition_for_group(operation.image, group).unwrap_or_else(|| {
        TopicPartition::new(OFFSETS_TOPIC, index_for_key(group, operation.settings.offsets_partitions as i32))
    })
}

fn partitions_of(asked: &AddPartitionsToTxnTransaction) -> Vec<TopicPartition> {
    let mut names = Vec::new();
    for topic in &asked.topics {
        names.extend(topic.partitions.iter().map(|partition| TopicPartition::new(&topic.name, *partition)));
    }
    names
}

/// One partition that cannot be added keeps all the others out.
fn refuse_wrong_partitions(asked: &AddPartitionsToTxnTransaction, version: i16, image: &Image) -> Option<Response> {
    let is_from_client = version < ADD_PARTITIONS_OF_VERSION_TWO;
    let error_of = |name: &TopicPartition| {
        if is_from_client && is_internal(&name.topic) {
            Some(KafkaError::TopicAuthorizationFailed)
        } else {
            image.partition(name).is_none().then_some(KafkaError::UnknownTopicOrPartition)
        }
    };
    let outcome = |name: &TopicPartition| Err(error_of(name).unwrap_or(KafkaError::OperationNotAttempted));
    partitions_of(asked).iter().any(|name| error_of(name).is_some()).then(|| add_partitions_response(asked, &outcome))
}

impl TransactionShard {
    fn handle(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        id: &str,
        (caller, request): (&Caller, &Request),
        new_producer_id: NewProducerId,
    ) -> Result<Response, KafkaError> {
        match request {
            Request::InitProducerId(init) => self.init_producer_id(ctx, operation, id, init, new_producer_id),
            Request::AddPartitionsToTxn(add) => {
                let version = TransactionVersion::of_request(caller.version, ADD_PARTITIONS_OF_VERSION_TWO);
                self.add_or_verify(ctx, operation, &add.transactions[0], version)
            }
            // A group's offsets are records like any others, in its partition of `__consumer_offsets`.
            Request::AddOffsetsToTxn(add) => {
                let name = offsets_partition(operation, &add.group_id);
                let producer = (add.producer_id.0, add.producer_epoch);
                self.add_partitions(ctx, operation, id, producer, &[name], TransactionVersion::Original)?;
                Ok(AddOffsetsToTxnResponse::default().into())
            }
            Request::EndTxn(end) => {
                let version = TransactionVersion::of_request(caller.version, END_TXN_OF_VERSION_TWO);
                self.end(ctx, operation, end, version, new_producer_id)
            }
            _ => Err(KafkaError::InvalidRequest),
        }
    }

    fn known(&mut self, id: &str) -> Result<&mut TransactionMetadata, KafkaError> {
        self.transactions.get_mut(id).ok_or(KafkaError::InvalidProducerIdMapping)
    }

    fn init_producer_id(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        id: &str,
        request: &InitProducerIdRequest,
        new_producer_id: NewProducerId,
    ) -> Result<Response, KafkaError> {
        if !self.transactions.contains_key(id) {
            self.transactions.insert(id.into(), TransactionMetadata::new(new_producer_id()?));
        }
        let metadata = self.known(id)?;
        metadata.check_not_completing()?;
        let own = Some((request.producer_id.0, request.producer_epoch)).filter(|(id, _)| *id != NO_PRODUCER_ID);
        if own.is_some_and(|own| !metadata.knows_producer(own)) {
            return Err(KafkaError::ProducerFenced);
        }
        // What the producer before has left open is aborted. The new one asks again until the markers are written.
        if metadata.state == TransactionState::Ongoing {
            let (result, version) = (TransactionResult::Abort, TransactionVersion::Two);
            decide(ctx, operation, (id, metadata), result, version, DecisionCause::Fenced);
            return Err(KafkaError::ConcurrentTransactions);
        }
        let own_epoch = own.map(|(_, epoch)| epoch);
        metadata.bump_epoch(own_epoch, request.transaction_timeout_ms, ctx.now.calendar, new_producer_id)?;
        operation.records.push(records::record(id, Some(metadata)));
        let TransactionMetadata { producer_id, epoch, .. } = *metadata;
        ctx.emit(Event::ProducerInitialized { transactional_id: id.into(), producer_id, epoch });
        Ok(InitProducerIdResponse::default().with_producer_id(producer_id.into()).with_producer_epoch(epoch).into())
    }

    fn add_or_verify(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        asked: &AddPartitionsToTxnTransaction,
        version: TransactionVersion,
    ) -> Result<Response, KafkaError> {
        let names = partitions_of(asked);
        let (id, producer) = (&asked.transactional_id, (asked.producer_id.0, asked.producer_epoch));
        if !asked.verify_only {
            self.add_partitions(ctx, operation, id, producer, &names, version)?;
        }
        let metadata = self.known(id)?;
        metadata.check_writer(asked.producer_id.0, asked.producer_epoch)?;
        Ok(add_partitions_response(asked, &|name| {
            if metadata.partitions.contains(name) { Ok(()) } else { Err(KafkaError::TransactionAbortable) }
        }))
    }

    /// The coordinator must know every partition before that has any record, or it would never send it a marker.
    fn add_partitions(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        id: &str,
        (producer_id, epoch): (i64, i16),
        names: &[TopicPartition],
        version: TransactionVersion,
    ) -> Result<(), KafkaError> {
        let metadata = self.known(id)?;
        metadata.check_not_completing()?;
        metadata.check_writer(producer_id, epoch)?;
        let added: Vec<_> = names.iter().filter(|name| !metadata.partitions.contains(name)).cloned().collect();
        if added.is_empty() && metadata.state == TransactionState::Ongoing {
            return Ok(());
        }
        metadata.add_partitions(&added, version, ctx.now.calendar);
        operation.records.push(records::record(id, Some(metadata)));
        for partition in added {
            ctx.emit(Event::AddedToTransaction { transactional_id: id.into(), partition });
        }
        Ok(())
    }

    /// The producer is answered after the first phase. Its records become visible only with the markers.
    fn end(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        request: &EndTxnRequest,
        version: TransactionVersion,
        new_producer_id: NewProducerId,
    ) -> Result<Response, KafkaError> {
        let id = &request.transactional_id;
        let metadata = self.known(id)?;
        let result = TransactionResult::from_committed(request.committed);
        if let Ending::Decide = metadata.check_end((request.producer_id.0, request.producer_epoch), result, version)? {
            if version == TransactionVersion::Two && metadata.has_run_out_of_epochs() {
                metadata.next_producer_id = new_producer_id()?;
            }
            decide(ctx, operation, (id, metadata), result, version, DecisionCause::ProducerAsked);
        }
        let (producer_id, epoch) = metadata.next_identity();
        Ok(EndTxnResponse::default().with_producer_id(producer_id.into()).with_producer_epoch(epoch).into())
    }
}

fn add_partitions_response(
    asked: &AddPartitionsToTxnTransaction,
    outcome: &dyn Fn(&TopicPartition) -> Result<(), KafkaError>,
) -> Response {
    let topics = asked.topics.iter().map(|topic| {
        let partitions = topic.partitions.iter().map(|partition| {
            AddPartitionsToTxnPartitionResult::default()
                .with_partition_index(*partition)
                .with_partition_error_code(code(&outcome(&TopicPartition::new(&topic.name, *partition))))
        });
        AddPartitionsToTxnTopicResult::default()
            .with_name(topic.name.clone())
            .with_results_by_partition(partitions.collect())
    });
    let result = AddPartitionsToTxnResult::default()
        .with_transactional_id(asked.transactional_id.clone())
        .with_topic_results(topics.collect());
    AddPartitionsToTxnResponse::default().with_results_by_transaction(vec![result]).into()
}

fn refusal(request: &Request, error: KafkaError) -> Response {
    let response = match request {
        Request::InitProducerId(_) => InitProducerIdResponse::default().into(),
        Request::AddPartitionsToTxn(add) => add_partitions_response(&add.transactions[0], &|_| Ok(())),
        Request::AddOffsetsToTxn(_) => AddOffsetsToTxnResponse::default().into(),
        _ => EndTxnResponse::default().into(),
    };
    with_error(response, error)
}

pub(super) fn with_error(mut response: Response, error: KafkaError) -> Response {
    let code = error.code();
    match &mut response {
        Response::InitProducerId(response) => {
            *response = InitProducerIdResponse::default().with_error_code(code).with_producer_epoch(NO_EPOCH);
        }
        Response::AddOffsetsToTxn(response) => response.error_code = code,
        Response::EndTxn(response) => *response = EndTxnResponse::default().with_error_code(code),
        Response::AddPartitionsToTxn(response) => {
            let topics = response.results_by_transaction.iter_mut().flat_map(|result| &mut result.topic_results);
            for answer in topics.flat_map(|topic| &mut topic.results_by_partition) {
                answer.partition_error_code = code;
            }
        }
        _ => {}
    }
    response
}
