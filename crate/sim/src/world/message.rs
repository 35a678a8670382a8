//! A request or a response that has crossed the network.

use std::ops::Range;

use logarium_node::{Envelope, Response, TopicPartition};

use super::Pid;

#[derive(Clone)]
pub struct Message {
    /// When it arrived.
    pub at: i64,
    pub from: Pid,
    pub to: Pid,
    pub envelope: Envelope,
    /// Without one, the message is the request itself.
    pub response: Option<Response>,
    /// It carries records, acknowledges them, or commits an offset.
    pub concerns_records: bool,
    /// For a Produce or WriteTxnMarkers request, where its batches went.
    pub stored: Vec<(TopicPartition, Range<i64>)>,
}

impl Message {
    /// About how much memory it keeps alive. The fields of a real client's request point into its whole frame.
    pub fn held_bytes(&self) -> usize {
        self.record_bytes().max(self.envelope.frame_bytes.unwrap_or(0))
    }

    pub fn record_bytes(&self) -> usize {
        self.response.as_ref().map_or_else(|| self.envelope.request.record_bytes(), Response::record_bytes)
    }
}
