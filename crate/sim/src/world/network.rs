//! Connections between processes. Like TCP they delay, stall and reset, but never reorder or lose a message in the middle.
//!
//! - As in Kafka's socket server, a server gets one request at a time from each connection.
//! - As in Kafka's network client, a request that times out closes its connection and fails all others on it.
//! - A cut link holds messages back. They arrive if it heals before the connection is closed.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::rc::Rc;

use logarium_log::collections::{Map, Set};
use logarium_node::{Envelope, Lane, Liveness, NodeId, Request, Response, SendIds, whole_periods_ms};

use super::{Pid, Process, State};

/// Kafka's `socket.connection.setup.timeout.ms`.
const CONNECT_TIMEOUT_MS: i64 = 10_000;
/// A fetch may rest only if its timeout leaves this much for its answer's way back.
const ANSWER_MARGIN_MS: i64 = 10;

/// When a message leaves its sender, who may first have to wait for its disk, and when it arrives.
#[derive(Clone, Copy)]
pub struct Trip {
    pub departs: Liveness,
    pub arrives: Liveness,
}

/// A request as it enters the network.
pub(super) struct Dispatch {
    pub to: NodeId,
    pub lane: Lane,
    pub envelope: Envelope,
    pub timeout_ms: i64,
    pub sends: Vec<SendIds>,
}

#[derive(Clone)]
struct SentRequest {
    trip: Trip,
    deadline: Liveness,
    envelope: Envelope,
    sends: Vec<SendIds>,
}

#[derive(Clone)]
struct Connection {
    client: Pid,
    server: Pid,
    node: NodeId,
    lane: Lane,
    to_server: VecDeque<SentRequest>,
    /// `None` is a reset.
    to_client: VecDeque<(Trip, Option<Box<Response>>)>,
    unanswered: VecDeque<(Liveness, Envelope)>,
    /// The last request that expected no answer. Its sender too must hear of a reset.
    last_one_way: Option<Rc<Request>>,
    /// The earliest visit that is planned for the sake of a timeout.
    timeout_visit: Option<Liveness>,
    /// While its fetch may rest, and so cannot time out: when that arrived, and its `max_wait_ms`.
    rest: Option<(Liveness, i64)>,
    /// A handshake needs both directions, so a one-way cut stops new connections both ways.
    is_established: bool,
    is_being_served: bool,
    client_closed: bool,
    server_closed: bool,
}

pub(super) enum Delivery {
    Request {
        server: Pid,
        client: Pid,
        envelope: Envelope,
        sends: Vec<SendIds>,
    },
    Response {
        client: Pid,
        server: Pid,
        from: NodeId,
        envelope: Envelope,
        response: Box<Response>,
    },
    /// The connection has closed, perhaps with no request on it.
    Failure {
        client: Pid,
        from: NodeId,
        lane: Lane,
        requests: Vec<Rc<Request>>,
    },
}

#[derive(Clone, Default)]
pub struct Network {
    /// Links that carry nothing, as (from, to).
    pub cuts: Set<(Pid, Pid)>,
    connections: Map<u64, Connection>,
    open: Map<(Pid, Pid, Lane), u64>,
    /// When to look at which connection. A visit that finds nothing to do is harmless.
    visits: BinaryHeap<Reverse<(Liveness, u64)>>,
    next_id: u64,
}

impl Network {
    pub fn carries(&self, processes: &[Process], from: Pid, to: Pid) -> bool {
        let is_reachable = |pid: Pid| !processes[pid].conditions.isolated && processes[pid].state != State::PoweredOff;
        is_reachable(from) && is_reachable(to) && !self.cuts.contains(&(from, to))
    }

    /// Each connection that both ends take to be open, as (client, server).
    pub fn established(&self) -> impl Iterator<Item = (Pid, Pid)> {
        let is_open = |each: &&Connection| each.is_established && !each.client_closed && !each.server_closed;
        self.connections.values().filter(is_open).map(|connection| (connection.client, connection.server))
    }

    /// Each message on its way: its ends, its request, whether it is the answer to that, and its trip.
    pub fn in_flight(&self) -> impl Iterator<Item = (Pid, Pid, &Request, Option<&Response>, Trip)> {
        self.connections.values().flat_map(|Connection { client, server, to_server, to_client, unanswered, .. }| {
            let requests = to_server.iter().map(|sent| (*client, *server, &*sent.envelope.request, None, sent.trip));
            let answers = to_client.iter().zip(unanswered).filter_map(|((trip, response), (_, envelope))| {
                Some((*server, *client, &*envelope.request, Some(response.as_deref()?), *trip))
            });
            requests.chain(answers)
        })
    }

    pub(super) fn next_visit(&self) -> Option<Liveness> {
        self.visits.peek().map(|Reverse((time, _))| *time)
    }

