//! Noting the messages that carry records or speak of them, so that a record can be followed.

use std::rc::Rc;

use logarium_node::{Event, NodeId, Request, Response};

use super::message::{Message, fetched_bytes};
use super::{Pid, World};

impl World {
    /// The news from `told` on came of this request.
    pub(super) fn note_request(&mut self, from: Pid, to: Pid, request: Rc<Request>, told: usize) {
        let is_worth_noting = match &*request {
            Request::Fetch(_) => self.acknowledging.extract_if(.., |pair| *pair == (from, to)).count() > 0,
            other => matches!(other, Request::Produce(_) | Request::OffsetCommit(_)),
        };
        if is_worth_noting && !self.is_live {
            let stored = self.news[told..].iter().filter_map(|entry| match entry.event()? {
                Event::Appended { partition, offsets } | Event::RetryRecognised { partition, offsets } => {
                    Some((partition.clone(), offsets.clone()))
                }
                _ => None,
            });
            self.traffic.push(Message {
                at: self.now.calendar,
                from,
                to,
                request,
                response: None,
                stored: stored.collect(),
            });
        }
    }

    pub(super) fn note_response(&mut self, server: NodeId, to: Pid, request: &Rc<Request>, response: &Response) {
        let has_records = !server.is_controller() && fetched_bytes(response) > 0;
        if !self.is_live && (has_records || matches!(response, Response::Produce(_) | Response::OffsetCommit(_))) {
            let from = self.pid_of(server).unwrap_or_default();
            self.acknowledging.extend((has_records && self.processes[to].broker().is_some()).then_some((to, from)));
            self.traffic.push(Message {
                at: self.now.calendar,
                from,
                to,
                request: request.clone(),
                response: Some(response.clone()),
                stored: Vec::new(),
            });
        }
    }
}
