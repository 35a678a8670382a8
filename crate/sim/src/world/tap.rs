//! The one place that every request and every response passes, as it arrives.

use std::ops::Range;

use logarium_node::{Envelope, Event, Request, Response, TopicPartition};

use super::{Message, Pid, World};

/// A message that is heard keeps its records in memory for a while. So a large one counts as several.
const BYTES_PER_ALLOWANCE: usize = 4096;

#[derive(Clone, Default)]
pub struct Tap {
    /// Otherwise it hears no keep-alive.
    /// Most messages are keep-alives, and copying those would slow every step.
    pub hears_everything: bool,
    /// Real clients can send more than anyone could watch. In real time, only so many more messages with records are
    /// heard. Without an allowance, nothing is.
    pub allowance: Option<usize>,
    /// What has arrived since this was last emptied.
    pub heard: Vec<Message>,
    /// Followers that have been sent records, each with its leader. Their next Fetch acknowledges those.
    acknowledging: Vec<(Pid, Pid)>,
}

/// A group's offsets, a transaction's outcome and its markers are records too.
fn writes_records(request: &Request) -> bool {
    use Request::*;
    matches!(request, Produce(_) | OffsetCommit(_) | TxnOffsetCommit(_) | EndTxn(_) | WriteTxnMarkers(_))
}

impl World {
    /// The news from `first_news` on came of this request.
    pub(super) fn tap_request(&mut self, from: Pid, to: Pid, envelope: &Envelope, first_news: usize) {
        let concerns_records = match &*envelope.request {
            Request::Fetch(_) => self.tap.acknowledging.extract_if(.., |pair| *pair == (from, to)).count() > 0,
            other => writes_records(other),
        };
        if self.is_heard(envelope, concerns_records) {
            let (at, stored) = (self.now.calendar, self.stored_since(first_news));
            self.hear(Message { at, from, to, envelope: envelope.clone(), response: None, concerns_records, stored });
        }
    }

    pub(super) fn tap_response(&mut self, from: Pid, to: Pid, envelope: &Envelope, response: &Response) {
        // The metadata log is fetched too, but its records are nobody's to follow.
        let has_records =
            self.processes[from].node_id().is_some_and(|id| !id.is_controller()) && response.record_bytes() > 0;
        let concerns_records = has_records || writes_records(&envelope.request);
        if !self.is_heard(envelope, concerns_records) {
            return;
        }
        if has_records && self.processes[to].broker().is_some() {
            self.tap.acknowledging.push((to, from));
        }
        let (at, response) = (self.now.calendar, Some(response.clone()));
        self.hear(Message { at, from, to, envelope: envelope.clone(), response, concerns_records, stored: Vec::new() });
    }

    fn is_heard(&self, envelope: &Envelope, concerns_records: bool) -> bool {
        let is_news = concerns_records || !envelope.request.is_periodic();
        let is_allowed = !self.is_real_time || self.tap.allowance.is_some_and(|left| left > 0 || !concerns_records);
        (self.tap.hears_everything || is_news) && is_allowed
    }

    fn hear(&mut self, message: Message) {
        if let Some(on_message) = self.recorder.as_ref().and_then(|recorder| recorder.on_message) {
            on_message(&message);
        }
        if let Some(left) = self.tap.allowance.as_mut().filter(|_| message.concerns_records) {
            *left = left.saturating_sub(1 + message.record_bytes() / BYTES_PER_ALLOWANCE);
        }
        self.tap.heard.push(message);
    }

    fn stored_since(&self, first_news: usize) -> Vec<(TopicPartition, Range<i64>)> {
        let stored = self.news[first_news..].iter().filter_map(|entry| match entry.event()? {
            Event::Appended { partition, offsets } | Event::RetryRecognised { partition, offsets } => {
                Some((partition.clone(), offsets.clone()))
            }
            Event::MarkerWritten { partition, offset, .. } => Some((partition.clone(), *offset..offset + 1)),
            _ => None,
        });
        stored.collect()
    }
}
