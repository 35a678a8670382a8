//! The consumer protocol (KIP-848). Kafka's counterparts are `ConsumerGroup` and `CurrentAssignmentBuilder`.
//!
//! One request, the heartbeat, does everything. On any change the coordinator raises the group's epoch and computes a
//! *target* assignment. Each member then moves to its target at its own pace: it first revokes what it must give up,
//! then takes the new epoch, and is granted each new partition once the old holder has let go. Nobody else stops.

use std::rc::Rc;

use kafka_protocol::messages::consumer_group_heartbeat_response::{Assignment, TopicPartitions};
use kafka_protocol::messages::{ConsumerGroupHeartbeatRequest, ConsumerGroupHeartbeatResponse};
use logarium_log::collections::Map;

use super::classic_members::ClassicSide;
use super::member::{Members, ProtocolMember, Removal, expired, static_member_id, too_slow, validated};
use super::{Member, patterns};
use crate::assignor::{self, Assignor, Subscription};
use crate::coordinator::Operation;
use crate::event::RebalanceCause;
use crate::message::text;
use crate::metadata::Image;
use crate::settings::BrokerSettings;
use crate::{Caller, Context, Event, KafkaError, Liveness, Purpose, TopicPartition, base64_id};

/// The member epochs that have a special meaning in a heartbeat.
pub(crate) const JOINING: i32 = 0;
pub(crate) const LEAVING: i32 = -1;
/// A static member is shutting down, and keeps its place.
pub(crate) const BACK_SOON: i32 = -2;

/// A simulated member that commits automatically says so in this tagged field of its heartbeats. See
/// [`super::Group::write_skipped_commits`].
pub(crate) const AUTO_COMMIT_TAG: i32 = 10_002;

const UNIFORM: &str = "uniform";
const RANGE: &str = "range";

#[derive(Clone, Debug)]
pub struct ConsumerGroup {
    pub(super) id: Rc<str>,
    /// It goes up with each new target assignment.
    pub epoch: i32,
    pub(super) members: Members<ConsumerMember>,
    /// It stands for the topics and partition counts that the target was made for (KIP-1101).
    pub(super) metadata_hash: i64,
    /// The topics that each of its members' patterns was last found to match.
    pub(super) matches: Map<String, Vec<Rc<str>>>,
    pub(super) cause: Option<RebalanceCause>,
    /// The last member of the consumer protocol has just gone, and its partitions are nobody's.
    pub(super) unanswered_departure: Option<RebalanceCause>,
    /// When the latest epoch began.
    pub(super) changed_at: i64,
    /// For each member that has just gone and that committed automatically: its partitions, and when it was last heard.
    pub(super) departed: Vec<(Vec<TopicPartition>, Liveness)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ConsumerMember {
    /// Its `assigned` is its target, and its `topics` are those that it names and those that its pattern matches.
    pub common: Member,
    pub named_topics: Vec<Rc<str>>,
    pub pattern: Option<String>,
    /// Only for a member that speaks the classic protocol.
    pub classic: Option<ClassicSide>,
    /// The one that it asks the coordinator to use.
    pub assignor: Option<String>,
    pub progress: Progress,
    /// The member epoch in which it got each partition that it holds. It is kept in memory only.
    pub assignment_epochs: Map<TopicPartition, i32>,
    pub commits_automatically: bool,
}

/// How far a member has come towards its target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Progress {
    pub epoch: i32,
    pub previous_epoch: i32,
    /// What it has been told that it may read.
    pub granted: Vec<TopicPartition>,
    /// What it has been told to give up and has not yet, and by when it must.
    pub revoking: Vec<TopicPartition>,
    pub revoke_by: Liveness,
}

impl Progress {
    /// No other member may have the partition while this is so.
    pub fn holds(&self, name: &TopicPartition) -> bool {
        self.granted.contains(name) || self.revoking.contains(name)
    }
}

impl ProtocolMember for ConsumerMember {
    fn common(&self) -> &Member {
        &self.common
    }
}

impl ConsumerMember {
    /// A heartbeat may leave out what has not changed. Returns whether the target must be made again.
    fn subscribe(&mut self, caller: &Caller, request: &ConsumerGroupHeartbeatRequest) -> bool {
        let before = (self.named_topics.clone(), self.pattern.clone(), self.assignor.clone());
        self.classic = None;
        self.common.client_id = caller.client_id.clone();
        self.commits_automatically = request.unknown_tagged_fields.contains_key(&AUTO_COMMIT_TAG);
        if request.rebalance_timeout_ms >= 0 {
            self.common.rebalance_timeout_ms = request.rebalance_timeout_ms;
        }
        if let Some(topics) = &request.subscribed_topic_names {
            self.named_topics = topics.iter().map(|topic| topic.as_str().into()).collect();
        }
        if let Some(pattern) = &request.subscribed_topic_regex {
            self.pattern = (!pattern.is_empty()).then(|| pattern.to_string());
        }
        if let Some(assignor) = &request.server_assignor {
            self.assignor = Some(assignor.to_string());
        }
        self.named_topics != before.0 || self.pattern != before.1 || self.assignor != before.2
    }

