//! The ledger's account of one partition. Its types are part of a stored format: see docs/storage.md.

use std::ops::{Add, Range};
use std::rc::Rc;

use logarium_log::EpochEntry;
use logarium_log::collections::Map;
use logarium_log::collections::sorted_by;
use logarium_node::SendIds;

use super::first_cause::Shortening;
use super::ranges::RangeSet;
use super::run::Run;
use super::runs::Runs;
use super::transactions::PartitionTransactions;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub acked: i64,
    /// Acknowledged, yet not in the leader's log, other than by retention or deletion.
    pub lost: i64,
    /// Of those, the ones that were acknowledged under `acks=all`.
    #[serde(skip)]
    pub lost_despite_all: i64,
    pub duplicated: i64,
    /// Stored after a record that the same producer sent later.
    pub reordered: i64,
    /// Of those two kinds, the ones that an idempotent producer sent.
    #[serde(skip)]
    pub disordered_despite_idempotence: i64,
    pub redelivered: i64,
    /// Between a group's first position and its furthest, yet never processed by it.
    pub skipped: i64,
    /// Stored in a transaction that was aborted.
    pub aborted: i64,
    /// A processor's input whose result is in its output once more, aborted copies aside.
    pub reprocessed: i64,
    /// Of those, the ones that were committed in a transaction.
    #[serde(skip)]
    pub reprocessed_despite_transactions: i64,
    /// Batches that ended otherwise than the rest of their transaction, or than their producer was told.
    #[serde(skip)]
    pub torn: i64,
    /// Aborted or open, yet given to a `read_committed` consumer.
    #[serde(skip)]
    pub read_uncommitted: i64,
    /// Neither a marker nor aborted, yet kept from an application as one.
    #[serde(skip)]
    pub filtered_wrongly: i64,
}

/// For the counts that each partition has of its own.
impl Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            acked: self.acked + other.acked,
            lost: self.lost + other.lost,
            lost_despite_all: self.lost_despite_all + other.lost_despite_all,
            duplicated: self.duplicated + other.duplicated,
            reordered: self.reordered + other.reordered,
            disordered_despite_idempotence: self.disordered_despite_idempotence + other.disordered_despite_idempotence,
            redelivered: self.redelivered + other.redelivered,
            skipped: self.skipped + other.skipped,
            ..self
        }
    }
}

/// An election, as the history told it. It is copied because the history forgets. In a loss, the text begins with the
/// first cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub event: u64,
    pub at: i64,
    pub text: Rc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub count: i64,
    /// Where the records were, in the log of the leader that acknowledged them.
    pub offsets: Range<i64>,
    pub cause: Option<Cause>,
}

/// What reading runs in order of offset has shown so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stored {
    pub ids: Map<u64, RangeSet>,
    pub duplicated: i64,
    pub reordered: i64,
    pub despite_idempotence: i64,
}

impl Stored {
    fn add(&mut self, run: &Run) {
        let seen = self.ids.entry(run.sender).or_default();
        let overtaken = run.first_id..seen.end().unwrap_or(0).clamp(run.first_id, run.ids().end);
        let reordered = overtaken.end - overtaken.start - seen.overlap(&overtaken);
        let duplicated = seen.insert(run.ids());
        self.reordered += reordered;
        self.duplicated += duplicated;
        self.despite_idempotence += if run.is_idempotent { reordered + duplicated } else { 0 };
    }

