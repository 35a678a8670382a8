//! Transactions that a log leaves open, and which of them hang: no coordinator will ever send their marker (KIP-664).

use logarium_log::collections::Map;
use logarium_log::units::{Count, Harmless, MINUTE, Span};
use logarium_node::TopicPartition;
use logarium_node::transaction::TransactionMetadata;

use super::Finding;
use super::unseen::Unseen;
use crate::surveyed_transactions::TransactionPart;
use crate::{Inspector, Spot, kind};

/// The default of `transaction.max.timeout.ms`. A coordinator aborts any transaction that it knows of by then.
const MAX_TIMEOUT_MS: i64 = 15 * MINUTE;

/// A transaction that has no marker by the end of its log.
pub(super) struct OpenTransaction {
    /// The one with its first record.
    segment: String,
    whole: TransactionPart,
    /// How much later than its last batch the log's last batch is stamped.
    silent_ms: i64,
}

impl Inspector {
    pub(super) fn open_transactions(&self, log: &[&str]) -> Vec<OpenTransaction> {
        let log_time = log.iter().rev().find_map(|segment| self.survey(segment).last_timestamp).unwrap_or(0);
        let mut open: Map<i64, OpenTransaction> = Map::new();
        for segment in log {
            let transactions = &self.survey(segment).transactions;
            open.retain(|producer_id, _| !transactions.producers_with_marker.contains(producer_id));
            for part in transactions.open.values() {
                let begun = || OpenTransaction {
                    segment: segment.to_string(),
                    whole: TransactionPart { records: 0, ..part.clone() },
                    silent_ms: 0,
                };
                let transaction = open.entry(part.producer_id).or_insert_with(begun);
                transaction.whole.records += part.records;
                transaction.silent_ms = log_time.saturating_sub(part.timestamp);
            }
        }
        open.into_values().collect()
    }

    /// One that hangs is a finding. One that may yet end is only noted.
    pub(super) fn judge_open_transaction(
        &self,
        open: &OpenTransaction,
        paths: &[String],
        unseen: &mut Unseen,
    ) -> Option<Finding> {
        let TransactionPart { producer_id, first, records, .. } = open.whole;
        let first_offset = first.offset;
        let folder = kind::split(kind::split(&open.segment).0.trim_end_matches('/')).1;
        let partition = TopicPartition::parse(folder);
        let about = format!(
            "{}: the transaction of producer id {producer_id}, with {} from offset {first_offset} on, has no marker.",
            open.segment,
            Count(records, "record")
        );
        let at_coordinator = paths.iter().rev().find_map(|path| self.survey(path).coordinated.get(&producer_id));
        let Some(evidence) = evidence_of_hanging(open, at_coordinator.zip(partition.as_ref())) else {
            unseen.note_open_transaction(format!("{about} That is usual for a copy from a running broker."));
            return None;
        };
        let which = match partition {
            Some(name) => format!("--topic {} --partition {}", name.topic, name.partition),
            None => "--topic T --partition P".into(),
        };
        let lines = vec![
            about,
            evidence,
            format!(
                "The last stable offset stays at {first_offset}. No read_committed consumer and no compaction gets past it."
            ),
            format!(
                "If kafka-transactions find-hanging {which} lists it too, end it with kafka-transactions abort {which} --start-offset {first_offset}."
            ),
        ];
        Some(Finding { spot: Spot::at(&open.segment, first.position), lines })
    }
}

/// The coordinator's own log settles the question. Without it, only the timestamps can suggest an answer.
fn evidence_of_hanging(
    open: &OpenTransaction,
    at_coordinator: Option<(&(String, TransactionMetadata), &TopicPartition)>,
) -> Option<String> {
    let Some(((id, known), partition)) = at_coordinator else {
        return (open.silent_ms > MAX_TIMEOUT_MS).then(|| {
            format!(
                "It probably hangs: the log goes on for {} after it, and by default no transaction may last over {}.",
                Span(open.silent_ms),
                Span(MAX_TIMEOUT_MS)
            )
        });
    };
    let gets_marker = known.state.is_unfinished() && known.partitions.contains(partition);
    (!gets_marker).then(|| {
        format!(
            "It hangs, if these files are all of one moment: __transaction_state has {} as {}, with no marker due to {partition}.",
            Harmless(id),
            known.state.name()
        )
    })
}
