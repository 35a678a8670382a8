//! One step of a shard: what it may look at, and what it wants done.

use std::rc::Rc;

use logarium_log::ProducerStamp;

use crate::metadata::Image;
use crate::settings::BrokerSettings;
use crate::{Caller, NodeId, Request, Response};

/// A key and a value. Without a value it is a tombstone.
pub type CoordinatorRecord = (Vec<u8>, Option<Vec<u8>>);

pub struct Operation<'a> {
    pub image: &'a Image,
    pub settings: &'a BrokerSettings,
    /// They are appended as one batch, so all of them are committed or none.
    pub records: Vec<CoordinatorRecord>,
    /// With a producer, the records are part of its transaction, and count only once a marker commits it.
    pub transaction: Option<ProducerStamp>,
    pub(super) after_commit: Vec<AfterCommit>,
}

#[derive(Clone)]
pub(super) enum AfterCommit {
    Reply(Caller, Box<Response>),
    Send(NodeId, Rc<Request>),
}

impl<'a> Operation<'a> {
    pub fn new(image: &'a Image, settings: &'a BrokerSettings) -> Self {
        Self { image, settings, records: Vec::new(), transaction: None, after_commit: Vec::new() }
    }

    /// Even a read waits, since it may have seen an earlier write that is not committed yet.
    pub fn reply_after_commit(&mut self, caller: Caller, response: impl Into<Response>) {
        self.after_commit.push(AfterCommit::Reply(caller, Box::new(response.into())));
    }

    /// Unlike a reply, it has no deadline. If the shard is unloaded first, it is never sent.
    pub fn send_after_commit(&mut self, to: NodeId, request: impl Into<Request>) {
        self.after_commit.push(AfterCommit::Send(to, Rc::new(request.into())));
    }
}
