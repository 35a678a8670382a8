//! A broker's fetch sessions. Kafka's counterparts are `FetchSessionCache` and `FetchManager`.
//!
//! A fetch that has no session is given one that ends with its response, so all fetches take one way. Its id is negative.

use std::rc::Rc;

use kafka_protocol::messages::{FetchRequest, FetchResponse};
use logarium_log::collections::Map;
use logarium_log::units::MINUTE;

use super::fetch::{FETCH_BY_ID, follower_id};
use super::fetch_session::{CaughtUp, FetchSession};
use crate::fetch_session_handler::{INITIAL_EPOCH, PartitionId, next_epoch};
use crate::{Caller, Context, KafkaError, Liveness, Random, SERVES_REAL_CLIENTS};

/// The `session_epoch` of a request that wants no session.
const FINAL_EPOCH: i32 = -1;
/// Kafka's `max.incremental.fetch.session.cache.slots`.
const MAX_SESSIONS: usize = 1000;
/// A full cache drops the sessions that have not been used for this long.
const EVICTION_MS: i64 = 2 * MINUTE;
/// In all sessions together. Kafka has no such limit, but it has more memory.
const MAX_CACHED_PARTITIONS: usize = 100_000;

#[derive(Clone, Default)]
pub(super) struct FetchSessionCache {
    /// Clones of the broker share each until it changes.
    pub by_id: Map<i32, Rc<FetchSession>>,
    /// Those with a parked fetch that does not rest, oldest first. A turn looks at no other.
    pub awake: Vec<i32>,
    /// For each partition, the sessions in which it has stopped being pending since its log last moved.
    watchers: Map<PartitionId, Vec<i32>>,
    /// For the broker to pass on to its replicas.
    pub caught_up: Vec<CaughtUp>,
}

pub(super) fn refuse(ctx: &mut Context, caller: Caller, error: KafkaError) {
    ctx.reply(caller, FetchResponse::default().with_error_code(error.code()));
}

impl FetchSessionCache {
    /// Finds or makes the session of a request, and brings it up to date.
    pub fn admit(
        &mut self,
        ctx: &mut Context,
        caller: &Caller,
        fetch: &FetchRequest,
    ) -> Result<(i32, &mut FetchSession), KafkaError> {
        let is_full = matches!(fetch.session_epoch, INITIAL_EPOCH | FINAL_EPOCH);
        let id = if is_full { self.create(ctx, caller, fetch) } else { self.find(ctx, caller, fetch)? };
        let session = Rc::make_mut(self.by_id.get_mut(&id).ok_or(KafkaError::FetchSessionIdNotFound)?);
        // The fetcher has given up on that one, and come back on another connection.
        if let Some(overtaken) = session.parked.take() {
            refuse(ctx, overtaken.caller, KafkaError::InvalidFetchSessionEpoch);
        }
        session.epoch = next_epoch(session.epoch);
        session.update(fetch, ctx.now.live, &mut self.caught_up);
        self.awake.retain(|other| *other != id);
        self.awake.push(id);
        Ok((id, session))
    }

    fn find(&mut self, ctx: &mut Context, caller: &Caller, fetch: &FetchRequest) -> Result<i32, KafkaError> {
        let id = fetch.session_id;
        let session = self.by_id.get(&id).filter(|_| id > 0).ok_or(KafkaError::FetchSessionIdNotFound)?;
        if session.epoch != fetch.session_epoch {
            return Err(KafkaError::InvalidFetchSessionEpoch);
        }
        if caller.version < FETCH_BY_ID {
            return Err(KafkaError::FetchSessionTopicIdError);
        }
        if SERVES_REAL_CLIENTS && caller.is_real && !self.has_room_for(fetch) {
            self.close(ctx, &|other, _| other == id);
            return Err(KafkaError::FetchSessionIdNotFound);
        }
        Ok(id)
    }