    /// A commit may cross the answer that raises the member's epoch. It is still good for a partition that the member
    /// has held since the commit's epoch (KIP-1251).
    pub(super) fn may_commit(&self, epoch: i32, name: &TopicPartition) -> bool {
        let held_since = self.assignment_epochs.get(name).copied().unwrap_or(self.progress.epoch);
        epoch == self.progress.epoch || (held_since..self.progress.epoch).contains(&epoch)
    }

    /// A member may have missed the answer that raised its epoch. That is harmless if it holds nothing extra.
    fn accepts_epoch(&self, epoch: i32, owned: Option<&[TopicPartition]>) -> bool {
        let holds_nothing_extra =
            owned.is_some_and(|owned| owned.iter().all(|name| self.progress.granted.contains(name)));
        epoch == self.progress.epoch || (epoch == self.progress.previous_epoch && holds_nothing_extra)
    }
}

impl ConsumerGroup {
    pub(super) fn new(id: Rc<str>) -> Self {
        // Kafka's `ModernGroup` starts at 1, so the first member makes it 2.
        Self {
            id,
            epoch: 1,
            members: Map::new(),
            metadata_hash: 0,
            matches: Map::new(),
            cause: None,
            unanswered_departure: None,
            changed_at: 0,
            departed: Vec::new(),
        }
    }

    /// The members that have not reached their targets.
    pub fn stragglers(&self) -> impl Iterator<Item = &Member> {
        let is_reconciled = |ConsumerMember { common, progress, .. }: &ConsumerMember| {
            progress.epoch == self.epoch
                && progress.revoking.is_empty()
                && progress.granted.len() == common.assigned.len()
        };
        self.members.values().filter(move |member| !is_reconciled(member)).map(ConsumerMember::common)
    }

    pub(super) fn is_reconciling(&self) -> bool {
        self.stragglers().next().is_some()
    }

