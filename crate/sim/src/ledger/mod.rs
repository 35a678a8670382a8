//! The ledger follows every record from its producer to its consumers, from outside the nodes.
//!
//! It keeps its own picture of each partition as *runs*: stretches of offsets that hold consecutive records of one
//! sender. When a new leader takes over, the runs that its log lacks are marked as gone, with their cause.

pub(crate) mod first_cause;
pub(crate) mod partition;
pub(crate) mod ranges;
pub(crate) mod run;
pub(crate) mod runs;
pub(crate) mod transactions;

use std::ops::Range;
use std::rc::Rc;

use logarium_log::collections::{Map, Set};
use logarium_node::metadata::is_internal;
use logarium_node::{Event, Observation, TopicPartition, Uuid};

use crate::entry::{Entry, Happening};
use partition::PartitionLedger;
use transactions::{TransactionTotals, Verdict, Write};

pub use first_cause::Mishap;
pub use partition::{Cause, Loss, Totals};
pub use ranges::RangeSet;

#[derive(Clone, Default)]
pub struct Ledger {
    /// Shared with snapshots of the world until they change.
    pub(crate) partitions: Map<TopicPartition, Rc<PartitionLedger>>,
    pub(crate) transactions: TransactionTotals,
    /// By producer id.
    pub(crate) verdicts: Map<i64, Verdict>,
}

fn group_reader(group: &str) -> String {
    format!("group {group}")
}

impl Ledger {
    fn partition(&mut self, name: &TopicPartition) -> &mut PartitionLedger {
        Rc::make_mut(self.partitions.entry(name.clone()).or_default())
    }

    /// `None` for a topic that has since been deleted and made again.
    fn partition_of(&mut self, name: &TopicPartition, topic_id: Uuid) -> Option<&mut PartitionLedger> {
        self.partition(name).of_topic(topic_id.into_bytes())
    }

    pub fn on_entry(&mut self, entry: &Entry) {
        match &entry.what {
            Happening::Event(Event::LeaderChanged { partition, leader: Some(_), .. }) => {
                self.partition(partition).last_election =
                    Some(Cause { event: entry.id, at: entry.at, text: entry.to_string().into() });
            }
            Happening::Event(Event::PartitionsAdded { topic, count }) => self.on_partitions_added(topic, *count),
            _ => {}
        }
    }

    /// Whoever reads a topic already is meant to read a new partition from its start. With `auto.offset.reset=latest`
    /// it does not, and skips what was written there before it noticed.
    fn on_partitions_added(&mut self, topic: &Rc<str>, count: i32) {
        let name = |partition| TopicPartition { topic: topic.clone(), partition };
        let Some(&topic_id) = self.partitions.get(&name(0)).and_then(|first| first.topic_ids.last()) else { return };
        let mut readers = Set::default();
        for partition in 0..count {
            let ledger = self.partition(&name(partition));
            if ledger.topic_ids.last() == Some(&topic_id) {
                readers.extend(ledger.readers.keys().cloned());
            } else if let Some(ledger) = ledger.of_topic(topic_id) {
                readers.iter().for_each(|reader: &String| ledger.on_consumed(reader.clone(), 0..0));
            }
        }
    }

    /// `node` no longer has these offsets, with which its log ended.
    pub(crate) fn on_log_shortened(
        &mut self,
        name: &TopicPartition,
        node: &Rc<str>,
        offsets: Range<i64>,
        mishap: Mishap,
    ) {
        if !offsets.is_empty() {
            self.partition(name).on_shortened(node, offsets, mishap);
        }
    }

