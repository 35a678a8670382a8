//! Why a group is rebalancing, or has members with nothing to read.

use logarium_log::units::{Count, Span};
use logarium_node::Event;
use logarium_node::group::{ClassicGroup, ClassicState, Group, Member, Protocol};
use logarium_node::metadata::OFFSETS_TOPIC;
use logarium_sim::world::Process;

use super::{Explanation, When};

impl<'a> Explanation<'a> {
    pub(super) fn speak_of(&mut self, client: &str) {
        self.client = self.world.pid_named(client).map(|pid| &self.world.processes[pid]);
    }

    pub(super) fn group(&mut self, id: &str) {
        let (world, own) = (self.world, self.client);
        let Some(group) = world.group(id) else {
            return match world.group_state(id) {
                Some(_) => self.say("Its coordinator does not know it: no member has joined, or it was empty for so long that its offsets expired.", &["offsets.retention.minutes"]),
                None => self.no_coordinator(),
            };
        };
        if let Some(cause) = group.rebalance_cause() {
            let tense = if matches!(group.state_name(), "Stable" | "Empty") {
                "It last rebalanced"
            } else {
                "It is rebalancing"
            };
            self.speak_of(cause.client().unwrap_or_default());
            self.say(
                format!("{tense} because {cause}."),
                Event::Rebalancing { group: group.id.clone(), cause: cause.clone() }.setting().as_slice(),
            );
            let client = cause.client().unwrap_or_default();
            let left_at = self
                .now
                .history
                .latest(|entry| matches!(entry.event(), Some(Event::Rebalancing { cause: told, .. }) if told == cause))
                .map_or(0, |entry| entry.at);
            self.recall(|entry| {
                &*entry.source == client
                    && matches!(entry.event(), Some(Event::PollIntervalExceeded { .. }))
                    && left_at - entry.at < 600_000
            });
        }
        match &group.protocol {
            Protocol::Classic(classic) => self.classic_group(group, classic),
            Protocol::Consumer(consumer) if group.state_name() == "Reconciling" => {
                for member in consumer.stragglers() {
                    self.waits_for(group, member, "to reach its new assignment");
                }
            }
            Protocol::Consumer(_) => self.settled_group(group),
        }
        self.client = own;
    }

    fn classic_group(&mut self, group: &Group, classic: &ClassicGroup) {
        match classic.state {
            ClassicState::PreparingRebalance { not_before: Some(time), .. } => {
                let left = Span(time - self.world.now.live);
                self.say(
                    format!("It was empty, so it waits {left} more in case others are about to join."),
                    &["group.initial.rebalance.delay.ms"],
                );
            }
            ClassicState::PreparingRebalance { .. } => {
                for member in classic.stragglers() {
                    self.waits_for(group, member, "to rejoin");
                }
            }
            ClassicState::CompletingRebalance { .. } => {
                if let Some(leader) = classic.leader() {
                    self.waits_for(group, leader, "to send the assignment, as its leader");
                }
            }
            ClassicState::Empty | ClassicState::Stable => self.settled_group(group),
        }
    }

    fn no_coordinator(&mut self) {
        let (metadata, wanted) = (&self.world.metadata, self.world.settings.broker.offsets_replication_factor);
        let is_set = self.world.settings.properties.contains_key("offsets.topic.replication.factor");
        let registered = metadata.brokers.len() as i64;
        if is_set && registered < wanted && !metadata.topics.contains_key(OFFSETS_TOPIC) {
            let brokers = Count(registered, "broker");
            return self.say(
                format!("It has no coordinator: __consumer_offsets needs {wanted} replicas, and cannot be created on {brokers}."),
                &["offsets.topic.replication.factor"],
            );
        }
        let partitions = self.world.settings.broker.offsets_partitions;
        if self.blame_partition_limit(OFFSETS_TOPIC, partitions, "offsets.topic.num.partitions") {
            return;
        }
        self.say("It has no coordinator: no running broker leads its partition of __consumer_offsets yet.", &[]);
    }

    fn settled_group(&mut self, group: &Group) {
        let members = group.members().count();
        self.claim(When::Now, || format!("group {} members={members}", group.id));
        if members == 0 {
            return self.empty_group(group);
        }
        self.say(format!("It is stable, with {}.", Count(members as i64, "member")), &[]);
        for member in group.members() {
            self.speak_of(&member.client_id);
            if let Some(process) = self.client.filter(|process| !process.is_up() && process.consumer().is_some()) {
                let left = self.expulsion(group, member);
                self.say(
                    format!(
                        "{} is {}, but keeps its place until it is expelled in {left}.",
                        process.name,
                        process.state_name()
                    ),
                    &[session_setting(group)],
                );
            }
        }
        let idle: Vec<_> =
            group.members().filter(|member| member.assigned.is_empty()).map(|member| &*member.client_id).collect();
        if let Some(first) = idle.first() {
            self.speak_of(first);
            self.idle_members(group, &format!("No partition is assigned to {}", idle.join(", ")));
        }
    }

