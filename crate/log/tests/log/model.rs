//! Holds the log to a plain list of batches, through any mix of operations.

use logarium_log::*;
use proptest::prelude::*;

use crate::{batch, contents, open, seeded};

#[derive(Clone, Debug)]
enum Operation {
    Append {
        timestamps: Vec<i64>,
        size: usize,
    },
    Truncate(prop::sample::Index),
    DeleteBefore(prop::sample::Index),
    Retention(i64),
    Flush,
    CleanRestart,
    /// The unsynced part of the active segment is cut at this byte.
    Crash(prop::sample::Index),
}

fn operation() -> impl Strategy<Value = Operation> {
    prop_oneof![
        12 => (prop::collection::vec(0..1000i64, 1..4), 0..60usize)
            .prop_map(|(timestamps, size)| Operation::Append { timestamps, size }),
        1 => any::<prop::sample::Index>().prop_map(Operation::Truncate),
        1 => any::<prop::sample::Index>().prop_map(Operation::DeleteBefore),
        1 => (0..2000i64).prop_map(Operation::Retention),
        1 => Just(Operation::Flush),
        1 => Just(Operation::CleanRestart),
        2 => any::<prop::sample::Index>().prop_map(Operation::Crash),
    ]
}

struct ModelBatch {
    records: Vec<(i64, i64, Vec<u8>)>,
    size: u64,
}

impl ModelBatch {
    fn newest(&self) -> i64 {
        self.records.iter().map(|record| record.1).max().unwrap()
    }
}

/// Segments as (base offset, batches).
struct Model {
    segments: Vec<(i64, Vec<ModelBatch>)>,
    start: i64,
    /// A truncation sets the end, wherever the last batch stops. Opening the log forgets that.
    truncated_to: i64,
    config: LogConfig,
}

fn size(batches: &[ModelBatch]) -> u64 {
    batches.iter().map(|batch| batch.size).sum()
}

impl Model {
    fn active(&mut self) -> &mut Vec<ModelBatch> {
        &mut self.segments.last_mut().unwrap().1
    }

    fn end(&self) -> i64 {
        let (base, batches) = self.segments.last().unwrap();
        batches.last().map_or(*base, |batch| batch.records.last().unwrap().0 + 1).max(self.truncated_to)
    }

    fn reopen(&mut self) {
        self.truncated_to = 0;
        if self.start > self.end() {
            self.segments = vec![(self.start, Vec::new())];
        }
    }

    fn append(&mut self, new: ModelBatch) {
        let (end, config) = (self.end(), self.config);
        let old = self.active().first().is_some_and(|first| new.newest() - first.newest() > config.segment_ms);
        if old || size(self.active()) + new.size > config.segment_bytes {
            self.segments.push((end, Vec::new()));
        }
        self.active().push(new);
    }

    fn delete_while(&mut self, doomed: impl Fn(&Self) -> bool) {
        while !(self.segments.len() == 1 && self.active().is_empty()) && doomed(self) {
            if self.segments.len() == 1 {
                self.segments.push((self.end(), Vec::new()));
            }
            self.segments.remove(0);
            self.start = self.start.max(self.segments[0].0);
        }
    }

    fn retention(&mut self, now: i64) {
        self.delete_while(|m| m.segments.get(1).is_some_and(|next| next.0 <= m.start));
        self.delete_while(|m| {
            m.segments[1..].iter().map(|s| size(&s.1)).sum::<u64>() >= m.config.retention_bytes.unwrap()
        });
        self.delete_while(|m| {
            m.segments[0].1.iter().all(|batch| now - batch.newest() > m.config.retention_ms.unwrap())
        });
    }

    fn records(&self) -> Vec<(i64, i64, Vec<u8>)> {
        let all = self.segments.iter().flat_map(|s| &s.1).flat_map(|batch| batch.records.clone());
        all.filter(|record| record.0 >= self.start).collect()
    }
}

