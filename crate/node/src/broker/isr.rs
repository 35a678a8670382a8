//! A leader's view of its followers: who is in sync, and so where the high watermark stands.
//! Kafka's counterpart is `Partition`.
//!
//! The leader only *proposes* changes to the ISR; the controller commits them (KIP-497). Until then the high watermark
//! waits for the members of both the old and the new ISR, the *maximal ISR*, since either may be used in an election.

use logarium_log::ProducerStamp;
use logarium_log::collections::Map;

use super::{Broker, Replica, ReplicaRole};
use crate::metadata::{Image, Partition};
use crate::settings::BrokerSettings;
use crate::time::next_run;
use crate::{Bug, Context, Event, Liveness, NodeId};

#[derive(Clone, Debug)]
pub struct Leadership {
    pub epoch_start: i64,
    /// The ISR that the controller last committed.
    pub isr: Vec<NodeId>,
    pub followers: Map<NodeId, Follower>,
    pub proposal: Option<Proposal>,
    pub(super) partition_epoch: i32,
    /// For each transactional producer that has no batch in the log yet, the lowest sequence number that it has sent.
    pub(super) first_sequences: Map<i64, ProducerStamp>,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub(super) members: Vec<IsrMember>,
    /// The controller has a newer state. The metadata log will show whether that state includes this proposal.
    pub(super) superseded: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct IsrMember {
    pub id: NodeId,
    /// From the follower's last fetch, so that the controller can tell if the broker has restarted since (KIP-903).
    pub broker_epoch: i64,
}

#[derive(Clone, Copy, Debug)]
struct LastFetch {
    at: Liveness,
    leader_end_offset: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Follower {
    /// The two offsets and the broker epoch are -1 until the first fetch.
    pub end_offset: i64,
    pub start_offset: i64,
    broker_epoch: i64,
    /// While it has the whole log, this is not kept up. Its fetch session knows when it last fetched.
    pub caught_up_at: Option<Liveness>,
    last_fetch: Option<LastFetch>,
}

impl Follower {
    fn new(caught_up_at: Option<Liveness>) -> Self {
        Self { end_offset: -1, start_offset: -1, broker_epoch: -1, caught_up_at, last_fetch: None }
    }

    pub(super) fn note_fetch(
        &mut self,
        now: Liveness,
        broker_epoch: i64,
        offsets: std::ops::Range<i64>,
        leaders_end: i64,
    ) {
        let caught_up_at = if offsets.end >= leaders_end {
            Some(now)
        } else {
            // Under steady writes a healthy follower never quite reaches the end. If it has reached where the log
            // ended at its previous fetch, it counts as caught up as of that fetch.
            self.last_fetch.filter(|last| offsets.end >= last.leader_end_offset).map(|last| last.at)
        };
        self.caught_up_at = self.caught_up_at.max(caught_up_at);
        self.start_offset = offsets.start;
        self.end_offset = offsets.end;
        self.broker_epoch = broker_epoch;
        self.last_fetch = Some(LastFetch { at: now, leader_end_offset: leaders_end });
    }

    /// For an incremental fetch that did not name the partition, while the follower had the whole log.
    pub(super) fn note_unchanged_fetch(&mut self, at: Liveness) {
        if self.last_fetch.is_some_and(|last| last.at < at) {
            self.note_fetch(at, self.broker_epoch, self.start_offset..self.end_offset, self.end_offset);
        }
    }

    /// From when the follower counts as out of sync. Lag is measured in time, so that a burst of writes evicts no
    /// healthy follower. A follower that has the whole log is never out of sync, however long it is silent.
    pub fn lagging_from(&self, leaders_end: i64, settings: &BrokerSettings) -> Option<Liveness> {
        let limit = |caught_up: Liveness| caught_up + settings.replica_lag_time_max_ms + 1;
        (self.end_offset != leaders_end).then(|| self.caught_up_at.map_or(Liveness(0), limit))
    }

    /// The controller would refuse a broker that is fenced, is shutting down, or has restarted since its last fetch.
    fn is_isr_eligible(&self, id: NodeId, image: &Image) -> bool {
        image.brokers.get(&id).is_some_and(|broker| broker.is_active() && broker.epoch == self.broker_epoch)
    }
}

impl Leadership {
    pub(super) fn new(epoch_start: i64) -> Self {
        Self {
            epoch_start,
            isr: Vec::new(),
            followers: Map::new(),
            proposal: None,
            partition_epoch: -1,
            first_sequences: Map::new(),
        }
    }

    pub(super) fn adopt(&mut self, now: Liveness, me: NodeId, state: &Partition) {
        self.followers.retain(|id, _| state.replicas.contains(id));
        for id in state.replicas.iter().filter(|id| **id != me) {
            // A member of the ISR gets a full `replica.lag.time.max.ms` to start fetching from this leader.
            self.followers.entry(*id).or_insert(Follower::new(state.isr.contains(id).then_some(now)));
        }
        self.commit(state.partition_epoch, state.isr.clone());
    }

