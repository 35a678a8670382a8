//! The fields of what producers and brokers ask about transactions, and of the answers.

use logarium_log::TransactionResult;
use logarium_node::{Request, Response};

use super::{Fields, admin};

impl Fields<'_> {
    #[inline(never)]
    pub(super) fn producer(&mut self, id: i64, epoch: i16) {
        self.add("producer_id", &id);
        self.add("producer_epoch", &epoch);
    }
}

pub(super) fn add_request_fields(out: &mut Fields, request: &Request) {
    match request {
        Request::InitProducerId(init) => {
            if let Some(id) = &init.transactional_id {
                out.add("transactional_id", &id.as_str());
                numbers!(out, init => transaction_timeout_ms);
            }
            out.producer(init.producer_id.0, init.producer_epoch);
        }
        Request::AddPartitionsToTxn(add) => {
            for transaction in &add.transactions {
                texts!(out, transaction => transactional_id);
                out.producer(transaction.producer_id.0, transaction.producer_epoch);
                out.add("verify_only", &transaction.verify_only);
                for topic in &transaction.topics {
                    topic.partitions.iter().for_each(|index| out.partition(&topic.name, *index));
                }
            }
        }
        Request::TxnOffsetCommit(commit) => {
            texts!(out, commit => transactional_id, group_id, member_id);
            numbers!(out, commit => generation_id);
            out.producer(commit.producer_id.0, commit.producer_epoch);
            for topic in &commit.topics {
                for asked in &topic.partitions {
                    out.partition(&topic.name, asked.partition_index);
                    numbers!(out, asked => committed_offset);
                }
            }
        }
        Request::EndTxn(end) => {
            texts!(out, end => transactional_id);
            out.producer(end.producer_id.0, end.producer_epoch);
            out.add("committed", &end.committed);
        }
        Request::WriteTxnMarkers(write) => {
            for marker in &write.markers {
                out.producer(marker.producer_id.0, marker.producer_epoch);
                out.add("transaction_result", &TransactionResult::from_committed(marker.transaction_result).name());
                numbers!(out, marker => coordinator_epoch);
                for topic in &marker.topics {
                    topic.partition_indexes.iter().for_each(|index| out.partition(&topic.name, *index));
                }
            }
        }
        other => admin::add_request_fields(out, other),
    }
}

pub(super) fn add_response_fields(out: &mut Fields, response: &Response) {
    match response {
        Response::AddPartitionsToTxn(add) => {
            for topic in add.results_by_transaction.iter().flat_map(|result| &result.topic_results) {
                for answer in &topic.results_by_partition {
                    out.partition(&topic.name, answer.partition_index);
                    out.error(answer.partition_error_code);
                }
            }
        }
        Response::TxnOffsetCommit(commit) => {
            for topic in &commit.topics {
                for answer in &topic.partitions {
                    out.partition(&topic.name, answer.partition_index);
                    out.error(answer.error_code);
                }
            }
        }
        Response::EndTxn(end) => {
            out.error(end.error_code);
            out.producer(end.producer_id.0, end.producer_epoch);
        }
        Response::WriteTxnMarkers(write) => {
            for topic in write.markers.iter().flat_map(|marker| &marker.topics) {
                for answer in &topic.partitions {
                    out.partition(&topic.name, answer.partition_index);
                    out.error(answer.error_code);
                }
            }
        }
        other => admin::add_response_fields(out, other),
    }
}
