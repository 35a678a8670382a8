//! A real client's stand-in. It has a place in the network, so that it can be shown, slowed and cut off like any other.

use std::rc::Rc;

use logarium_log::BatchHeader;
use logarium_log::collections::{Map, Set};
use logarium_node::group::{Group, Member};
use logarium_node::{
    Context, Envelope, Lane, Liveness, Machine, NodeId, ReplyRoom, Request, Response, SendIds, TopicPartition,
};

use super::network::Dispatch;
use super::{Pid, Process, Program, World};
use crate::{DEFAULT_PRODUCER, MAX_STORED_BYTES, is_reserved};

const MAX_ABANDONED_BYTES: usize = 64 << 20;
const MAX_NAME_LETTERS: usize = 56;
/// A longer id keeps so many letters of its start and of its end. Those of a Streams application differ at the end.
const KEPT_FIRST_LETTERS: usize = 10;
const KEPT_LAST_LETTERS: usize = 24;
/// A client has timeouts of its own. This one only clears up.
const REQUEST_TIMEOUT_MS: i64 = 24 * 3600 * 1000;
/// No script can give a client this name.
const OTHERS: &str = "(others)";

/// The records in real clients' messages that are on the simulated network.
#[derive(Clone, Copy, Default)]
pub struct BytesInFlight {
    pub requests: usize,
    pub replies: usize,
}

#[derive(Clone, Default)]
pub struct Remote {
    /// Whole. The stand-in's own name is one that a script can spell.
    pub client_id: Rc<str>,
    pub acked: i64,
    pub failed: i64,
    pub received: i64,
    pub last_error: Option<i16>,
    /// How many records it has sent to each partition, and how far it has fetched.
    pub sent: Map<TopicPartition, i64>,
    pub positions: Map<TopicPartition, i64>,
    /// How many connections it has, and when its last one closed.
    pub sockets: usize,
    pub left_at: Liveness,
    /// The topics that it has written to.
    pub topics: Set<Rc<str>>,
    /// Of its latest Produce request.
    pub acks: Option<i16>,
    pub last_batch: Option<(TopicPartition, BatchHeader)>,
    pub producer_id: Option<i64>,
    pub transactional_id: Option<String>,
    /// The partitions that it fetches from each broker.
    pub fetching: Map<NodeId, Set<TopicPartition>>,
    pub is_read_committed: bool,
    pub membership: Option<Membership>,
    /// The latest request of each of its sockets.
    asked: Map<u32, Rc<Request>>,
    answers: Vec<(u32, Option<Response>)>,
}

/// As its requests state it. The coordinator may have expelled it since.
#[derive(Clone)]
pub struct Membership {
    pub group: String,
    /// Empty until it has been given one.
    pub member_id: String,
}

impl Remote {
    pub fn is_consumer(&self) -> bool {
        self.membership.is_some() || !self.fetching.is_empty()
    }
}

impl Machine for Remote {
    fn on_response(&mut self, _: &mut Context, _: NodeId, request: &Request, response: Option<Response>) {
        let socket = self.asked.iter().find(|(_, asked)| std::ptr::eq(&***asked, request));
        self.answers.extend(socket.map(|(socket, _)| (*socket, response)));
    }

    fn poll(&mut self, _: &mut Context) {}
}

impl World {
    /// Those of all the clients that have this `client.id`.
    pub fn stand_ins(&self, client_id: &str) -> Vec<Pid> {
        let has_id = |process: &Process| {
            &*process.name != OTHERS && process.remote().is_some_and(|remote| &*remote.client_id == client_id)
        };
        (0..self.processes.len()).filter(|pid| has_id(&self.processes[*pid])).collect()
    }

    /// All that come after there are too many share one.
    pub fn add_stand_in(&mut self, client_id: &Rc<str>) -> Pid {
        let name = if self.has_room_for_a_client() { self.free_name_for(client_id) } else { OTHERS.into() };
        let remote = Remote { client_id: client_id.clone(), ..Remote::default() };
        self.pid_named(&name).unwrap_or_else(|| self.add_client(&name, Program::Remote(Box::new(remote))))
    }

    /// A real client's group and its place in that, as the coordinator has them.
    pub fn member_of(&self, remote: &Remote) -> Option<(&Group, &Member)> {
        let Membership { group, member_id } = remote.membership.as_ref()?;
        let group = self.group(group)?;
        Some((group, group.member(member_id)?))
    }

