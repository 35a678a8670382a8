//! A leader's view of its followers: who is in sync, and so where the high watermark stands.
//!
//! The leader only *proposes* changes to the ISR; the controller commits them. Until it has, the high watermark waits
//! for the members of both the old and the new set, so it is safe whichever wins.

use kafka_protocol::messages::{AlterPartitionRequest, alter_partition_request, alter_partition_response};
use logarium_log::collections::Map;

use super::{Broker, Replica, ReplicaRole};
use crate::message::{by_topic, check};
use crate::metadata::{Image, Partition};
use crate::settings::BrokerSettings;
use crate::time::next_run;
use crate::{Bug, Context, Event, KafkaError, Lane, Liveness, NodeId, Response};

const RETRY_BACKOFF_MS: i64 = 50;

#[derive(Clone, Debug)]
pub struct Leadership {
    pub epoch_start: i64,
    /// As the controller last committed it.
    pub isr: Vec<NodeId>,
    pub followers: Map<NodeId, Follower>,
    pub proposal: Option<Proposal>,
    partition_epoch: i32,
}

#[derive(Clone, Debug)]
pub struct Proposal {
    /// Each member, with the broker epoch under which the leader knew it.
    members: Vec<(NodeId, i64)>,
    /// The controller has moved on. Whether it took the proposal will show in the metadata log.
    superseded: bool,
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

    fn commit(&mut self, partition_epoch: i32, isr: Vec<NodeId>) {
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

    pub(super) fn send_isr_proposals(&mut self, ctx: &mut Context) {
        use alter_partition_request::{BrokerState, PartitionData, TopicData};
        let (Some(controller), Some(broker_epoch)) = (self.raft.leader(), self.lifecycle.epoch) else { return };
        let partitions = self.replicas.awake().filter_map(|replica| {
            let (leadership, members) = (replica.leadership()?, replica.proposal()?.members.iter());
            let member = |(id, epoch): &(NodeId, i64)| {
                BrokerState::default().with_broker_id((*id).into()).with_broker_epoch(*epoch)
            };
            let partition = PartitionData::default()
                .with_partition_index(replica.name.partition)
                .with_leader_epoch(replica.leader_epoch)
                .with_partition_epoch(leadership.partition_epoch)
                .with_new_isr_with_epochs(members.map(member).collect());
            Some((replica.topic_id, partition))
        });
        let topics: Vec<_> = by_topic(partitions)
            .map(|(id, list)| TopicData::default().with_topic_id(id).with_partitions(list))
            .collect();
        if !topics.is_empty() && self.alter_partition_gate.enter(ctx) {
            let request =
                AlterPartitionRequest::default().with_broker_id(self.id.into()).with_broker_epoch(broker_epoch);
            ctx.send(
                controller,
                Lane::AlterPartition,
                request.with_topics(topics),
                self.settings.broker.session_timeout_ms,
            );
        }
    }

    pub(super) fn on_alter_partition_response(
        &mut self,
        ctx: &mut Context,
        request: &AlterPartitionRequest,
        response: Option<Response>,
    ) {
        let topics = if let Some(Response::AlterPartition(response)) = response { response.topics } else { Vec::new() };
        self.alter_partition_gate.leave(ctx, RETRY_BACKOFF_MS);
        for (topic, answers) in request.topics.iter().zip(topics) {
            for (asked, answer) in topic.partitions.iter().zip(answers.partitions) {
                let name = self.image.name(topic.topic_id, asked.partition_index);
                if let Some(Replica { role: ReplicaRole::Leader(leadership), .. }) =
                    name.and_then(|name| self.replicas.get_mut(&name))
                    && leadership.partition_epoch == asked.partition_epoch
                {
                    leadership.on_answer(answer);
                }
            }
        }
    }
}

impl Leadership {
    fn on_answer(&mut self, answer: alter_partition_response::PartitionData) {
        match check(answer.error_code) {
            Ok(()) => {
                self.proposal = None;
                self.commit(answer.partition_epoch, answer.isr.into_iter().map(Into::into).collect());
            }
            // Only this refusal proves that no earlier attempt got through.
            Err(KafkaError::IneligibleReplica) => self.proposal = None,
            Err(KafkaError::NotController) => {}
            Err(_) => self.proposal.iter_mut().for_each(|proposal| proposal.superseded = true),
        }
    }
}