    /// The one that most members ask for.
    pub(super) fn assignor(&self) -> &'static str {
        let votes = |name| self.members.values().filter(|member| member.assignor.as_deref() == Some(name)).count();
        if votes(RANGE) > votes(UNIFORM) { RANGE } else { UNIFORM }
    }

    pub(super) fn start_timers(&mut self, now: Liveness, settings: &BrokerSettings) {
        self.gather_topics();
        for member in self.members.values_mut() {
            member.common.last_heard = now;
            if member.classic.is_none() {
                member.common.session_timeout_ms = settings.consumer_session_timeout_ms as i32;
            }
            member.progress.revoke_by = now + member.common.rebalance_timeout_ms.into();
        }
    }

    /// What can be refused without looking at the group.
    pub(super) fn validate(caller: &Caller, request: &ConsumerGroupHeartbeatRequest) -> Result<(), KafkaError> {
        if request.server_assignor.as_deref().is_some_and(|name| name != UNIFORM && name != RANGE) {
            return Err(KafkaError::UnsupportedAssignor);
        }
        // From version 1 on, a member makes up its own id, so that a retried join is known for one (KIP-1082).
        let lacks_id = request.member_id.is_empty() && caller.version >= 1;
        let lacks_subscription = request.subscribed_topic_names.is_none() && request.subscribed_topic_regex.is_none();
        if request.member_epoch == JOINING && (lacks_id || lacks_subscription) {
            return Err(KafkaError::InvalidRequest);
        }
        request.subscribed_topic_regex.as_deref().map_or(Ok(()), patterns::check)
    }

    pub(super) fn heartbeat(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        caller: &Caller,
        request: &ConsumerGroupHeartbeatRequest,
    ) -> Result<(), KafkaError> {
        let (image, settings) = (operation.image, operation.settings);
        let epoch = request.member_epoch;
        let instance_id = request.instance_id.as_deref();
        let id = &match request.member_id.as_str() {
            "" => base64_id(ctx.random.of(Purpose::Ids).uuid()),
            given => given.to_string(),
        };
        let is_new = epoch == JOINING && self.admit(ctx, operation, id, instance_id, false)?;
        let owned = request.topic_partitions.as_ref();
        let owned = owned.map(|topics| image.by_name(topics.iter().map(|topic| (topic.topic_id, &topic.partitions))));
        let member = validated(&mut self.members, id, instance_id)?;
        if epoch > JOINING && !member.accepts_epoch(epoch, owned.as_deref()) {
            return Err(KafkaError::FencedMemberEpoch);
        }
        member.common.last_heard = ctx.now.live;
        member.common.session_timeout_ms = settings.consumer_session_timeout_ms as i32;

        let client = caller.client_id.clone();
        let mut response =
            ConsumerGroupHeartbeatResponse::default().with_member_id(Some(text(id))).with_member_epoch(epoch);
        if epoch == BACK_SOON && member.common.instance_id.is_some() {
            // What it was granted stays its own, so that nobody else has to move.
            member.progress.epoch = BACK_SOON;
            member.progress.revoking.clear();
            member.common.owned.clear();
            operation.records.push(self.progress_record(image, id));
        } else if epoch < JOINING {
            self.remove(ctx, operation, vec![(id.clone(), RebalanceCause::Left(client))]);
        } else {
            let has_resubscribed = member.subscribe(caller, request);
            if has_resubscribed || epoch == JOINING {
                operation.records.push(self.member_record(id));
            }
            self.match_pattern_of(ctx, operation, id);
            if is_new {
                self.new_epoch(ctx, operation, RebalanceCause::Joined(client));
            } else if has_resubscribed {
                self.new_epoch(ctx, operation, RebalanceCause::Rejoined(client));
            }
            self.follow_topics(ctx, operation);
            self.reconcile(ctx, operation, id, owned);
            let progress = &self.members[id].progress;
            let granted = image.by_id(&progress.granted).into_iter();
            let topics = granted
                .map(|(id, partitions)| TopicPartitions::default().with_topic_id(id).with_partitions(partitions));
            response.assignment = Some(Assignment::default().with_topic_partitions(topics.collect()));
            response.member_epoch = progress.epoch;
            response.heartbeat_interval_ms = settings.consumer_heartbeat_interval_ms as i32;
        }
        operation.reply_after_commit(caller.clone(), response);
        Ok(())
    }

    /// Makes room for a member that joins. Returns false if it takes up a place that the group already had.
    pub(super) fn admit(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        id: &str,
        instance_id: Option<&str>,
        is_classic: bool,
    ) -> Result<bool, KafkaError> {
        if let Some(old_id) = static_member_id(&self.members, instance_id).filter(|old_id| old_id != id) {
            // Unlike the classic protocol, this one refuses the newcomer, unless the old process has said goodbye.
            let old = &self.members[&old_id];
            if !is_classic && old.classic.is_none() && old.progress.epoch != BACK_SOON {
                return Err(KafkaError::UnreleasedInstanceId);
            }
            let member = self.members.remove(&old_id).unwrap_or_default();
            // One that has said goodbye is about to get a new epoch, which writes its progress anyway.
            let keeps_its_progress = member.progress.epoch != BACK_SOON;
            self.members.insert(id.into(), member);
            operation.records.extend(self.member_tombstones(&old_id));
            operation.records.push(self.target_record(operation.image, id));
            operation.records.extend(keeps_its_progress.then(|| self.progress_record(operation.image, id)));
            ctx.emit(Event::StaticMemberReturned {
                group: self.id.clone(),
                instance_id: instance_id.unwrap_or_default().into(),
            });
        }
        let is_new = !self.members.contains_key(id);
        self.members.entry(id.into()).or_default().common.instance_id = instance_id.map(Into::into);
        Ok(is_new)
    }

    /// A topic that a member subscribes to may have come, gone or grown.
    pub(super) fn follow_topics(&mut self, ctx: &mut Context, operation: &mut Operation) {
        if self.metadata_hash != self.hash_metadata(operation.image) {
            self.new_epoch(ctx, operation, RebalanceCause::TopicsChanged);
        }
    }

    pub(super) fn hash_metadata(&self, image: &Image) -> i64 {
        let mut hashed = Vec::new();
        for (name, topic) in &image.topics {
            if self.members.values().any(|member| member.common.topics.contains(name)) {
                hashed.extend(topic.id.as_bytes());
                hashed.extend((topic.partitions.len() as u32).to_be_bytes());
            }
        }
        logarium_log::checksum::crc32(&hashed).into()
    }

    /// Raises the group's epoch, and gives every member a target for it.
    pub(super) fn new_epoch(&mut self, ctx: &mut Context, operation: &mut Operation, cause: RebalanceCause) {
        self.forget_unused_patterns(operation);
        self.gather_topics();
        let image = operation.image;
        self.epoch += 1;
        self.changed_at = ctx.now.calendar;
        self.metadata_hash = self.hash_metadata(image);
        self.cause = Some(cause.clone());

        let ranked = self
            .members
            .iter()
            .map(|(id, member)| (assignor::rank(id, member.common.instance_id.as_deref()), id.clone()));
        let ids: Vec<_> = ranked.collect::<Map<_, _>>().into_values().collect();
        let subscriptions: Vec<_> = ids
            .iter()
            .map(|id| &self.members[id].common)
            .map(|member| Subscription { topics: member.topics.clone(), owned: member.assigned.clone(), generation: 0 })
            .collect();
        let partition_count = |topic: &str| image.topics.get(topic).map_or(0, |topic| topic.partitions.len());
        let targets = match self.assignor() {
            RANGE => Assignor::Range.assign(&subscriptions, &partition_count),
            _ => assignor::sticky(&subscriptions, &partition_count),
        };
        for (id, target) in ids.iter().zip(targets) {
            self.members.entry(id.clone()).and_modify(|member| member.common.assigned = target);
            operation.records.push(self.target_record(image, id));
        }
        operation.records.extend(self.epoch_records());
        ctx.emit(Event::Rebalancing { group: self.id.clone(), cause });
        self.announce_if_settled(ctx);
    }

    /// Moves one member a step towards its target. `owned` is what it says that it holds, if it says.
    pub(super) fn reconcile(
        &mut self,
        ctx: &mut Context,
        operation: &mut Operation,
        id: &str,
        owned: Option<Vec<TopicPartition>>,
    ) {
        // It is taken out, so that `self.members` are the others.
        let Some(mut member) = self.members.remove(id) else { return };
        let before = member.progress.clone();
        let (target, progress) = (&member.common.assigned, &mut member.progress);
        let may_still_own = |name: &TopicPartition| owned.as_ref().is_none_or(|owned| owned.contains(name));

        // A member gets nothing new until it has given up what it must, or two could read one partition.
        if !progress.revoking.iter().any(may_still_own) {
            let no_longer_assigned = progress.granted.extract_if(.., |name| !target.contains(name));
            progress.revoking = no_longer_assigned.filter(may_still_own).collect();
            if progress.revoking.is_empty() {
                let is_free = |name| !self.members.values().any(|other| other.progress.holds(name));
                progress.granted =
                    target.iter().filter(|name| progress.granted.contains(name) || is_free(name)).cloned().collect();
                if progress.epoch != self.epoch {
                    progress.previous_epoch = progress.epoch;
                    progress.epoch = self.epoch;
                }
            } else {
                progress.revoke_by = ctx.now.live + member.common.rebalance_timeout_ms.into();
            }
        }
        if let Some(owned) = owned {
            member.common.owned = owned.into_iter().filter(|name| progress.holds(name)).collect();
        }
        member.assignment_epochs.retain(|name, _| progress.holds(name));
        for name in &progress.granted {
            let held_since = if before.holds(name) { before.epoch } else { progress.epoch };
            member.assignment_epochs.entry(name.clone()).or_insert(held_since);
        }
        let has_moved = *progress != before;
        self.members.insert(id.into(), member);
        if has_moved {
            operation.records.push(self.progress_record(operation.image, id));
            self.announce_if_settled(ctx);
        }
    }

    fn announce_if_settled(&self, ctx: &mut Context) {
        if !self.is_reconciling() {
            ctx.emit(Event::GroupSettled {
                group: self.id.clone(),
                generation: self.epoch,
                members: self.members.len(),
            });
        }
    }

    pub(super) fn remove(&mut self, ctx: &mut Context, operation: &mut Operation, removals: Vec<Removal>) {
        for (id, cause) in removals {
            if let Some(member) = self.members.remove(&id).filter(|member| member.commits_automatically) {
                self.departed.push((member.common.owned, member.common.last_heard));
            }
            operation.records.extend(self.member_tombstones(&id));
            if self.has_only_classic_members() {
                // The group is about to be a classic one. Its members keep their epoch as their generation.
                self.unanswered_departure = Some(cause);
            } else {
                self.new_epoch(ctx, operation, cause);
            }
        }
    }

    pub(super) fn poll(&mut self, ctx: &mut Context, operation: &mut Operation) {
        let expired = expired(ctx, &self.members);
        self.remove(ctx, operation, expired);
        // One that does not revoke would keep the partition from its next owner for ever.
        let late = too_slow(&self.members, |member| match &member.classic {
            Some(classic) => classic.must_ask_by.is_some_and(|deadline| ctx.due(deadline)),
            None => !member.progress.revoking.is_empty() && ctx.due(member.progress.revoke_by),
        });
        self.remove(ctx, operation, late);
        for member in self.stragglers() {
            ctx.waiting(i64::from(member.rebalance_timeout_ms) + i64::from(member.session_timeout_ms));
        }
    }
}
