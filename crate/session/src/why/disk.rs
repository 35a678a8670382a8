//! What fills a topic or a disk, and why it is still there.

use logarium_log::KeepReason;
use logarium_log::collections::{Map, sorted_by};
use logarium_log::disk::Usage;
use logarium_log::units::{Count, Size};
use logarium_sim::world::Process;

use super::log::Replica;
use super::{Explanation, When};

impl<'a> Explanation<'a> {
    pub(super) fn topic_bytes(&mut self) {
        let world = self.world;
        let copies: Vec<_> = world.partitions_of(self.topic).filter_map(|name| world.reference_log(&name)).collect();
        let bytes = self.kept_bytes(&copies, "Its leaders hold");
        let topic = self.topic;
        self.claim(When::Now, || format!("topic {topic} bytes={bytes}"));
    }

    /// The bytes of one topic's logs, by the reason that each is kept. Returns their sum.
    fn kept_bytes(&mut self, copies: &[Replica], lead: &str) -> u64 {
        let mut kept: Map<(&str, &str), u64> = Map::new();
        for (process, log) in copies {
            let verdicts = log.retention_verdicts(self.world.clock_of(process));
            for (segment, verdict) in log.segments().iter().zip(verdicts).filter(|(segment, _)| segment.size > 0) {
                let reason = match verdict {
                    Ok(_) => {
                        ("is past a limit and waits for the next retention check", "log.retention.check.interval.ms")
                    }
                    Err(KeepReason::Uncommitted) => {
                        ("is past a limit, but in segments that are not wholly committed", "min.insync.replicas")
                    }
                    Err(_) if segment.base_offset == log.active().base_offset => {
                        ("is in an active segment, which goes only when all of it is too old", "segment.bytes")
                    }
                    Err(KeepReason::Young { .. }) => {
                        ("is in segments whose newest record is not too old yet", "retention.ms")
                    }
                    Err(KeepReason::Shielded { .. }) => {
                        ("is too old, but lies behind a segment that is not", "retention.ms")
                    }
                    Err(_) if log.config.compact => ("is kept by compaction, or waits for it", "cleanup.policy"),
                    Err(_) => ("is under no time limit, and within any size limit", "retention.bytes"),
                };
                *kept.entry(reason).or_default() += segment.size * log.config.scale;
            }
        }
        let has_limit =
            copies.first().is_some_and(|(_, log)| log.config.delete && log.config.retention_bytes.is_some());
        let floor = if has_limit {
            " The size limit is a floor for each partition, which may hold a segment more."
        } else {
            ""
        };
        let total = kept.values().sum();
        self.say(
            format!("{lead} {} of {}.{floor}", Size(total), self.topic),
            if has_limit { &["retention.bytes"] } else { &[] },
        );
        for ((words, setting), bytes) in sorted_by(kept, |(_, bytes)| -(*bytes as i64)) {
            self.say(format!("Of that, {} {words}.", Size(bytes)), &[setting]);
        }
        let uncommitted: i64 = copies.iter().map(|(_, log)| log.end_offset() - log.high_watermark()).sum();
        if uncommitted > 0 {
            let bytes = copies
                .iter()
                .map(|(process, log)| log.bytes_from(&process.disk, log.high_watermark()) * log.config.scale);
            let (records, bytes) = (Count(uncommitted, "record"), Size(bytes.sum()));
            self.say(format!("Of that, {bytes} in {records} is above the high watermark. It is not committed yet, or a follower has yet to hear that it is."), &[]);
        }
        total
    }

    pub(super) fn disk(&mut self, process: &'a Process) {
        const MAX_TOPICS: usize = 5;
        let (world, scale) = (self.world, self.world.settings.broker.scale);
        let of =
            process.disk.capacity.map(|capacity| format!(" of {}", Size(capacity * scale as u64))).unwrap_or_default();
        let scaled = if scale > 1 { format!(", scaled up {scale} times to production units") } else { String::new() };
        self.say(format!("Its disk holds {}{of}{scaled}.", Size(world.disk_use(process))), &[]);
        self.claim(When::Now, || format!("node {} disk={}", process.name, world.disk_use(process)));
        let copies = |topic| {
            world.partitions_of(topic).filter_map(|name| Some((process, process.log(&name)?))).collect::<Vec<_>>()
        };
        let bytes = |copies: &[Replica]| copies.iter().map(|(_, log)| log.size() * log.config.scale).sum::<u64>();
        let topics = sorted_by(world.metadata.topics.keys().map(|topic| (&**topic, copies(topic))), |(_, copies)| {
            -(bytes(copies) as i64)
        });
        let mut told = 0;
        for (topic, copies) in topics.iter().take(MAX_TOPICS).filter(|(_, copies)| bytes(copies) > 0) {
            self.topic = topic;
            told += bytes(copies);
            self.kept_bytes(copies, "It has");
        }
        let mut doomed = Usage::default();
        for (path, file) in process.disk.files().iter().filter(|(path, _)| path.ends_with(".deleted")) {
            doomed.add(path, file.bytes.size());
        }
        let doomed = doomed.scaled(scale as u64);
        if doomed > 0 {
            self.say(
                format!("{} is in files that are renamed to .deleted, and not removed yet.", Size(doomed)),
                &["file.delete.delay.ms"],
            );
        }
        self.say(
            format!(
                "The other {} is metadata, indexes, checkpoints and smaller topics.",
                Size(world.disk_use(process).saturating_sub(told + doomed))
            ),
            &[],
        );
    }
}
