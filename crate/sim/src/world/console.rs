//! The client behind commands such as `topic create` and `fetch`. It asks one broker one thing at a time.

use logarium_node::{Context, Machine, NodeId, Request, Response};

use super::{CONSOLE, Program, World};

#[derive(Clone, Default)]
pub struct Console {
    pub in_flight: bool,
    /// The inner `None` is a failed connection.
    pub answer: Option<Option<Response>>,
}

impl World {
    /// Drops the console's connections, and with them any answer that is still to come.
    pub fn reset_console(&mut self) {
        self.network.disconnect(&self.processes, CONSOLE, self.now.live);
        self.processes[CONSOLE].program = Program::Console(Box::default());
    }
}

impl Machine for Console {
    fn on_response(&mut self, _: &mut Context, _: NodeId, _: &Request, response: Option<Response>) {
        self.in_flight = false;
        self.answer = Some(response);
    }

    fn poll(&mut self, _: &mut Context) {}
}