    pub fn observe(&mut self, observer: &str, observation: &Observation) {
        // A consumer without a group is a group of its own.
        let reader =
            |group: &Option<Rc<str>>| group.as_deref().map_or_else(|| format!("consumer {observer}"), group_reader);
        match observation {
            Observation::Stored { partition, topic_id, epoch, offsets, transaction, sent } => {
                if let Some((ledger, sent)) = self.partition_of(partition, *topic_id).zip(sent.as_ref()) {
                    ledger.on_stored(observer, sent, *epoch, offsets.start);
                    if transaction.is_some() || !sent.sources.is_empty() {
                        let write = Write {
                            offsets: offsets.clone(),
                            leader_epoch: *epoch,
                            producer: transaction.map(|producer| (producer.id, producer.epoch)),
                            result: None,
                            sources: sent.sources.clone(),
                        };
                        ledger.transactions.on_written(write, ledger.leader_epoch);
                    }
                }
            }
            // The ledger follows no coordinator's records, so it has no use for their markers.
            Observation::Marked { partition, .. } if is_internal(&partition.topic) => {}
            Observation::Marked { partition, topic_id, epoch, offset, marker } => {
                if let Some(ledger) = self.partition_of(partition, *topic_id) {
                    let write = Write {
                        offsets: *offset..offset + 1,
                        leader_epoch: *epoch,
                        producer: Some((marker.producer_id, marker.producer_epoch)),
                        result: Some(marker.result),
                        sources: Vec::new(),
                    };
                    ledger.transactions.on_written(write, ledger.leader_epoch);
                }
            }
            Observation::TransactionEnded { producer_id, producer_epoch, result } => {
                self.on_verdict(*producer_id, Verdict { producer_epoch: *producer_epoch, result: *result })
            }
            Observation::Acknowledged { sends, by_all_replicas } => {
                self.partition(&sends.partition).on_acknowledged(sends, *by_all_replicas)
            }
            Observation::Leading { partition, topic_id, epoch, offsets, epochs } => {
                if let Some(ledger) = self.partition_of(partition, *topic_id) {
                    ledger.on_new_leader(observer, *epoch, offsets, epochs);
                }
            }
            Observation::Committed { partition, topic_id, epoch, offsets } => {
                if let Some(ledger) =
                    self.partition_of(partition, *topic_id).filter(|ledger| ledger.leader_epoch == *epoch)
                {
                    ledger.on_log_start(*epoch, offsets.start);
                    for settled in ledger.transactions.on_high_watermark(offsets.end) {
                        self.on_settled(settled);
                    }
                }
            }
            Observation::Positioned { partition, group, offset } => {
                self.partition(partition).on_consumed(reader(group), *offset..*offset)
            }
            Observation::Consumed { partition, group, offsets, is_read_committed, .. } => {
                let ledger = self.partition(partition);
                ledger.on_consumed(reader(group), offsets.clone());
                if *is_read_committed {
                    self.transactions.read_uncommitted += ledger.transactions.count_unreadable(offsets);
                }
            }
            Observation::Filtered { partition, group, offsets } => {
                let ledger = self.partition(partition);
                ledger.on_gap(reader(group), offsets.clone());
                // What has been deleted is forgotten.
                let known = offsets.start.max(ledger.deleted_to).min(offsets.end)..offsets.end;
                self.transactions.filtered_wrongly +=
                    known.end - known.start - ledger.transactions.count_hidden(&known);
            }
            Observation::Gap { partition, group, offsets } => {
                self.partition(partition).on_gap(reader(group), offsets.clone())
            }
            Observation::Compacted { partition, topic_id, end_offset } => {
                if let Some(ledger) = self.partition_of(partition, *topic_id) {
                    ledger.compacted_to = ledger.compacted_to.max(*end_offset);
                }
            }
            Observation::MetadataApplied { .. } | Observation::Owning { .. } | Observation::GroupDeleted { .. } => {}
        }
    }

    /// The furthest that any replica of a partition has been compacted.
    pub fn compacted_to(&self, name: &TopicPartition) -> i64 {
        self.partitions.get(name).map_or(0, |ledger| ledger.compacted_to)
    }

    /// The furthest that the start of its log has come.
    pub fn deleted_to(&self, name: &TopicPartition) -> i64 {
        self.partitions.get(name).map_or(0, |ledger| ledger.deleted_to)
    }

    pub fn totals(&self) -> Totals {
        let TransactionTotals {
            aborted,
            reprocessed,
            reprocessed_despite_transactions,
            torn,
            read_uncommitted,
            filtered_wrongly,
        } = self.transactions;
        let of_transactions = Totals {
            aborted,
            reprocessed,
            reprocessed_despite_transactions,
            torn,
            read_uncommitted,
            filtered_wrongly,
            ..Totals::default()
        };
        self.partitions.values().fold(of_transactions, |sum, ledger| sum + ledger.totals())
    }

    /// How many of these offsets of its input have their result in the output of a group of processors.
    pub fn count_written_on(&self, group: &str, name: &TopicPartition, offsets: &Range<i64>) -> i64 {
        let reader = self.partitions.get(name).and_then(|ledger| ledger.readers.get(&group_reader(group)));
        reader.map_or(0, |reader| reader.written_on.overlap(offsets))
    }

    /// Whether some record there belongs to a transaction that has no committed marker.
    pub fn has_open_transaction(&self, name: &TopicPartition) -> bool {
        self.partitions.get(name).is_some_and(|ledger| !ledger.transactions.open.is_empty())
    }

    pub fn losses(&self) -> impl Iterator<Item = (&TopicPartition, Loss)> {
        self.partitions.iter().flat_map(|(name, ledger)| ledger.losses().into_iter().map(move |loss| (name, loss)))
    }
}
