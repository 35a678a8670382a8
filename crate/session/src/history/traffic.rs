//! The latest messages that the tap has heard, for the page to set in motion and to list.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::BatchHeader;
use logarium_log::collections::sorted_by;
use logarium_node::{Request, Response, TopicPartition};
use logarium_sim::world::{Message, Process};

/// How many are kept of those that concern records, of keep-alives, and of the rest.
const KEPT: [usize; 3] = [1500, 300, 200];
const KEPT_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Heard {
    /// Counts the messages in the order of their arrival.
    pub serial: u64,
    /// Names outlast `restart all`, which the message's `Pid`s do not.
    pub from: Rc<str>,
    pub to: Rc<str>,
    pub message: Message,
}

#[derive(Clone, Default)]
pub struct Traffic {
    /// Each kind is kept apart, so that a flood of one does not wash out the others.
    kinds: [VecDeque<Rc<Heard>>; 3],
    held_bytes: [usize; 3],
    pub next_serial: u64,
}

impl Traffic {
    pub(crate) fn push(&mut self, message: Message, processes: &[Process]) {
        let kind = match message.envelope.request.is_periodic() {
            _ if message.concerns_records => 0,
            true => 1,
            false => 2,
        };
        self.note_late_append(&message);
        let [from, to] = [message.from, message.to].map(|pid| processes[pid].name.clone());
        let kept = &mut self.kinds[kind];
        self.held_bytes[kind] += message.held_bytes();
        kept.push_back(Rc::new(Heard { serial: self.next_serial, from, to, message }));
        self.next_serial += 1;
        while kept.len() > KEPT[kind] || (self.held_bytes[kind] > KEPT_BYTES && kept.len() > 1) {
            let Some(oldest) = kept.pop_front() else { break };
            self.held_bytes[kind] -= oldest.message.held_bytes();
        }
    }

    /// A transaction's first batch is appended only once its coordinator has been asked. So where it went is not known
    /// as it arrives, and is taken from the answer.
    fn note_late_append(&mut self, answer: &Message) {
        let (Request::Produce(request), Some(Response::Produce(response))) =
            (&*answer.envelope.request, &answer.response)
        else {
            return;
        };
        if request.transactional_id.is_none() {
            return;
        }
        let is_asked = |heard: &&mut Rc<Heard>| Rc::ptr_eq(&heard.message.envelope.request, &answer.envelope.request);
        let Some(asked) = self.kinds[0].iter_mut().rfind(is_asked) else { return };
        let stored = &mut Rc::make_mut(asked).message.stored;
        stored.clear();
        for (topic, answers) in request.topic_data.iter().zip(&response.responses) {
            for (data, answer) in topic.partition_data.iter().zip(&answers.partition_responses) {
                if let (0, Ok(header)) =
                    (answer.error_code, BatchHeader::read(data.records.as_deref().unwrap_or_default()))
                {
                    let offsets = answer.base_offset..answer.base_offset + i64::from(header.record_count);
                    stored.push((TopicPartition::new(&topic.name, data.index), offsets));
                }
            }
        }
    }

    /// Those from a serial on, oldest first.
    pub fn since(&self, serial: u64) -> Vec<&Heard> {
        let newest = self.kinds.iter().flat_map(|kept| kept.iter().rev().take_while(|heard| heard.serial >= serial));
        sorted_by(newest.map(|heard| &**heard), |heard| heard.serial as i64)
    }
}
