//! Kafka's rules at their edges.

use logarium_log::*;

use crate::{batch, contents, open};

/// One record with a value of 32 bytes makes a batch of 100.
const VALUE: &[u8] = &[b'v'; 32];

fn filled(config: LogConfig, timestamps: &[i64]) -> (Log, MemoryDisk) {
    let mut disk = MemoryDisk::default();
    let mut log = open(&mut disk, config);
    for &timestamp in timestamps {
        log.append_as_leader(&mut disk, &batch(&[timestamp], VALUE), 0, timestamp).unwrap();
    }
    log.set_high_watermark(log.end_offset());
    (log, disk)
}

fn bases(log: &Log) -> Vec<i64> {
    log.segments().iter().map(|segment| segment.base_offset).collect()
}

fn sized(segment_bytes: u64) -> LogConfig {
    LogConfig { segment_bytes, ..LogConfig::default() }
}

#[test]
fn an_exact_fit_stays_in_the_segment() {
    assert_eq!(bases(&filled(sized(300), &[0; 4]).0), [0, 3]);
    assert_eq!(bases(&filled(sized(299), &[0; 4]).0), [0, 2]);
}

#[test]
fn age_is_measured_between_record_timestamps() {
    let config = LogConfig { segment_ms: 1000, ..LogConfig::default() };
    assert_eq!(bases(&filled(config, &[5000, 6000, 6001, 100]).0), [0, 2]);
}

#[test]
fn a_full_index_rolls_the_segment() {
    let config = LogConfig { segment_index_bytes: 36, index_interval_bytes: 0, ..LogConfig::default() };
    assert_eq!(bases(&filled(config, &[1, 2, 3, 4]).0), [0, 3]);
}

#[test]
fn the_index_pairs_a_last_offset_with_a_start_position() {
    let mut disk = MemoryDisk::default();
    let bytes = batch(&[7, 9], VALUE);
    let size = bytes.len() as u32;
    let mut log = open(&mut disk, LogConfig { index_interval_bytes: size.into(), ..LogConfig::default() });
    for _ in 0..5 {
        log.append_as_leader(&mut disk, &bytes, 0, 0).unwrap();
    }
    // One batch's worth of bytes is not *more* than the interval, so every second batch is indexed.
    let entries = [5, 2 * size, 9, 4 * size].map(u32::to_be_bytes).concat();
    assert_eq!(disk.read_all("t-0/00000000000000000000.index"), entries);
    assert_eq!(disk.read_all("t-0/00000000000000000000.timeindex"), [0, 0, 0, 0, 0, 0, 0, 9, 0, 0, 0, 1]);
}

#[test]
fn retention_bytes_is_a_floor() {
    for (limit, survivors) in [(300, vec![2, 4]), (301, vec![0, 2, 4])] {
        let (mut log, mut disk) = filled(LogConfig { retention_bytes: Some(limit), ..sized(200) }, &[0; 5]);
        log.apply_retention(&mut disk, 0).unwrap();
        assert_eq!(bases(&log), survivors);
    }
}

#[test]
fn one_future_timestamp_shields_later_segments() {
    let (mut log, mut disk) = filled(LogConfig { retention_ms: Some(10), ..sized(100) }, &[0, 900, 0]);
    assert_eq!(
        log.retention_verdicts(50)[1..],
        [Err(KeepReason::Young { expires: 911 }), Err(KeepReason::Shielded { by: 1 })]
    );
    log.apply_retention(&mut disk, 910).unwrap();
    assert_eq!((bases(&log), log.retention_due(910)), (vec![1, 2], Some(911)));
}

#[test]
fn the_active_segment_is_rolled_and_then_deleted() {
    let (mut log, mut disk) = filled(LogConfig { retention_ms: Some(10), ..LogConfig::default() }, &[0, 0]);
    log.set_high_watermark(1);
    assert_eq!(log.retention_verdicts(11), [Err(KeepReason::Uncommitted)]);
    log.set_high_watermark(2);
    log.apply_retention(&mut disk, 11).unwrap();
    assert_eq!((bases(&log), log.start_offset(), log.retention_due(11)), (vec![2], 2, None));
    let limit = ReadLimit { end_offset: 2, max_bytes: 1000, at_least_one_batch: true };
    assert_eq!(log.read(&disk, 1, limit), Err(Error::OffsetOutOfRange));
    for (now, size) in [(60_010, Some(200)), (60_011, None)] {
        log.remove_deleted_files(&mut disk, now);
        assert_eq!(disk.size("t-0/00000000000000000000.log.deleted"), size);
    }
}

