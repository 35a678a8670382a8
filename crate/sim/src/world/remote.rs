//! A real client's stand-in. It has a place in the network, so that it can be shown, slowed and cut off like any other.

use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_node::{Context, Lane, Machine, NodeId, ReplyRoom, Request, Response, TopicPartition};

use super::message::{fetched_bytes, produced_bytes};
use super::{Pid, Program, World};
use crate::{DEFAULT_PRODUCER, is_reserved};

const MAX_ABANDONED_BYTES: usize = 64 << 20;

/// The records in real clients' messages that are on the simulated network.
#[derive(Clone, Copy, Default)]
pub struct BytesInFlight {
    pub requests: usize,
    pub replies: usize,
}

#[derive(Clone, Default)]
pub struct Remote {
    pub acked: i64,
    pub failed: i64,
    pub received: i64,
    pub last_error: Option<i16>,
    /// How many records it has sent to each partition, and how far it has fetched.
    pub sent: Map<TopicPartition, i64>,
    pub positions: Map<TopicPartition, i64>,
    /// The latest request of each of its sockets.
    pub asked: Map<u32, Rc<Request>>,
    answers: Vec<(u32, Option<Response>)>,
}

impl Machine for Remote {
    fn on_response(&mut self, _: &mut Context, _: NodeId, request: &Request, response: Option<Response>) {
        let socket = self.asked.iter().find(|(_, asked)| std::ptr::eq(&***asked, request));
        self.answers.extend(socket.map(|(socket, _)| (*socket, response)));
    }

    fn poll(&mut self, _: &mut Context) {}
}

impl World {
    /// Clients with one `client.id` share a stand-in, and so do all that come after there are too many.
    pub fn remote_named(&mut self, client_id: &str) -> Pid {
        let legal = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
        let own: String = client_id.chars().map(legal).take(56).collect();
        let needs_prefix = own.is_empty() || own == DEFAULT_PRODUCER || is_reserved(&own);
        let has_room = self.has_room_for_a_client();
        let prefixed = format!("client-{own}");
        for name in [own, prefixed].into_iter().skip(needs_prefix.into()) {
            match self.pid_named(&name) {
                Some(pid) if self.processes[pid].remote().is_some() => return pid,
                None if has_room => return self.add_client(&name, Program::Remote(Box::default())),
                _ => {}
            }
        }
        // No script can give a client this name.
        self.pid_named("(others)").unwrap_or_else(|| self.add_client("(others)", Program::Remote(Box::default())))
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
                Some(response) if self.processes[to].remote().is_some() => bytes.replies += fetched_bytes(response),
                None if self.processes[from].remote().is_some() => bytes.requests += produced_bytes(request),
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
