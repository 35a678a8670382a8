//! Puts any bytes through the inspector. The fuzzers and the seeded tests both call this.

use std::ops::Range;

use logarium_log::{BatchBuilder, Disk, MemoryDisk, ProducerStamp, Record};

use crate::annotate::Field;
use crate::{Inspector, Spot, Step, Wanted};

const SEGMENT: &str = "t-0/00000000000000000000.log";

pub const FILE_NAMES: [&str; 14] = [
    SEGMENT,
    "alone.log",
    "__consumer_offsets-0/00000000000000000000.log",
    "__cluster_metadata-0/00000000000000000000.log",
    "t-0/00000000000000000000.index",
    "t-0/00000000000000000000.timeindex",
    "t-0/00000000000000000000.txnindex",
    "t-0/00000000000000000000.snapshot",
    "t-0/leader-epoch-checkpoint",
    "recovery-point-offset-checkpoint",
    "meta.properties",
    "quorum-state",
    "__share_group_state-0/00000000000000000000.log",
    "__transaction_state-0/00000000000000000000.log",
];

/// For files that are at hand.
pub fn answered<T>(mut question: impl FnMut() -> Step<T>) -> T {
    (0..100_000).find_map(|_| question().ok()).expect("the inspector comes to an end")
}

/// The fields follow one another without gap or overlap, at every depth, and each has a meaning.
pub fn assert_tiles(fields: &[Field], range: Range<u64>) {
    let end = fields.iter().fold(range.start, |position, field| {
        assert!(field.range.start == position && field.range.end > position && !field.meaning.is_empty(), "{field:?}");
        if !field.children.is_empty() {
            assert_tiles(
                &field.children,
                field.unpacked.as_ref().map_or(field.range.clone(), |bytes| 0..bytes.len() as u64),
            );
        }
        field.range.end
    });
    assert_eq!(end, range.end);
}

pub fn file(path: &str, bytes: &[u8]) {
    let (mut disk, mut inspector, size) = (MemoryDisk::default(), Inspector::default(), bytes.len() as u64);
    // An index needs a segment to be checked against.
    let mut batch = BatchBuilder::default();
    batch.push(&Record::default());
    let neighbour = if path == SEGMENT { Vec::new() } else { batch.build(ProducerStamp::NONE) };
    disk.append(SEGMENT, &neighbour).and_then(|()| disk.append(path, bytes)).expect("the disk has no limit");
    inspector.follow(&disk, "");
    answered(|| inspector.verdict(None));
    for position in [0, size / 3, size.saturating_sub(1)] {
        let spot = Spot { inner: Some(position / 2), depth: 99, ..Spot::at(path, position) };
        assert_tiles(&answered(|| inspector.fields(&spot)), 0..size);
        answered(|| inspector.page(&spot));
        answered(|| inspector.transaction(&spot));
    }
    for json in [false, true] {
        let text = String::from_utf8(answered(|| inspector.dump(path, 0, json)).output).expect("a dump is text");
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
    }
    for wanted in [Wanted::Offset(3), Wanted::Time(1)] {
        answered(|| inspector.lookup(path, wanted));
    }
    if answered(|| inspector.is_log(path)) {
        answered(|| inspector.search(path, 0, -1, b"zz"));
        answered(|| inspector.adopt(path, 0));
    }
}
