//! A broker's lifecycle (KIP-631): it registers, catches up on metadata, heartbeats, and asks before it stops.
//! Kafka's counterpart is `BrokerLifecycleManager`.

use kafka_protocol::messages::{BrokerHeartbeatRequest, BrokerRegistrationRequest, broker_registration_request};
use logarium_log::units::MINUTE;

use super::Broker;
use crate::context::Gate;
use crate::message::{check, text};
use crate::metadata::PORT;
use crate::{Context, Event, Exit, KafkaError, Lane, Liveness, Purpose, Response, Uuid};

const CONTROLLED_SHUTDOWN_TIMEOUT_MS: i64 = 5 * MINUTE;
/// Between heartbeats while the broker is waiting for a particular answer.
const EAGER_INTERVAL_MS: i64 = 50;
const RETRY_BACKOFF_MS: i64 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Running,
    Stopping { deadline: Liveness },
}

#[derive(Clone)]
pub(super) struct Lifecycle {
    pub started: Liveness,
    /// The broker epoch, which the controller gives on registration.
    pub epoch: Option<i64>,
    /// Whether the broker has read the metadata log up to its own registration. Until then it asks to stay fenced,
    /// since its image may name it leader of partitions that have long since moved.
    pub has_caught_up: bool,
    phase: Phase,
    incarnation: Uuid,
    /// The broker epoch at the last clean shutdown, which proves to the controller that no record was lost.
    previous_epoch: Option<i64>,
    /// It goes on from a saved life, which had registered.
    is_restored: bool,
    gate: Gate,
    refusal_reported: bool,
    /// The active controller is known, and its answer to the last heartbeat was that this broker is not fenced.
    is_in_touch: bool,
}

impl Lifecycle {
    pub fn new(ctx: &mut Context, incarnation: Option<Uuid>, previous_epoch: Option<i64>) -> Self {
        Self {
            started: ctx.now.live,
            epoch: None,
            has_caught_up: false,
            phase: Phase::Starting,
            incarnation: incarnation.unwrap_or_else(|| ctx.random.of(Purpose::Ids).uuid()),
            previous_epoch,
            is_restored: incarnation.is_some(),
            gate: Gate::default(),
            refusal_reported: false,
            is_in_touch: false,
        }
    }
}

impl Broker {
    pub fn phase(&self) -> Phase {
        self.lifecycle.phase
    }

    pub fn is_serving(&self) -> bool {
        self.phase() != Phase::Starting
    }

    /// The id with which a restored broker keeps this registration. `None` until the logs are loaded and known whole.
    pub fn incarnation(&self) -> Option<Uuid> {
        self.lifecycle.has_caught_up.then_some(self.lifecycle.incarnation)
    }

    /// Asks the controller to move this broker's leaderships, and exits cleanly once it has.
    pub fn stop(&mut self, ctx: &mut Context) {
        match self.phase() {
            Phase::Running if self.settings.broker.controlled_shutdown => {
                self.lifecycle.phase = Phase::Stopping { deadline: ctx.now.live + CONTROLLED_SHUTDOWN_TIMEOUT_MS };
                self.lifecycle.gate.opens = ctx.now.live;
            }
            Phase::Stopping { .. } => {}
            _ => self.exit_cleanly(ctx),
        }
    }

    fn exit_cleanly(&mut self, ctx: &mut Context) {
        let closed = self.close_logs(ctx);
        ctx.or_halt(closed);
        ctx.exit(Exit::Clean);
    }

    pub(super) fn poll_lifecycle(&mut self, ctx: &mut Context) {
        if let Phase::Stopping { deadline } = self.phase() {
            ctx.busy();
            if ctx.due(deadline) {
                return self.exit_cleanly(ctx);
            }
        }
        let lifecycle = &mut self.lifecycle;
        if lifecycle.epoch.is_none() && !lifecycle.is_restored {
            let limit_ms = self.settings.broker.initial_registration_timeout_ms;
            ctx.waiting_until(lifecycle.started + limit_ms);
            if ctx.due(lifecycle.started + limit_ms) {
                return ctx.exit(Exit::Unregistered { limit_ms });
            }
        }
        let applied = self.raft.store.applied;
        let has_read_registration = lifecycle.epoch.is_some_and(|epoch| applied > epoch);
        lifecycle.has_caught_up |= self.raft.has_caught_up && has_read_registration;
        lifecycle.is_in_touch &= self.raft.leader().is_some();
        // Finding the controller again can take longer than any one timeout, and ends with the broker being unfenced.
        if !lifecycle.is_in_touch {
            ctx.waiting(self.raft.longest_search_for_leader_ms());
        }
        let Some(controller) = self.raft.leader().filter(|_| lifecycle.gate.enter(ctx)) else { return };
        let timeout_ms = self.settings.broker.session_timeout_ms / 2;
        if let Some(epoch) = lifecycle.epoch {
            let heartbeat = BrokerHeartbeatRequest::default()
                .with_broker_id(self.id.into())
                .with_broker_epoch(epoch)
                .with_current_metadata_offset(applied - 1)
                .with_want_fence(!lifecycle.has_caught_up)
                .with_want_shut_down(matches!(lifecycle.phase, Phase::Stopping { .. }));
            return ctx.send(controller, Lane::Heartbeat, heartbeat, timeout_ms);
        }
        let listener = broker_registration_request::Listener::default()
            .with_name(text("PLAINTEXT"))
            .with_host(text(&self.id.to_string()))
            .with_port(PORT as u16);
        let registration = BrokerRegistrationRequest::default()
            .with_broker_id(self.id.into())
            .with_incarnation_id(lifecycle.incarnation)
            .with_listeners(vec![listener])
            .with_rack(self.settings.rack_of(self.id).map(text))
            .with_previous_broker_epoch(lifecycle.previous_epoch.unwrap_or(-1));
        ctx.send(controller, Lane::Heartbeat, registration, timeout_ms);
    }

    pub(super) fn on_lifecycle_response(&mut self, ctx: &mut Context, response: Option<Response>) {
        let lifecycle = &mut self.lifecycle;
        lifecycle.gate.leave(ctx, RETRY_BACKOFF_MS);
        lifecycle.is_in_touch =
            matches!(&response, Some(Response::BrokerHeartbeat(answer)) if answer.error_code == 0 && !answer.is_fenced);
        match response {
            Some(Response::BrokerRegistration(answer)) => match check(answer.error_code) {
                Ok(()) => {
                    lifecycle.epoch = Some(answer.broker_epoch);
                    lifecycle.gate.leave(ctx, 0);
                }
                Err(KafkaError::DuplicateBrokerRegistration) if !lifecycle.refusal_reported => {
                    lifecycle.refusal_reported = true;
                    ctx.emit(Event::RegistrationRefused);
                }
                Err(_) => {}
            },
            Some(Response::BrokerHeartbeat(answer)) if answer.should_shut_down => self.exit_cleanly(ctx),
            Some(Response::BrokerHeartbeat(answer)) if answer.error_code == 0 => {
                if lifecycle.phase == Phase::Starting && lifecycle.has_caught_up && !answer.is_fenced {
                    lifecycle.phase = Phase::Running;
                }
                let is_running = lifecycle.phase == Phase::Running;
                let pause_ms = if is_running { self.settings.broker.heartbeat_interval_ms } else { EAGER_INTERVAL_MS };
                lifecycle.gate.leave(ctx, pause_ms);
            }
            _ => {}
        }
    }
}