#[test]
fn a_read_is_a_raw_cut_of_one_segment() {
    let (log, disk) = filled(sized(300), &[0; 5]);
    let read = |offset, end_offset, max_bytes, at_least_one_batch| {
        log.read(&disk, offset, ReadLimit { end_offset, max_bytes, at_least_one_batch }).map(|bytes| bytes.len())
    };
    assert_eq!(read(0, 5, 150, true), Ok(150));
    assert_eq!(read(1, 5, 999, true), Ok(200));
    assert_eq!(read(0, 1, 999, true), Ok(100));
    assert_eq!((read(0, 5, 1, true), read(0, 5, 1, false)), (Ok(100), Ok(0)));
    assert_eq!((read(4, 3, 999, true), read(6, 5, 999, true)), (Ok(0), Err(Error::OffsetOutOfRange)));
}

#[test]
fn only_a_crash_makes_recovery_test_checksums() {
    let (mut log, mut disk) = filled(sized(300), &[0; 7]);
    log.close(&mut disk, 0).unwrap();
    *disk.byte_mut("t-0/00000000000000000003.log", 170).unwrap() ^= 1;
    for (clean_shutdown, recovery_point, end) in [(true, 0, 7), (false, 6, 7), (false, 5, 4)] {
        let known = Checkpointed { clean_shutdown, recovery_point, ..Checkpointed::default() };
        assert_eq!(Log::open(&mut disk, "t-0", sized(300), known, 0).unwrap().end_offset(), end);
    }
    assert_eq!(disk.size("t-0/00000000000000000006.log"), None);
}

#[test]
fn a_missing_index_is_rebuilt() {
    let config = LogConfig { index_interval_bytes: 1, ..LogConfig::default() };
    let (_, mut disk) = filled(config, &[1, 2, 3]);
    let path = "t-0/00000000000000000000.index";
    let index = disk.read_all(path);
    disk.delete(path);
    Log::open(&mut disk, "t-0", config, Checkpointed { clean_shutdown: true, ..Checkpointed::default() }, 0).unwrap();
    assert_eq!((index.len(), disk.read_all(path)), (16, index));
}

#[test]
fn bad_batches_are_refused_and_store_nothing() {
    let (mut log, mut disk) = filled(LogConfig { max_message_bytes: 400, ..sized(200) }, &[]);
    let mut flipped = batch(&[0], VALUE);
    flipped[80] ^= 1;
    let mut append = |bytes: &[u8]| log.append_as_leader(&mut disk, bytes, 0, 0).unwrap_err();
    assert!(matches!(append(&flipped), Error::Corrupt(_)));
    assert_eq!(append(&batch(&[0], &[0; 400])), Error::MessageTooLarge);
    assert_eq!(append(&batch(&[0], &[0; 200])), Error::RecordListTooLarge);
    assert_eq!(append(&batch(&[units::HOUR + 1], VALUE)), Error::InvalidTimestamp);
    assert_eq!((log.end_offset(), disk.used()), (0, 0));
}

#[test]
fn a_retry_gets_its_first_offsets_even_after_a_crash() {
    let stamped = |epoch, base_sequence| {
        let mut builder = BatchBuilder::default();
        builder.push(&Record { value: Some(VALUE), ..Record::default() });
        builder.build(ProducerStamp { id: 7, epoch, base_sequence })
    };
    let (mut log, mut disk) = filled(LogConfig::default(), &[]);
    for sequence in 0..6 {
        log.append_as_leader(&mut disk, &stamped(1, sequence), 0, 0).unwrap();
    }
    let mut log = open(&mut disk, LogConfig::default());
    let mut append =
        |bytes: Vec<u8>| log.append_as_leader(&mut disk, &bytes, 0, 0).map(|a| (a.base_offset, a.duplicate));
    assert_eq!(append(stamped(1, 1)), Ok((1, true)));
    assert_eq!(append(stamped(1, 0)), Err(Error::OutOfOrderSequence));
    assert_eq!(append(stamped(0, 6)), Err(Error::InvalidProducerEpoch));
    assert_eq!(append(stamped(2, 6)), Err(Error::OutOfOrderSequence));
    assert_eq!(append(stamped(2, 0)), Ok((6, false)));
}

