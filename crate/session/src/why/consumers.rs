//! Why a consumer gets nothing.

use logarium_log::Log;
use logarium_log::units::{Count, Size, Span};
use logarium_node::client::consumer::{Cursor, Membership, Position, Stage};
use logarium_node::workload::ConsumerProgram;
use logarium_node::{Event, KafkaError, TopicPartition};
use logarium_sim::Entry;
use logarium_sim::world::Process;

use super::{Explanation, MAX_PARTITIONS, When};

impl<'a> Explanation<'a> {
    pub(super) fn consumer(&mut self, process: &Process, consumer: &'a ConsumerProgram) {
        if let Some(own) = &consumer.client.membership {
            if own.stage == Stage::Refused {
                self.recall_own(process, |event| matches!(event, Event::ConsumerError { .. }));
                return self.say(
                    "Its coordinator has refused it for good. Change its settings, kill it and start it again.",
                    &[],
                );
            }
            self.membership(process, consumer, own);
        }
        if let Some((app, processor)) = consumer.app.processor.as_ref().zip(consumer.processor.as_deref()) {
            self.processor(process, app, processor);
        }
        if consumer.app.manual {
            self.manual(consumer);
        }
        if consumer.unprocessed() > 0 {
            let (records, each) = (Count(consumer.unprocessed() as i64, "record"), Span(consumer.app.process_ms));
            self.say(
                format!("It is at work on {records}, at {each} each, and polls when they are done."),
                &["max.poll.records"],
            );
        }
        for (name, cursor) in consumer.client.cursors.iter().take(MAX_PARTITIONS) {
            self.topic = &name.topic;
            self.reading(process, consumer, name, cursor);
        }
    }

    fn membership(&mut self, process: &Process, consumer: &ConsumerProgram, own: &Membership) {
        if !own.is_settled() {
            self.say(format!("It is waiting for its place in {}.", own.group), &[]);
            self.recall_own(process, |event| matches!(event, Event::PollIntervalExceeded { .. }));
            return self.group(&own.group);
        }
        self.recall_own(process, |event| matches!(event, Event::ConsumerError { partition: None, .. }));
        match self.world.group(&own.group).filter(|_| consumer.client.cursors.is_empty()) {
            Some(group) if own.assigned.is_empty() => self.idle_members(group, "It owns no partition"),
            Some(_) => self.say("It owns no partition: it has released those that it is assigned.", &[]),
            None => {}
        }
    }

    fn manual(&mut self, consumer: &ConsumerProgram) {
        if consumer.client.membership.as_ref().is_none_or(|own| own.generation < 0) || consumer.is_polling() {
            return self.say("It reads only when it is told to poll.", &[]);
        }
        let now = self.client.map_or(self.world.now.calendar, |process| self.world.clock_of(process));
        let left = Span((consumer.client.polled_at + consumer.client.settings.max_poll_interval_ms - now).max(0));
        self.say(
            format!("It reads, commits automatically and rejoins only when it is told to poll. Without a poll, it leaves its group in {left}."),
            &["max.poll.interval.ms"],
        );
    }

