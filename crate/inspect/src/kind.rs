//! What a file is, judged by its name and its first bytes. Copies get renamed, so a name need only hint at its kind.

use logarium_log::{AnyBatch, CLOCK_LAG_FILE, MAX_OFFSET};
use logarium_node::TopicPartition;
use logarium_node::metadata::{METADATA_TOPIC, OFFSETS_TOPIC, TRANSACTION_TOPIC};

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

pub(super) const SEGMENT: &str = "A segment: record batches back to back, with no header of its own.";

pub(super) const REDPANDA: &str = "This is Redpanda's data, not Kafka's. Redpanda has a file format of its own.";
const NOT_KAFKAS: &str = "This is not a file of a Kafka log directory.";
const TOO_LARGE: &str = "A file of this kind is read only up to 16 MiB.";
const GZIP: &str = "This is compressed with gzip. Unpack it first.";
const ZIP: &str = "This is a zip. Open it by itself.";
/// These files are not read, but may well hold Kafka's data.
pub(super) const UNOPENED: [&str; 3] = [TOO_LARGE, GZIP, ZIP];

const SHARE_STATE_TOPIC: &str = "__share_group_state";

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

/// Whether it is named as a broker names a segment: 20 digits and `.log`.
pub(super) fn has_segment_name(path: &str) -> bool {
    split(path).1.strip_suffix(".log").is_some_and(|stem| stem.len() == 20) && named_offset(path).is_some()
}

pub(super) fn index_path(segment: &str, table: Table) -> String {
    format!("{}{}", segment.trim_end_matches(".log"), table.extension())
}

pub(super) fn is_metadata_snapshot(path: &str) -> bool {
    split(path).1.to_ascii_lowercase().contains(".checkpoint")
}

/// It is on its way into or out of a log.
pub(super) fn is_leftover(path: &str) -> bool {
    [".deleted", ".cleaned", ".swap"].iter().any(|suffix| path.to_ascii_lowercase().ends_with(suffix))
}

pub(super) fn topic(path: &str) -> Topic {
    let folder = split(split(path).0.trim_end_matches('/')).1.to_ascii_lowercase();
    match TopicPartition::parse(&folder) {
        _ if folder.starts_with(OFFSETS_TOPIC) => Topic::ConsumerOffsets,
        _ if folder.starts_with(SHARE_STATE_TOPIC) => Topic::ShareGroupState,
        _ if folder.starts_with(TRANSACTION_TOPIC) => Topic::TransactionState,
        _ if folder.starts_with(METADATA_TOPIC) => Topic::ClusterMetadata,
        Some(_) => Topic::Plain,
        None => Topic::Unknown,
    }
}

/// Redpanda names a segment `offset-term-v1.log`. Its batches start with a little-endian CRC-32C of the other 57 bytes
/// of their header.
fn is_redpanda(name: &str, start: &[u8]) -> bool {
    let is_numbers = |stem: &str| stem.contains('-') && stem.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit());
    name.split_once("-v1.").is_some_and(|(stem, _)| is_numbers(stem))
        || start.get(4..61).is_some_and(|header| start[..4] == logarium_log::checksum::crc32c(header).to_le_bytes())
}

fn is_text(start: &[u8]) -> bool {
    // The last character may be cut in two.
    let is_utf8 = std::str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let is_utf16 = start.starts_with(b"\xff\xfe");
    is_utf16 || (!start.is_empty() && is_utf8 && start.iter().all(|byte| *byte >= b'\t'))
}

/// Other programs have `.log`, `.index`, `.snapshot` and `.checkpoint` files too. One that is not named for an offset
/// is Kafka's only if it starts as Kafka's do: with the zero bytes of a large number, or with a snapshot's version.
fn starts_like(kind: Kind, start: &[u8]) -> bool {
    let expected: &[u8] = match kind {
        Kind::Batches(_) => &[0, 0],
        Kind::Table(_) => &[0],
        Kind::ProducerSnapshot => &[0, 1],
        Kind::Text(_) | Kind::Foreign => &[],
    };
    start.starts_with(expected) || expected.starts_with(start)
}

/// Its kind, and a sentence about it. `has_index` says that an `.index` of the same name lies beside it.
pub(super) fn identify(path: &str, size: u64, start: &[u8], has_index: bool) -> (Kind, &'static str) {
    let name = split(path).1.to_ascii_lowercase();
    let is_numbered = named_offset(path).is_some();
    let could_be = |kind| is_numbered || starts_like(kind, start);
    let segment = Kind::Batches(topic(path));

    match NAMED.iter().find(|(part, ..)| name.contains(part) && !name.ends_with(".log")) {
        _ if is_redpanda(&name, start) => (Kind::Foreign, REDPANDA),
        _ if start.starts_with(b"\x1f\x8b") && !has_index => (Kind::Foreign, GZIP),
        _ if start.starts_with(b"PK\x03\x04") && !has_index => (Kind::Foreign, ZIP),
        Some((_, kind, _)) if !could_be(*kind) => (Kind::Foreign, NOT_KAFKAS),
        Some((_, Kind::ProducerSnapshot | Kind::Text(_), _)) if size > MAX_SMALL_FILE => (Kind::Foreign, TOO_LARGE),
        Some((_, kind, about)) => (*kind, about),
        // Whatever it holds now, a broker takes it for a segment.
        None if has_index => (segment, SEGMENT),
        None if is_text(start) && (name.contains(".log") || start.starts_with(b"[20")) => (
            Kind::Foreign,
            "This is text, such as the messages that a broker writes to server.log, and not Kafka's data. Records are in the numbered .log files under the broker's log.dirs.",
        ),
        None if name.contains(".log") && size == 0 && !is_numbered => (segment, "It is empty."),
        None if name.contains(".log") && could_be(segment) => (segment, SEGMENT),
        None if start.starts_with(&[0]) && AnyBatch::claimed_size(start).is_ok() => (segment, SEGMENT),
        None if name == CLOCK_LAG_FILE => (
            Kind::Foreign,
            "Logarium's own file, which Kafka ignores: how far each segment's timestamps lag the server's calendar.",
        ),
        None if name == ".lock" => {
            (Kind::Foreign, "A broker locks this empty file, to keep a second one out of the directory.")
        }
        None => (Kind::Foreign, NOT_KAFKAS),
    }
}