    fn missing(&self, sender: u64, ids: &Range<i64>) -> i64 {
        ids.end - ids.start - self.ids.get(&sender).map_or(0, |stored| stored.overlap(ids))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reader {
    pub received: RangeSet,
    /// From its first position to its furthest.
    pub span: Option<Range<i64>>,
    pub redelivered: i64,
    /// For a group of processors, the offsets whose results are in its output for good.
    pub written_on: RangeSet,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PartitionLedger {
    pub last_election: Option<Cause>,
    /// The current topic of this name comes last.
    pub topic_ids: Vec<[u8; 16]>,
    pub leader_epoch: i32,
    /// The furthest that any replica has been compacted.
    pub compacted_to: i64,
    /// The furthest that the log's start has come. A crash can take it back.
    pub deleted_to: i64,
    /// The runs in the leader's log, in order.
    pub present: Runs,
    /// Runs that retention or deletion has taken, summed up. Their fate is final.
    pub retired: Stored,
    pub gone: Vec<(Run, Option<Cause>)>,
    /// The latest times that a replica lost the end of its log, oldest first.
    pub shortenings: Vec<Shortening>,
    pub acked: Map<u64, RangeSet>,
    pub acked_by_all: Map<u64, RangeSet>,
    pub readers: Map<String, Reader>,
    /// What the readers of earlier topics of this name came to.
    pub earlier_redelivered: i64,
    pub earlier_skipped: i64,
    pub transactions: PartitionTransactions,
}

impl PartitionLedger {
    pub fn of_topic(&mut self, id: [u8; 16]) -> Option<&mut Self> {
        if !self.topic_ids.contains(&id) {
            self.on_log_start(self.leader_epoch, i64::MAX);
            Totals { redelivered: self.earlier_redelivered, skipped: self.earlier_skipped, .. } = self.reader_totals();
            self.readers.clear();
            self.shortenings.clear();
            self.transactions = PartitionTransactions::default();
            self.leader_epoch = 0;
            self.compacted_to = 0;
            self.deleted_to = 0;
            self.topic_ids.push(id);
        }
        (self.topic_ids.last() == Some(&id)).then_some(self)
    }

    pub fn on_stored(&mut self, leader: &str, sent: &SendIds, epoch: i32, offset: i64) {
        let run = Run {
            sender: sent.sender,
            is_idempotent: sent.is_idempotent,
            first_id: sent.ids.start,
            epoch,
            offset,
            count: sent.ids.end - sent.ids.start,
        };
        if epoch < self.leader_epoch {
            self.mark_deposed(leader, run);
        } else if !self.present.absorb(&run) {
            self.present.push(run);
        }
    }

    pub fn on_acknowledged(&mut self, sent: &SendIds, by_all: bool) {
        self.acked.entry(sent.sender).or_default().insert(sent.ids.clone());
        if by_all {
            self.acked_by_all.entry(sent.sender).or_default().insert(sent.ids.clone());
        }
    }

    /// A log holds a run as far as it has the run's offsets under the run's epoch.
    pub fn on_new_leader(&mut self, leader: &str, epoch: i32, offsets: &Range<i64>, epochs: &[EpochEntry]) {
        if epoch < self.leader_epoch {
            return;
        }
        self.leader_epoch = epoch;
        self.deleted_to = self.deleted_to.min(offsets.end);
        // Without the epoch, it has the run no further than `otherwise`.
        let held_up_to = |written_in: i32, otherwise: i64| {
            let end =
                epochs.iter().find(|entry| entry.epoch > written_in).map_or(offsets.end, |next| next.start_offset);
            if epochs.iter().any(|entry| entry.epoch == written_in) { end } else { end.min(otherwise) }
        };
        // Where compaction has been, a replica's epochs begin at the first record that was left, which proves nothing.
        let compacted_to = self.compacted_to;
        self.transactions.on_new_leader(|write| {
            // A marker is the coordinator's word, wherever it lies.
            let is_proven = write.result.is_some() || write.offsets.start >= compacted_to;
            is_proven && write.offsets.end <= held_up_to(write.leader_epoch, 0)
        });
        // After two unclean elections, what the first lost may be back.
        let (mut kept, earlier) = (Vec::new(), std::mem::take(&mut self.gone));
        for (run, cause) in earlier {
            // Compaction is as above, and what was deleted has had its fate summed up already.
            let is_past = run.offset < self.compacted_to.max(self.deleted_to);
            let (back, still_gone) = run.split(if is_past { 0 } else { held_up_to(run.epoch, 0) });
            kept.push(back);
            self.gone.extend((still_gone.count > 0).then_some((still_gone, cause)));
        }
        for run in std::mem::take(&mut self.present).iter() {
            // A replica that copied a compacted log never heard of an epoch whose records were all superseded.
            let (held, lacking) = run.split(held_up_to(run.epoch, self.compacted_to).max(offsets.start));
            kept.push(held);
            // Other records will take these offsets, and reading those is no repeat.
            self.readers.values_mut().filter(|_| lacking.count > 0).for_each(|reader| reader.rewind(lacking.offset));
            self.mark_lacking(leader, lacking);
        }
        kept.retain(|run| run.count > 0);
        sorted_by(kept, |run| run.offset).into_iter().for_each(|run| self.present.push(run));
    }

    pub fn on_log_start(&mut self, epoch: i32, start: i64) {
        if epoch == self.leader_epoch {
            self.deleted_to = self.deleted_to.max(start);
            self.transactions.hidden.forget_before(start);
            self.present.drain_before(start, |run| self.retired.add(run));
        }
    }

    pub fn on_consumed(&mut self, reader: String, offsets: Range<i64>) {
        let reader = self.readers.entry(reader).or_default();
        let span = reader.span.get_or_insert(offsets.clone());
        span.end = span.end.max(offsets.end);
        reader.redelivered += reader.received.insert(offsets);
    }

    /// There was nothing to receive there, so nothing was skipped.
    pub fn on_gap(&mut self, reader: String, offsets: Range<i64>) {
        self.readers.entry(reader).or_default().received.insert(offsets);
    }

    fn stored(&self) -> Stored {
        let mut stored = self.retired.clone();
        self.present.iter().for_each(|run| stored.add(run));
        stored
    }

    fn reader_totals(&self) -> Totals {
        let earlier =
            Totals { redelivered: self.earlier_redelivered, skipped: self.earlier_skipped, ..Totals::default() };
        self.readers.values().fold(earlier, |sum, reader| {
            let skipped = reader.span.as_ref().map_or(0, |span| span.end - span.start - reader.received.overlap(span));
            sum + Totals { redelivered: reader.redelivered, skipped, ..Totals::default() }
        })
    }

    pub fn totals(&self) -> Totals {
        let stored = self.stored();
        let lost = |acked: &Map<u64, RangeSet>| {
            acked.iter().flat_map(|(sender, ids)| ids.ranges().map(|ids| stored.missing(*sender, &ids))).sum()
        };
        Totals {
            acked: self.acked.values().map(RangeSet::count).sum(),
            lost: lost(&self.acked),
            lost_despite_all: lost(&self.acked_by_all),
            duplicated: stored.duplicated,
            reordered: stored.reordered,
            disordered_despite_idempotence: stored.despite_idempotence,
            ..self.reader_totals()
        }
    }

    pub fn losses(&self) -> Vec<Loss> {
        if self.gone.is_empty() {
            return Vec::new();
        }
        // A record that was stored and lost twice is put down to its last loss.
        let mut accounted = self.stored();
        let losses = self.gone.iter().rev().filter_map(|(run, cause)| {
            let acked = self
                .acked
                .get(&run.sender)?
                .ranges()
                .map(|ids| ids.start.max(run.first_id)..ids.end.min(run.ids().end));
            let count = acked.filter(|ids| !ids.is_empty()).map(|ids| accounted.missing(run.sender, &ids)).sum();
            accounted.add(run);
            (count > 0).then(|| Loss { count, offsets: run.offset..run.end(), cause: cause.clone() })
        });
        losses.collect()
    }
}

impl Reader {
    fn rewind(&mut self, offset: i64) {
        self.received.remove_from(offset);
        self.written_on.remove_from(offset);
        self.span = self.span.take().map(|span| span.start.min(offset)..span.end.min(offset));
    }
}
