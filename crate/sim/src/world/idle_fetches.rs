//! When an idle fetch may rest.
//!
//! Each follower and consumer keeps a fetch parked at each of its leaders, and gets an empty answer every 500 ms. In a
//! large cluster those are nearly all the messages. So such a fetch *rests* at its broker: it stays parked, and does not
//! time out, until it has something to tell. The broker and the network then go on as if it had been renewed each time.
//!
//! That is sound only while every one of those round trips would have succeeded, and asked the same. So nothing rests:
//! - while time runs exactly for a fault's timeouts, for `step exact`, or for a command that waits for an answer;
//! - between processes that are slow or cut off;
//! - for a fetcher that has something new to ask.

use logarium_node::{Request, earlier};

use super::{Conditions, Pid, Program, World};

impl World {
    /// For a request that has just arrived on a connection.
    pub(super) fn let_fetch_rest(&mut self, connection: u64, client: Pid, server: Pid, request: &Request) -> bool {
        let Request::Fetch(fetch) = request else { return false };
        let is_sound = |pid: Pid| {
            let process = &self.processes[pid];
            process.is_up() && matches!(process.conditions, Conditions { disk_delay_ms: 0, network_delay_ms: 0, .. })
        };
        let may_rest = self.clock.lets_fetches_rest(self.now.live)
            && fetch.session_id != 0
            && !self.processes[client].wake.awaits_fetch
            && is_sound(client)
            && is_sound(server)
            && self.network.carries(&self.processes, server, client)
            && self.network.begin_rest(connection, self.now.live, fetch.max_wait_ms.into());
        self.has_resting_fetches |= may_rest;
        may_rest
    }

    /// Those of one fetcher, or of all. Each is then answered at its next deadline.
    pub(super) fn end_fetch_rests(&mut self, client: Option<Pid>) {
        if !self.has_resting_fetches {
            return;
        }
        self.has_resting_fetches = client.is_some();
        let (now, client_id) = (self.now.live, client.map(|pid| self.processes[pid].name.clone()));
        self.network.end_rests(now, client);
        for process in &mut self.processes {
            if let Program::Broker(broker) = &mut process.program {
                broker.end_fetch_rests(now, client_id.as_deref());
                process.wake.live = earlier(process.wake.live, Some(now + 1));
            }
        }
        self.agenda.rebuild(&self.processes);
    }
}