fn apply(operation: Operation, step: usize, log: &mut Log, disk: &mut MemoryDisk, model: &mut Model) {
    let offset =
        |index: prop::sample::Index| model.start + index.index((model.end() - model.start + 1) as usize) as i64;
    let known = Checkpointed { start_offset: model.start, recovery_point: log.recovery_point(), ..Default::default() };
    match operation {
        Operation::Append { timestamps, size } => {
            let value = vec![step as u8; size];
            let bytes = batch(&timestamps, &value);
            assert_eq!(log.append_as_leader(disk, &bytes, step as i32 / 8, 0).unwrap().base_offset, model.end());
            let records = (model.end()..).zip(timestamps).map(|(offset, time)| (offset, time, value.clone())).collect();
            model.append(ModelBatch { records, size: bytes.len() as u64 });
        }
        Operation::Truncate(index) => {
            let offset = offset(index);
            log.truncate_to(disk, offset).unwrap();
            model.segments.retain(|segment| segment.0 <= offset);
            model.active().retain(|batch| batch.records.last().unwrap().0 < offset);
            model.truncated_to = offset;
        }
        Operation::DeleteBefore(index) => {
            model.start = offset(index);
            log.advance_start_offset(disk, model.start).unwrap();
        }
        Operation::Retention(now) => {
            log.apply_retention(disk, now).unwrap();
            model.retention(now);
        }
        Operation::Flush => log.flush(disk, 0),
        Operation::CleanRestart => {
            log.close(disk, 0).unwrap();
            disk.lose_power(|_| 0);
            *log = Log::open(disk, "t-0", log.config, Checkpointed { clean_shutdown: true, ..known }, 0).unwrap();
            model.reopen();
        }
        Operation::Crash(index) => {
            let active = log.active();
            let synced = disk.synced_size(&active.path, 0);
            let kept = synced + index.index((active.size - synced + 1) as usize) as u64;
            disk.truncate(&active.path, kept);
            disk.sync(&active.path);
            disk.lose_power(|length| length / 2);
            *log = Log::open(disk, "t-0", log.config, known, 0).unwrap();
            while size(model.active()) > kept {
                model.active().pop();
            }
            model.reopen();
        }
    }
    log.set_high_watermark(log.end_offset());
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_log_follows_the_model(
        operations in prop::collection::vec(operation(), 1..60),
        segment_bytes in 300..900u64,
        index_interval_bytes in 0..300u64,
    ) {
        let config = LogConfig {
            segment_bytes,
            index_interval_bytes,
            segment_ms: 600,
            retention_ms: Some(900),
            retention_bytes: Some(1500),
            ..LogConfig::default()
        };
        let mut disk = MemoryDisk::default();
        let mut log = open(&mut disk, config);
        let mut model = Model { segments: vec![(0, Vec::new())], start: 0, truncated_to: 0, config };
        for (step, operation) in operations.into_iter().enumerate() {
            apply(operation, step, &mut log, &mut disk, &mut model);
            let segments: Vec<_> = log.segments().iter().map(|s| (s.base_offset, disk.size(&s.path).unwrap())).collect();
            prop_assert_eq!(segments, model.segments.iter().map(|s| (s.0, size(&s.1))).collect::<Vec<_>>());
            prop_assert_eq!((log.start_offset(), log.end_offset()), (model.start, model.end()));
            let records = model.records();
            prop_assert_eq!(&contents(&log, &disk), &records);
            prop_assert_eq!(log.segments().iter().map(|s| log.count_records(&disk, s)).sum::<i64>(), records.len() as i64);
            for &(offset, time, _) in &records {
                let (_, header) = log.segment_for(offset).find_offset(&disk, offset).unwrap().unwrap();
                prop_assert!((header.base_offset..header.next_offset()).contains(&offset));
                prop_assert_eq!(log.epochs().epoch_at(offset), Some(header.leader_epoch));
                let first = records.iter().find(|record| record.1 >= time).map(|record| (record.0, record.1));
                prop_assert_eq!(log.offset_for_time(&disk, time).unwrap(), first);
            }
        }
    }
}

#[test]
fn a_crash_at_every_byte_keeps_the_whole_batches() {
    let mut disk = MemoryDisk::default();
    let config = LogConfig { index_interval_bytes: 1, ..LogConfig::default() };
    let mut log = open(&mut disk, config);
    let mut ends = Vec::new();
    for size in [0, 9, 130, 3] {
        log.append_as_leader(&mut disk, &batch(&[1], &vec![7; size]), 0, 0).unwrap();
        ends.push(log.size());
    }
    for cut in 0..=log.size() {
        let mut disk = disk.clone();
        disk.truncate(&log.active().path, cut);
        let recovered = open(&mut disk, config);
        assert_eq!(contents(&recovered, &disk).len(), ends.iter().filter(|end| **end <= cut).count());
    }
}
