//! The last stable offset and the `.txnindex`, against a model that only remembers what was written.

use std::collections::BTreeMap;

use logarium_log::TransactionResult::{Abort, Commit};
use logarium_log::*;
use proptest::prelude::*;

use crate::{open, seeded};

fn config() -> LogConfig {
    LogConfig { segment_bytes: 250, index_interval_bytes: 60, min_cleanable_dirty_ratio: 0, ..LogConfig::default() }
}

fn write(log: &mut Log, disk: &mut MemoryDisk, id: i64, key: u8) {
    let last_sequence = log.producer(id).and_then(ProducerState::last_sequence);
    let mut batch = BatchBuilder::default();
    batch.push(&Record { key: Some(&[key]), value: Some(b"v"), ..Record::default() });
    let stamp = ProducerStamp { id, epoch: 0, base_sequence: last_sequence.map_or(0, |last| last + 1) };
    log.append_as_leader(disk, &batch.build_transactional(stamp), 0, 0).unwrap();
}

fn marker(producer_id: i64, result: TransactionResult) -> Marker {
    Marker { producer_id, producer_epoch: 0, result, coordinator_epoch: 0 }
}

#[test]
fn a_transaction_holds_the_last_stable_offset_until_its_marker_is_replicated() {
    let mut disk = MemoryDisk::default();
    let mut log = open(&mut disk, LogConfig::default());
    write(&mut log, &mut disk, 5, 0);
    write(&mut log, &mut disk, 6, 0);
    log.append_marker(&mut disk, marker(5, Abort), false, 0, 0).unwrap();
    log.set_high_watermark(2);
    assert_eq!(log.last_stable_offset(), 0);
    log.set_high_watermark(3);
    assert_eq!(log.last_stable_offset(), 1);
    let entry = [&[0, 0][..], &[5i64, 0, 2, 1].map(i64::to_be_bytes).concat()].concat();
    assert_eq!(disk.read_all("t-0/00000000000000000000.txnindex"), entry);
}

#[test]
fn a_marker_from_an_older_producer_or_coordinator_is_refused() {
    let mut disk = MemoryDisk::default();
    let mut log = open(&mut disk, LogConfig::default());
    write(&mut log, &mut disk, 5, 0);
    let mut append = |producer_epoch, coordinator_epoch, bumps_epoch| {
        let marker = Marker { producer_epoch, coordinator_epoch, ..marker(5, Commit) };
        log.append_marker(&mut disk, marker, bumps_epoch, 0, 0).map(|appended| appended.base_offset)
    };
    assert_eq!(append(0, 3, true), Err(Error::InvalidProducerEpoch));
    assert_eq!(append(1, 3, true), Ok(1));
    assert_eq!(append(1, 3, true), Ok(2));
    assert_eq!(append(1, 2, true), Err(Error::CoordinatorFenced));
    assert_eq!(append(0, 4, false), Err(Error::InvalidProducerEpoch));
}

#[derive(Clone, Copy, Debug)]
enum Entry {
    Record { producer: i64, key: u8 },
    Marker { producer: i64, result: TransactionResult },
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Append(Entry),
    TruncateBy(usize),
    Restart,
    Crash { loses_snapshots: bool },
}

fn entries() -> impl Strategy<Value = Entry> {
    prop_oneof![
        3 => (0..3i64, 0..3u8).prop_map(|(producer, key)| Entry::Record { producer, key }),
        2 => (0..3i64, any::<bool>())
            .prop_map(|(producer, commits)| Entry::Marker { producer, result: TransactionResult::from_committed(commits) }),
    ]
}

fn actions() -> impl Strategy<Value = Action> {
    prop_oneof![
        12 => entries().prop_map(Action::Append),
        1 => (1..5usize).prop_map(Action::TruncateBy),
        1 => Just(Action::Restart),
        1 => any::<bool>().prop_map(|loses_snapshots| Action::Crash { loses_snapshots }),
    ]
}

fn append(log: &mut Log, disk: &mut MemoryDisk, entry: Entry) {
    match entry {
        Entry::Record { producer, key } => write(log, disk, producer, key),
        Entry::Marker { producer, result } => {
            log.append_marker(disk, marker(producer, result), false, 0, 0).unwrap();
        }
    }
}

