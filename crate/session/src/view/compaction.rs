//! What the cleaner last did to a log, and what it is waiting for.

use logarium_log::units::{Count, Span};
use logarium_log::{Fate, Log, NoCleaning};
use logarium_sim::world::{Process, World};

use super::topics::key_label;
use crate::plain_data::views;

views! {
    pub struct CompactionView {
        pub outlook: String,
        /// The last pass since the broker started, and the last records that it judged.
        pub summary: Option<String>,
        pub judged: Vec<JudgedView>,
    }

    pub struct JudgedView {
        pub offset: i64,
        pub key: Option<String>,
        pub survives: bool,
        pub is_tombstone: bool,
        pub fate: String,
    }
}

/// `None` unless the log is compacted.
pub(super) fn compaction(world: &World, process: &Process, log: &Log) -> Option<CompactionView> {
    let (now, pass) = (world.clock_of(process), log.last_cleaning());
    let judged = pass.into_iter().flat_map(|pass| &pass.sample).map(|(offset, key, fate)| JudgedView {
        offset: *offset,
        key: key.as_deref().map(key_label),
        survives: fate.survives(),
        is_tombstone: matches!(fate, Fate::Tombstone { .. } | Fate::TombstoneExpired),
        fate: match fate {
            Fate::Kept => "the last value of its key".into(),
            Fate::Tombstone { horizon } if *horizon > now => {
                format!("a tombstone, safe for {} more", Span(horizon - now))
            }
            Fate::Tombstone { .. } => "a tombstone, which the next pass drops".into(),
            Fate::Superseded { by } => format!("superseded by offset {by}"),
            Fate::TombstoneExpired => "a tombstone past delete.retention.ms".into(),
            Fate::Keyless => "without a key".into(),
            Fate::Aborted => "part of an aborted transaction".into(),
        },
    });
    let summary = pass.map(|pass| {
        let [before, after] = [pass.before, pass.after].map(|tally| {
            format!(
                "{} in {} ({} bytes)",
                Count(tally.records as i64, "record"),
                Count(tally.segments as i64, "segment"),
                tally.bytes
            )
        });
        format!("{} ago, {before} became {after}.", Span((now - pass.at).max(0)))
    });
    Some(CompactionView { outlook: outlook(process, log, now)?, summary, judged: judged.collect() })
}

pub fn outlook(process: &Process, log: &Log, now: i64) -> Option<String> {
    let needed = log.config.min_cleanable_dirty_ratio / 10_000;
    Some(match log.cleaning_verdict(now) {
        Ok(plan) => {
            let when = process.broker().map_or("once its broker runs".into(), |broker| {
                format!("in {}", Span(broker.schedule().cleaner_round(now) - now))
            });
            format!("{}% is dirty, and the cleaner comes {when}.", plan.ratio / 10_000)
        }
        Err(NoCleaning::NotCompacted) => return None,
        Err(NoCleaning::Uncleanable(damage)) => format!("The cleaner has given up until a restart: {damage}."),
        Err(NoCleaning::NothingDirty) if log.high_watermark() < log.active().base_offset => {
            "The cleaner waits until the closed segments are committed.".into()
        }
        Err(NoCleaning::NothingDirty) if log.last_stable_offset() < log.active().base_offset => {
            format!("The cleaner stops at an open transaction, which begins at offset {}.", log.last_stable_offset())
        }
        Err(NoCleaning::NothingDirty) if log.segments().len() > 1 => {
            format!(
                "Every closed segment is clean. The next cleaning needs new records that roll the active segment, until over {needed}% is dirty."
            )
        }
        Err(NoCleaning::NothingDirty) => "The cleaner never touches the active segment, so it waits for a roll.".into(),
        Err(NoCleaning::TooYoung { until }) => {
            format!("The dirty segments pass min.compaction.lag.ms in {}.", Span(until - now))
        }
        Err(NoCleaning::TooClean { ratio, .. }) => {
            format!("{}% is dirty, and min.cleanable.dirty.ratio asks for over {needed}%.", ratio / 10_000)
        }
    })
}
