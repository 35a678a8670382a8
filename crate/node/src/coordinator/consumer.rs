//! The consumer protocol (KIP-848). Kafka's counterparts are `ConsumerGroup` and `CurrentAssignmentBuilder`.
//!
//! One request, the heartbeat, does everything. On any change the coordinator raises the group's epoch and computes a
//! *target* assignment. Each member then moves to its target at its own pace: it first revokes what it must give up,
//! then takes the new epoch, and is granted each new partition once the old holder has let go. Nobody else stops.

use kafka_protocol::messages::consumer_group_heartbeat_response::{Assignment, TopicPartitions};
use kafka_protocol::messages::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse};

use super::{Effects, Group, GroupState, Member};
use crate::assignor::{self, Assignor, Subscription};
use crate::event::RebalanceCause;
use crate::message::text;
use crate::metadata::Image;
use crate::settings::BrokerSettings;
use crate::{Caller, Context, Event, KafkaError, Liveness, TopicPartition};

/// The member epochs that have a special meaning in a heartbeat.
pub(crate) const JOINING: i32 = 0;
pub(crate) const LEAVING: i32 = -1;
pub(crate) const BACK_SOON: i32 = -2;

const SERVER_ASSIGNORS: [&str; 2] = ["uniform", "range"];

/// How far a member has come towards its target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reconciliation {
    pub epoch: i32,
    pub(super) previous_epoch: i32,
    /// What it has been told that it may read.
    pub granted: Vec<TopicPartition>,
    /// What it has been told to give up and has not yet, and by when it must.
    pub revoking: Vec<TopicPartition>,
    pub(super) revoke_by: Liveness,
    pub(super) assignor: Option<String>,
}

impl Group {
    pub fn is_reconciled(&self, member: &Member) -> bool {
        let own = &member.reconciliation;
        own.epoch == self.generation && own.revoking.is_empty() && own.granted.len() == member.assigned.len()
    }

    pub(super) fn is_reconciling(&self) -> bool {
        !self.members.values().all(|member| self.is_reconciled(member))
    }

    pub(super) fn consumer_heartbeat(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        image: &Image,
        settings: &BrokerSettings,
        caller: &Caller,
        request: &ConsumerGroupHeartbeatRequest,
    ) -> Result<(), KafkaError> {
        let (id, epoch) = (request.member_id.as_str(), request.member_epoch);
        if request.server_assignor.as_deref().is_some_and(|name| !SERVER_ASSIGNORS.contains(&name)) {
            return Err(KafkaError::UnsupportedAssignor);
        }
        let is_new = epoch == JOINING && self.admit(ctx, effects, image, request)?;
        if !self.uses_consumer_protocol() {
            return Err(KafkaError::UnknownMemberId);
        }
        let owned = request
            .topic_partitions
            .as_ref()
            .map(|topics| image.by_name(topics.iter().map(|topic| (topic.topic_id, &topic.partitions))));
        let member = self.member(id, request.instance_id.as_deref())?;
        let (own, client) = (&mut member.reconciliation, caller.client_id.clone());
        // A member may have missed the answer that raised its epoch. That is harmless if it holds nothing extra.
        let missed_answer = epoch == own.previous_epoch
            && owned.as_ref().is_some_and(|owned| owned.iter().all(|name| own.granted.contains(name)));
        if epoch > JOINING && epoch != own.epoch && !missed_answer {
            return Err(KafkaError::FencedMemberEpoch);
        }
        (member.last_heard, member.session_timeout_ms) = (ctx.now.live, settings.consumer_session_timeout_ms as i32);
        let mut response =
            ConsumerGroupHeartbeatResponse::default().with_member_id(Some(text(id))).with_member_epoch(epoch);
        if epoch == BACK_SOON && member.instance_id.is_some() {
            (own.epoch, own.revoking, member.owned) = (BACK_SOON, Vec::new(), Vec::new());
            effects.records.push(self.progress_record(image, id));
        } else if epoch < JOINING {
            self.expel(ctx, effects, image, vec![(id.into(), RebalanceCause::Left(client))]);
        } else {
            let resubscribed = member.subscribe(caller, request);
            if resubscribed || epoch == JOINING {
                effects.records.push(self.member_record(id));
            }
            let cause = match (is_new, resubscribed) {
                (true, _) => Some(RebalanceCause::Joined(client)),
                (_, true) => Some(RebalanceCause::Rejoined(client)),
                _ => (self.state != self.state_for(image)).then_some(RebalanceCause::TopicsChanged),
            };
            cause.into_iter().for_each(|cause| self.new_epoch(ctx, effects, image, cause));
            self.reconcile(ctx, effects, image, id, owned);
            let own = &self.members[id].reconciliation;
            let topics = image
                .by_id(&own.granted)
                .into_iter()
                .map(|(id, list)| TopicPartitions::default().with_topic_id(id).with_partitions(list));
            response.assignment = Some(Assignment::default().with_topic_partitions(topics.collect()));
            (response.member_epoch, response.heartbeat_interval_ms) =
                (own.epoch, settings.consumer_heartbeat_interval_ms as i32);
        }
        effects.after_commit.push((caller.clone(), response.into()));
        Ok(())
    }