/// Each record's offset and key, and what the next marker of its producer says.
fn fates(written: &[Entry]) -> Vec<(i64, u8, Option<TransactionResult>)> {
    let fate = |(offset, entry): (usize, &Entry)| {
        let Entry::Record { producer: writer, key } = *entry else { return None };
        let result = written[offset..].iter().find_map(|later| match *later {
            Entry::Marker { producer, result } if producer == writer => Some(result),
            _ => None,
        });
        Some((offset as i64, key, result))
    };
    written.iter().enumerate().filter_map(fate).collect()
}

/// Each offset and key that a `read_committed` consumer is given.
fn read_committed(log: &Log, disk: &MemoryDisk) -> Vec<(i64, u8)> {
    let mut found = Vec::new();
    let read = log.scan(disk, 0..log.last_stable_offset(), |batch| {
        let offsets = batch.header.base_offset..batch.header.next_offset();
        let is_aborted = AbortedSet::new(log.aborted_transactions(disk, offsets)).find(&batch.header).is_some();
        batch.each_record(|record| {
            found.extend((!is_aborted && !batch.header.is_control()).then(|| (record.offset, record.key.unwrap()[0])));
            Ok(())
        })
    });
    read.map(|()| found).unwrap()
}

fn readable(written: &[Entry]) -> Vec<(i64, u8)> {
    let stable = fates(written).into_iter().take_while(|(.., result)| result.is_some());
    stable.filter(|(.., result)| *result == Some(Commit)).map(|(offset, key, _)| (offset, key)).collect()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn what_is_readable_survives_truncation_restarts_and_recovery(actions in prop::collection::vec(actions(), 1..60)) {
        let (mut disk, mut written) = (MemoryDisk::default(), Vec::new());
        let mut log = open(&mut disk, config());
        for action in actions {
            match action {
                Action::Append(entry) => {
                    append(&mut log, &mut disk, entry);
                    written.push(entry);
                }
                Action::TruncateBy(count) => {
                    written.truncate(written.len().saturating_sub(count));
                    log.truncate_to(&mut disk, written.len() as i64).unwrap();
                }
                Action::Restart => {
                    log.close(&mut disk, 0).unwrap();
                    let known = Checkpointed { clean_shutdown: true, recovery_point: log.end_offset(), ..Default::default() };
                    log = Log::open(&mut disk, "t-0", config(), known, 0).unwrap();
                }
                Action::Crash { loses_snapshots } => {
                    disk.lose_power(|length| length / 2);
                    let snapshots = disk.list("").into_iter().filter(|path| loses_snapshots && path.ends_with("snapshot"));
                    snapshots.for_each(|path| disk.delete(&path));
                    let known = Checkpointed { recovery_point: log.recovery_point(), ..Default::default() };
                    log = Log::open(&mut disk, "t-0", config(), known, 0).unwrap();
                    written.truncate(log.end_offset() as usize);
                }
            }
            log.set_high_watermark(log.end_offset());
            let first_open = fates(&written).into_iter().find(|(.., result)| result.is_none());
            prop_assert_eq!(log.last_stable_offset(), first_open.map_or(written.len() as i64, |(offset, ..)| offset));
            prop_assert_eq!(read_committed(&log, &disk), readable(&written));
        }
    }

    #[test]
    fn the_cleaner_keeps_each_keys_last_committed_value(rounds in prop::collection::vec(prop::collection::vec(entries(), 1..12), 1..6)) {
        let config = LogConfig { compact: true, delete: false, delete_retention_ms: 100, ..config() };
        let (mut disk, mut written) = (MemoryDisk::default(), Vec::new());
        let mut log = open(&mut disk, config);
        for (entries, now) in rounds.into_iter().zip((0..).step_by(100)) {
            entries.iter().for_each(|entry| append(&mut log, &mut disk, *entry));
            written.extend(entries);
            log.set_high_watermark(log.end_offset());
            if let Ok(plan) = log.cleaning_verdict(now) {
                let latest = log.latest_offsets(&disk, &plan);
                log.clean(&mut disk, &plan, latest, now).unwrap();
            }
            log = Log::open(&mut disk, "t-0", config, Checkpointed::default(), now).unwrap();
            log.set_high_watermark(log.end_offset());
            let last_of_each = |records: Vec<(i64, u8)>| BTreeMap::from_iter(records.into_iter().map(|(offset, key)| (key, offset)));
            let left = read_committed(&log, &disk);
            prop_assert!(left.iter().all(|record| readable(&written).contains(record)));
            prop_assert_eq!(last_of_each(left), last_of_each(readable(&written)));
        }
    }
}
