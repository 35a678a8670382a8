use std::collections::BTreeMap;

use logarium_log::*;
use proptest::prelude::*;

use crate::{contents, open, seeded};

fn config() -> LogConfig {
    LogConfig {
        compact: true,
        delete: false,
        segment_bytes: 200,
        delete_retention_ms: 100,
        index_interval_bytes: 60,
        ..LogConfig::default()
    }
}

/// One batch of records such as `a1`, a value for the key `a`, or `a`, its tombstone.
fn append(log: &mut Log, disk: &mut MemoryDisk, records: &str, codec: Compression, now: i64) {
    let mut builder = BatchBuilder::default().compressed(codec);
    for word in records.split(' ').map(str::as_bytes) {
        builder.push(&Record {
            timestamp: now,
            key: Some(&word[..1]),
            value: (word.len() > 1).then_some(word),
            ..Record::default()
        });
    }
    log.append_as_leader(disk, &builder.build(ProducerStamp::NONE), 0, now).unwrap();
    log.set_high_watermark(log.end_offset());
}

fn written(config: LogConfig, batches: &[&str]) -> (Log, MemoryDisk) {
    let mut disk = MemoryDisk::default();
    let mut log = open(&mut disk, config);
    batches.iter().for_each(|records| append(&mut log, &mut disk, records, Compression::None, 0));
    (log, disk)
}

fn clean(log: &mut Log, disk: &mut dyn Disk, now: i64) {
    if let Ok(plan) = log.cleaning_verdict(now) {
        let latest = log.latest_offsets(disk, &plan);
        log.clean(disk, &plan, latest, now).unwrap();
    }
}

fn offsets(log: &Log, disk: &MemoryDisk) -> Vec<i64> {
    contents(log, disk).iter().map(|(offset, ..)| *offset).collect()
}

/// What a reader of the whole log ends up with.
fn table(log: &Log, disk: &MemoryDisk) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let mut table = BTreeMap::new();
    let read = log.scan(disk, 0..log.end_offset(), |batch| {
        batch.each_record(|record| {
            match record.value {
                Some(value) => table.insert(record.key.unwrap().to_vec(), value.to_vec()),
                None => table.remove(record.key.unwrap()),
            };
            Ok(())
        })
    });
    read.map(|()| table).unwrap()
}

#[test]
fn a_value_in_the_active_segment_evicts_nothing_and_a_batch_keeps_its_offsets() {
    let (mut log, mut disk) = written(config(), &["a1 b1 c1", "a2", "c2", "d1", "b2"]);
    clean(&mut log, &mut disk, 0);
    assert_eq!(offsets(&log, &disk), [1, 3, 4, 5, 6]);
    let first = BatchHeader::read(&disk.read_all(&log.segments()[0].path)).unwrap();
    assert_eq!((first.base_offset, first.last_offset(), first.record_count), (0, 2, 1));
    assert_eq!(log.cleaning_verdict(0), Err(NoCleaning::NothingDirty));
}

#[test]
fn a_tombstone_takes_two_passes_and_segments_merge() {
    let (mut log, mut disk) =
        written(LogConfig { min_cleanable_dirty_ratio: 0, ..config() }, &["a1", "a", "b1", "b2", "b3"]);
    clean(&mut log, &mut disk, 5);
    let stamped = BatchHeader::read(&disk.read_all(&log.segments()[0].path)).unwrap();
    assert_eq!((stamped.base_offset, stamped.delete_horizon(), stamped.max_timestamp), (1, Some(105), 0));
    for (now, expected) in [(104, vec![1, 5, 6]), (105, vec![7, 8])] {
        ["b4", "b5"].iter().for_each(|record| append(&mut log, &mut disk, record, Compression::None, now));
        clean(&mut log, &mut disk, now);
        assert_eq!(offsets(&log, &disk), expected);
    }
    assert_eq!(log.segments().iter().map(|segment| segment.base_offset).collect::<Vec<_>>(), [0, 6, 8]);
}

