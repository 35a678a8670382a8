//! A record of what goes on in a world, for tests.

use std::collections::BTreeMap;

use logarium_log::{Batch, Log, Marker, TransactionResult};
use logarium_node::{Observation, TopicPartition};

use super::{Message, Process};
use crate::entry::Entry;

/// Outside tests no recorder can be made, so the compiler drops all the code that would serve one.
#[cfg(feature = "recorder")]
type OnlyInTests = ();
#[cfg(not(feature = "recorder"))]
type OnlyInTests = std::convert::Infallible;

#[derive(Clone)]
#[cfg_attr(feature = "recorder", derive(Default))]
pub struct Recorder {
    pub only_in_tests: OnlyInTests,
    /// Each with the serial number and name of the process that made it.
    pub observations: Vec<(u64, std::rc::Rc<str>, Observation)>,
    pub entries: Vec<Entry>,
    /// It is called with whatever the tap hears.
    pub on_message: Option<fn(&Message)>,
    /// For each compacted partition, noted as records are committed and so before the cleaner can touch them.
    pub tables: BTreeMap<TopicPartition, Table>,
}

#[derive(Clone, Default)]
pub struct Table {
    read_to: i64,
    /// Each key's last offset, and whether that record has a value.
    pub last: Offsets,
    /// The same for each open transaction, by its producer id.
    open: BTreeMap<i64, Offsets>,
}

type Offsets = BTreeMap<Vec<u8>, (i64, bool)>;

impl Table {
    /// The table once the markers above the high watermark count too. A marker is the coordinator's last word, and a
    /// log that was closed cleanly does not remember that one is unreplicated. Its cleaner may then act on it.
    pub fn with_later_markers(&self, process: &Process, log: &Log) -> Self {
        let mut table = self.clone();
        let later = self.read_to.max(log.start_offset())..log.end_offset();
        let _ = log.scan(&process.disk, later, |batch| match Marker::read(&batch) {
            Some(_) => table.read(batch),
            None => Ok(()),
        });
        table
    }

    fn read(&mut self, batch: Batch) -> logarium_log::Result<()> {
        let header = batch.header;
        self.read_to = header.next_offset();
        if let Some(marker) = Marker::read(&batch) {
            let ended = self.open.remove(&marker.producer_id).filter(|_| marker.result == TransactionResult::Commit);
            for (key, newer) in ended.unwrap_or_default() {
                let last = self.last.entry(key).or_insert(newer);
                *last = newer.max(*last);
            }
            return Ok(());
        }
        let offsets =
            if header.is_transactional() { self.open.entry(header.producer.id).or_default() } else { &mut self.last };
        batch.each_record(|record| {
            offsets.insert(record.key.unwrap_or_default().into(), (record.offset, record.value.is_some()));
            Ok(())
        })
    }
}

impl Recorder {
    pub(super) fn observe(&mut self, process: &Process, observation: Observation) {
        if let Observation::Committed { partition, offsets, .. } = &observation
            && let Some(log) = process.log(partition).filter(|log| log.config.compact)
        {
            let table = self.tables.entry(partition.clone()).or_default();
            // A damaged log is not held to any invariant.
            let _ =
                log.scan(&process.disk, table.read_to.max(log.start_offset())..offsets.end, |batch| table.read(batch));
        }
        self.observations.push((process.serial, process.name.clone(), observation));
    }
}
