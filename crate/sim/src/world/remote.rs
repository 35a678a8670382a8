//! A real client's stand-in. It has a place in the network, so that it can be shown, slowed and cut off like any other.

use std::rc::Rc;

use logarium_log::collections::Map;
use logarium_node::{Context, Lane, Machine, NodeId, Request, Response, TopicPartition};

use super::{Pid, Program, World};
use crate::language::{DEFAULT_PRODUCER, is_reserved};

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

    pub fn close_socket(&mut self, client: Pid, socket: u32) {
        if let Some(Program::Remote(remote)) = self.processes.get_mut(client).map(|process| &mut process.program) {
            remote.asked.remove(&socket);
            self.network.close_lane(client, Lane::Socket(socket));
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
