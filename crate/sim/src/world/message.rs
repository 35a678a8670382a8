//! A request or a response that has crossed the network.

use std::ops::Range;
use std::rc::Rc;

use logarium_node::{Request, Response, TopicPartition};

use super::Pid;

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
    pub fn record_bytes(&self) -> usize {
        self.response.as_ref().map_or_else(|| produced_bytes(&self.request), fetched_bytes)
    }
}

pub fn produced_bytes(request: &Request) -> usize {
    let Request::Produce(produce) = request else { return 0 };
    let partitions = produce.topic_data.iter().flat_map(|topic| &topic.partition_data);
    partitions.filter_map(|data| Some(data.records.as_ref()?.len())).sum()
}

pub fn fetched_bytes(response: &Response) -> usize {
    let Response::Fetch(fetch) = response else { return 0 };
    fetch
        .responses
        .iter()
        .flat_map(|topic| &topic.partitions)
        .filter_map(|data| Some(data.records.as_ref()?.len()))
        .sum()
}