    pub(super) fn take_visit(&mut self) -> Option<u64> {
        self.visits.pop().map(|Reverse((_, id))| id)
    }

    /// After a heal or a thaw, whatever was stalled may move.
    pub(super) fn visit_all(&mut self, now: Liveness) {
        self.visits.extend(self.connections.keys().map(|id| Reverse((now, *id))));
    }

    pub(super) fn client_of(&self, id: u64) -> Option<Pid> {
        self.connections.get(&id).map(|connection| connection.client)
    }

    pub(super) fn send(&mut self, processes: &[Process], client: Pid, server: Pid, trip: Trip, dispatch: Dispatch) {
        let Dispatch { to: node, lane, envelope, mut timeout_ms, sends } = dispatch;
        let is_two_way = self.carries(processes, client, server) && self.carries(processes, server, client);
        if !self.open.contains_key(&(client, server, lane)) {
            if !is_two_way {
                timeout_ms = timeout_ms.min(CONNECT_TIMEOUT_MS);
            }
            self.connect(client, server, node, lane);
        }
        let id = self.open[&(client, server, lane)];
        let Some(connection) = self.connections.get_mut(&id) else { return };
        connection.is_established |= is_two_way;
        let deadline = trip.departs + timeout_ms;
        if envelope.request.expects_response() {
            connection.unanswered.push_back((deadline, envelope.clone()));
        } else {
            connection.last_one_way = Some(envelope.request.clone());
        }
        connection.to_server.push_back(SentRequest { trip, deadline, envelope, sends });
        self.visits.push(Reverse((trip.arrives, id)));
        self.plan_timeout(id);
    }

    fn connect(&mut self, client: Pid, server: Pid, node: NodeId, lane: Lane) {
        // A frozen server would otherwise collect one abandoned connection per retry. Keep only the oldest.
        let mut abandoned =
            self.connections.iter().filter(|(_, old)| (old.client, old.server, old.lane) == (client, server, lane));
        if let Some((&newer, _)) = abandoned.nth(1) {
            self.connections.remove(&newer);
        }
        self.next_id += 1;
        self.open.insert((client, server, lane), self.next_id);
        let connection = Connection {
            client,
            server,
            node,
            lane,
            to_server: VecDeque::new(),
            to_client: VecDeque::new(),
            unanswered: VecDeque::new(),
            last_one_way: None,
            timeout_visit: None,
            rest: None,
            is_established: false,
            is_being_served: false,
            client_closed: false,
            server_closed: false,
        };
        self.connections.insert(self.next_id, connection);
    }

