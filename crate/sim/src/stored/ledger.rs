//! The ledger, as the manifest has it. This is a stored format: see docs/storage.md.

use std::ops::Range;
use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_node::TopicPartition;
use serde::{Deserialize, Serialize};

use super::clients::TransactionResult;
use super::form::{Form, stored_enum, stored_struct};
use crate::ledger::{self, first_cause, partition, ranges, run, runs, transactions};

#[derive(Serialize, Deserialize)]
pub(crate) struct Ledger {
    partitions: Map<TopicPartition, PartitionLedger>,
    #[serde(default, skip_serializing_if = "is_default")]
    transactions: TransactionTotals,
    /// Each with its producer id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    verdicts: Vec<(i64, Verdict)>,
    /// The numbers of the files that hold a partition's runs before those in `present`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub run_files: Vec<(TopicPartition, Range<i64>)>,
}

impl Form for Ledger {
    type Live = ledger::Ledger;
    fn of(live: &ledger::Ledger) -> Self {
        Self {
            partitions: live
                .partitions
                .iter()
                .map(|(name, ledger)| (name.clone(), PartitionLedger::of(ledger)))
                .collect(),
            transactions: Form::of(&live.transactions),
            verdicts: live.verdicts.iter().map(|(id, verdict)| (*id, Form::of(verdict))).collect(),
            run_files: Vec::new(),
        }
    }
    fn into_live(self) -> ledger::Ledger {
        let partitions = self.partitions.into_iter().map(|(name, ledger)| (name, Rc::new(ledger.into_live())));
        ledger::Ledger {
            partitions: partitions.collect(),
            transactions: self.transactions.into_live(),
            verdicts: self.verdicts.into_live().into_iter().collect(),
        }
    }
}

stored_struct! {
    PartitionLedger for partition::PartitionLedger {
        last_election: Option<Cause>,
        topic_ids: Vec<[u8; 16]>,
        leader_epoch: i32,
        compacted_to: i64,
        deleted_to: i64,
        present: LatestRuns,
        retired: Stored,
        gone: Vec<(Run, Option<Cause>)>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        shortenings: Vec<Shortening>,
        acked: Map<u64, RangeSet>,
        acked_by_all: Map<u64, RangeSet>,
        readers: Map<String, Reader>,
        earlier_redelivered: i64,
        earlier_skipped: i64,
        #[serde(default, skip_serializing_if = "PartitionTransactions::is_empty")]
        transactions: PartitionTransactions,
    }
}

stored_struct! {
    #[derive(Default)]
    PartitionTransactions for transactions::PartitionTransactions {
        unreplicated: Vec<Write>,
        #[serde(default)]
        stray: Vec<Write>,
        open: Vec<Write>,
        hidden: RangeSet,
    }
}

impl PartitionTransactions {
    fn is_empty(&self) -> bool {
        [&self.unreplicated, &self.stray, &self.open].iter().all(|writes| writes.is_empty()) && is_default(&self.hidden)
    }
}

stored_struct! {
    Write for transactions::Write {
        offsets: Range<i64>,
        leader_epoch: i32,
        producer: Option<(i64, i16)>,
        result: Option<TransactionResult>,
        sources: Vec<Source>,
    }
}

stored_struct! { Source for logarium_node::Source { group: Rc<str>, partition: TopicPartition, offsets: Range<i64> } }

stored_struct! { Verdict for transactions::Verdict { producer_epoch: i16, result: TransactionResult } }

stored_struct! {
    #[derive(Default, PartialEq)]
    TransactionTotals for transactions::TransactionTotals {
        aborted: i64,
        reprocessed: i64,
        reprocessed_despite_transactions: i64,
        torn: i64,
        read_uncommitted: i64,
        filtered_wrongly: i64,
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

stored_struct! {
    Shortening for first_cause::Shortening { node: Rc<str>, offsets: Range<i64>, leader_epoch: i32, mishap: Mishap }
}

stored_enum! { Mishap for ledger::Mishap { PowerLoss, Damage, Wipe } }

stored_struct! { Cause for partition::Cause { event: u64, at: i64, text: Rc<str> } }

stored_struct! {
    Stored for partition::Stored { ids: Map<u64, RangeSet>, duplicated: i64, reordered: i64, despite_idempotence: i64 }
}

stored_struct! {
    Reader for partition::Reader {
        received: RangeSet,
        span: Option<Range<i64>>,
        redelivered: i64,
        #[serde(default, skip_serializing_if = "is_default")]
        written_on: RangeSet,
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct RangeSet(Vec<(i64, i64)>);

impl Form for RangeSet {
    type Live = ranges::RangeSet;
    fn of(live: &ranges::RangeSet) -> Self {
        Self(live.0.clone())
    }
    fn into_live(self) -> ranges::RangeSet {
        ranges::RangeSet(self.0)
    }
}

/// Producers that take turns leave a run for each batch, so it is stored without the fields' names.
#[derive(Serialize, Deserialize)]
pub(super) struct Run(u64, bool, i64, i32, i64, i64);

impl Form for Run {
    type Live = run::Run;
    fn of(run: &run::Run) -> Self {
        Self(run.sender, run.is_idempotent, run.first_id, run.epoch, run.offset, run.count)
    }
    fn into_live(self) -> run::Run {
        let Self(sender, is_idempotent, first_id, epoch, offset, count) = self;
        run::Run { sender, is_idempotent, first_id, epoch, offset, count }
    }
}

/// The last block of a partition's runs. The others are [files](super::run_files).
#[derive(Serialize, Deserialize)]
struct LatestRuns(Vec<Run>);

impl Form for LatestRuns {
    type Live = runs::Runs;
    fn of(live: &runs::Runs) -> Self {
        Self(live.blocks.last().map_or(Vec::new(), |last| Form::of(&last.runs)))
    }
    fn into_live(self) -> runs::Runs {
        let mut live = runs::Runs::default();
        self.0.into_live().into_iter().for_each(|run| live.push(run));
        live
    }
}