    /// A new ISR arrives both in AlterPartition's response and in the metadata log, in either order.
    pub(super) fn commit(&mut self, partition_epoch: i32, isr: Vec<NodeId>) {
        if partition_epoch > self.partition_epoch {
            self.partition_epoch = partition_epoch;
            self.isr = isr;
            self.proposal = None;
        }
    }

    fn propose(&mut self, isr: Vec<NodeId>) {
        let broker_epoch = |id| self.followers.get(&id).map_or(-1, |follower| follower.broker_epoch);
        let members = isr.into_iter().map(|id| IsrMember { id, broker_epoch: broker_epoch(id) }).collect();
        self.proposal = Some(Proposal { members, superseded: false });
    }

    fn is_in_maximal_isr(&self, id: NodeId) -> bool {
        let mut proposed = self.proposal.iter().flat_map(|proposal| &proposal.members);
        self.isr.contains(&id) || proposed.any(|member| member.id == id)
    }
}

/// The first check for lagging followers from `time` on. Kafka checks twice per `replica.lag.time.max.ms`.
fn lag_check_from(time: Liveness, started: Liveness, settings: &BrokerSettings) -> Liveness {
    Liveness(next_run(started.0, settings.replica_lag_time_max_ms / 2, time.0))
}

impl Replica {
    pub(super) fn follower(&self, id: NodeId) -> Option<&Follower> {
        self.leadership()?.followers.get(&id)
    }

    pub(super) fn follower_mut(&mut self, id: NodeId) -> Option<&mut Follower> {
        if let ReplicaRole::Leader(leadership) = &mut self.role { leadership.followers.get_mut(&id) } else { None }
    }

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

    /// The high watermark is the lowest log end offset in the ISR, so that any member can become leader without
    /// losing a committed record. A leader never lowers the high watermark: consumers may have read up to it.
    fn advance_high_watermark(&mut self, ctx: &mut Context, image: &Image, settings: &BrokerSettings) {
        let end = self.log.end_offset();
        let current = self.log.high_watermark();
        let Some(leadership) = self.leadership() else { return };
        // Under min.insync.replicas nothing is committed, whatever the `acks`. That keeps the ELR complete (KIP-966).
        if current >= end || self.is_under_min_isr() {
            return;
        }
        let mut replicated = end;
        for (id, follower) in &leadership.followers {
            // A caught-up follower outside the ISR is waited for too. To join, it must reach the high watermark,
            // which under steady writes would otherwise always be a step ahead.
            let mut is_caught_up = || follower.lagging_from(end, settings).is_some_and(|from| !ctx.reached(from));
            if leadership.is_in_maximal_isr(*id) {
                replicated = replicated.min(follower.end_offset);
            } else if follower.is_isr_eligible(*id, image) && is_caught_up() {
                replicated = replicated.min(follower.end_offset);
                ctx.busy();
            }
        }
        if replicated > current {
            self.log.set_high_watermark(replicated);
            ctx.emit(Event::HighWatermarkMoved { partition: self.name.clone(), offset: replicated });
        }
    }

    /// A lagging member holds back the high watermark, and with it every `acks=all` write, until it is removed.
    fn shrink_isr(&mut self, ctx: &mut Context, settings: &BrokerSettings, started: Liveness) {
        let ReplicaRole::Leader(leadership @ Leadership { proposal: None, .. }) = &mut self.role else { return };
        let mut out_of_sync = Vec::new();
        for (id, follower) in leadership.followers.iter().filter(|(id, _)| leadership.isr.contains(id)) {
            let Some(from) = follower.lagging_from(self.log.end_offset(), settings) else { continue };
            ctx.busy();
            if ctx.due(lag_check_from(from.max(ctx.now.live), started, settings)) {
                let limit_ms = settings.replica_lag_time_max_ms;
                ctx.emit(Event::FollowerLagging { partition: self.name.clone(), follower: *id, limit_ms });
                out_of_sync.push(*id);
            }
        }
        if !out_of_sync.is_empty() {
            leadership.propose(leadership.isr.iter().copied().filter(|id| !out_of_sync.contains(id)).collect());
        }
    }

    /// Called for each of a follower's fetches. A member of the ISR may be elected, so a follower joins only once it
    /// holds every committed record.
    pub(super) fn expand_isr(&mut self, ctx: &Context, id: NodeId, image: &Image) {
        let ReplicaRole::Leader(leadership @ Leadership { proposal: None, .. }) = &mut self.role else { return };
        // A new leader's high watermark may trail the old leader's. Whatever the old leader committed lies below the
        // start of this epoch, so the follower must reach that offset too.
        let needed = self.log.high_watermark().max(leadership.epoch_start);
        let is_ready = |follower: &Follower| follower.end_offset >= needed && follower.is_isr_eligible(id, image);
        let may_join = !leadership.isr.contains(&id) && leadership.followers.get(&id).is_some_and(is_ready);
        if may_join && !ctx.is_bug_planted(Bug::NeverRejoinIsr) {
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