#[test]
fn an_epoch_ends_where_the_next_begins() {
    let (mut log, mut disk) = filled(LogConfig::default(), &[]);
    for epoch in [1, 1, 4, 6] {
        log.append_as_leader(&mut disk, &batch(&[0], VALUE), epoch, 0).unwrap();
    }
    assert_eq!(disk.read_all("t-0/leader-epoch-checkpoint"), b"0\n3\n1 0\n4 2\n6 3\n");
    let ends = [0, 1, 5, 6, 7].map(|epoch| log.end_of_epoch(epoch));
    assert_eq!(ends, [Some((0, 0)), Some((1, 2)), Some((4, 3)), Some((6, 4)), None]);
}

#[test]
fn a_follower_can_start_in_the_middle_of_a_batch() {
    let (mut log, mut disk) = filled(LogConfig::default(), &[]);
    log.restart_at(&mut disk, 1).unwrap();
    log.append_as_follower(&mut disk, &batch(&[5, 6], VALUE), 0).unwrap();
    assert_eq!(contents(&log, &disk), [(1, 6, VALUE.to_vec())]);
}

#[test]
fn without_timestamps_a_segment_ages_from_its_last_write() {
    let (mut log, mut disk) =
        filled(LogConfig { retention_ms: Some(1000), segment_ms: 10, ..LogConfig::default() }, &[]);
    log.append_as_leader(&mut disk, &batch(&[-1], VALUE), 0, 5000).unwrap();
    log.set_high_watermark(1);
    assert_eq!(log.retention_due(5000), Some(6001));
}

#[test]
fn without_timestamps_a_segment_rolls_by_the_time_since_it_was_made() {
    let (mut log, mut disk) = filled(LogConfig { segment_ms: 10, ..LogConfig::default() }, &[]);
    for now in [1, 10, 11, 21, 22] {
        log.append_as_leader(&mut disk, &batch(&[-1], VALUE), 0, now).unwrap();
    }
    assert_eq!(bases(&log), [0, 2, 4]);
}

#[test]
fn a_follower_names_a_new_segment_for_its_first_offset() {
    let (mut log, mut disk) = filled(sized(100), &[0]);
    let mut later = BatchBuilder::default();
    later.push(&Record::default());
    log.append_as_follower(&mut disk, &later.build_at(7, 0, ProducerStamp::NONE), 0).unwrap();
    assert_eq!((bases(&log), log.end_offset()), (vec![0, 7], 8));
}

#[test]
fn a_missing_index_recovers_its_segment_alone_and_a_crash_drops_later_ones() {
    let reopened = |missing: Option<&str>, clean_shutdown| {
        let (_, mut disk) = filled(sized(300), &[0; 7]);
        disk.truncate("t-0/00000000000000000000.log", 250);
        if let Some(extension) = missing {
            disk.delete(&format!("t-0/00000000000000000000.{extension}"));
        }
        let known = Checkpointed { clean_shutdown, ..Checkpointed::default() };
        let log = Log::open(&mut disk, "t-0", sized(300), known, 0).unwrap();
        (log.segments().iter().map(|segment| segment.size).collect::<Vec<_>>(), log.end_offset())
    };
    assert_eq!(reopened(None, true), (vec![250, 300, 100], 7));
    assert_eq!(reopened(Some("timeindex"), true), (vec![250, 300, 100], 7));
    assert_eq!(reopened(Some("index"), true), (vec![200, 300, 100], 7));
    assert_eq!(reopened(None, false), (vec![200], 2));
}

#[test]
fn a_forgotten_producers_retry_is_stored_again() {
    let (mut log, mut disk) = filled(LogConfig { producer_id_expiration_ms: 1000, ..LogConfig::default() }, &[]);
    let mut builder = BatchBuilder::default();
    builder.push(&Record { timestamp: 50, ..Record::default() });
    let bytes = builder.build(ProducerStamp { id: 1, epoch: 0, base_sequence: 0 });
    log.append_as_leader(&mut disk, &bytes, 0, 50).unwrap();
    assert_eq!(log.producer_expiry_due(), Some(1050));
    let duplicates = [1049, 1050].map(|now| {
        log.expire_producers(now);
        log.append_as_leader(&mut disk, &bytes, 0, now).unwrap().duplicate
    });
    assert_eq!(duplicates, [true, false]);
}
