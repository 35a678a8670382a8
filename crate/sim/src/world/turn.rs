//! Giving a process a turn, and carrying out what it asked for.

use logarium_node::{Caller, Context, Envelope, Exit, Now, Observation, Outgoing, Output, Purpose, Request, Response};

use super::network::{Delivery, Dispatch, Trip};
use super::{Pid, Program, State, World};
use crate::MAX_STORED_BYTES;
use crate::entry::Happening;

/// A sync waits for the device. A plain write only reaches the page cache, and is free unless the disk is slow.
const SYNC_MS: i64 = 2;
/// One way, a message takes 1 ms or this much.
const MAX_LATENCY_MS: i64 = 2;
/// A server at its limit refuses records. Followers may still copy this much of what it has taken.
const ROOM_FOR_REPLICATION: u64 = 128 << 20;
/// In real time, messages between nodes take no time. A follower that is catching up would copy a whole log in one event,
/// and every client would wait. So after this many round trips in a row, its next request takes a millisecond.
const MAX_ROUND_TRIPS_AT_ONCE: u32 = 4;

impl World {
    /// Lets a process act, and then do whatever is due. Nothing happens unless it is up.
    pub fn turn(&mut self, pid: Pid, act: impl FnOnce(&mut Program, &mut Context)) {
        let mut act = Some(act);
        self.take_turn(pid, &mut |program, ctx| {
            if let Some(act) = act.take() {
                act(program, ctx);
            }
        });
    }

    pub(super) fn wake(&mut self, pid: Pid) {
        self.take_turn(pid, &mut |_, _| {});
    }

    fn take_turn(&mut self, pid: Pid, act: &mut dyn FnMut(&mut Program, &mut Context)) {
        let process = &mut self.processes[pid];
        if !process.is_up() {
            return;
        }
        let (skew, before) = (process.conditions.skew_ms, (process.disk.writes(), process.disk.syncs()));
        process.disk.set_time(self.now.calendar);
        let now = Now { calendar: self.now.calendar + skew, ..self.now };
        let mut ctx = Context::new(now, &mut process.disk, &mut process.random);
        ctx.last_fault_at = self.last_fault_at + skew;
        ctx.exact_since = self.clock.exact_since().map(|time| time + skew);
        ctx.bug = self.bug;
        ctx.host = self.host;
        ctx.meters = self.counts.meters;
        ctx.stalled = &process.stalled;
        act(&mut process.program, &mut ctx);
        if let Some(machine) = process.program.machine() {
            ctx.settle(machine);
        }
        let Context { outputs, wake, host, meters, .. } = ctx;
        self.counts.meters = meters;
        self.host.reply_room = host.reply_room;
        // What ends a wait is often a request, which must arrive before any jump. And a long wait, such as lingering,
        // may have used up the time for what comes of it.
        let earlier_wake = std::mem::replace(&mut process.wake, wake);
        let is_done = wake.max_wait_ms < earlier_wake.max_wait_ms;
        process.waiting_since = wake.max_wait_ms.map(|_| process.waiting_since.unwrap_or(now.live));
        let (wrote, synced) = (process.disk.writes() > before.0, process.disk.syncs() > before.1);
        let disk_ms =
            i64::from(wrote) * process.conditions.disk_delay_ms + i64::from(synced && !self.is_real_time) * SYNC_MS;
        self.agenda.update(&self.processes, pid);
        if wake.awaits_fetch && !earlier_wake.awaits_fetch {
            self.end_fetch_rests(Some(pid));
        }
        if wrote || is_done || outputs.iter().any(|output| matches!(output, Output::Event(_) | Output::Observation(_)))
        {
            self.hold_for_messages();
        }
        self.follow_metadata(pid);
        self.carry_out(pid, outputs, disk_ms);
    }

    fn carry_out(&mut self, pid: Pid, outputs: Vec<Output>, disk_ms: i64) {
        // A clean exit waits for its last messages to leave.
        let disk_ms = if outputs.iter().any(|output| matches!(output, Output::Exit(_))) { 0 } else { disk_ms };
        for output in outputs {
            match output {
                Output::Send(Outgoing { to, lane, request, timeout_ms, sends }) => {
                    // Heartbeats have a thread of their own, which does not wait for the disk.
                    let wait_ms = if matches!(*request, Request::BrokerHeartbeat(_)) { 0 } else { disk_ms };
                    let envelope = Envelope::simulated(self.processes[pid].name.clone(), request);
                    self.dispatch(pid, Dispatch { to, lane, envelope, timeout_ms, sends }, wait_ms);
                }
                Output::Reply(caller, response) => self.reply(pid, &caller, Some(response), disk_ms),
                Output::HangUp(caller) => self.reply(pid, &caller, None, disk_ms),
                Output::Event(event) => self.tell(pid, Happening::Event(event)),
                Output::Decision(decision) => self.decisions.push((pid, decision)),
                Output::Observation(observation) => self.observe(pid, observation),
                Output::Exit(Exit::Clean) => return self.shut_down(pid, State::Down, Happening::Stopped),
                Output::Exit(Exit::Fatal(error)) => {
                    self.processes[pid].halted = Some(error.to_string());
                    return self.shut_down(pid, State::Down, Happening::Halted(error));
                }
                Output::Exit(Exit::Unregistered { limit_ms }) => {
                    self.processes[pid].halted = Some("it could not register with a controller".into());
                    return self.shut_down(pid, State::Down, Happening::Unregistered { limit_ms });
                }
            }
        }
    }