    /// Makes room for a member that joins. Returns false if it takes up a place that the group already had.
    fn admit(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        image: &Image,
        request: &ConsumerGroupHeartbeatRequest,
    ) -> Result<bool, KafkaError> {
        let (id, instance_id) = (request.member_id.as_str(), request.instance_id.as_deref());
        if id.is_empty() || request.subscribed_topic_names.is_none() {
            return Err(KafkaError::InvalidRequest);
        }
        if !self.uses_consumer_protocol() {
            if self.state != GroupState::Empty {
                return Err(KafkaError::GroupIdNotFound);
            }
            self.forget_protocol(effects);
            self.state = GroupState::ConsumerProtocol { metadata_hash: 0 };
        }
        if let Some(old_id) = self.static_member(instance_id).filter(|old_id| *old_id != id).cloned() {
            // Unlike the classic protocol, this one refuses the newcomer, unless the old process has said goodbye.
            if self.members[&old_id].reconciliation.epoch != BACK_SOON {
                return Err(KafkaError::UnreleasedInstanceId);
            }
            let member = self.members.remove(&old_id).unwrap_or_default();
            self.members.insert(id.into(), member);
            effects.records.extend(self.tombstones(&old_id));
            effects.records.push(self.target_record(image, id));
            ctx.emit(Event::StaticMemberReturned {
                group: self.id.clone(),
                instance_id: instance_id.unwrap_or_default().into(),
            });
        }
        let is_new = !self.members.contains_key(id);
        self.members.entry(id.into()).or_default().instance_id = instance_id.map(Into::into);
        Ok(is_new)
    }

    fn state_for(&self, image: &Image) -> GroupState {
        let mut hashed = Vec::new();
        for (_, topic) in image.topics.iter().filter(|(name, _)| self.subscribes_to(name)) {
            hashed.extend(topic.id.as_bytes());
            hashed.extend((topic.partitions.len() as u32).to_be_bytes());
        }
        GroupState::ConsumerProtocol { metadata_hash: crc32fast::hash(&hashed).into() }
    }

