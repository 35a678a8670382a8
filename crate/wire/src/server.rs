//! A cluster on the real clock, and the sockets that lead to it.
//!
//! As in Kafka, a socket has one request under way at a time. The host hands over the next when this one has its reply.

use std::collections::BTreeMap;
use std::rc::Rc;

use logarium_log::layout::{self, Field};
use logarium_node::{Envelope, NodeId, Request, SendIds};
use logarium_session::Session;
use logarium_session::session::Progress;
use logarium_sim::world::Program;
use logarium_sim::{MAX_STORED_BYTES, Saved};

use crate::api::{APIS, Addresses, Call, Next, Sequel};
use crate::frame::{Frame, Header, Unreadable};
use crate::memory::{Held, Unread};
use crate::mirror::{FileChange, Mirror};
use crate::stand_ins::StandIns;
use crate::{refusals, tally};

/// In one tick, so that the host gets to its sockets in between.
const EVENTS_PER_TICK: u64 = 2000;
/// What a tick stores is copied on its way to the folder. So it ends early once it has stored this much.
const STORED_BYTES_PER_TICK: u64 = 32 << 20;
const EVENTS_PER_SLICE: u64 = 40;

/// While a page watches, so many messages with records are heard in a millisecond, and so many in one burst.
const HEARD_PER_MS: usize = 1;
const HEARD_AT_ONCE: usize = 500;

const WELL_BELOW_THE_LIMIT: u64 = MAX_STORED_BYTES / 4 * 3;

#[derive(Debug, PartialEq, Eq)]
pub enum Reply {
    /// A whole frame, or no bytes at all for a request that gets no response.
    Frame(Vec<u8>),
    HangUp,
}

struct Socket {
    broker: NodeId,
    /// The life of the broker that accepted it.
    serial: u64,
    waiting: Option<Waiting>,
}

enum Waiting {
    ForResponse {
        origin: Origin,
        request: Rc<Request>,
        sends: Vec<SendIds>,
        sequel: Sequel,
    },
    /// A request that gets no response. Without this wait, they would pile up before a frozen broker.
    ForDelivery,
}

/// What the frame said of the request that is under way.
struct Origin {
    header: Header,
    client_id: Rc<str>,
    frame_bytes: usize,
}

pub struct Server {
    pub session: Session,
    addresses: Addresses,
    layouts: Vec<Vec<Field>>,
    sockets: BTreeMap<u32, Socket>,
    stand_ins: StandIns,
    replies: Vec<(u32, Reply)>,
    /// Whether the latest messages are kept for a page to show.
    pub is_watched: bool,
    mirror: Mirror,
    mirrored_at: [u64; 3],
    /// The process that is first to be offered room for replies.
    first_offered: usize,
    /// Whether the disks have reached their limit, and have not been well below it since.
    is_full: bool,
}

impl Server {
    /// `session` has a cluster that has settled. `stored` is what its folder holds, if it came from one.
    pub fn new(mut session: Session, now: i64, stored: Option<Saved>) -> Self {
        session.go_live(now);
        Self {
            session,
            addresses: Addresses::default(),
            layouts: APIS.iter().map(|api| layout::parse(api.layout)).collect(),
            sockets: BTreeMap::new(),
            stand_ins: StandIns::default(),
            replies: Vec::new(),
            is_watched: false,
            mirror: stored.map(Mirror::of).unwrap_or_default(),
            mirrored_at: Default::default(),
            first_offered: 0,
            is_full: false,
        }
    }

    /// The ports are those of broker-1, broker-2 and so on.
    pub fn advertise(&mut self, host: String, ports: Vec<u16>) {
        self.addresses = Addresses { host, ports };
    }

    /// Whether a TCP handshake with the broker would succeed. For a frozen broker it does, since its host answers.
    pub fn accepts_connections(&self, broker: i32) -> bool {
        let process = self.session.world().node(NodeId(broker));
        process.is_some_and(|process| !process.is_down() && !process.conditions.isolated)
    }

    pub fn connect(&mut self, socket: u32, broker: i32) {
        let serial = self.session.world().node(NodeId(broker)).map_or(0, |process| process.serial);
        self.sockets.insert(socket, Socket { broker: NodeId(broker), serial, waiting: None });
    }

    /// Its client will send no more, though it may still wait for an answer.
    pub fn note_end(&mut self, id: u32) {
        self.stand_ins.note_end(id);
    }

