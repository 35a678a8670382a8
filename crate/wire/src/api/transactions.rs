//! Talking to a transaction coordinator.

use kafka_protocol::messages::add_partitions_to_txn_request::AddPartitionsToTxnTransaction;
use kafka_protocol::messages::*;
use logarium_node::KafkaError;

use super::distinct::keep_distinct;
use super::{Call, Next, pass, relay};

/// A client knows PRODUCER_FENCED only from `first_version` of a request on (KIP-588).
fn fit_fencing_error(call: &Call, first_version: i16, error_code: &mut i16) {
    if call.header.version < first_version && *error_code == KafkaError::ProducerFenced.code() {
        *error_code = KafkaError::InvalidProducerEpoch.code();
    }
}

pub(super) fn init_producer_id(_: &mut Call, request: InitProducerIdRequest) -> Next {
    relay(request, |call, response| fit_fencing_error(call, 4, &mut response.error_code))
}

/// A client's request is about one transaction. The later form, which brokers send each other, has a list.
pub(super) fn add_partitions(_: &mut Call, request: AddPartitionsToTxnRequest) -> Next {
    let transaction = AddPartitionsToTxnTransaction::default()
        .with_transactional_id(request.v3_and_below_transactional_id)
        .with_producer_id(request.v3_and_below_producer_id)
        .with_producer_epoch(request.v3_and_below_producer_epoch)
        .with_topics(request.v3_and_below_topics);
    relay(AddPartitionsToTxnRequest::default().with_transactions(vec![transaction]), |call, response| {
        let mut topics = response.results_by_transaction.pop().unwrap_or_default().topic_results;
        for answer in topics.iter_mut().flat_map(|topic| &mut topic.results_by_partition) {
            fit_fencing_error(call, 2, &mut answer.partition_error_code);
        }
        response.results_by_topic_v3_and_below = topics;
    })
}

pub(super) fn add_offsets(_: &mut Call, request: AddOffsetsToTxnRequest) -> Next {
    relay(request, |call, response| fit_fencing_error(call, 2, &mut response.error_code))
}

pub(super) fn end(_: &mut Call, request: EndTxnRequest) -> Next {
    relay(request, |call, response| fit_fencing_error(call, 2, &mut response.error_code))
}

/// Each partition is described once, however often it is named.
pub(super) fn describe_producers(_: &mut Call, mut request: DescribeProducersRequest) -> Next {
    let mut seen = std::collections::BTreeSet::new();
    for topic in &mut request.topics {
        topic.partition_indexes.retain(|index| seen.insert((topic.name.clone(), *index)));
    }
    pass(request)
}

pub(super) fn describe(_: &mut Call, mut request: DescribeTransactionsRequest) -> Next {
    keep_distinct(&mut request.transactional_ids, Clone::clone);
    pass(request)
}