#[test]
fn the_ratio_must_be_passed_unless_the_greatest_lag_has() {
    let lags = LogConfig { min_compaction_lag_ms: 10, max_compaction_lag_ms: 500, ..config() };
    let (mut log, mut disk) = written(lags, &["a1", "b1", "c1"]);
    assert_eq!(log.cleaning_verdict(9), Err(NoCleaning::TooYoung { until: 10 }));
    clean(&mut log, &mut disk, 10);
    ["d1", "e1"].iter().for_each(|record| append(&mut log, &mut disk, record, Compression::None, 0));
    assert_eq!(log.cleaning_verdict(500), Err(NoCleaning::TooClean { ratio: 500_000, review: Some(501) }));
    assert_eq!(log.cleaning_verdict(501), Ok(CleaningPlan { dirty: 2..4, ratio: 500_000, is_overdue: true }));
}

#[test]
fn a_damaged_log_is_left_alone() {
    let (mut log, mut disk) = written(config(), &["a1", "a2", "a3"]);
    *disk.byte_mut(&log.segments()[0].path, 66).unwrap() ^= 1;
    let before = disk.clone();
    clean(&mut log, &mut disk, 0);
    assert!(matches!(log.cleaning_verdict(0), Err(NoCleaning::Uncleanable(_))) && disk.files() == before.files());
}

/// Keeps a copy of the disk as it was before each change.
struct Filmed(MemoryDisk, Vec<MemoryDisk>);

impl Filmed {
    fn change(&mut self) -> &mut MemoryDisk {
        self.1.push(self.0.clone());
        &mut self.0
    }
}

impl Disk for Filmed {
    fn file(&self, path: &str) -> Option<&logarium_log::disk::Chunks> {
        self.0.file(path)
    }
    fn list(&self, prefix: &str) -> Vec<String> {
        self.0.list(prefix)
    }
    fn append(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.change().append(path, bytes)
    }
    fn replace(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.change().replace(path, bytes)
    }
    fn truncate(&mut self, path: &str, size: u64) {
        self.change().truncate(path, size)
    }
    fn sync(&mut self, path: &str) {
        self.change().sync(path)
    }
    fn rename(&mut self, from: &str, to: &str) {
        self.change().rename(from, to)
    }
    fn delete(&mut self, path: &str) {
        self.change().delete(path)
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn each_keys_last_value_survives_a_loss_of_power_at_any_step(
        rounds in prop::collection::vec((prop::collection::vec("[a-d][0-9]?( [a-d][0-9]?){0,2}", 1..7), 0..5usize), 1..5),
    ) {
        let config = LogConfig { min_cleanable_dirty_ratio: 0, segment_bytes: 300, ..config() };
        let ((mut log, mut disk), mut model) = (written(config, &[]), BTreeMap::new());
        for ((batches, codec), now) in rounds.iter().zip((0..).step_by(60)) {
            for records in batches {
                append(&mut log, &mut disk, records, Compression::ALL[*codec], now);
                for word in records.split(' ').map(str::as_bytes) {
                    if word.len() > 1 { model.insert(word[..1].to_vec(), word.to_vec()) } else { model.remove(&word[..1]) };
                }
            }
            log.flush(&mut disk, now);
            let mut filmed = Filmed(disk, Vec::new());
            clean(&mut log, &mut filmed, now);
            disk = filmed.0;
            prop_assert_eq!(&table(&log, &disk), &model);
            for mut crashed in filmed.1 {
                crashed.lose_power(|length| length / 2);
                let known = Checkpointed { recovery_point: log.end_offset(), ..Checkpointed::default() };
                let reopened = Log::open(&mut crashed, "t-0", config, known, now).unwrap();
                prop_assert_eq!((reopened.end_offset(), &table(&reopened, &crashed)), (log.end_offset(), &model));
                prop_assert!(offsets(&reopened, &crashed).is_sorted_by(|a, b| a < b));
                prop_assert!(!crashed.list("").iter().any(|path| path.ends_with("ed") || path.ends_with(".swap")));
            }
        }
    }
}
