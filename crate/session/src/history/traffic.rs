//! The latest messages that the tap has heard, so that one record can be followed.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_sim::world::Message;

const KEPT: usize = 1500;
const KEPT_BYTES: usize = 4 << 20;

#[derive(Clone, Default)]
pub struct Traffic {
    pub messages: VecDeque<Rc<Message>>,
    bytes: usize,
}

impl Traffic {
    pub(crate) fn push(&mut self, message: Message) {
        self.bytes += message.record_bytes();
        self.messages.push_back(Rc::new(message));
        while self.messages.len() > KEPT || self.bytes > KEPT_BYTES {
            self.bytes -= self.messages.pop_front().map_or(0, |old| old.record_bytes());
        }
    }
}