    fn create(&mut self, ctx: &mut Context, caller: &Caller, fetch: &FetchRequest) -> i32 {
        // A broker may always decline a session. Here that is the answer to a client that names topics by their names.
        let mut is_kept = fetch.session_epoch == INITIAL_EPOCH && caller.version >= FETCH_BY_ID;
        // A simulated fetcher has one session with a broker. So one from its earlier life need not wait to be evicted.
        let replaces_own = is_kept && !caller.is_real;
        self.close(ctx, &|id, old| {
            id > 0 && (id == fetch.session_id || (replaces_own && old.client_id == caller.client_id))
        });
        if SERVES_REAL_CLIENTS && caller.is_real && is_kept {
            is_kept = self.make_room(ctx, fetch);
        }
        // Ids are random, so that one from before a restart is not taken for another client's.
        let mut random = Random::new(ctx.now.calendar as u64, &caller.client_id);
        loop {
            let id = (1 + random.below(i32::MAX as u64) as i32) * if is_kept { 1 } else { -1 };
            if !self.by_id.contains_key(&id) {
                self.by_id.insert(id, Rc::new(FetchSession::new(caller.client_id.clone(), follower_id(fetch))));
                return id;
            }
        }
    }

    fn has_room_for(&self, fetch: &FetchRequest) -> bool {
        let named: usize = fetch.topics.iter().map(|topic| topic.partitions.len()).sum();
        named + self.by_id.values().map(|session| session.partitions.len()).sum::<usize>() <= MAX_CACHED_PARTITIONS
    }

    /// Whether there is room for a new session.
    fn make_room(&mut self, ctx: &mut Context, fetch: &FetchRequest) -> bool {
        let has_room = |cache: &Self| cache.by_id.len() < MAX_SESSIONS && cache.has_room_for(fetch);
        if !has_room(self) {
            let now = ctx.now.live;
            self.close(ctx, &|_, session| session.parked.is_none() && now - session.fetched_at > EVICTION_MS);
        }
        has_room(self)
    }

    fn close(&mut self, ctx: &mut Context, is_to_go: &dyn Fn(i32, &FetchSession) -> bool) {
        self.by_id.retain(|id, session| {
            if !is_to_go(*id, session) {
                return true;
            }
            let session = Rc::make_mut(session);
            session.end_rest(ctx.now.live);
            session.make_all_pending(&mut self.caught_up);
            if let Some(parked) = session.parked.take() {
                refuse(ctx, parked.caller, KafkaError::FetchSessionIdNotFound);
            }
            false
        });
    }

    /// Ends a session's rest, so that it can be changed.
    fn wake(&mut self, now: Liveness, id: i32) -> Option<(&mut FetchSession, &mut Vec<CaughtUp>)> {
        let session = Rc::make_mut(self.by_id.get_mut(&id)?);
        if session.parked.as_ref().is_some_and(|parked| parked.is_resting) {
            self.awake.push(id);
        }
        session.end_rest(now);
        Some((session, &mut self.caught_up))
    }

    /// The session is told when that partition's log next moves.
    pub fn watch(&mut self, partition: PartitionId, id: i32) {
        let watchers = self.watchers.entry(partition).or_default();
        watchers.retain(|other| *other != id && self.by_id.contains_key(other));
        watchers.push(id);
    }

    pub fn on_log_moved(&mut self, now: Liveness, partition: PartitionId) {
        let mut ids = self.watchers.get_mut(&partition).map(std::mem::take).unwrap_or_default();
        // In one that is awake, the partition may be pending already, with a fetch that waits for more bytes.
        ids.extend_from_slice(&self.awake);
        for id in ids {
            if let Some((session, caught_up)) = self.wake(now, id) {
                session.make_pending(partition, caught_up);
            }
        }
    }

    /// Any partition may have to be refused now.
    pub fn on_metadata_changed(&mut self, now: Liveness) {
        self.watchers.clear();
        for id in self.ids() {
            if let Some((session, caught_up)) = self.wake(now, id) {
                session.make_all_pending(caught_up);
            }
        }
    }

    /// The parked fetches of one client, or of all, are answered at their deadlines from now on.
    pub fn end_rests(&mut self, now: Liveness, client_id: Option<&str>) {
        for id in self.ids() {
            if client_id.is_none_or(|client_id| *self.by_id[&id].client_id == *client_id)
                && let Some((FetchSession { parked: Some(parked), .. }, _)) = self.wake(now, id)
            {
                parked.caller.may_rest = false;
            }
        }
    }

    fn ids(&self) -> Vec<i32> {
        self.by_id.keys().copied().collect()
    }
}
