use logarium_log::compression::MAX_UNPACKED_BYTES;
use logarium_log::*;

use crate::{contents, open};

fn packed(codec: Compression, value: &[u8], count: i64) -> Vec<u8> {
    let mut builder = BatchBuilder::default().compressed(codec);
    (0..count).for_each(|timestamp| builder.push(&Record { timestamp, value: Some(value), ..Record::default() }));
    builder.build(ProducerStamp::NONE)
}

#[test]
fn a_topic_keeps_the_producers_bytes_or_changes_their_codec() {
    let value = b"the same words again ".repeat(50);
    for (sent, topics) in Compression::ALL
        .into_iter()
        .flat_map(|sent| [None, Some(Compression::None), Some(Compression::Lz4)].map(|topics| (sent, topics)))
    {
        let (mut disk, batch) = (MemoryDisk::default(), packed(sent, &value, 100));
        assert_eq!(batch.len() < 10_000, sent != Compression::None);
        let mut log = open(&mut disk, LogConfig { compression: topics, ..LogConfig::default() });
        log.append_as_leader(&mut disk, &batch, 0, 0).unwrap();
        let file = disk.read_all(&log.active().path);
        assert_eq!(BatchHeader::read(&file).unwrap().compression(), Ok(topics.unwrap_or(sent)));
        assert_eq!(file[16..] == batch[16..], topics.is_none_or(|codec| codec == sent));
        assert_eq!(contents(&log, &disk), (0..100).map(|n| (n, n, value.clone())).collect::<Vec<_>>());
    }
}

#[test]
fn a_bomb_is_refused() {
    let mut disk = MemoryDisk::default();
    let bomb = packed(Compression::Lz4, &vec![0; MAX_UNPACKED_BYTES], 1);
    let refusal = open(&mut disk, LogConfig::default()).append_as_leader(&mut disk, &bomb, 0, 0).unwrap_err();
    assert!(refusal.to_string().contains("64 MiB"));
    // Five bytes of snappy that claim 4 GiB.
    assert!(Compression::Snappy.unpack(&[0xff, 0xff, 0xff, 0xff, 0x0f]).is_err());
}
