//! The bytes are Kafka's: another implementation reads them, and damage to them never panics.

use kafka_protocol::records::RecordBatchDecoder;

use logarium_log::*;
use proptest::prelude::*;

use crate::{batch, open, seeded};

fn maybe_bytes() -> impl Strategy<Value = Option<Vec<u8>>> {
    prop::option::of(prop::collection::vec(any::<u8>(), 0..200))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_independent_decoder_reads_what_we_write(
        records in prop::collection::vec((0..3_000_000i64, maybe_bytes(), maybe_bytes(), maybe_bytes()), 1..9),
    ) {
        let mut disk = MemoryDisk::default();
        let mut log = open(&mut disk, LogConfig::default());
        for chunk in records.chunks(3) {
            let mut builder = BatchBuilder::default();
            for (timestamp, key, value, header) in chunk {
                let headers = vec![Header { key: "trace-é".as_bytes(), value: header.as_deref() }];
                let record = Record { offset: 0, timestamp: *timestamp, key: key.as_deref(), value: value.as_deref(), headers };
                let size = builder.size_with(&record);
                builder.push(&record);
                prop_assert_eq!(builder.size(), size);
            }
            let stamp = ProducerStamp { id: 3, epoch: 1, base_sequence: log.end_offset() as i32 };
            log.append_as_leader(&mut disk, &builder.build(stamp), 5, 0).unwrap();
        }
        let file = disk.read_all(&log.active().path);

        let sets = RecordBatchDecoder::decode_all(&mut ::bytes::Bytes::from(file)).unwrap();
        let theirs: Vec<_> = sets.iter().flat_map(|set| &set.records).collect();
        prop_assert_eq!(theirs.len(), records.len());
        for (offset, (read, (timestamp, key, value, header))) in theirs.iter().zip(&records).enumerate() {
            prop_assert_eq!((read.offset, read.sequence, read.timestamp), (offset as i64, offset as i32, *timestamp));
            prop_assert_eq!((read.producer_id, read.producer_epoch, read.partition_leader_epoch), (3, 1, 5));
            prop_assert_eq!((read.key.as_deref(), read.value.as_deref()), (key.as_deref(), value.as_deref()));
            let (name, found) = read.headers.first().unwrap();
            prop_assert_eq!((name.as_str(), found.as_deref()), ("trace-é", header.as_deref()));
        }
    }

    #[test]
    fn a_damaged_folder_opens_and_takes_appends(
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), any::<u8>()), 1..6),
        clean_shutdown in any::<bool>(),
    ) {
        let config = LogConfig { segment_bytes: 300, index_interval_bytes: 1, ..LogConfig::default() };
        let mut disk = MemoryDisk::default();
        let mut log = open(&mut disk, config);
        for time in 0..8 {
            log.append_as_leader(&mut disk, &batch(&[time, time], b"value"), time as i32 / 3, 0).unwrap();
        }
        let paths = disk.list("");
        for (file, position, byte) in damage {
            let path = file.get(&paths);
            let position = position.index(disk.size(path).unwrap() as usize + 1) as u64;
            match disk.byte_mut(path, position) {
                Some(target) if byte % 4 > 0 => *target = byte,
                _ => disk.truncate(path, position),
            }
            }
let mut log = Log::open(&mut disk, "t-0", config, Checkpointed { clean_shutdown, ..Default::default() }, 0).unwrap();
        for offset in 0..20 {
            let _ = log.scan(&disk, offset..log.end_offset(), |_| Ok(()));
            let _ = log.offset_for_time(&disk, offset);
        }
        log.truncate_to(&mut disk, 9).unwrap();
        let end = log.end_offset();
        prop_assert_eq!(log.append_as_leader(&mut disk, &batch(&[9], b"new"), 9, 0).unwrap().base_offset, end);
    }
}
