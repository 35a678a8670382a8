//! A leader's view of its followers: who is in sync, and so where the high watermark stands.
//! Kafka's counterpart is `Partition`.
//!
//! The leader only *proposes* changes to the ISR; the controller commits them. Until it has, the high watermark waits
//! for the members of both the old and the new set, so it is safe whichever wins.

use logarium_log::collections::Map;

use super::{Broker, Replica, ReplicaRole};
use crate::metadata::{Image, Partition};
use crate::settings::BrokerSettings;
use crate::time::next_run;
use crate::{Bug, Context, Event, Liveness, NodeId};

#[derive(Clone, Debug)]
pub struct Leadership {
    pub epoch_start: i64,
    /// As the controller last committed it.
    pub isr: Vec<NodeId>,
    pub followers: Map<NodeId, Follower>,
    pub proposal: Option<Proposal>,
    pub(super) partition_epoch: i32,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    /// Each member, with the broker epoch under which the leader knew it.
    pub(super) members: Vec<(NodeId, i64)>,
    /// The controller has moved on. Whether it took the proposal will show in the metadata log.
    pub(super) superseded: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Follower {
    /// Each is -1 until the first fetch.
    pub end_offset: i64,
    pub start_offset: i64,
    broker_epoch: i64,
    pub caught_up_at: Option<Liveness>,
    /// When it last fetched, and where the leader's log ended then.
    last_fetch: Option<(Liveness, i64)>,
    /// The log start and high watermark in the last response that it was sent.
    pub(super) told: (i64, i64),
}

impl Follower {
    fn new(caught_up_at: Option<Liveness>) -> Self {
        Self { end_offset: -1, start_offset: -1, broker_epoch: -1, caught_up_at, last_fetch: None, told: (-1, -1) }
    }

    pub(super) fn note_fetch(
        &mut self,
        now: Liveness,
        broker_epoch: i64,
        offsets: std::ops::Range<i64>,
        leaders_end: i64,
    ) {
        // Under steady writes a follower never quite reaches the end. Reaching what *was* the end counts too.
        let previous = self.last_fetch.filter(|(_, end_then)| offsets.end >= *end_then).map(|(then, _)| then);
        self.caught_up_at = self.caught_up_at.max(if offsets.end >= leaders_end { Some(now) } else { previous });
        (self.start_offset, self.end_offset, self.broker_epoch) = (offsets.start, offsets.end, broker_epoch);
        self.last_fetch = Some((now, leaders_end));
    }

    /// From when it counts as out of sync. A follower with nothing to fetch never does, however long it is silent.
    pub fn lagging_from(&self, leaders_end: i64, settings: &BrokerSettings) -> Option<Liveness> {
        let limit = |caught_up: Liveness| caught_up + settings.replica_lag_time_max_ms + 1;
        (self.end_offset != leaders_end).then(|| self.caught_up_at.map_or(Liveness(0), limit))
    }

    fn may_join(&self, id: NodeId, image: &Image) -> bool {
        image.brokers.get(&id).is_some_and(|broker| broker.is_active() && broker.epoch == self.broker_epoch)
    }
}

impl Leadership {
    pub(super) fn new(epoch_start: i64) -> Self {
        Self { epoch_start, isr: Vec::new(), followers: Map::new(), proposal: None, partition_epoch: -1 }
    }

    pub(super) fn adopt(&mut self, now: Liveness, me: NodeId, state: &Partition) {
        self.followers.retain(|id, _| state.replicas.contains(id));
        for id in state.replicas.iter().filter(|id| **id != me) {
            self.followers.entry(*id).or_insert(Follower::new(state.isr.contains(id).then_some(now)));
        }
        self.commit(state.partition_epoch, state.isr.clone());
    }

    pub(super) fn commit(&mut self, partition_epoch: i32, isr: Vec<NodeId>) {
        if partition_epoch > self.partition_epoch {
            (self.partition_epoch, self.isr, self.proposal) = (partition_epoch, isr, None);
        }
    }

    fn propose(&mut self, isr: Vec<NodeId>) {
        let members = isr
            .into_iter()
            .map(|id| (id, self.followers.get(&id).map_or(-1, |follower| follower.broker_epoch)))
            .collect();
        self.proposal = Some(Proposal { members, superseded: false });
    }

