//! Fetch, for consumers and followers alike. A fetch is parked until it has `min_bytes` or has waited `max_wait_ms`.
//! Kafka's counterpart is `DelayedFetch`.
//!
//! The offset that a follower asks for is its acknowledgement of all before it.
//!
//! An empty answer only makes the fetcher ask the same again. So where the world allows it, a fetch that has nothing to
//! tell *rests*: it stays parked past its deadline, and costs nothing until one of its logs moves.

use std::rc::Rc;

use kafka_protocol::messages::FetchRequest;

use super::fetch_read::Readiness;
use super::fetch_session::{CaughtUp, FetchSession, ParkedFetch};
use super::fetch_session_cache::refuse;
use super::{Broker, leader_replica_mut};
use crate::fetch_session_handler::PartitionId;
use crate::{Caller, Context, Liveness, NodeId, ReplyRoom, Request, SERVES_REAL_CLIENTS, TopicPartition, Uuid};

/// From this version on, a Fetch names topics by their ids (KIP-516).
pub const FETCH_BY_ID: i16 = 13;

/// Only Logarium's own brokers are followers, and they use the field of version 15 and later (KIP-903).
pub(super) fn follower_id(request: &FetchRequest) -> Option<NodeId> {
    NodeId::from_wire(request.replica_state.replica_id.0)
}

impl Broker {
    pub(super) fn name_of(&self, (topic_id, index): PartitionId) -> Option<TopicPartition> {
        self.image.name(Uuid::from_u128(topic_id), index)
    }

    pub(super) fn on_fetch(&mut self, ctx: &mut Context, caller: Caller, request: &Rc<Request>) {
        let request = match &**request {
            Request::Fetch(fetch) if SERVES_REAL_CLIENTS && caller.version < FETCH_BY_ID => {
                Rc::new(self.with_topic_ids(fetch).into())
            }
            _ => request.clone(),
        };
        let Request::Fetch(fetch) = &*request else { return };
        let (id, session) = match self.fetch_sessions.admit(ctx, &caller, fetch) {
            Ok(admitted) => admitted,
            Err(error) => return refuse(ctx, caller, error),
        };
        let max_wait_ms = fetch.max_wait_ms.into();
        session.parked = Some(ParkedFetch { caller, request, max_wait_ms, is_resting: false, answer_on: None });
        self.note_caught_up_followers();
        self.note_follower_fetch(ctx, &self.fetch_sessions.by_id[&id].clone());
    }

    /// A topic that is unknown gets an id that no topic has.
    fn with_topic_ids(&self, fetch: &FetchRequest) -> FetchRequest {
        let mut fetch = fetch.clone();
        for (unused_id, topic) in (2..).map(Uuid::from_u128).zip(&mut fetch.topics) {
            topic.topic_id = self.image.topics.get(topic.topic.as_str()).map_or(unused_id, |known| known.id);
        }
        fetch
    }

    fn note_follower_fetch(&mut self, ctx: &Context, session: &FetchSession) {
        let Some(follower_id) = session.follower else { return };
        for id in &session.pending {
            let (Some(name), asked) = (self.name_of(*id), &session.partitions[id].asked) else { continue };
            let Ok(replica) = leader_replica_mut(&mut self.replicas, &self.image, &name, asked.current_leader_epoch)
            else {
                continue;
            };
            let (end, position) = (replica.log.end_offset(), replica.diverging_epoch(asked));
            if let (Ok(None), Some(follower)) = (position, replica.follower_mut(follower_id)) {
                let followers_log = asked.log_start_offset..asked.fetch_offset;
                follower.note_fetch(ctx.now.live, session.replica_epoch, followers_log, end);
                replica.expand_isr(ctx, follower_id, &self.image);
            }
        }
    }

    fn note_caught_up_followers(&mut self) {
        for CaughtUp { follower, partition, at } in std::mem::take(&mut self.fetch_sessions.caught_up) {
            let replica = self.name_of(partition).and_then(|name| self.replicas.get_mut(&name));
            if let Some(follower) = replica.and_then(|replica| replica.follower_mut(follower)) {
                follower.note_unchanged_fetch(at);
            }
        }
    }

