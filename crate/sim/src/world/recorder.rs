//! A record of what goes on in a world, for tests.

use std::collections::BTreeMap;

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
    pub last: BTreeMap<Vec<u8>, (i64, bool)>,
}

impl Recorder {
    pub(super) fn observe(&mut self, process: &Process, observation: Observation) {
        if let Observation::Committed { partition, offsets, .. } = &observation
            && let Some(log) = process.log(partition).filter(|log| log.config.compact)
        {
            let table = self.tables.entry(partition.clone()).or_default();
            // A damaged log is not held to any invariant.
            let _ = log.scan(&process.disk, table.read_to.max(log.start_offset())..offsets.end, |batch| {
                table.read_to = batch.header.next_offset();
                batch.each_record(|record| {
                    table.last.insert(record.key.unwrap_or_default().into(), (record.offset, record.value.is_some()));
                    Ok(())
                })
            });
        }
        self.observations.push((process.serial, process.name.clone(), observation));
    }
}