    fn is_or_may_be_in_isr(&self, id: NodeId) -> bool {
        self.isr.contains(&id)
            || self.proposal.iter().flat_map(|proposal| &proposal.members).any(|(member, _)| *member == id)
    }
}

/// Kafka looks for laggards twice per `replica.lag.time.max.ms`.
fn lag_check_from(time: Liveness, started: Liveness, settings: &BrokerSettings) -> Liveness {
    Liveness(next_run(started.0, settings.replica_lag_time_max_ms / 2, time.0))
}

impl Replica {
    /// The change to the ISR that the controller has yet to answer.
    pub(super) fn proposal(&self) -> Option<&Proposal> {
        self.leadership()?.proposal.as_ref().filter(|proposal| !proposal.superseded)
    }

    pub(super) fn maintain_isr(
        &mut self,
        ctx: &mut Context,
        image: &Image,
        settings: &BrokerSettings,
        started: Liveness,
    ) {
        self.advance_high_watermark(ctx, image, settings);
        self.shrink_isr(ctx, settings, started);
        self.report(ctx);
    }

    fn advance_high_watermark(&mut self, ctx: &mut Context, image: &Image, settings: &BrokerSettings) {
        let (end, current) = (self.log.end_offset(), self.log.high_watermark());
        let Some(leadership) = self.leadership().filter(|_| current < end && !self.is_under_min_isr()) else { return };
        let mut replicated = end;
        for (id, follower) in &leadership.followers {
            // One that is about to join is waited for too. Under steady writes it could otherwise never reach the mark.
            let mut is_close = || follower.lagging_from(end, settings).is_some_and(|from| !ctx.reached(from));
            if leadership.is_or_may_be_in_isr(*id) {
                replicated = replicated.min(follower.end_offset);
            } else if follower.may_join(*id, image) && is_close() {
                replicated = replicated.min(follower.end_offset);
                ctx.busy();
            }
        }
        if replicated > current {
            self.log.set_high_watermark(replicated);
            ctx.emit(Event::HighWatermarkMoved { partition: self.name.clone(), offset: replicated });
        }
    }

    fn shrink_isr(&mut self, ctx: &mut Context, settings: &BrokerSettings, started: Liveness) {
        let ReplicaRole::Leader(leadership @ Leadership { proposal: None, .. }) = &mut self.role else { return };
        let mut laggards = Vec::new();
        for (id, follower) in leadership.followers.iter().filter(|(id, _)| leadership.isr.contains(id)) {
            let Some(from) = follower.lagging_from(self.log.end_offset(), settings) else { continue };
            ctx.busy();
            if ctx.due(lag_check_from(from.max(ctx.now.live), started, settings)) {
                let limit_ms = settings.replica_lag_time_max_ms;
                ctx.emit(Event::FollowerLagging { partition: self.name.clone(), follower: *id, limit_ms });
                laggards.push(*id);
            }
        }
        if !laggards.is_empty() {
            leadership.propose(leadership.isr.iter().copied().filter(|id| !laggards.contains(id)).collect());
        }
    }

    /// Asked as each of a follower's fetches arrives.
    pub(super) fn expand_isr(&mut self, ctx: &Context, id: NodeId, image: &Image) {
        let ReplicaRole::Leader(leadership @ Leadership { proposal: None, .. }) = &mut self.role else { return };
        // A new leader's high watermark may trail its predecessor's, but that one was not above the epoch's start.
        let needed = self.log.high_watermark().max(leadership.epoch_start);
        let is_ready = |follower: &Follower| follower.end_offset >= needed && follower.may_join(id, image);
        if !leadership.isr.contains(&id)
            && leadership.followers.get(&id).is_some_and(is_ready)
            && !ctx.planted(Bug::NeverRejoinIsr)
        {
            leadership.propose([&leadership.isr[..], &[id]].concat());
        }
    }
}

impl Broker {
    /// When a leader here will ask to drop a follower from the ISR, unless it catches up first.
    pub fn eviction_time(&self, replica: &Replica, follower: NodeId, now: Liveness) -> Option<Liveness> {
        let leadership = replica.leadership().filter(|leadership| leadership.isr.contains(&follower))?;
        let from =
            leadership.followers.get(&follower)?.lagging_from(replica.log.end_offset(), &self.settings.broker)?;
        Some(lag_check_from(from.max(now), self.lifecycle.started, &self.settings.broker))
    }
}