    pub(super) fn dispatch(&mut self, client: Pid, dispatch: Dispatch, disk_ms: i64) {
        let Some(server) = self.pid_of(dispatch.to) else { return };
        let trip = self.trip(client, server, disk_ms);
        self.network.send(&self.processes, client, server, trip, dispatch);
    }

    fn trip(&mut self, from: Pid, to: Pid, disk_ms: i64) -> Trip {
        let slowness =
            self.processes[from].conditions.network_delay_ms + self.processes[to].conditions.network_delay_ms;
        let latency = 1 + self.processes[from].random.of(Purpose::Network).below(MAX_LATENCY_MS as u64) as i64;
        // A simulated client keeps its latency even then, or one that sends for ever would stop the clock.
        let is_simulated = |pid: Pid| self.processes[pid].node_id().is_none() && self.processes[pid].remote().is_none();
        let latency = if self.is_real_time && !is_simulated(from) && !is_simulated(to) { 0 } else { latency };
        let departs = self.now.live + disk_ms;
        Trip { departs, arrives: departs + latency + slowness }
    }

    /// The longest that one message can take, from the turn that sends it.
    pub(super) fn slowest_trip_ms(&self) -> i64 {
        SYNC_MS + MAX_LATENCY_MS + self.agenda.summary().slowness_ms
    }

    fn reply(&mut self, server: Pid, caller: &Caller, mut response: Option<Box<Response>>, disk_ms: i64) {
        let Some(client) = self.network.client_of(caller.connection) else { return };
        if matches!(response.as_deref(), Some(Response::Produce(_)))
            && std::mem::take(&mut self.processes[client].conditions.drops_next_response)
        {
            response = None;
        }
        let trip = self.trip(server, client, disk_ms);
        self.network.reply(caller.connection, trip, response);
    }

    fn observe(&mut self, pid: Pid, observation: Observation) {
        if let Observation::MetadataApplied { offsets, epoch, .. } = &observation {
            self.tell_decisions(offsets.end, *epoch);
        }
        if matches!(observation, Observation::Stored { .. }) {
            self.produced_batches += 1;
            self.hold_for_records();
        }
        let process = &self.processes[pid];
        self.ledger.observe(&process.name, &observation);
        if let Some(recorder) = &mut self.recorder {
            recorder.observe(process, observation);
        }
    }

    pub(super) fn visit_connection(&mut self, id: u64) {
        let mut round_trips = 0;
        while let Some(delivery) = self.network.deliver(&self.processes, id, self.now.live) {
            match delivery {
                Delivery::Request { server, client, envelope, sends } => {
                    let is_real = self.processes[client].remote().is_some();
                    let mut caller = Some(Caller {
                        connection: id,
                        client_id: envelope.client_id.clone(),
                        version: envelope.version,
                        is_real,
                        may_rest: self.let_fetch_rest(id, client, server, &envelope.request),
                        sends,
                    });
                    self.host.is_out_of_room = is_real && !self.has_room_for(&envelope.request);
                    self.host.pauses_replication =
                        self.is_real_time && self.stored_bytes() > MAX_STORED_BYTES + ROOM_FOR_REPLICATION;
                    let first_news = self.news.len();
                    self.take_turn(server, &mut |program, ctx| {
                        if let Some((machine, caller)) = program.machine().zip(caller.take()) {
                            machine.on_request(ctx, caller, &envelope.request);
                        }
                    });
                    self.tap_request(client, server, &envelope, first_news);
                }
                Delivery::Response { client, server, from, envelope, response } => {
                    self.tap_response(server, client, &envelope, &response);
                    self.turn(client, |program, ctx| {
                        if let Some(machine) = program.machine() {
                            machine.on_response(ctx, from, &envelope.request, Some(*response));
                        }
                    });
                    round_trips += 1;
                    let is_from_node = self.processes[client].node_id().is_some();
                    if self.is_real_time && is_from_node && round_trips == MAX_ROUND_TRIPS_AT_ONCE {
                        self.network.delay_next_request(id, self.now.live + 1);
                    }
                }
                Delivery::Failure { client, from, lane, requests } => self.turn(client, |program, ctx| {
                    if let Some(machine) = program.machine() {
                        requests.iter().for_each(|request| machine.on_response(ctx, from, request, None));
                        machine.on_disconnect(ctx, from, lane);
                    }
                }),
            }
        }
    }
}
