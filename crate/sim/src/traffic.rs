//! The latest messages that carried records or spoke of them, so that one record can be followed. Keep-alives are
//! left out.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use logarium_node::{Request, Response, TopicPartition};

use crate::world::Pid;

const KEPT: usize = 1500;
const KEPT_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Message {
    /// When it arrived.
    pub at: i64,
    pub from: Pid,
    pub to: Pid,
    pub request: Rc<Request>,
    /// Without one, the message is the request itself.
    pub response: Option<Response>,
    /// For a Produce request, where its batches went.
    pub stored: Vec<(TopicPartition, Range<i64>)>,
}

impl Message {
    fn record_bytes(&self) -> usize {
        self.response.as_ref().map_or_else(|| produced_bytes(&self.request), fetched_bytes)
    }
}

pub(crate) fn produced_bytes(request: &Request) -> usize {
    let Request::Produce(produce) = request else { return 0 };
    let partitions = produce.topic_data.iter().flat_map(|topic| &topic.partition_data);
    partitions.filter_map(|data| Some(data.records.as_ref()?.len())).sum()
}

pub(crate) fn fetched_bytes(response: &Response) -> usize {
    let Response::Fetch(fetch) = response else { return 0 };
    fetch
        .responses
        .iter()
        .flat_map(|topic| &topic.partitions)
        .filter_map(|data| Some(data.records.as_ref()?.len()))
        .sum()
}

#[derive(Clone, Default)]
pub struct Traffic {
    pub messages: VecDeque<Rc<Message>>,
    bytes: usize,
}

impl Traffic {
    pub(crate) fn push(&mut self, message: Message) {
        self.bytes += message.record_bytes();
        self.messages.push_back(Rc::new(message));
        while self.messages.len() > KEPT || self.bytes > KEPT_BYTES {
            self.bytes -= self.messages.pop_front().map_or(0, |old| old.record_bytes());
        }
    }
}
