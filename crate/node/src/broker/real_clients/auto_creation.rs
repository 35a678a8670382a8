//! The topics that a real client's Metadata request creates.

use std::rc::Rc;

use kafka_protocol::messages::{MetadataRequest, TopicName};

use super::RealClients;
use crate::broker::Broker;
use crate::metadata::Image;
use crate::{Caller, Context, Liveness};

pub(super) const AUTO_CREATE: &str = "auto.create.topics.enable";

/// How long a Metadata request waits for the topics that it has caused to be created.
const CREATION_WAIT_MS: i64 = 10;
const REMEMBERED_DELETIONS: usize = 1000;

#[derive(Clone)]
pub(super) struct ParkedMetadata {
    caller: Caller,
    request: MetadataRequest,
    awaited: Vec<TopicName>,
    deadline: Liveness,
}

impl RealClients {
    pub(in crate::broker) fn note_deleted_topics(&mut self, before: &Image, now: &Image) {
        let is_gone = |name: &Rc<str>| !now.topics.contains_key(name);
        self.deleted_topics.retain(is_gone);
        self.deleted_topics.extend(before.topics.keys().filter(|name| is_gone(name)).cloned());
        self.deleted_topics.drain(..self.deleted_topics.len().saturating_sub(REMEMBERED_DELETIONS));
    }
}

impl Broker {
    pub(in crate::broker) fn on_real_clients_metadata(
        &mut self,
        ctx: &mut Context,
        caller: Caller,
        request: &MetadataRequest,
    ) {
        // Real clients get Kafka's default, which is true.
        let creates_topics =
            self.settings.broker.auto_create_topics || !self.settings.properties.contains_key(AUTO_CREATE);
        let mut awaited = Vec::new();
        if request.allow_auto_topic_creation && creates_topics {
            awaited = self.create_missing_topics(ctx, request);
        }
        // Kafka answers at once that the topic is unknown, and the client asks again. Waiting spares a test suite that
        // backoff. But whoever has deleted a topic must see that it is gone.
        let was_deleted =
            |name: &TopicName| self.real_clients.deleted_topics.iter().any(|gone| **gone == *name.as_str());
        if awaited.is_empty() || awaited.iter().any(was_deleted) {
            return ctx.reply(caller, self.metadata_response(request));
        }
        let deadline = ctx.now.live + CREATION_WAIT_MS;
        self.real_clients.parked_metadata.push(ParkedMetadata { caller, request: request.clone(), awaited, deadline });
    }

    pub(in crate::broker) fn answer_parked_metadata(&mut self, ctx: &mut Context) {
        for parked in std::mem::take(&mut self.real_clients.parked_metadata) {
            let are_created = parked.awaited.iter().all(|name| self.image.topics.contains_key(name.as_str()));
            if are_created || ctx.due(parked.deadline) {
                ctx.reply(parked.caller, self.metadata_response(&parked.request));
            } else {
                self.real_clients.parked_metadata.push(parked);
            }
        }
    }
}
