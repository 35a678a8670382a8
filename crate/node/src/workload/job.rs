//! What the application in front of a producer has been told to send: one `produce` command.

use std::rc::Rc;

use crate::Context;
use crate::client::producer::SendFailure;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Payload {
    Null,
    Bytes(Vec<u8>),
    /// `key-0`, `key-1`, … up to this many, and round again.
    Keys(u64),
    /// `message-0`, `message-1`, …
    Numbered,
    /// The same, cut or padded to a size.
    Sized(u32),
    /// Each of these in turn. In one, `{n}` stands for how many records the producer has sent before.
    InTurn(Vec<String>),
}

impl Payload {
    /// `turn` counts the records of one job, and `number` those of the producer.
    /// `room` is this payload's own from one record to the next, so most of it is already written.
    pub(super) fn bytes<'a>(&'a self, turn: u64, number: u64, room: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        match self {
            Self::Null => None,
            Self::Bytes(bytes) => Some(bytes),
            Self::Keys(count) => Some(numbered(b"key-", turn % count.max(&1), None, room)),
            Self::Numbered => Some(numbered(b"message-", number, None, room)),
            Self::Sized(size) => Some(numbered(b"message-", number, Some(*size as usize), room)),
            Self::InTurn(texts) => {
                let text = texts.get((turn % texts.len().max(1) as u64) as usize)?;
                *room = text.replace("{n}", &number.to_string()).into_bytes();
                Some(room)
            }
        }
    }
}

/// This runs for every record, where `format!` would cost more than writing the record does.
fn numbered<'a>(prefix: &[u8], mut number: u64, size: Option<usize>, room: &'a mut Vec<u8>) -> &'a [u8] {
    const MOST_DIGITS: usize = 20;
    if room.is_empty() {
        room.extend_from_slice(prefix);
        room.resize(size.unwrap_or(0).max(prefix.len() + MOST_DIGITS), b'.');
    }
    // A padded value's number only rises, so it covers the one before.
    let end = prefix.len() + number.max(1).ilog10() as usize + 1;
    for digit in room[prefix.len()..end].iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
    &room[..size.unwrap_or(end)]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug)]
pub struct Job {
    pub id: u64,
    pub workload: Workload,
    /// How many records have been handed to the producer, or given up on.
    pub sent: u64,
    pub next_burst_at: i64,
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
    /// The latest.
    pub failure: Option<SendFailure>,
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

    /// If it is, the time of the next is set.
    pub(super) fn is_burst_due(&mut self, ctx: &mut Context) -> bool {
        let now = ctx.now.calendar;
        let awaits_answers = self.workload.every_ms.is_none() && self.progress.unanswered > 0;
        if awaits_answers || !ctx.due_on(self.next_burst_at) {
            return false;
        }
        self.next_burst_at = match self.workload.every_ms {
            Some(every) if self.next_burst_at + every > now => self.next_burst_at + every,
            // An application that was paused goes on from now. It does not make up for lost time.
            Some(every) => now + every,
            None => now + 1,
        };
        true
    }

    /// It sends no more, and ends when what it has sent is answered.
    pub fn cancel(&mut self) {
        self.workload.count = Some(self.sent);
        self.progress.owed = 0;
    }

    pub fn is_done(&self) -> bool {
        self.remaining() == 0 && self.progress.unanswered == 0
    }
}

/// How one finished job of many records fared under the settings that it ran with.
#[derive(Clone, Debug)]
pub struct Trial {
    pub settings: crate::settings::ProducerSettings,
    pub records: u64,
    pub batches: u64,
    pub elapsed_ms: i64,
    /// From handing a record to the producer until its acknowledgement, summed over the records.
    pub latency_ms: i64,
}
