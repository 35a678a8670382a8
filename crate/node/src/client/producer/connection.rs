//! A producer's connection to one leader. Kafka's counterparts are `NetworkClient` and `ClusterConnectionStates`.
//!
//! A batch leaves its queue only for a connection that is *ready*: one on which ApiVersions has been answered. So a
//! leader that is known to be down costs a batch no attempt, and does not swallow it under `acks=0`.

use std::collections::VecDeque;

use kafka_protocol::messages::ApiVersionsRequest;

use crate::context::Gate;
use crate::{Context, KafkaError, Lane, Liveness, NodeId, TopicPartition};

/// The defaults of `reconnect.backoff.ms` and `reconnect.backoff.max.ms`.
const RECONNECT_BACKOFF_MS: i64 = 50;
const RECONNECT_BACKOFF_MAX_MS: i64 = 1000;

/// The batches of one request, each by its partition and its first send id.
pub(super) type BatchKeys = Vec<(TopicPartition, i64)>;

#[derive(Clone, Default)]
pub(super) struct Connection {
    is_ready: bool,
    handshake: Gate,
    /// Since it was last ready.
    failures: u32,
    /// The unanswered requests, oldest first, and when each times out.
    in_flight: VecDeque<(BatchKeys, Liveness)>,
    has_timed_out: bool,
}

impl Connection {
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    pub fn requests_in_flight(&self) -> usize {
        self.in_flight.len()
    }

    pub fn connect(&mut self, ctx: &mut Context, broker: NodeId, timeout_ms: i64) {
        if self.handshake.enter(ctx) {
            ctx.send(broker, Lane::Data, ApiVersionsRequest::default(), timeout_ms);
        }
    }

    pub fn on_api_versions(&mut self, ctx: &Context) {
        self.handshake.leave(ctx, 0);
        self.is_ready = true;
        self.failures = 0;
    }

    pub fn on_closed(&mut self, ctx: &Context) {
        let backoff_ms = RECONNECT_BACKOFF_MS << self.failures.min(8);
        self.handshake.leave(ctx, backoff_ms.min(RECONNECT_BACKOFF_MAX_MS));
        self.is_ready = false;
        self.has_timed_out = false;
        self.failures = self.failures.saturating_add(1);
    }

    pub fn on_sent(&mut self, batches: BatchKeys, deadline: Liveness) {
        self.in_flight.push_back((batches, deadline));
    }

    /// The oldest request has ended. Returns its batches, and their error if it has brought no response.
    pub fn on_request_ended(&mut self, ctx: &Context) -> (BatchKeys, KafkaError) {
        let (batches, deadline) = self.in_flight.pop_front().unwrap_or_default();
        // One request that times out closes the connection, and takes the others with it.
        self.has_timed_out |= ctx.now.live >= deadline;
        (batches, if self.has_timed_out { KafkaError::RequestTimedOut } else { KafkaError::NetworkException })
    }
}
