//! Why a group is rebalancing, a consumer gets nothing, or a producer waits.

use logarium_log::units::{Count, Span};
use logarium_node::client::consumer::{Position, Stage};
use logarium_node::group::{ClassicGroup, ClassicState, Group, Member, Protocol};
use logarium_node::workload::{ConsumerProgram, ProducerProgram};
use logarium_node::{Event, KafkaError, TopicPartition};
use logarium_sim::world::Process;

use super::Explanation;

const MAX_PARTITIONS: usize = 6;

impl<'a> Explanation<'a> {
    fn speak_of(&mut self, client: &str) {
        self.client = self.world.pid_named(client).map(|pid| &self.world.processes[pid]);
    }

    pub(super) fn group(&mut self, id: &str) {
        let (world, own) = (self.world, self.client);
        let Some(group) = world.group(id) else {
            return match world.group_state(id) {
                Some(_) => self.say("Its coordinator does not know it: no member has joined, or it was empty for so long that its offsets expired.", &["offsets.retention.minutes"]),
                None => self.say("It has no coordinator: no running broker leads its partition of __consumer_offsets yet.", &[]),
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
                    self.waits_for(member, "to reach its new assignment", "group.consumer.session.timeout.ms");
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
                    self.waits_for(member, "to rejoin", "session.timeout.ms");
                }
            }
            ClassicState::CompletingRebalance { .. } => {
                if let Some(leader) = classic.leader() {
                    self.waits_for(leader, "to send the assignment, as its leader", "session.timeout.ms");
                }
            }
            ClassicState::Empty | ClassicState::Stable => self.settled_group(group),
        }
    }

    fn settled_group(&mut self, group: &Group) {
        let members = group.members().count();
        if members > 0 {
            return self.say(format!("It is stable, with {}.", Count(members as i64, "member")), &[]);
        }
        let expiry =
            group.offsets.keys().filter_map(|name| group.offset_expiry(name, &self.world.settings.broker)).min();
        let when = expiry.map_or("It has no offsets".into(), |time| {
            format!("Its offsets expire in {}", Span((time - self.world.now.calendar).max(0)))
        });
        self.say(format!("It has no members. {when}."), &["offsets.retention.minutes"]);
    }

    /// `session` is the setting that limits the member's silence.
    fn waits_for(&mut self, member: &Member, what: &str, session: &'static str) {
        self.speak_of(&member.client_id);
        let (name, left) = (&member.client_id, Span(member.expiry().map_or(0, |expiry| expiry - self.world.now.live)));
        let is_busy = self
            .client
            .filter(|process| process.is_up())
            .and_then(Process::consumer)
            .is_some_and(|consumer| consumer.unprocessed() > 0);
        match is_busy {
            true => self.say(format!("It waits for {name} {what}. That happens only in a poll, and {name} is still at work on its last."), &["max.poll.records", "max.poll.interval.ms"]),
            false => self.say(format!("It waits for {name} {what}. If that member stays silent, as a crashed one does, it is expelled in {left}."), &[session]),
        }
    }

    pub(super) fn consumer(&mut self, process: &Process, consumer: &'a ConsumerProgram) {
        match &consumer.client.membership {
            Some(own) if own.stage == Stage::Refused => {
                self.recall(|entry| {
                    entry.source == process.name && matches!(entry.event(), Some(Event::ConsumerError { .. }))
                });
                let (reason, settings): (_, &[_]) = match consumer.app.last_error.and_then(KafkaError::try_from_code) {
                    Some(KafkaError::InconsistentGroupProtocol) => (
                        ": it shares no protocol and assignor with the members",
                        &["partition.assignment.strategy", "group.protocol"],
                    ),
                    Some(KafkaError::GroupIdNotFound) => (
                        ": the group uses the classic protocol. Kafka can convert a group that has members, but Logarium cannot",
                        &["group.protocol"],
                    ),
                    _ => ("", &[]),
                };
                return self.say(format!("Its coordinator has refused it for good{reason}. Change its settings, kill it and start it again."), settings);
            }
            Some(own) if !own.is_settled() => {
                self.say(format!("It is waiting for its place in {}.", own.group), &[]);
                self.recall(|entry| {
                    entry.source == process.name && matches!(entry.event(), Some(Event::PollIntervalExceeded { .. }))
                });
                self.group(&own.group);
            }
            Some(own) if consumer.client.cursors.is_empty() => {
                let (members, partitions) = (
                    self.world.group(&own.group).map_or(0, |group| group.members().count()),
                    self.world.group_partitions(&own.group).len(),
                );
                let why = if own.assigned.is_empty() {
                    format!(
                        "{} has {} for {}, and a partition is never shared",
                        own.group,
                        Count(partitions as i64, "partition"),
                        Count(members as i64, "member")
                    )
                } else {
                    "it has released those that it is assigned".into()
                };
                self.say(format!("It owns no partition: {why}."), &[]);
            }
            _ => {}
        }
        if consumer.app.manual {
            self.say("It reads only when it is told to poll.", &[]);
        }
        if consumer.unprocessed() > 0 {
            self.say(
                format!(
                    "It is at work on {}, at {} each, and polls when they are done.",
                    Count(consumer.unprocessed() as i64, "record"),
                    Span(consumer.app.process_ms)
                ),
                &["max.poll.records"],
            );
        }
        for (name, cursor) in consumer.client.cursors.iter().take(MAX_PARTITIONS) {
            self.topic = &name.topic;
            self.reading(process, name, cursor.position);
        }
    }

    fn reading(&mut self, process: &Process, name: &TopicPartition, position: Position) {
        let Some((_, log)) =
            self.world.reference_log(name).filter(|_| self.world.leader(name).is_some_and(Process::is_up))
        else {
            return self
                .say(format!("{name} has no running leader to read from."), &["unclean.leader.election.enable"]);
        };
        let Position::At(offset) = position else {
            return self.say(format!("It has no position in {name}."), &["auto.offset.reset"]);
        };
        let is_own = |entry: &logarium_sim::Entry| {
            entry.source == process.name && entry.event().and_then(Event::partition) == Some(name)
        };
        if offset < log.high_watermark() {
            let has_failed =
                self.recall(|entry| is_own(entry) && matches!(entry.event(), Some(Event::ConsumerError { .. })));
            return self.say(
                format!(
                    "It is at offset {offset} of {name}, {} behind.",
                    Count(log.high_watermark() - offset, "record")
                ),
                if has_failed { &[] } else { &["fetch.min.bytes", "fetch.max.wait.ms"] },
            );
        }
        self.say(
            format!("It is at offset {offset} of {name}, which is the high watermark: there is nothing more to read."),
            &[],
        );
        let start = log.start_offset();
        self.recall(|entry| {
            is_own(entry) && matches!(entry.event(), Some(Event::PositionReset { offset, .. }) if *offset > start)
        });
        if log.end_offset() > log.high_watermark() {
            self.watermark(name);
        }
    }

    pub(super) fn producer(&mut self, process: &Process, producer: &'a ProducerProgram) {
        self.recall(|entry| entry.source == process.name && matches!(entry.event(), Some(Event::SendFailed { .. })));
        for (name, batch) in producer.client.batches().take(MAX_PARTITIONS) {
            self.topic = &name.topic;
            let held = format!("A batch of {} for {name}", Count(batch.builder.count().into(), "record"));
            if batch.attempts == 0 && self.world.now.live - batch.created.live < producer.client.settings.linger_ms {
                self.say(format!("{held} waits for more records."), &["linger.ms", "batch.size"]);
            } else {
                self.say(
                    format!("{held} is not acknowledged yet, after {}.", Count(batch.attempts, "attempt")),
                    &["acks", "delivery.timeout.ms"],
                );
                self.watermark(name);
            }
        }
        if producer.pending() == 0 {
            let promise =
                ["every in-sync replica has it", "it is sent, whatever becomes of it", "the leader alone has it"]
                    [(producer.client.settings.acks.code() + 1) as usize];
            self.say(format!("It holds no record. It takes one for written when {promise}."), &["acks"]);
        }
    }
}
