//! Why a segment or a record is there, or is not.

use logarium_log::units::{Size, Span};
use logarium_log::{Log, LogEvent};
use logarium_node::{Event, TopicPartition};
use logarium_sim::Entry;
use logarium_sim::world::Process;

use super::compaction::Judged;
use super::{Explanation, When};
use crate::transaction_status::BatchStatus;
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
        match &shown.rolling {
            Some(rolling) => self.say(rolling, &["segment.bytes", "segment.ms"]),
            None => drop(self.recall(|entry| matches!(log_event(entry, name), Some(LogEvent::Rolled { base_offset, .. }) if base_offset == shown.next))),
        }
        if log.config.delete {
            let (segment, now) = (log.segment_for(base), self.world.clock_of(process));
            let oldest = segment
                .first_time()
                .map(|first| now - first)
                .filter(|age| log.config.retention_ms.is_some_and(|limit| *age > limit));
            self.claim_deletion(name, (process, log), &shown);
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
        self.next_cleaning(name, (process, log));
    }

    fn claim_deletion(&mut self, name: &TopicPartition, (process, log): Replica, shown: &view::SegmentView) {
        // A follower's log start also follows its leader's.
        let is_leader = self.world.leader(name).is_some_and(|leader| leader.name == process.name);
        if let Some(in_ms) =
            shown.deleted_in_ms.filter(|_| is_leader && !log.config.compact && shown.next > log.start_offset())
        {
            self.claim(When::InCalm(in_ms), || {
                format!("partition {name} on={} log-start>={}", process.name, shown.next)
            });
        }
    }

    /// It decides how far back a consumer can read.
    pub(super) fn oldest_segment(&mut self, name: &TopicPartition, (process, log): Replica) {
        let base = log.segments()[0].base_offset;
        let Some(shown) = view::segments(self.world, process, log, base..base + 1).pop().filter(|_| log.size() > 0)
        else {
            return;
        };
        self.claim(When::Now, || format!("partition {name} on={} log-start={}", process.name, log.start_offset()));
        let start = format!("The log starts at offset {}, and its oldest segment is {base}.", log.start_offset());
        if !log.config.delete {
            return self.say(
                format!("{start} The topic is only compacted, so no segment goes for its age."),
                &["cleanup.policy"],
            );
        }
        self.claim_deletion(name, (process, log), &shown);
        let active =
            if shown.is_active { " That is the active one, so each new record makes it young again." } else { "" };
        self.say(format!("{start}{active} {}", shown.fate), &["retention.ms", "retention.bytes", "segment.ms"]);
    }

    pub(super) fn record(&mut self, name: &TopicPartition, (process, log): Replica, offset: i64) {
        let mut found = None;
        let mut status = BatchStatus::NotTransactional;
        let read = log.scan(&process.disk, offset..offset + 1, |batch| {
            batch.each_record(|record| {
                if record.offset == offset {
                    status = BatchStatus::of(log, &process.disk, &batch);
                    found = Some(Judged {
                        offset,
                        key: record.key.map(Vec::from),
                        is_tombstone: record.value.is_none(),
                        horizon: batch.header.delete_horizon(),
                    });
                }
                Ok(())
            })
        });
        // Another record may have taken its place since.
        for (_, loss) in
            self.world.ledger.losses().filter(|(partition, loss)| *partition == name && loss.offsets.contains(&offset))
        {
            let cause = loss.cause.map(|cause| cause.text).unwrap_or_default();
            self.say_naming(format!("Acknowledged records were lost, one of them at offset {offset}. {cause}"));
        }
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
        } else if let Err(damage) = read {
            self.say(format!("It cannot be read: {damage}."), &[]);
        } else if found.is_none() {
            self.say(
                "Compaction removed it: a later record had the same key, or it was aborted, or it was an old tombstone or marker.",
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
        } else if !self.transactional_record(name, (process, log), offset, status) {
            self.readable_record(name, (process, log), offset, found);
        }
    }

    fn readable_record(&mut self, name: &TopicPartition, (process, log): Replica, offset: i64, found: Option<Judged>) {
        if let Some(record) = found.filter(|_| log.config.compact) {
            self.say("It is committed and can be read.", &[]);
            self.compacted_record(name, (process, log), &record);
        } else {
            let base = log.segment_for(offset).base_offset;
            self.say(format!("It is committed and can be read. It lasts as long as its segment, {base}."), &[]);
            self.segment(name, (process, log), base);
        }
    }
}
