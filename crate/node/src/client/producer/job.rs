//! What the application in front of a producer has been told to send: one `produce` command.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::KafkaError;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Payload {
    Null,
    Bytes(Vec<u8>),
    /// `key-0`, `key-1`, … up to this many, and round again.
    Keys(u64),
    /// `message-0`, `message-1`, …
    Numbered,
    /// The same, cut or padded to a size.
    Sized(u32),
}

impl Payload {
    pub(super) fn bytes(&self, number: u64) -> Option<Vec<u8>> {
        match self {
            Self::Null => None,
            Self::Bytes(bytes) => Some(bytes.clone()),
            Self::Keys(count) => Some(numbered(b"key-", number % count.max(&1), 0)),
            Self::Numbered => Some(numbered(b"message-", number, 0)),
            Self::Sized(size) => {
                let mut bytes = numbered(b"message-", number, *size as usize);
                bytes.resize(*size as usize, b'.');
                Some(bytes)
            }
        }
    }
}

/// This runs for every record, where `format!` would cost more than writing the record does.
fn numbered(prefix: &[u8], number: u64, room: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(room.max(32));
    bytes.extend_from_slice(prefix);
    bytes.extend(
        std::iter::successors(Some(number), |rest| Some(rest / 10).filter(|rest| *rest > 0))
            .map(|rest| b'0' + (rest % 10) as u8),
    );
    bytes[prefix.len()..].reverse();
    bytes
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Time {
    FromNow(i64),
    At(i64),
}

impl Time {
    pub fn resolve(self, now: i64) -> i64 {
        match self {
            Self::FromNow(ms) => now.saturating_add(ms).max(0),
            Self::At(timestamp) => timestamp,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workload {
    pub topic: Rc<str>,
    pub key: Payload,
    pub value: Payload,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
    pub partition: Option<i32>,
    pub timestamp: Time,
    /// `None` is for ever.
    pub count: Option<u64>,
    pub burst: u64,
    /// Between bursts. Without it, each waits until the one before is answered.
    pub every_ms: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    pub workload: Workload,
    /// How many records have been handed to the producer, or given up on.
    pub sent: u64,
    pub next_burst_at: i64,
    #[serde(skip)]
    pub progress: JobProgress,
}

#[derive(Clone, Debug, Default)]
pub struct JobProgress {
    /// Records of the current burst that the producer has not taken yet, and since when it has kept them waiting.
    pub(super) owed: u64,
    pub(super) blocked_since: i64,
    pub unanswered: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub error: Option<KafkaError>,
    /// The partition and offset of the first record to succeed, and the offset of the last.
    pub first: Option<(i32, i64)>,
    pub last_offset: Option<i64>,
    /// When its first record was handed over, how many batches have succeeded, and their records' latencies summed.
    pub(super) started_at: Option<i64>,
    pub(super) batches: u64,
    pub(super) latency_ms: i64,
}

impl Job {
    pub fn remaining(&self) -> u64 {
        self.workload.count.map_or(u64::MAX, |count| count.saturating_sub(self.sent))
    }

    /// It sends no more, and ends when what it has sent is answered.
    pub fn cancel(&mut self) {
        (self.workload.count, self.progress.owed) = (Some(self.sent), 0);
    }

    pub fn is_done(&self) -> bool {
        self.remaining() == 0 && self.progress.unanswered == 0
    }
}

/// How one finished job of many records fared under the settings that it ran with.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub settings: crate::settings::ProducerSettings,
    pub records: u64,
    pub batches: u64,
    pub elapsed_ms: i64,
    /// From handing a record to the producer until its acknowledgement, summed over the records.
    pub latency_ms: i64,
}
