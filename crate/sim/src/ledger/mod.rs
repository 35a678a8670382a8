//! The ledger follows every record from its producer to its consumers, from outside the nodes.
//!
//! It keeps its own picture of each partition as *runs*: stretches of offsets that hold consecutive records of one
//! sender. When a new leader takes over, the runs that its log lacks are marked as gone, with their cause.

pub(crate) mod first_cause;
pub(crate) mod partition;
pub(crate) mod ranges;
pub(crate) mod run;

use std::ops::Range;
use std::rc::Rc;

use logarium_log::collections::{Map, Set};
use logarium_node::{Event, Observation, SendIds, TopicPartition, Uuid};

use crate::entry::{Entry, Happening};
use partition::PartitionLedger;

pub use first_cause::Mishap;
pub use partition::{Cause, Loss, Totals};
pub use ranges::RangeSet;

#[derive(Clone, Default)]
pub struct Ledger {
    /// Shared with snapshots of the world until they change.
    pub(crate) partitions: Map<TopicPartition, Rc<PartitionLedger>>,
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

    /// `sends` are the ids that travelled beside the request that `observer` is handling.
    pub fn observe(&mut self, observer: &str, observation: &Observation, sends: &[SendIds]) {
        // A consumer without a group is a group of its own.
        let reader = |group: &Option<Rc<str>>| {
            group.as_ref().map_or_else(|| format!("consumer {observer}"), |group| format!("group {group}"))
        };
        match observation {
            Observation::Stored { partition, topic_id, epoch, offsets } => {
                let sent = sends.iter().find(|sent| sent.partition == *partition);
                if let Some((ledger, sent)) = self.partition_of(partition, *topic_id).zip(sent) {
                    ledger.on_stored(observer, sent, *epoch, offsets.start);
                }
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
                if let Some(ledger) = self.partition_of(partition, *topic_id) {
                    ledger.on_log_start(*epoch, offsets.start);
                }
            }
            Observation::Positioned { partition, group, offset } => {
                self.partition(partition).on_consumed(reader(group), *offset..*offset)
            }
            Observation::Consumed { partition, group, offsets, .. } => {
                self.partition(partition).on_consumed(reader(group), offsets.clone())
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
        self.partitions.values().fold(Totals::default(), |sum, ledger| sum + ledger.totals())
    }

    pub fn losses(&self) -> impl Iterator<Item = (&TopicPartition, Loss)> {
        self.partitions.iter().flat_map(|(name, ledger)| ledger.losses().into_iter().map(move |loss| (name, loss)))
    }
}