    pub fn disconnect(&mut self, id: u32) {
        self.sockets.remove(&id);
        self.stand_ins.release(&mut self.session.now.world, id, true);
    }

    /// `bytes` is a frame without its size. The reply comes from [`Self::take_replies`], after a tick.
    pub fn receive(&mut self, id: u32, bytes: Vec<u8>) {
        if self.sockets.get(&id).is_none_or(|socket| socket.waiting.is_some()) {
            return self.hang_up(id);
        }
        let frame_bytes = bytes.len();
        match Frame::read(bytes.into(), &self.layouts) {
            Ok(Frame { api, header, client_id, body }) => {
                match (api.adapt)(&mut Call { addresses: &self.addresses, header }, body) {
                    Some(next) => self.go_on(id, Origin { header, client_id, frame_bytes }, |_| next),
                    None => self.refuse_frame(id, Unreadable::Malformed(header.key, header.version)),
                }
            }
            Err(why) => self.refuse_frame(id, why),
        }
    }

    /// For a frame that claims to be larger than any may be. `size` is its first four bytes.
    pub fn refuse_size(&mut self, id: u32, size: u32) {
        const TLS_HANDSHAKE: u32 = 0x1603;
        let what = match size >> 16 {
            TLS_HANDSHAKE => "a TLS handshake. There is no TLS here, so use PLAINTEXT",
            _ => "something that is not a Kafka request, or one of more than 100 MiB",
        };
        self.refuse_frame(id, what);
    }

    fn refuse_frame(&mut self, id: u32, what: impl std::fmt::Display) {
        let world = &mut self.session.now.world;
        let client = self.stand_ins.of(id).and_then(|pid| world.processes.get(pid));
        let text = format!("hung up on {}, which sent {what}", client.map_or("a client", |client| &client.name));
        if let Some(broker) = self.sockets.get(&id).and_then(|socket| world.pid_of(socket.broker)) {
            self.stand_ins.tell(world, broker, text, true);
        }
        self.hang_up(id);
    }

    fn hang_up(&mut self, id: u32) {
        self.disconnect(id);
        self.replies.push((id, Reply::HangUp));
    }

    fn go_on(&mut self, id: u32, origin: Origin, step: impl FnOnce(&mut Call) -> Next) {
        match step(&mut Call { addresses: &self.addresses, header: origin.header }) {
            Next::HangUp => self.hang_up(id),
            Next::Reply(frame) => self.replies.push((id, Reply::Frame(frame))),
            Next::Ask(request, sequel) => self.send(id, origin, request, sequel),
        }
    }

    fn send(&mut self, id: u32, origin: Origin, request: Rc<Request>, sequel: Sequel) {
        let Some(socket) = self.sockets.get_mut(&id) else { return };
        let world = &mut self.session.now.world;
        let client = self.stand_ins.for_request(world, (id, socket.broker), &origin.client_id, &request);
        // A frozen client can send nothing. It connects again, and gets through after the thaw.
        let Some(process) = world.processes.get_mut(client).filter(|process| process.is_up()) else {
            return self.hang_up(id);
        };
        let Program::Remote(remote) = &mut process.program else { return self.hang_up(id) };
        tally::note_request(remote, &world.metadata, socket.broker, &request);
        let sends = tally::name_records(remote, process.serial, &world.metadata, &request);
        self.is_full |= !world.has_room_for(&request);
        let envelope = Envelope {
            request: request.clone(),
            version: origin.header.version,
            client_id: origin.client_id.clone(),
            frame_bytes: Some(origin.frame_bytes),
        };
        world.send_from_socket(client, id, socket.broker, envelope, sends.clone());
        socket.waiting = Some(match request.expects_response() {
            true => Waiting::ForResponse { origin, request, sends, sequel },
            false => Waiting::ForDelivery,
        });
    }

    fn release_delivered(&mut self) {
        for (id, socket) in &mut self.sockets {
            let is_delivered = |client| self.session.world().has_delivered(client, *id, socket.broker);
            if matches!(socket.waiting, Some(Waiting::ForDelivery)) && self.stand_ins.of(*id).is_some_and(is_delivered)
            {
                socket.waiting = None;
                self.replies.push((*id, Reply::Frame(Vec::new())));
            }
        }
    }

