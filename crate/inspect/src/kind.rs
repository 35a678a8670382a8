//! What a file is, judged by its name and its first bytes. Copies get renamed, so a name need only hint at its kind.

use logarium_log::{AnyBatch, CLOCK_LAG_FILE, MAX_OFFSET};
use logarium_node::TopicPartition;
use logarium_node::metadata::{METADATA_TOPIC, OFFSETS_TOPIC};

use crate::annotate::{Table, TextKind, Topic};

/// Files that are read whole.
pub(super) const MAX_SMALL_FILE: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Batches(Topic),
    Table(Table),
    ProducerSnapshot,
    Text(TextKind),
    Foreign,
}

const SEGMENT: &str = "A segment: record batches back to back, with no header of its own.";

/// Part of a name, and what a file with such a name is. The first that fits counts.
#[rustfmt::skip]
const NAMED: [(&str, Kind, &str); 16] = [
    (".timeindex", Kind::Table(Table::TimeIndex), "A time index: it leads from a timestamp to an offset."),
    (".txnindex", Kind::Table(Table::TransactionIndex), "A transaction index: the segment's aborted transactions."),
    (".index", Kind::Table(Table::OffsetIndex), "An offset index: it leads from an offset to a position in the .log file."),
    (".snapshot", Kind::ProducerSnapshot, "A producer snapshot: each idempotent producer's last batch before this offset."),
    (".checkpoint", Kind::Batches(Topic::ClusterMetadata), "A metadata snapshot: the fewest records that rebuild the cluster's state."),
    ("leader-epoch-checkpoint", Kind::Text(TextKind::EpochCheckpoint), "Which leader epoch began at which offset."),
    ("replication-offset", Kind::Text(TextKind::OffsetCheckpoint("The partition's high watermark.")), "Each partition's high watermark."),
    ("recovery-point", Kind::Text(TextKind::OffsetCheckpoint("Below it the log is synced.")), "Where recovery may start in each log."),
    ("log-start-offset", Kind::Text(TextKind::OffsetCheckpoint("The first offset that can be read.")), "Where each log starts."),
    ("cleaner-offset", Kind::Text(TextKind::OffsetCheckpoint("The first offset that is dirty.")), "How far each log is compacted."),
    ("partition.metadata", Kind::Text(TextKind::Properties), "Which topic this folder belongs to."),
    ("meta.properties", Kind::Text(TextKind::Properties), "Which cluster and node this directory belongs to."),
    ("meta (", Kind::Text(TextKind::Properties), "Which cluster and node this directory belongs to."),
    ("partition (", Kind::Text(TextKind::Properties), "Which topic this folder belongs to."),
    ("quorum-state", Kind::Text(TextKind::Json), "The epoch, leader and vote that this node must never forget."),
    ("kafka_cleanshutdown", Kind::Text(TextKind::Json), "Proof of a clean shutdown, which lets the next start skip recovery."),
];

/// The folder, with its slash, and the name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// The offset that a file is named for.
pub(super) fn named_offset(path: &str) -> Option<i64> {
    let digits = split(path).1.split(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() == 20)?;
    digits.parse().ok().filter(|offset| *offset < MAX_OFFSET)
}

/// It is on its way into or out of a log.
pub(super) fn is_leftover(path: &str) -> bool {
    [".deleted", ".cleaned", ".swap"].iter().any(|suffix| path.to_ascii_lowercase().ends_with(suffix))
}

fn topic(path: &str) -> Topic {
    let folder = split(split(path).0.trim_end_matches('/')).1.to_ascii_lowercase();
    match TopicPartition::parse(&folder) {
        _ if folder.starts_with(OFFSETS_TOPIC) => Topic::ConsumerOffsets,
        _ if folder.starts_with(METADATA_TOPIC) => Topic::ClusterMetadata,
        Some(_) => Topic::Plain,
        None => Topic::Unknown,
    }
}

/// Its kind, and a sentence about it.
pub(super) fn identify(path: &str, size: u64, start: &[u8]) -> (Kind, &'static str) {
    let name = split(path).1.to_ascii_lowercase();
    let is_text = !start.is_empty() && (start.iter().all(|byte| *byte >= b'\t') || start.starts_with(b"\xff\xfe"));

    match NAMED.iter().find(|(part, ..)| name.contains(part) && !name.ends_with(".log")) {
        Some((_, Kind::ProducerSnapshot | Kind::Text(_), _)) if size > MAX_SMALL_FILE => {
            (Kind::Foreign, "A file of this kind is read only up to 16 MiB.")
        }
        Some((_, kind, about)) => (*kind, about),
        None if is_text && (name.contains(".log") || start.starts_with(b"[20")) && named_offset(path).is_none() => (
            Kind::Foreign,
            "This is text, such as the messages that a broker writes to server.log. Records are in the numbered .log files under the broker's log.dirs.",
        ),
        None if start.starts_with(b"\x1f\x8b") => (Kind::Foreign, "This is compressed with gzip. Unpack it first."),
        None if start.starts_with(b"PK\x03\x04") => (Kind::Foreign, "This is a zip. Open it by itself."),
        None if name.contains(".log") || (start.starts_with(&[0]) && AnyBatch::claimed_size(start).is_ok()) => {
            (Kind::Batches(topic(path)), SEGMENT)
        }
        None if name == CLOCK_LAG_FILE => (
            Kind::Foreign,
            "Logarium's own file, which Kafka ignores: how far each segment's timestamps lag the server's calendar.",
        ),
        None if name == ".lock" => {
            (Kind::Foreign, "A broker locks this empty file, to keep a second one out of the directory.")
        }
        None => (Kind::Foreign, "This is not a file of a Kafka log directory."),
    }
}
