//! Why a segment, a record or a partition is as it is.

use logarium_log::units::{Count, Size, Span};
use logarium_log::{Log, LogEvent};
use logarium_node::{Event, NodeId, TopicPartition};
use logarium_sim::Entry;
use logarium_sim::world::Process;

use super::Explanation;
use crate::view;

pub(super) type Replica<'a> = (&'a Process, &'a Log);

fn log_event(entry: &Entry, name: &TopicPartition) -> Option<LogEvent> {
    match entry.event()? {
        Event::Log { partition, event, .. } if partition == name => Some(*event),
        _ => None,
    }
}

impl Explanation<'_> {
    pub(super) fn segment(&mut self, name: &TopicPartition, (process, log): Replica, base: i64) {
        let Some(shown) =
            view::segments(self.world, process, log, base..base + 1).pop().filter(|shown| shown.base == base)
        else {
            if !self.recall(|entry| matches!(log_event(entry, name), Some(LogEvent::Deleted { base_offset, .. }) if base_offset == base)) {
                self.say(format!("{name} has no segment {base}. The nearest is {}.", log.segment_for(base).base_offset), &[]);
            }
            return;
        };
        match shown.rolling {
            Some(rolling) => self.say(rolling, &["segment.bytes", "segment.ms"]),
            None => drop(self.recall(|entry| matches!(log_event(entry, name), Some(LogEvent::Rolled { base_offset, .. }) if base_offset == shown.next))),
        }
        if log.config.delete {
            let (segment, now) = (log.segment_for(base), self.world.clock_of(process));
            let oldest = segment
                .first_time()
                .map(|first| now - first)
                .filter(|age| log.config.retention_ms.is_some_and(|limit| *age > limit));
            self.say(shown.fate, &["retention.ms", "log.retention.check.interval.ms"]);
            if let Some(age) =
                oldest.filter(|_| log.config.retention_ms.is_some_and(|limit| now - segment.aged_from() <= limit))
            {
                self.say(format!("Its oldest record is {} old, but a segment goes only whole, by the age of its newest. Rolling sooner frees old records sooner.", Span(age)), &["segment.ms"]);
            }
            if log.config.retention_bytes.is_some() {
                let [all, rest] =
                    [log.size(), log.size() - log.segments()[0].size].map(|size| Size(size * log.config.scale));
                self.say(format!("The log holds {all}. Its oldest segment goes by size only if the rest, now {rest}, is still at least the limit."), &["retention.bytes"]);
            }
        }
        if let Some(outlook) = view::outlook(process, log, self.world.clock_of(process)) {
            self.say(format!("The topic is compacted. {outlook}"), &["cleanup.policy", "min.cleanable.dirty.ratio"]);
        }
    }

    pub(super) fn record(&mut self, name: &TopicPartition, (process, log): Replica, offset: i64) {
        let mut is_there = false;
        let read = log.scan(&process.disk, offset..offset + 1, |batch| {
            batch.each_record(|record| {
                is_there |= record.offset == offset;
                Ok(())
            })
        });
        if offset < log.start_offset() {
            self.say(format!("It is gone: the log now starts at offset {}.", log.start_offset()), &[]);
            self.recall(|entry| match (log_event(entry, name), entry.event()) {
                (Some(LogEvent::Deleted { base_offset, next_offset, .. }), _) => {
                    (base_offset..next_offset).contains(&offset)
                }
                (_, Some(Event::RecordsDeleted { partition, before })) => partition == name && offset < *before,
                _ => false,
            });
        } else if offset >= log.end_offset() {
            self.say(
                format!("There is no such record: the log on {} ends at offset {}.", process.name, log.end_offset()),
                &[],
            );
            for (_, loss) in self
                .world
                .ledger
                .losses()
                .filter(|(partition, loss)| *partition == name && loss.offsets.contains(&offset))
            {
                self.say(
                    format!(
                        "One was acknowledged there, and lost. {}",
                        loss.cause.map(|cause| cause.text).unwrap_or_default()
                    ),
                    &[],
                );
            }
        } else if let Err(damage) = read {
            self.say(format!("It cannot be read: {damage}."), &[]);
        } else if !is_there {
            self.say(
                "Compaction removed it: a later record had the same key, or it was an old tombstone.",
                &["cleanup.policy", "delete.retention.ms"],
            );
        } else if offset >= log.high_watermark() {
            self.say(
                format!(
                    "Consumers cannot see it. They read only below the high watermark, which is {}.",
                    log.high_watermark()
                ),
                &[],
            );
            self.watermark(name);
        } else {
            self.say(
                format!(
                    "It is committed and can be read. It lasts as long as its segment, {}.",
                    log.segment_for(offset).base_offset
                ),
                &[],
            );
            self.segment(name, (process, log), log.segment_for(offset).base_offset);
        }
    }

    /// Why a partition's high watermark is short of its end, if it is.
    pub(super) fn watermark(&mut self, name: &TopicPartition) {
        let Some(broker) = self.world.leader(name).filter(|leader| leader.is_up()).and_then(Process::broker) else {
            return self.say(format!("{name} has no running leader to move the high watermark."), &[]);
        };
        let Some((replica, leadership)) =
            broker.replicas.get(name).and_then(|replica| Some((replica, replica.leadership()?)))
        else {
            return;
        };
        if replica.is_under_min_isr() {
            return self.say(format!("The ISR of {name} has only {}. While it is that small, the high watermark stands still and acks=all is refused.", Count(leadership.isr.len() as i64, "replica")), &["min.insync.replicas"]);
        }
        for (id, follower) in leadership
            .followers
            .iter()
            .filter(|(id, follower)| leadership.isr.contains(id) && follower.end_offset < replica.log.end_offset())
        {
            let left =
                broker.eviction_time(replica, *id, self.world.now.live).map_or(0, |time| time - self.world.now.live);
            self.say(format!("{id} is in the ISR and has fetched only up to offset {}. The leader waits for it, for {} more at most.", follower.end_offset.max(0), Span(left)), &["replica.lag.time.max.ms"]);
        }
    }

    /// With `only`, about that one replica.
    pub(super) fn partition(&mut self, name: &TopicPartition, only: Option<NodeId>) {
        let state = self.world.metadata.partition(name).cloned().unwrap_or_default();
        if only.is_none_or(|id| state.leader.is_none_or(|leader| leader == id)) {
            let is_told = self.recall(|entry| matches!(entry.event(), Some(Event::LeaderChanged { partition, epoch, .. }) if partition == name && *epoch == state.leader_epoch));
            match state.leader {
                None => self.say("Only a replica that is known to have every committed record may lead, unless unclean elections are allowed.", &["unclean.leader.election.enable"]),
                Some(leader) if state.replicas.first() != Some(&leader) => self.say(format!("{leader} leads. A periodic check hands the lead back to {}, the first replica, once that is in sync.", state.replicas[0]), &["auto.leader.rebalance.enable", "leader.imbalance.check.interval.seconds"]),
                Some(leader) if !is_told => self.say(format!("{leader} leads because it is the first of the replicas {}, and is in sync.", NodeId::list(&state.replicas)), &[]),
                Some(_) => {}
            }
        }
        for id in state.replicas.iter().filter(|id| Some(**id) != state.leader && only.is_none_or(|only| only == **id))
        {
            if !state.isr.contains(id) {
                self.out_of_sync(name, *id);
            } else if only.is_some() {
                self.say(
                    format!(
                        "{id} is in sync: it is not fenced, and has not stayed behind the leader's end for too long."
                    ),
                    &["replica.lag.time.max.ms"],
                );
            }
        }
        if state.leader.is_some() {
            self.watermark(name);
        }
    }

    fn out_of_sync(&mut self, name: &TopicPartition, id: NodeId) {
        use logarium_node::event::PartitionCause::{Fenced, LeaderAsked};
        let left = |entry: &Entry| match entry.event() {
            Some(Event::IsrChanged { partition, from, to, cause })
                if partition == name && from.contains(&id) && !to.contains(&id) =>
            {
                Some(*cause)
            }
            _ => None,
        };
        match self.now.history.latest(|entry| left(entry).is_some()).and_then(left) {
            Some(LeaderAsked) => self.recall(|entry| matches!(entry.event(), Some(Event::FollowerLagging { partition, follower, .. }) if partition == name && *follower == id)),
            Some(Fenced(_)) => self.recall(|entry| matches!(entry.event(), Some(Event::BrokerFenced { broker, .. }) if *broker == id)),
            _ => self.recall(|entry| left(entry).is_some()),
        };
        let end = self.world.node(id).and_then(|node| node.log(name)).map_or(0, Log::end_offset);
        self.say(format!("{id} is out of the ISR, and its log ends at {end}. It returns once it is unfenced and has fetched up to the high watermark."), &[]);
        if self.world.quorum_leader().is_none() {
            self.say("Only the controllers can let it back, and their quorum has no leader.", &[]);
        }
    }
}
