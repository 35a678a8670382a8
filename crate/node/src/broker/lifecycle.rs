//! A broker's standing with the controller: it registers, catches up, heartbeats, and asks before it stops.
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
    /// Given by the controller on registration.
    pub epoch: Option<i64>,
    /// Whether it has read the metadata log up to its own registration. Before that, its view may be long out of date.
    pub has_caught_up: bool,
    phase: Phase,
    incarnation: Uuid,
    previous_epoch: Option<i64>,
    gate: Gate,
    told_of_refusal: bool,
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
            gate: Gate::default(),
            told_of_refusal: false,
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

    /// What a later life needs in order to go on as this one. `None` until the logs are loaded and known to be whole.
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
        let (life, applied) = (&mut self.lifecycle, self.raft.store.applied);
        life.has_caught_up |= self.raft.has_caught_up && life.epoch.is_some_and(|epoch| applied > epoch);
        let Some(controller) = self.raft.leader().filter(|_| life.gate.enter(ctx)) else { return };
        let timeout_ms = self.settings.broker.session_timeout_ms / 2;
        if let Some(epoch) = life.epoch {
            let heartbeat = BrokerHeartbeatRequest::default()
                .with_broker_id(self.id.into())
                .with_broker_epoch(epoch)
                .with_current_metadata_offset(applied - 1)
                .with_want_fence(!life.has_caught_up)
                .with_want_shut_down(matches!(life.phase, Phase::Stopping { .. }));
            return ctx.send(controller, Lane::Heartbeat, heartbeat, timeout_ms);
        }
        let listener = broker_registration_request::Listener::default()
            .with_name(text("PLAINTEXT"))
            .with_host(text(&self.id.to_string()))
            .with_port(PORT as u16);
        let registration = BrokerRegistrationRequest::default()
            .with_broker_id(self.id.into())
            .with_incarnation_id(life.incarnation)
            .with_listeners(vec![listener])
            .with_previous_broker_epoch(life.previous_epoch.unwrap_or(-1));
        ctx.send(controller, Lane::Heartbeat, registration, timeout_ms);
    }

    pub(super) fn on_lifecycle_response(&mut self, ctx: &mut Context, response: Option<Response>) {
        let life = &mut self.lifecycle;
        life.gate.leave(ctx, RETRY_BACKOFF_MS);
        match response {
            Some(Response::BrokerRegistration(answer)) => match check(answer.error_code) {
                Ok(()) => {
                    life.epoch = Some(answer.broker_epoch);
                    life.gate.leave(ctx, 0);
                    self.request_producer_ids(ctx);
                }
                Err(KafkaError::DuplicateBrokerRegistration) if !life.told_of_refusal => {
                    life.told_of_refusal = true;
                    ctx.emit(Event::RegistrationRefused);
                }
                Err(_) => {}
            },
            Some(Response::BrokerHeartbeat(answer)) if answer.should_shut_down => self.exit_cleanly(ctx),
            Some(Response::BrokerHeartbeat(answer)) if answer.error_code == 0 => {
                if life.phase == Phase::Starting && life.has_caught_up && !answer.is_fenced {
                    life.phase = Phase::Running;
                }
                let running = life.phase == Phase::Running;
                life.gate
                    .leave(ctx, if running { self.settings.broker.heartbeat_interval_ms } else { EAGER_INTERVAL_MS });
            }
            _ => {}
        }
    }
}