    /// Lets real time pass, and does all that is due.
    pub fn tick(&mut self, elapsed_ms: i64, unread: Unread) -> Progress {
        self.first_offered = (self.first_offered + 1) % self.session.world().processes.len();
        let room = self.held(unread).reply_room();
        self.session.now.world.offer_reply_room(room, self.first_offered);
        let allowance = &mut self.session.now.world.tap.allowance;
        let refilled = allowance.unwrap_or(HEARD_AT_ONCE) + HEARD_PER_MS * elapsed_ms.clamp(0, 1000) as usize;
        *allowance = self.is_watched.then_some(refilled.min(HEARD_AT_ONCE));
        let progress = self.keep_up(elapsed_ms);
        let world = self.session.world();
        let is_dead = |id: u32, socket: &Socket| {
            let has_ended = world.node(socket.broker).is_none_or(|process| {
                process.refuses_connections() || (process.is_up() && process.serial != socket.serial)
            });
            has_ended
                || self
                    .stand_ins
                    .of(id)
                    .is_some_and(|pid| world.processes.get(pid).is_none_or(|client| client.is_down()))
        };
        let dead: Vec<_> =
            self.sockets.iter().filter(|(id, socket)| is_dead(**id, socket)).map(|(id, _)| *id).collect();
        dead.into_iter().for_each(|id| self.hang_up(id));
        while self.take_answers() {
            self.session.now.world.settle();
        }
        self.release_delivered();
        self.session.now.take_news();
        let stored = self.session.world().stored_bytes();
        self.is_full = stored > MAX_STORED_BYTES || (self.is_full && stored > WELL_BELOW_THE_LIMIT);
        progress
    }

    fn keep_up(&mut self, elapsed_ms: i64) -> Progress {
        let most_stored = self.session.world().stored_bytes() + STORED_BYTES_PER_TICK;
        let mut progress = self.session.keep_up(elapsed_ms, EVENTS_PER_SLICE);
        for _ in 1..EVENTS_PER_TICK / EVENTS_PER_SLICE {
            if self.session.idle_for() > 0
                || self.session.world().stored_bytes() > most_stored
                || progress.awaits_tool()
            {
                break;
            }
            let next = self.session.keep_up(0, EVENTS_PER_SLICE);
            progress.outcomes.extend(next.outcomes);
            progress.failure = progress.failure.or(next.failure);
            progress.done = next.done;
        }
        progress
    }

    pub fn held(&self, unread: Unread) -> Held {
        Held::new(unread, self.session.world().real_bytes_in_flight())
    }

    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// Returns whether there were any.
    fn take_answers(&mut self) -> bool {
        let answers = self.session.now.world.take_remote_answers();
        let had_any = !answers.is_empty();
        for (client, id, response) in answers {
            let waiting = self.sockets.get_mut(&id).and_then(|socket| socket.waiting.take());
            let Some((Waiting::ForResponse { origin, request, sends, sequel }, response)) = waiting.zip(response)
            else {
                self.hang_up(id);
                continue;
            };
            let (image, world) = (self.session.world().metadata.clone(), &mut self.session.now.world);
            world.turn(client, |program, ctx| {
                if let Program::Remote(remote) = program {
                    tally::note_response(remote, ctx, &image, &request, sends, &response);
                }
            });
            if let Some(text) = refusals::in_words(&image, &request, &response) {
                self.stand_ins.tell(world, client, text, true);
            }
            self.go_on(id, origin, |call| sequel(call, response));
        }
        had_any
    }

    pub fn take_replies(&mut self) -> Vec<(u32, Reply)> {
        std::mem::take(&mut self.replies)
    }

    /// What has changed since the last call. The host writes it before it sends any reply.
    pub fn take_file_changes(&mut self) -> Vec<FileChange> {
        let world = &mut self.session.now.world;
        let disks = || world.processes.iter().map(|process| &process.disk);
        let state =
            [disks().map(|disk| disk.writes()).sum(), disks().map(|disk| disk.freed()).sum(), self.session.revision];
        if std::mem::replace(&mut self.mirrored_at, state) == state {
            return Vec::new();
        }
        // The ledger grows with the traffic, and would be written out whole each time.
        let ledger = std::mem::take(&mut world.ledger);
        let saved = world.save();
        world.ledger = ledger;
        self.mirror.catch_up(saved)
    }
}
