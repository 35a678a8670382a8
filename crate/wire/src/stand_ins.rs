//! Which stand-in each socket belongs to, and the events that tell of real clients.

use std::collections::BTreeMap;
use std::rc::Rc;

use logarium_node::{Event, Liveness, NodeId, Request};
use logarium_sim::world::{Pid, Program, World};

use crate::identity::{Evidence, InUse, Purpose};

/// A client that retries may be refused a hundred times a second. The same news is told once in this time.
const QUIET_MS: i64 = 5000;
const MOST_NEWS_WHILE_QUIET: usize = 200;
/// Of a client's own text, in an event.
const MAX_QUOTED_LETTERS: usize = 200;

pub(crate) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(MAX_QUOTED_LETTERS).collect::<String>())
}

struct Seat {
    client: Pid,
    broker: NodeId,
    /// Until it has one, any stand-in with its `client.id` carries its requests.
    purposes: Vec<Purpose>,
    /// Its client has sent all that it will, and may have opened another in its place.
    has_ended: bool,
}

#[derive(Default)]
pub(crate) struct StandIns {
    seats: BTreeMap<u32, Seat>,
    told_at: BTreeMap<(Pid, String), Liveness>,
}

impl StandIns {
    pub fn of(&self, socket: u32) -> Option<Pid> {
        self.seats.get(&socket).map(|seat| seat.client)
    }

    /// The stand-in that is to send this request of the socket's.
    pub fn for_request(
        &mut self,
        world: &mut World,
        (socket, broker): (u32, NodeId),
        client_id: &Rc<str>,
        request: &Request,
    ) -> Pid {
        // After its first, a connection's Produce and Fetch requests tell nothing new.
        let usual = match request {
            Request::Produce(_) => Some(Purpose::Produce),
            Request::Fetch(_) => Some(Purpose::Fetch),
            _ => None,
        };
        if let Some(seat) =
            self.seats.get(&socket).filter(|seat| usual.is_some_and(|usual| seat.purposes.contains(&usual)))
        {
            return seat.client;
        }
        let evidence = Evidence::in_request(&world.metadata, request);
        let client = match (self.seats.get(&socket), &evidence) {
            (Some(seat), _) if !seat.purposes.is_empty() || evidence.is_none() => Some(seat.client),
            (_, Some(evidence)) => evidence.sender(world, &world.stand_ins(client_id), broker, &self.in_use()),
            // A fault of one client must not keep its namesakes from connecting.
            (_, None) => world.stand_ins(client_id).into_iter().min_by_key(|pid| is_impaired(world, *pid, broker)),
        };
        let client = client.unwrap_or_else(|| world.add_stand_in(client_id));
        if self.of(socket) != Some(client) {
            self.release(world, socket, false);
            self.seats.insert(socket, Seat { client, broker, purposes: Vec::new(), has_ended: false });
            self.count_socket(world, client);
        }
        if let Some((seat, evidence)) = self.seats.get_mut(&socket).zip(evidence)
            && !seat.purposes.contains(&evidence.purpose())
        {
            seat.purposes.push(evidence.purpose());
        }
        client
    }

    fn in_use(&self) -> Vec<InUse> {
        let open = self.seats.values().filter(|seat| !seat.has_ended);
        open.flat_map(|seat| {
            seat.purposes.iter().map(|purpose| InUse { client: seat.client, broker: seat.broker, purpose: *purpose })
        })
        .collect()
    }

    fn count_socket(&mut self, world: &mut World, client: Pid) {
        let process = &mut world.processes[client];
        let Program::Remote(remote) = &mut process.program else { return };
        remote.sockets += 1;
        if remote.sockets == 1 {
            let text = match remote.client_id == process.name {
                true => "connected".into(),
                false => format!("connected, with the client.id {}", quoted(&remote.client_id)),
            };
            self.tell(world, client, text, false);
        }
    }

    pub fn note_end(&mut self, socket: u32) {
        self.seats.entry(socket).and_modify(|seat| seat.has_ended = true);
    }

    /// Unless `has_closed`, the socket only moves on to another stand-in.
    pub fn release(&mut self, world: &mut World, socket: u32, has_closed: bool) {
        let Some(Seat { client, .. }) = self.seats.remove(&socket) else { return };
        world.close_socket(client, socket);
        // `restart all` has ended every stand-in.
        let Some(Program::Remote(remote)) = world.processes.get_mut(client).map(|process| &mut process.program) else {
            return;
        };
        remote.sockets = self.seats.values().filter(|seat| seat.client == client).count();
        if remote.sockets == 0 {
            remote.left_at = world.now.live;
            if has_closed {
                self.tell(world, client, "has no connection left".into(), false);
            }
        }
    }

    /// Makes it an event of a process.
    pub fn tell(&mut self, world: &mut World, source: Pid, text: String, is_refusal: bool) {
        let now = world.now.live;
        self.told_at.retain(|_, at| (0..QUIET_MS).contains(&(now - *at)));
        let key = (source, text);
        if self.told_at.len() < MOST_NEWS_WHILE_QUIET && !self.told_at.contains_key(&key) {
            world.turn(source, |_, ctx| ctx.emit(Event::RealClient { text: key.1.clone(), is_refusal }));
            self.told_at.insert(key, now);
        }
    }
}

fn is_impaired(world: &World, client: Pid, broker: NodeId) -> bool {
    let (process, carries) = (&world.processes[client], |from, to| world.network.carries(&world.processes, from, to));
    let is_connected = world.pid_of(broker).is_some_and(|broker| carries(client, broker) && carries(broker, client));
    !process.is_up() || !is_connected || process.conditions.network_delay_ms > 0
}