    /// The assignor that most members ask for.
    pub(super) fn server_assignor(&self) -> &'static str {
        let votes = |name| {
            self.members.values().filter(|member| member.reconciliation.assignor.as_deref() == Some(name)).count()
        };
        SERVER_ASSIGNORS[usize::from(votes("range") > votes("uniform"))]
    }

    fn new_epoch(&mut self, ctx: &mut Context, effects: &mut Effects, image: &Image, cause: RebalanceCause) {
        (self.generation, self.changed_at, self.state) = (self.generation + 1, ctx.now.calendar, self.state_for(image));
        (self.protocol, self.cause) = (Some(self.server_assignor().into()), Some(cause.clone()));
        let ranked: logarium_log::collections::Map<_, _> = self
            .members
            .iter()
            .map(|(id, member)| (assignor::rank(id, member.instance_id.as_deref()), id.clone()))
            .collect();
        let ids: Vec<_> = ranked.into_values().collect();
        let subscription = |id| Subscription {
            topics: self.members[id].topics.clone(),
            owned: self.members[id].assigned.clone(),
            generation: 0,
        };
        let subscriptions: Vec<_> = ids.iter().map(subscription).collect();
        let counts = |topic: &str| image.topics.get(topic).map_or(0, |topic| topic.partitions.len());
        let shares = match self.server_assignor() {
            "range" => Assignor::Range.assign(&subscriptions, &counts),
            _ => assignor::sticky(&subscriptions, &counts),
        };
        for (id, share) in ids.iter().zip(shares) {
            self.members.entry(id.clone()).and_modify(|member| member.assigned = share);
            effects.records.push(self.target_record(image, id));
        }
        effects.records.extend(self.epoch_records(true));
        ctx.emit(Event::Rebalancing { group: self.id.clone(), cause });
        self.announce_if_settled(ctx);
    }

    /// Moves one member a step towards its target. `owned` is what it says that it holds, if it says.
    fn reconcile(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        image: &Image,
        id: &str,
        owned: Option<Vec<TopicPartition>>,
    ) {
        let Some(mut member) = self.members.remove(id) else { return };
        let (before, own) = (member.reconciliation.clone(), &mut member.reconciliation);
        let holds = |name: &TopicPartition| owned.as_ref().is_none_or(|owned| owned.contains(name));
        if !own.revoking.iter().any(holds) {
            own.revoking = own.granted.extract_if(.., |name| !member.assigned.contains(name)).filter(holds).collect();
            if own.revoking.is_empty() {
                let is_taken = |name| {
                    self.members.values().any(|other| {
                        other.reconciliation.granted.contains(name) || other.reconciliation.revoking.contains(name)
                    })
                };
                own.granted = member
                    .assigned
                    .iter()
                    .filter(|name| own.granted.contains(name) || !is_taken(name))
                    .cloned()
                    .collect();
                if own.epoch != self.generation {
                    (own.previous_epoch, own.epoch) = (own.epoch, self.generation);
                }
            } else {
                own.revoke_by = ctx.now.live + member.rebalance_timeout_ms.into();
            }
        }
        if let Some(owned) = owned {
            member.owned =
                owned.into_iter().filter(|name| own.granted.contains(name) || own.revoking.contains(name)).collect();
        }
        let changed = *own != before;
        self.members.insert(id.into(), member);
        if changed {
            effects.records.push(self.progress_record(image, id));
            self.announce_if_settled(ctx);
        }
    }

    fn announce_if_settled(&self, ctx: &mut Context) {
        if !self.is_reconciling() {
            ctx.emit(Event::GroupSettled {
                group: self.id.clone(),
                generation: self.generation,
                members: self.members.len(),
            });
        }
    }

    fn expel(
        &mut self,
        ctx: &mut Context,
        effects: &mut Effects,
        image: &Image,
        leavers: Vec<(String, RebalanceCause)>,
    ) {
        for (id, cause) in leavers {
            self.members.remove(&id);
            effects.records.extend(self.tombstones(&id));
            self.new_epoch(ctx, effects, image, cause);
        }
    }

    pub(super) fn poll_consumer_protocol(&mut self, ctx: &mut Context, effects: &mut Effects, image: &Image) {
        let expired = self.expired_members(ctx);
        self.expel(ctx, effects, image, expired);
        let late = self.leavers(|member| {
            let own = &member.reconciliation;
            (!own.revoking.is_empty() && ctx.due(own.revoke_by))
                .then(|| RebalanceCause::TooSlow(member.client_id.clone()))
        });
        self.expel(ctx, effects, image, late);
        for member in self.members.values().filter(|member| !self.is_reconciled(member)) {
            ctx.waiting(i64::from(member.rebalance_timeout_ms) + i64::from(member.session_timeout_ms));
        }
    }
}

impl Member {
    /// A heartbeat may leave out what has not changed. Returns whether the assignment must be made again.
    fn subscribe(&mut self, caller: &Caller, request: &ConsumerGroupHeartbeatRequest) -> bool {
        let before = (self.topics.clone(), self.reconciliation.assignor.clone());
        self.client_id = caller.client_id.clone();
        if request.rebalance_timeout_ms >= 0 {
            self.rebalance_timeout_ms = request.rebalance_timeout_ms;
        }
        if let Some(topics) = &request.subscribed_topic_names {
            self.topics = topics.iter().map(|topic| topic.as_str().into()).collect();
        }
        if let Some(assignor) = &request.server_assignor {
            self.reconciliation.assignor = Some(assignor.to_string());
        }
        (&before.0, &before.1) != (&self.topics, &self.reconciliation.assignor)
    }
}