    fn reading(&mut self, process: &Process, consumer: &ConsumerProgram, name: &TopicPartition, cursor: &Cursor) {
        let leader = self.world.leader(name).filter(|leader| leader.is_up());
        let Some((leader, log)) = leader.and_then(|leader| Some((leader, leader.log(name)?))) else {
            return self
                .say(format!("{name} has no running leader to read from."), &["unclean.leader.election.enable"]);
        };
        let is_own =
            |entry: &Entry| entry.source == process.name && entry.event().and_then(Event::partition) == Some(name);
        let is_error = |entry: &Entry| is_own(entry) && matches!(entry.event(), Some(Event::ConsumerError { .. }));
        if cursor.error == Some(KafkaError::UnstableOffsetCommit) {
            return self.unstable_offset(consumer, name);
        }
        let Position::At(offset) = cursor.position else {
            self.say(format!("It has no position in {name}."), &["auto.offset.reset"]);
            self.recall(|entry| cursor.error.is_some() && is_error(entry));
            return;
        };
        self.claim(When::Now, || format!("consumer {} {name} position={offset}", process.name));
        if let Some(follower) = cursor.read_replica() {
            self.say(
                format!("It reads {name} from {follower}, a follower in its rack, which hears of the high watermark later than the leader. It stays there until an error, or for metadata.max.age.ms."),
                &["client.rack", "replica.selector.class", "metadata.max.age.ms"],
            );
        }
        if offset < log.high_watermark() {
            let behind = log.high_watermark() - offset;
            self.claim(When::Now, || format!("partition {name} high-watermark={}", offset + behind));
            self.say(format!("It is at offset {offset} of {name}, {} behind.", Count(behind, "record")), &[]);
            if cursor.error == Some(KafkaError::CorruptMessage) {
                self.recall(is_error);
                return self.past_damage(process, name, (leader, log), offset, cursor.holds_corrupt_batch);
            }
            if consumer.client.settings.read_committed && offset >= log.last_stable_offset() {
                return self.last_stable_offset(name, (leader, log));
            }
            let committed_bytes =
                log.bytes_from(&leader.disk, offset).saturating_sub(log.bytes_from(&leader.disk, log.high_watermark()));
            return self.held_fetch(consumer, committed_bytes);
        }
        self.say(format!("It is at offset {offset} of {name}, and no committed record lies beyond that."), &[]);
        self.recall(is_error);
        self.recall(|entry| is_own(entry) && matches!(entry.event(), Some(Event::PositionReset { offset: 1.., .. })));
        if log.end_offset() > log.high_watermark() {
            self.watermark(name);
        }
    }

    fn unstable_offset(&mut self, consumer: &ConsumerProgram, name: &TopicPartition) {
        self.say(format!("It does not know where to go on in {name}. A transaction has committed an offset for it, and has not ended yet."), &[]);
        let group = consumer.app.group.as_deref().and_then(|id| self.world.group(id));
        let pending = group.and_then(|group| group.pending_offsets.iter().find(|pending| pending.partition == *name));
        if let Some(id) = pending.and_then(|pending| self.world.transactional_id_of(pending.producer_id)) {
            self.transaction(id);
        }
    }

    fn past_damage(
        &mut self,
        process: &Process,
        name: &TopicPartition,
        (leader, log): (&Process, &Log),
        offset: i64,
        is_held: bool,
    ) {
        let segment = log.segment_for(offset);
        // Without the batch's header, nothing later in its segment can be found.
        let header = segment.find_offset(&leader.disk, offset).ok().flatten();
        let next = header
            .map_or(segment.next_offset, |(_, header)| header.next_offset())
            .min(segment.next_offset)
            .max(offset + 1);
        let skipped = Count(next - offset, "record");
        let stuck = if is_held {
            "It keeps that batch and fails every poll on it, even if the log is mended, so it reads no other partition either."
        } else {
            "The leader cannot read its log there, and the consumer asks again for ever."
        };
        self.say(format!("{stuck} To give up {skipped} and go on: seek {} {name} {next}.", process.name), &[]);
        if self.world.metadata.partition(name).is_some_and(|state| state.isr.len() > 1) {
            let restart = if is_held { format!(", and then stop and start {}", process.name) } else { String::new() };
            self.say(
                format!(
                    "Another replica is in sync, and may have the batch whole. To read from that one: stop {}{restart}.", leader.name),
                &[],
            );
        }
    }

    /// `bytes` is how much the leader has for it.
    fn held_fetch(&mut self, consumer: &ConsumerProgram, bytes: u64) {
        let settings = &consumer.client.settings;
        if consumer.app.manual || bytes >= settings.fetch_min_bytes as u64 {
            return;
        }
        let (has, wait) = (Size(bytes), Span(settings.fetch_max_wait_ms));
        self.say(
            format!("The leader has {has} for it, less than fetch.min.bytes, and so holds each fetch for {wait}."),
            &["fetch.min.bytes", "fetch.max.wait.ms"],
        );
        if settings.fetch_max_wait_ms >= settings.request_timeout_ms {
            self.say(
                "fetch.max.wait.ms is not shorter than request.timeout.ms, so each fetch times out before it is answered. The consumer gets nothing until fetch.min.bytes have gathered.",
                &["request.timeout.ms", "fetch.max.wait.ms"],
            );
        }
    }
}