    fn plan_timeout(&mut self, id: u64) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        if let Some(deadline) =
            connection.deadline().filter(|deadline| connection.timeout_visit.is_none_or(|visit| *deadline < visit))
        {
            connection.timeout_visit = Some(deadline);
            self.visits.push(Reverse((deadline, id)));
        }
    }

    /// For a fetch that has just arrived. Returns false if it could time out while it is parked.
    pub(super) fn begin_rest(&mut self, id: u64, now: Liveness, max_wait_ms: i64) -> bool {
        let is_in_time = |deadline| deadline - now > max_wait_ms + ANSWER_MARGIN_MS;
        let connection =
            self.connections.get_mut(&id).filter(|connection| connection.deadline().is_some_and(is_in_time));
        connection.map(|connection| connection.rest = Some((now, max_wait_ms))).is_some()
    }

    /// Those of one client, or of all.
    pub(super) fn end_rests(&mut self, now: Liveness, client: Option<Pid>) {
        for (id, connection) in &mut self.connections {
            if connection.rest.is_some() && client.is_none_or(|client| client == connection.client) {
                connection.end_rest(now);
                // That visit plans the timeout.
                self.visits.push(Reverse((now + 1, *id)));
            }
        }
    }

    /// Keeps the connection's next request from arriving before `until`. Those behind it wait too, since a connection
    /// keeps its order.
    pub(super) fn delay_next_request(&mut self, id: u64, until: Liveness) {
        if let Some(next) = self.connections.get_mut(&id).and_then(|connection| connection.to_server.front_mut()) {
            next.trip.arrives = next.trip.arrives.max(until);
            self.visits.push(Reverse((next.trip.arrives, id)));
        }
    }

    /// With no response, the server hangs up.
    pub(super) fn reply(&mut self, id: u64, trip: Trip, response: Option<Box<Response>>) {
        let Some(connection) = self.connections.get_mut(&id).filter(|connection| !connection.server_closed) else {
            return;
        };
        connection.end_rest(trip.departs);
        connection.is_being_served = false;
        connection.server_closed = response.is_none();
        connection.to_client.push_back((trip, response));
        self.visits.push(Reverse((trip.arrives, id)));
    }

    /// The next thing on a connection that can be delivered now.
    pub(super) fn deliver(&mut self, processes: &[Process], id: u64, now: Liveness) -> Option<Delivery> {
        let Connection { client, server, node, lane, .. } = *self.connections.get(&id)?;
        let (there, back) = (self.carries(processes, client, server), self.carries(processes, server, client));
        let connection = self.connections.get_mut(&id)?;
        connection.timeout_visit = connection.timeout_visit.filter(|visit| *visit > now);
        connection.is_established |= there && back;
        let there = there && connection.is_established;
        if !connection.client_closed && processes[client].is_up() {
            let arrived = back && connection.to_client.front().is_some_and(|(trip, _)| trip.arrives <= now);
            let answer = if arrived { connection.to_client.pop_front().map(|(_, response)| response) } else { None };
            if let Some(Some(response)) = answer {
                return connection.unanswered.pop_front().map(|(_, envelope)| Delivery::Response {
                    client,
                    server,
                    from: node,
                    envelope,
                    response,
                });
            }
            if arrived || connection.deadline().is_some_and(|deadline| deadline <= now) {
                let unanswered = connection.unanswered.drain(..).map(|(_, envelope)| envelope.request);
                let requests = unanswered.chain(connection.last_one_way.take()).collect();
                self.close(id, there);
                return Some(Delivery::Failure { client, from: node, lane, requests });
            }
        }
        let has_arrived = connection.to_server.front().is_some_and(|sent| sent.trip.arrives <= now);
        if there && has_arrived && !connection.is_being_served && !connection.server_closed {
            if processes[server].state == State::Down {
                self.reply(id, Trip { departs: now, arrives: now + 1 }, None);
            } else if processes[server].is_up() {
                let SentRequest { envelope, sends, .. } = connection.to_server.pop_front()?;
                connection.is_being_served = envelope.request.expects_response();
                return Some(Delivery::Request { server, client, envelope, sends });
            }
        } else if connection.client_closed && (connection.to_server.is_empty() || connection.server_closed) {
            self.connections.remove(&id);
        }
        if processes[client].is_up() {
            self.plan_timeout(id);
        }
        None
    }

    /// The client gives up on a connection. Requests that are already on their way may still be carried out.
    fn close(&mut self, id: u64, link_is_up: bool) {
        let Some(connection) = self.connections.get_mut(&id).filter(|connection| !connection.client_closed) else {
            return;
        };
        self.open.remove(&(connection.client, connection.server, connection.lane));
        connection.client_closed = true;
        if !link_is_up || !connection.is_established || connection.to_server.is_empty() {
            self.connections.remove(&id);
        }
    }

    /// Whether all that was sent on a lane has reached its server.
    pub(super) fn has_delivered(&self, client: Pid, server: Pid, lane: Lane) -> bool {
        self.open.get(&(client, server, lane)).is_some_and(|id| self.connections[id].to_server.is_empty())
    }

    pub(super) fn close_lane(&mut self, client: Pid, lane: Lane, delivers_the_rest: bool) {
        let found = self.open.iter().find(|((from, _, other), _)| (*from, *other) == (client, lane));
        if let Some((_, &id)) = found {
            self.close(id, delivers_the_rest);
        }
    }

    /// A process has ended. Its host resets its connections, unless it has lost power too.
    pub(super) fn disconnect(&mut self, processes: &[Process], pid: Pid, now: Liveness) {
        let has_power = processes[pid].state != State::PoweredOff;
        for id in self.connections.keys().copied().collect::<Vec<_>>() {
            let Some(connection) = self.connections.get_mut(&id) else { continue };
            if connection.client == pid {
                connection.to_server.retain(|sent| sent.trip.departs <= now);
                let server = connection.server;
                self.close(id, self.carries(processes, pid, server));
            } else if connection.server == pid && connection.client_closed {
                self.connections.remove(&id);
            } else if connection.server == pid {
                // The reset waits in the queue until the host is reachable again.
                connection.to_client.retain(|(trip, _)| has_power && trip.departs <= now);
                connection.server_closed = false;
                self.reply(id, Trip { departs: now, arrives: now + 1 }, None);
            }
        }
    }
}

impl Connection {
    /// The timeout counts from the last of the fetches that the resting one stood for.
    fn end_rest(&mut self, now: Liveness) {
        if let Some(((arrived, max_wait_ms), (deadline, _))) = self.rest.take().zip(self.unanswered.front_mut()) {
            *deadline = *deadline + whole_periods_ms(arrived, now, max_wait_ms);
        }
    }

    fn deadline(&self) -> Option<Liveness> {
        let oldest = self.unanswered.front().map(|(deadline, _)| *deadline);
        oldest
            .or(self.to_server.front().map(|sent| sent.deadline))
            .filter(|_| !self.client_closed && self.rest.is_none())
    }
}