    /// Tells the sessions of each log that has moved since the last call.
    pub(super) fn note_moved_logs(&mut self, now: Liveness) {
        for replica in self.replicas.awake().filter(|replica| replica.has_unchecked_offsets()) {
            replica.checked_offsets = Some(replica.log_offsets());
            self.fetch_sessions.on_log_moved(now, replica.id());
        }
        self.note_caught_up_followers();
    }

    /// Before the replicas take their new roles.
    pub(super) fn reconsider_fetches(&mut self, now: Liveness) {
        self.fetch_sessions.on_metadata_changed(now);
        self.note_caught_up_followers();
    }

    /// For one client's fetches, or for all. The broker must be polled again before the first of their deadlines.
    pub fn end_fetch_rests(&mut self, now: Liveness, client_id: Option<&str>) {
        self.fetch_sessions.end_rests(now, client_id);
    }

    pub(super) fn answer_parked_fetches(&mut self, ctx: &mut Context) {
        self.note_moved_logs(ctx.now.live);
        let mut awake = std::mem::take(&mut self.fetch_sessions.awake);
        let mut sessions = std::mem::take(&mut self.fetch_sessions.by_id);
        let mut watched = Vec::new();
        awake.retain(|id| {
            let Some(session) = sessions.get_mut(id).map(Rc::make_mut) else { return false };
            let Some(mut parked) = session.parked.take() else { return false };
            if let (Request::Fetch(fetch), None) = (&*parked.request, session.readiness) {
                let on_no_news = &mut |partition| watched.push((partition, *id));
                session.readiness = Some(self.readiness(ctx, session, fetch, parked.caller.version, on_no_news));
            }
            // A session that is left with no partition ends, as in Kafka.
            let is_last = *id < 0 || session.partitions.is_empty();
            if parked.is_due(ctx, session) && self.answer(ctx, session, &parked, if is_last { 0 } else { *id }) {
                if is_last {
                    sessions.remove(id);
                }
                return false;
            }
            !session.parked.insert(parked).is_resting
        });
        self.fetch_sessions.awake = awake;
        self.fetch_sessions.by_id = sessions;
        for (partition, id) in watched {
            self.fetch_sessions.watch(partition, id);
        }
    }

    /// A reply to a real client is a copy in memory, so it may have to wait for room, even past its deadline. Returns
    /// whether it was sent.
    fn answer(&mut self, ctx: &mut Context, session: &mut FetchSession, parked: &ParkedFetch, session_id: i32) -> bool {
        let (Request::Fetch(fetch), version) = (&*parked.request, parked.caller.version) else { return true };
        let is_real = SERVES_REAL_CLIENTS && parked.caller.is_real;
        let mut room = if is_real { ctx.host.reply_room } else { ReplyRoom::default() };
        let admitted = room
            .admit(|max_bytes| self.reply_size(ctx, session, fetch, version, max_bytes.min(fetch.max_bytes.into())));
        if let Some(max_bytes) = admitted {
            let (response, bytes) = self.read(ctx, session, fetch, version, max_bytes.min(fetch.max_bytes.into()));
            room.take(bytes);
            ctx.reply(parked.caller.clone(), response.with_session_id(session_id));
        }
        if is_real {
            ctx.host.reply_room = room;
        }
        admitted.is_some()
    }
}

impl ParkedFetch {
    /// Whether it is to be answered now. If not, the broker is woken when it is, or it begins to rest.
    fn is_due(&mut self, ctx: &mut Context, session: &FetchSession) -> bool {
        let (deadline, may_rest) = (session.fetched_at + self.max_wait_ms, self.caller.may_rest);
        match session.readiness {
            Some(Readiness::Complete) | None => return true,
            Some(Readiness::EmptyAtMaxWait) if may_rest && session.pending.is_empty() => {
                self.is_resting = true;
                return false;
            }
            Some(Readiness::EmptyAtMaxWait) => {}
            // The calendar may jump to the end of this wait, but not past it.
            Some(Readiness::NonEmptyAtMaxWait) if may_rest => {
                self.answer_on.get_or_insert(ctx.now.calendar + (deadline - ctx.now.live));
            }
            Some(Readiness::NonEmptyAtMaxWait) => ctx.busy(),
        }
        ctx.reached(deadline) || self.answer_on.is_some_and(|time| ctx.due_on(time))
    }
}