    fn empty_group(&mut self, group: &Group) {
        let settings = &self.world.settings.broker;
        let expiries = group.offsets.keys().filter_map(|name| Some((group.offset_expiry(name, settings)?, name)));
        let Some((expiry, name)) = expiries.min() else {
            return self.say("It has no members, and no offsets.", &["offsets.retention.minutes"]);
        };
        let now =
            self.world.coordinator(&group.id).map_or(self.world.now.calendar, |broker| self.world.clock_of(broker));
        let (left_ms, interval_ms) = ((expiry - now).max(0), settings.offsets_retention_check_interval_ms);
        self.claim(When::Within(left_ms + interval_ms), || format!("group {} {name} committed=none", group.id));
        self.say(
            format!(
                "It has no members. Its offsets expire in {}, and go at the next of the checks that come every {}.",
                Span(left_ms),
                Span(interval_ms)
            ),
            &["offsets.retention.minutes"],
        );
    }

    /// `subject` says which members have no partition.
    pub(super) fn idle_members(&mut self, group: &Group, subject: &str) {
        let (members, partitions) = (group.members().count(), self.world.group_partitions(&group.id).len());
        let busy = group.members().filter(|member| !member.assigned.is_empty()).count();
        if busy >= partitions {
            let (partitions, members) = (Count(partitions as i64, "partition"), Count(members as i64, "member"));
            return self.say(
                format!("{subject}: {} has {partitions} for {members}, and a partition is never shared.", group.id),
                &[],
            );
        }
        let first_topics = group.members().next().map(|member| &member.topics);
        if group.members().any(|member| Some(&member.topics) != first_topics) {
            return self.say(
                format!(
                    "{subject}: the members subscribe to different topics, and each gets only partitions of its own."
                ),
                &[],
            );
        }
        let (setting, other) = match group.protocol {
            Protocol::Classic(_) => ("partition.assignment.strategy", "roundrobin"),
            Protocol::Consumer(_) => ("group.remote.assignor", "uniform"),
        };
        let unassigned = self.world.group_partitions(&group.id).iter().any(|name| group.assignee(name).is_none());
        if group.assignor() == Some("range") && !unassigned {
            return self.say(
                format!(
                    "{subject}: the range assignor divides each topic by itself, and always begins with the same member. No topic has more than {}. The {other} assignor would share out all {partitions}.",
                    Count(busy as i64, "partition")
                ),
                &[setting],
            );
        }
        self.say(
            format!("{subject}: the assignment was made before the topics were as they are now."),
            &["metadata.max.age.ms"],
        );
    }

    /// How long a member that stays silent has left.
    fn expulsion(&mut self, group: &Group, member: &Member) -> Span {
        let left_ms = member.expiry().map_or(0, |expiry| expiry - self.world.now.live);
        if self.client.is_some_and(Process::is_down) {
            self.claim(When::Within(left_ms), || format!("group {} members<{}", group.id, group.members().count()));
        }
        Span(left_ms)
    }

    fn waits_for(&mut self, group: &Group, member: &Member, what: &str) {
        self.speak_of(&member.client_id);
        let name = &member.client_id;
        let consumer = self.client.filter(|process| process.is_up()).and_then(Process::consumer);
        match consumer.filter(|consumer| !consumer.is_polling()) {
            Some(consumer) if consumer.app.manual => self.say(
                format!("It waits for {name} {what}. That happens only in a poll, and {name} polls only when it is told to: poll {name}."),
                &["max.poll.interval.ms"],
            ),
            Some(_) => self.say(
                format!("It waits for {name} {what}. That happens only in a poll, and {name} is still at work on its last."),
                &["max.poll.records", "max.poll.interval.ms"],
            ),
            None => {
                let left = self.expulsion(group, member);
                self.say(
                    format!("It waits for {name} {what}. If that member stays silent, as a crashed one does, it is expelled in {left}."),
                    &[session_setting(group)],
                );
            }
        }
    }
}

/// The one that limits a member's silence.
fn session_setting(group: &Group) -> &'static str {
    if group.uses_consumer_protocol() { "group.consumer.session.timeout.ms" } else { "session.timeout.ms" }
}
