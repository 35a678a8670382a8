//! Why a real client waits, or gets nothing. Only what crosses the wire is known of it.

use logarium_log::units::{Count, Span};
use logarium_node::event::error_cause;
use logarium_node::message::error_name;
use logarium_node::{Event, KafkaError, TopicPartition};
use logarium_sim::world::{Process, Remote};

use super::{Explanation, MAX_PARTITIONS};
use crate::view::real_clients::partitions_read;

impl<'a> Explanation<'a> {
    pub(super) fn real_client(&mut self, process: &Process, remote: &'a Remote) {
        let connections = match remote.sockets {
            0 => format!("Its last connection closed {} ago", Span(self.world.now.live - remote.left_at)),
            count => format!("It has {}", Count(count as i64, "connection")),
        };
        self.say(format!("It is a real client, so only its requests can be seen from here. {connections}."), &[]);
        self.recall_own(process, |event| matches!(event, Event::RealClient { is_refusal: true, .. }));
        let error = remote.last_error.and_then(KafkaError::try_from_code);
        if let Some((error, cause)) = error.and_then(|error| Some((error, error_cause(error)?))) {
            self.topic = remote.last_batch.as_ref().map_or("", |(name, _)| &name.topic);
            self.say(format!("Its latest error was {}. {}.", error_name(error), cause.text), cause.settings);
        }
        self.real_producer(remote);
        self.real_member(remote);
        for name in partitions_read(self.world, remote).iter().take(MAX_PARTITIONS) {
            self.real_reader(remote, name);
        }
    }

    fn real_producer(&mut self, remote: &'a Remote) {
        let Some((name, header)) = &remote.last_batch else { return };
        let retries = match header.producer.id {
            ..0 => "It is not idempotent, so a batch that it sends again is stored again",
            _ => "It is idempotent, so a batch that it sends again is stored only once",
        };
        self.say(format!("{retries}."), &[]);
        self.topic = &name.topic;
        if self.world.reference_log(name).is_some_and(|(_, log)| log.high_watermark() < log.end_offset()) {
            self.watermark(name);
        }
        if let Some(id) = &remote.transactional_id {
            self.transaction(id);
        }
    }

    fn real_member(&mut self, remote: &Remote) {
        let Some(membership) = &remote.membership else { return };
        match self.world.member_of(remote) {
            Some((_, member)) if !member.owned.is_empty() => {}
            Some((group, member)) if group.state_name() == "Stable" && member.assigned.is_empty() => {
                self.idle_members(group, "It owns no partition");
            }
            Some(_) => {
                self.say(format!("It is waiting for its partitions in {}.", membership.group), &[]);
                self.group(&membership.group);
            }
            None => {
                self.say(format!("It is not a member of {} now.", membership.group), &[]);
                self.group(&membership.group);
            }
        }
    }

    fn real_reader(&mut self, remote: &Remote, name: &TopicPartition) {
        let leader = self.world.leader(name).filter(|leader| leader.is_up());
        let Some((leader, log)) = leader.and_then(|leader| Some((leader, leader.log(name)?))) else {
            return self.say(format!("{name} has no running leader to read from."), &[]);
        };
        let Some(offset) = remote.positions.get(name).copied() else {
            return self.say(format!("It has not fetched from {name} yet."), &[]);
        };
        if offset >= log.high_watermark() {
            self.say(
                format!("It has fetched {name} up to offset {offset}, and no committed record lies beyond that."),
                &[],
            );
            if log.end_offset() > log.high_watermark() {
                self.watermark(name);
            }
            return;
        }
        let behind = Count(log.high_watermark() - offset, "record");
        self.say(format!("It has fetched {name} up to offset {offset}, {behind} behind."), &[]);
        if remote.is_read_committed && offset >= log.last_stable_offset() {
            self.last_stable_offset(name, (leader, log));
        }
    }
}
