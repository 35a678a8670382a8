//! What becomes of a partition's transactional records, and of records that a processor wrote. Its types are part of a
//! stored format: see docs/storage.md.
//!
//! The ledger goes by the batches and markers that leaders have stored, and by the high watermark. It reads neither a
//! broker's last stable offset nor its `.txnindex`, so it can tell when those are wrong.

use std::ops::Range;

use logarium_log::TransactionResult;
use logarium_log::collections::sorted_by;
use logarium_node::Source;

use super::RangeSet;

/// A batch or a marker.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub offsets: Range<i64>,
    pub leader_epoch: i32,
    /// The producer's id and epoch, if it is transactional.
    pub producer: Option<(i64, i16)>,
    /// Only a marker has one.
    pub result: Option<TransactionResult>,
    pub sources: Vec<Source>,
}

impl Write {
    fn producer_id(&self) -> Option<i64> {
        self.producer.map(|(id, _)| id)
    }
}

/// A batch whose fate is final, and the marker that decided it if it is transactional.
pub(super) struct Settled {
    pub batch: Write,
    pub marker: Option<Write>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PartitionTransactions {
    /// Above the high watermark, in order. A new leader may lack them.
    pub unreplicated: Vec<Write>,
    /// Above the high watermark, and not in the leader's log. A former leader has them, and may be elected again.
    pub stray: Vec<Write>,
    /// Batches below the high watermark, whose marker is not.
    pub open: Vec<Write>,
    /// The offsets of markers and of aborted records.
    pub hidden: RangeSet,
}

impl PartitionTransactions {
    pub(super) fn on_written(&mut self, write: Write, leader_epoch: i32) {
        if write.leader_epoch == leader_epoch { self.unreplicated.push(write) } else { self.stray.push(write) }
    }

    pub(super) fn on_new_leader(&mut self, is_in_its_log: impl Fn(&Write) -> bool) {
        self.stray.append(&mut self.unreplicated);
        self.unreplicated =
            sorted_by(self.stray.extract_if(.., |write| is_in_its_log(write)), |write| write.offsets.start);
    }

    pub(super) fn on_high_watermark(&mut self, high_watermark: i64) -> Vec<Settled> {
        self.stray.retain(|write| write.offsets.start >= high_watermark);
        let mut settled = Vec::new();
        let replicated = self.unreplicated.partition_point(|write| write.offsets.end <= high_watermark);
        for write in self.unreplicated.drain(..replicated) {
            match (write.producer, write.result) {
                (None, _) => settled.push(Settled { batch: write, marker: None }),
                (Some(_), None) => self.open.push(write),
                (Some(_), Some(result)) => {
                    self.hidden.insert(write.offsets.clone());
                    for batch in self.open.extract_if(.., |open| open.producer_id() == write.producer_id()) {
                        if result == TransactionResult::Abort {
                            self.hidden.insert(batch.offsets.clone());
                        }
                        settled.push(Settled { batch, marker: Some(write.clone()) });
                    }
                }
            }
        }
        settled
    }

    /// How many of these offsets are in open batches whose marker says this. A marker counts before it is replicated,
    /// since the coordinator has committed its decision by then.
    fn count_open(&self, offsets: &Range<i64>, is_counted: fn(Option<TransactionResult>) -> bool) -> i64 {
        let decision = |open: &Write| {
            let mut of_producer = self.unreplicated.iter().filter(|write| write.producer_id() == open.producer_id());
            of_producer.find_map(|write| write.result)
        };
        let overlap = |open: &Write| (open.offsets.end.min(offsets.end) - open.offsets.start.max(offsets.start)).max(0);
        self.open.iter().filter(|open| overlap(open) > 0 && is_counted(decision(open))).map(overlap).sum()
    }

    /// How many of these offsets no `read_committed` consumer may be given.
    pub(super) fn count_unreadable(&self, offsets: &Range<i64>) -> i64 {
        self.hidden.overlap(offsets) + self.count_open(offsets, |decision| decision != Some(TransactionResult::Commit))
    }

    /// How many of these offsets a consumer is right to pass over.
    pub(super) fn count_hidden(&self, offsets: &Range<i64>) -> i64 {
        // A leader that has been replaced, and has not heard so, may move its high watermark past a marker.
        let is_marker_among_them = |write: &&Write| write.result.is_some() && offsets.contains(&write.offsets.start);
        let newest_markers = self.unreplicated.iter().filter(is_marker_among_them).count() as i64;
        let being_aborted = self.count_open(offsets, |decision| decision == Some(TransactionResult::Abort));
        self.hidden.overlap(offsets) + newest_markers + being_aborted
    }
}

/// What the transactions and processors of all partitions have come to.
#[derive(Clone, Debug, Default)]
pub(crate) struct TransactionTotals {
    pub aborted: i64,
    pub reprocessed: i64,
    pub reprocessed_despite_transactions: i64,
    pub torn: i64,
    pub read_uncommitted: i64,
    pub filtered_wrongly: i64,
}

/// How a producer's latest transaction ended, by the first word of it that the ledger had.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Verdict {
    pub producer_epoch: i16,
    pub result: TransactionResult,
}

impl super::Ledger {
    /// A simulated producer has an epoch for each transaction. Every partition, and what the producer is told, must
    /// agree on how that one ended.
    pub(super) fn on_verdict(&mut self, producer_id: i64, verdict: Verdict) {
        let first = self.verdicts.entry(producer_id).or_insert(verdict);
        if first.producer_epoch < verdict.producer_epoch {
            *first = verdict;
        }
        let contradicts = first.producer_epoch == verdict.producer_epoch && first.result != verdict.result;
        self.transactions.torn += i64::from(contradicts);
    }

    pub(super) fn on_settled(&mut self, Settled { batch, marker }: Settled) {
        let result = marker.as_ref().and_then(|marker| marker.result);
        if let (Some((producer_id, producer_epoch)), Some(result)) = (batch.producer, result) {
            self.on_verdict(producer_id, Verdict { producer_epoch, result });
            // Any other marker belongs to another transaction.
            let own_marker = (producer_id, producer_epoch.saturating_add(1));
            self.transactions.torn += i64::from(marker.and_then(|marker| marker.producer) != Some(own_marker));
        }
        if result == Some(TransactionResult::Abort) {
            self.transactions.aborted += batch.offsets.end - batch.offsets.start;
            return;
        }
        for Source { group, partition, offsets } in batch.sources {
            let reader = self.partition(&partition).readers.entry(super::group_reader(&group)).or_default();
            let repeated = reader.written_on.insert(offsets);
            self.transactions.reprocessed += repeated;
            self.transactions.reprocessed_despite_transactions += if result.is_some() { repeated } else { 0 };
        }
    }
}
