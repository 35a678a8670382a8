//! A broker's replicas, and which of them need looking after.
//!
//! A broker may hold thousands, and a turn seldom concerns more than a few. So a replica that has nothing to do *rests*
//! until its next task on the calendar. Whoever borrows it to change it wakes it. A turn looks only at those that are
//! awake, and at the first whose rest will end.

use std::ops::{Deref, Range};
use std::rc::Rc;

use logarium_log::collections::{Map, Set};

use super::Replica;
use crate::{Context, NodeId, TopicPartition};

/// The lists name a replica by its place in `by_name`.
#[derive(Clone, Default)]
pub struct Replicas {
    by_name: Map<TopicPartition, Replica>,
    /// It also has those that went to rest in this turn.
    awake: Set<usize>,
    /// With the time at which each rest ends.
    resting: Set<(i64, usize)>,
    /// By their leaders.
    following: Map<NodeId, Vec<usize>>,
    visited_at: i64,
}

impl Deref for Replicas {
    type Target = Map<TopicPartition, Replica>;

    fn deref(&self) -> &Self::Target {
        &self.by_name
    }
}

impl Replicas {
    fn wake(&mut self, place: usize) {
        if let Some(until) = self.by_name.value_at_mut(place).rests_until.take() {
            self.resting.remove(&(until, place));
            self.awake.insert(place);
        }
    }

    fn woken(&mut self, places: Range<usize>) -> impl Iterator<Item = &mut Replica> {
        places.clone().for_each(|place| self.wake(place));
        self.by_name.values_at_mut(places)
    }

    pub fn get_mut(&mut self, name: &TopicPartition) -> Option<&mut Replica> {
        let place = self.by_name.place_of(name).ok()?;
        self.wake(place);
        Some(self.by_name.value_at_mut(place))
    }

    pub(crate) fn of_topic_mut(&mut self, topic: &Rc<str>) -> impl Iterator<Item = &mut Replica> {
        let place_of = |partition| {
            self.by_name.place_of(&TopicPartition { topic: topic.clone(), partition }).unwrap_or_else(|place| place)
        };
        self.woken(place_of(0)..place_of(i32::MAX))
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.woken(0..self.by_name.len())
    }

    pub(super) fn insert(&mut self, replica: Replica) {
        self.by_name.insert(replica.name.clone(), replica);
        self.forget_places();
    }

    pub(super) fn remove(&mut self, name: &TopicPartition) {
        self.by_name.remove(name);
        self.forget_places();
    }

    /// The next `end_rests` finds those that rest again, and `note_leaders` those that follow.
    fn forget_places(&mut self) {
        self.awake = (0..self.by_name.len()).collect();
        self.resting = Set::default();
        self.following.clear();
    }

    /// After the replicas have taken their roles.
    pub(super) fn note_leaders(&mut self) {
        self.following.clear();
        for (place, replica) in self.by_name.values().enumerate() {
            if let Some(leader) = replica.followed() {
                self.following.entry(leader).or_default().push(place);
            }
        }
    }

    /// Each leader that it follows, with the replicas that do.
    pub(super) fn by_leader(&self) -> impl Iterator<Item = (NodeId, impl Iterator<Item = &Replica>)> {
        self.following.iter().map(|(id, places)| (*id, places.iter().map(|place| self.by_name.value_at(*place))))
    }

    /// Wakes those whose rest is over, and has the broker woken for the next.
    pub(super) fn end_rests(&mut self, ctx: &mut Context) {
        self.awake.retain(|place| {
            let rests_until = self.by_name.value_at(*place).rests_until;
            self.resting.extend(rests_until.map(|until| (until, *place)));
            rests_until.is_none()
        });
        let now = ctx.now.calendar;
        // A clock that is set back may bring a task forward.
        let is_set_back = now < std::mem::replace(&mut self.visited_at, now);
        loop {
            let Some((until, place)) = self.resting.iter().next().copied() else { return };
            if until > now && !is_set_back {
                if until < i64::MAX {
                    ctx.due_on(until);
                }
                return;
            }
            self.wake(place);
        }
    }

    pub(super) fn awake(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.by_name.values_at_mut(self.awake.iter().copied()).filter(|replica| replica.rests_until.is_none())
    }
}
