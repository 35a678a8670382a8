mod bytes;
mod compaction;
mod compression;
mod model;
mod rules;
mod transactions;

use logarium_log::*;

fn batch(timestamps: &[i64], value: &[u8]) -> Vec<u8> {
    let mut builder = BatchBuilder::default();
    for &timestamp in timestamps {
        builder.push(&Record { timestamp, value: Some(value), ..Record::default() });
    }
    builder.build(ProducerStamp::NONE)
}

fn open(disk: &mut MemoryDisk, config: LogConfig) -> Log {
    Log::open(disk, "t-0", config, Checkpointed::default(), 0).unwrap()
}

/// Offset, timestamp and value of every record.
fn contents(log: &Log, disk: &MemoryDisk) -> Vec<(i64, i64, Vec<u8>)> {
    let mut found = Vec::new();
    log.scan(disk, log.start_offset()..log.end_offset(), |batch| {
        batch.each_record(|record| {
            found.push((record.offset, record.timestamp, record.value.unwrap_or(b"null").to_vec()));
            Ok(())
        })
    })
    .unwrap();
    found.retain(|record| record.0 >= log.start_offset());
    found
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