    /// The name by which a command knows a member's client.
    pub fn name_of_member<'a>(&'a self, member: &'a Member) -> &'a str {
        let is_its_client = |process: &&Process| {
            let remote = process.remote().filter(|remote| remote.client_id == member.client_id);
            remote.and_then(|remote| self.member_of(remote)).is_some_and(|(_, own)| std::ptr::eq(own, member))
        };
        self.processes.iter().find(is_its_client).map_or(&member.client_id, |process| &process.name)
    }

    /// Ids that come to the same name are told apart by a number.
    fn free_name_for(&self, client_id: &str) -> String {
        let legal = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
        let mut own: String = client_id.chars().map(legal).collect();
        if own.len() > MAX_NAME_LETTERS {
            own.replace_range(KEPT_FIRST_LETTERS..own.len() - KEPT_LAST_LETTERS, "..");
        }
        let is_simulated = self.pid_named(&own).is_some_and(|pid| self.processes[pid].remote().is_none());
        let needs_prefix = own.is_empty() || own == DEFAULT_PRODUCER || is_reserved(&own) || is_simulated;
        let mut name = if needs_prefix { format!("client-{own}") } else { own.clone() };
        let mut number = 1;
        while self.pid_named(&name).is_some() {
            number += 1;
            name = format!("{}-{number}", if own.is_empty() { "client" } else { &own });
        }
        name
    }

    /// Puts a request from a socket on the network. Its answer comes from [`Self::take_remote_answers`].
    pub fn send_from_socket(&mut self, client: Pid, socket: u32, to: NodeId, envelope: Envelope, sends: Vec<SendIds>) {
        let Program::Remote(remote) = &mut self.processes[client].program else { return };
        remote.asked.insert(socket, envelope.request.clone());
        self.dispatch(
            client,
            Dispatch { to, lane: Lane::Socket(socket), envelope, timeout_ms: REQUEST_TIMEOUT_MS, sends },
            0,
        );
    }

    /// Whether the broker has received all that the socket has sent.
    pub fn has_delivered(&self, client: Pid, socket: u32, to: NodeId) -> bool {
        self.pid_of(to).is_some_and(|server| self.network.has_delivered(client, server, Lane::Socket(socket)))
    }

    /// Whether the records of a request would still be within the most that a cluster may store.
    pub fn has_room_for(&self, request: &Request) -> bool {
        !matches!(request, Request::Produce(_))
            || self.stored_bytes() + request.record_bytes() as u64 <= MAX_STORED_BYTES
    }

    /// What it has sent is still carried out, unless so much is held up that a real host would have lost it too.
    pub fn close_socket(&mut self, client: Pid, socket: u32) {
        let delivers_the_rest = self.real_bytes_in_flight().requests <= MAX_ABANDONED_BYTES;
        if let Some(Program::Remote(remote)) = self.processes.get_mut(client).map(|process| &mut process.program) {
            remote.asked.remove(&socket);
            self.network.close_lane(client, Lane::Socket(socket), delivers_the_rest);
        }
    }

    /// A slow or cut link, or a frozen broker, can hold them for long.
    pub fn real_bytes_in_flight(&self) -> BytesInFlight {
        let mut bytes = BytesInFlight::default();
        for (from, to, request, response, _) in self.network.in_flight() {
            match response {
                Some(response) if self.processes[to].remote().is_some() => bytes.replies += response.record_bytes(),
                None if self.processes[from].remote().is_some() => bytes.requests += request.record_bytes(),
                _ => {}
            }
        }
        bytes
    }

    /// Gives the brokers a turn if a fetch was waiting for room. `first` takes turns, so that no broker gets it all.
    pub fn offer_reply_room(&mut self, room: ReplyRoom, first: usize) {
        let was_wanted = std::mem::replace(&mut self.host.reply_room, room).is_wanted;
        if was_wanted {
            let count = self.processes.len();
            for pid in (0..count).map(|turn| (first + turn) % count) {
                if self.processes[pid].broker().is_some() {
                    self.wake(pid);
                }
            }
        }
    }

    /// For each, the client and its socket. Without a response, the connection has failed.
    pub fn take_remote_answers(&mut self) -> Vec<(Pid, u32, Option<Response>)> {
        let mut answers = Vec::new();
        for (pid, process) in self.processes.iter_mut().enumerate() {
            if let Program::Remote(remote) = &mut process.program {
                answers.extend(remote.answers.drain(..).map(|(socket, response)| (pid, socket, response)));
            }
        }
        answers
    }
}
