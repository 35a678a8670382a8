//! Passing requests on to the active controller, one at a time. Kafka's counterpart is `ForwardingManager`.

use std::collections::VecDeque;
use std::rc::Rc;

use kafka_protocol::messages::CreateTopicsRequest;
use kafka_protocol::messages::create_topics_request::CreatableTopic;

use crate::context::Gate;
use crate::{Caller, Context, Lane, Liveness, NodeId, Request, Response};

/// How long a request is retried in all.
const RETRY_TIMEOUT_MS: i64 = 30_000;
const REQUEST_TIMEOUT_MS: i64 = 5_000;
const RETRY_BACKOFF_MS: i64 = 100;

#[derive(Clone, Default)]
pub(super) struct Forwarding {
    queue: VecDeque<Forwarded>,
    gate: Gate,
}

#[derive(Clone)]
struct Forwarded {
    /// `None` if the broker asks for itself.
    caller: Option<Caller>,
    request: Rc<Request>,
    deadline: Liveness,
}

/// For itself, a broker asks only for a topic or for producer ids.
fn is_same_need(one: &Request, other: &Request) -> bool {
    match (one, other) {
        (Request::CreateTopics(one), Request::CreateTopics(other)) => {
            one.topics.iter().map(|topic| &topic.name).eq(other.topics.iter().map(|topic| &topic.name))
        }
        _ => one.api() == other.api(),
    }
}

impl Forwarding {
    pub fn push(&mut self, ctx: &Context, caller: Option<Caller>, request: Rc<Request>) {
        // Every client needs its own response, but the broker's own requests need not be queued twice.
        if caller.is_some() || !self.queue.iter().any(|queued| is_same_need(&queued.request, &request)) {
            self.queue.push_back(Forwarded { caller, request, deadline: ctx.now.live + RETRY_TIMEOUT_MS });
        }
    }

    pub fn create_topic(&mut self, ctx: &Context, topic: CreatableTopic) {
        self.push(ctx, None, Rc::new(CreateTopicsRequest::default().with_topics(vec![topic]).into()));
    }

    pub fn poll(&mut self, ctx: &mut Context, controller: Option<NodeId>) {
        let Some(next) = self.queue.front().filter(|_| !self.gate.in_flight) else { return };
        if ctx.due(next.deadline) {
            if let Some(caller) = self.queue.pop_front().and_then(|expired| expired.caller) {
                ctx.hang_up(caller);
            }
        } else if let Some(controller) = controller.filter(|_| self.gate.enter(ctx)) {
            ctx.send_shared(controller, Lane::Forwarding, next.request.clone(), REQUEST_TIMEOUT_MS);
        }
    }

    /// Relays the response, or returns it if the broker asked for itself.
    pub fn on_response(&mut self, ctx: &mut Context, response: Option<Response>) -> Option<Response> {
        self.gate.leave(ctx, if response.is_some() { 0 } else { RETRY_BACKOFF_MS });
        let response = response?;
        let Some(caller) = self.queue.pop_front()?.caller else { return Some(response) };
        ctx.reply(caller, response);
        None
    }
}
