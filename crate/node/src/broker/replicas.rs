//! A broker's replicas, and which of them need looking after.
//!
//! A broker may hold thousands, and a turn seldom concerns more than a few. So a replica that has nothing to do *rests*
//! until its next task on the calendar. Whoever borrows it to change it wakes it.

use std::ops::Deref;
use std::rc::Rc;

use logarium_log::collections::Map;

use super::Replica;
use crate::{Context, TopicPartition};

#[derive(Clone, Default)]
pub struct Replicas {
    by_name: Map<TopicPartition, Replica>,
    visited_at: i64,
}

impl Deref for Replicas {
    type Target = Map<TopicPartition, Replica>;

    fn deref(&self) -> &Self::Target {
        &self.by_name
    }
}

fn woken(replica: &mut Replica) -> &mut Replica {
    replica.rests_until = None;
    replica
}

impl Replicas {
    pub fn get_mut(&mut self, name: &TopicPartition) -> Option<&mut Replica> {
        self.by_name.get_mut(name).map(woken)
    }

    pub(crate) fn of_topic_mut(&mut self, topic: &Rc<str>) -> impl Iterator<Item = &mut Replica> {
        let from_first = self.by_name.tail_mut(&TopicPartition { topic: topic.clone(), partition: 0 });
        from_first.take_while(|(name, _)| name.topic == *topic).map(|(_, replica)| woken(replica))
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.by_name.values_mut().map(woken)
    }

    pub(super) fn insert(&mut self, replica: Replica) {
        self.by_name.insert(replica.name.clone(), replica);
    }

    pub(super) fn remove(&mut self, name: &TopicPartition) {
        self.by_name.remove(name);
    }

    /// Wakes those whose rest is over, and has the broker woken for the next.
    pub(super) fn end_rests(&mut self, ctx: &mut Context) {
        let (now, mut next) = (ctx.now.calendar, i64::MAX);
        // A clock that is set back may bring a task forward.
        let is_set_back = now < std::mem::replace(&mut self.visited_at, now);
        for replica in self.by_name.values_mut() {
            match replica.rests_until {
                Some(until) if until > now && !is_set_back => next = next.min(until),
                _ => replica.rests_until = None,
            }
        }
        if next < i64::MAX {
            ctx.due_on(next);
        }
    }

    pub(super) fn awake(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.by_name.values_mut().filter(|replica| replica.rests_until.is_none())
    }
}
