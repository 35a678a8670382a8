//! A broker's replicas, and which of them need looking after.
//!
//! A broker may hold thousands, and a turn seldom concerns more than a few. So a replica that has nothing to do *rests*
//! until its next task on the calendar. Whoever borrows it to change it wakes it. A turn looks only at those that are
//! awake, and at the first whose rest will end.

use std::ops::Deref;
use std::rc::Rc;

use logarium_log::collections::{Map, Set};

use super::Replica;
use crate::{Context, TopicPartition};

/// The lists name a replica by its place in `by_name`.
#[derive(Clone, Default)]
pub struct Replicas {
    by_name: Map<TopicPartition, Replica>,
    /// It also has those that went to rest in this turn.
    awake: Set<usize>,
    /// With the time at which each rest ends.
    resting: Set<(i64, usize)>,
    /// A replica has been added or removed, so those two lists must be made again.
    has_lost_places: bool,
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

    pub fn get_mut(&mut self, name: &TopicPartition) -> Option<&mut Replica> {
        let place = self.by_name.place_of(name).ok()?;
        self.wake(place);
        Some(self.by_name.value_at_mut(place))
    }

    /// Lends out each replica of a topic that this broker leads. One is woken only if its log has moved then.
    pub(super) fn lend_leaders(&mut self, topic: &Rc<str>, borrower: &mut dyn FnMut(&mut Replica)) {
        let place_of = |partition| {
            self.by_name.place_of(&TopicPartition { topic: topic.clone(), partition }).unwrap_or_else(|place| place)
        };
        for place in place_of(0)..place_of(i32::MAX) {
            let replica = self.by_name.value_at_mut(place);
            if replica.leadership().is_some() {
                borrower(replica);
                if replica.has_unchecked_offsets() {
                    self.wake(place);
                }
            }
        }
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.wake_all();
        self.by_name.values_mut()
    }

    pub(super) fn wake_all(&mut self) {
        (0..self.by_name.len()).for_each(|place| self.wake(place));
    }

    /// For one of the four checkpoint files, which has just been written.
    pub(super) fn note_checkpointed(&mut self, kind: usize) {
        for replica in self.by_name.values_mut() {
            replica.checkpointed[kind] = Replica::offsets_to_checkpoint(&replica.log)[kind];
        }
    }

    pub(super) fn insert(&mut self, replica: Replica) {
        self.by_name.insert(replica.name.clone(), replica);
        self.forget_places();
    }

    pub(super) fn remove(&mut self, name: &TopicPartition) {
        self.by_name.remove(name);
        self.forget_places();
    }

    /// The next `end_rests` finds those that rest again.
    fn forget_places(&mut self) {
        // Adding many replicas then costs no more than adding one.
        self.has_lost_places = true;
        self.resting = Set::default();
        self.awake = Set::default();
    }

    fn find_places(&mut self) {
        if std::mem::take(&mut self.has_lost_places) {
            self.awake = (0..self.by_name.len()).collect();
        }
    }

    /// Wakes those whose rest is over, and has the broker woken for the next.
    pub(super) fn end_rests(&mut self, ctx: &mut Context) {
        self.find_places();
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

    /// Those that may have changed in this pass of the turn, even if they have gone to rest since.
    pub(super) fn tended(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.find_places();
        self.by_name.values_at_mut(self.awake.iter().copied())
    }

    pub(super) fn awake(&mut self) -> impl Iterator<Item = &mut Replica> {
        self.tended().filter(|replica| replica.rests_until.is_none())
    }
}
