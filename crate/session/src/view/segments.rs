//! A replica's segments, each with what will become of it.

use std::ops::Range;

use logarium_log::units::{Size, Span};
use logarium_log::{Disk, KeepReason, Log, PlannedAppend, RollReason, Segment};
use logarium_node::TopicPartition;
use logarium_node::event::describe_delete;
use logarium_sim::world::{Process, World};

use crate::plain_data::views;

views! {
    pub struct SegmentView {
        pub base: i64,
        pub next: i64,
        pub bytes: u64,
        /// `segment.bytes`.
        pub limit: u64,
        /// Since its first record, if it has one.
        pub age_ms: Option<i64>,
        pub path: String,
        pub is_active: bool,
        /// It is past `segment.ms`, and waits for an append to roll it.
        pub is_overdue: bool,
        /// When it will roll, if it is active, and when it will go.
        pub rolling: Option<String>,
        pub fate: String,
        /// If it gets no more records.
        pub deleted_in_ms: Option<i64>,
    }
}

/// What a node's file is waiting for: to be synced and, if it is a segment, to roll and to go.
pub fn segment_note(world: &World, process: &Process, path: &str) -> String {
    let log = TopicPartition::parse(path.split('/').next().unwrap_or_default()).and_then(|name| process.log(&name));
    let segment =
        log.and_then(|log| Some((log, log.segments().iter().find(|segment| &*segment.path == path)?.base_offset)));
    let note = segment
        .and_then(|(log, base)| segments(world, process, log, base..base + 1).pop())
        .map(|view| view.note())
        .unwrap_or_default();
    match process.disk.size(path).unwrap_or(0) - process.disk.synced_size(path, world.now.calendar) {
        0 => note,
        unsynced => format!("{note} Its last {unsynced} bytes are not synced yet."),
    }
}

/// Those that overlap `offsets`.
pub fn segments(world: &World, process: &Process, log: &Log, offsets: Range<i64>) -> Vec<SegmentView> {
    let now = world.clock_of(process);
    let check_in =
        |time: i64| process.broker().map(|broker| broker.schedule().retention_check(log, time).saturating_sub(now));
    // A compacted segment still stands for all offsets up to the next one.
    let ends = log.segments().iter().skip(1).map(|next| next.base_offset).chain([log.end_offset()]);
    // A segment goes only after all before it, so an earlier one with a later timestamp holds it back.
    let mut latest_expiry = now;
    let verdicts = log.retention_verdicts(now).into_iter().map(|verdict| {
        if let Err(KeepReason::Young { expires }) = verdict {
            latest_expiry = latest_expiry.max(expires);
        }
        (verdict, latest_expiry)
    });
    let judged = log.segments().iter().zip(ends).zip(verdicts);
    let shown = judged.filter(|((segment, end), _)| {
        segment.base_offset < offsets.end && (segment.base_offset + 1).max(*end) > offsets.start
    });
    let views = shown.map(|((segment, end), (verdict, goes_after))| {
        let append_now = PlannedAppend { bytes: 0, max_timestamp: now, last_offset: segment.next_offset, now };
        let is_active = segment.base_offset == log.active().base_offset;
        let is_overdue =
            is_active && matches!(segment.roll_reason(&log.config, append_now), Some(RollReason::Age { .. }));
        let will_go = matches!(verdict, Ok(_) | Err(KeepReason::Young { .. } | KeepReason::Shielded { .. }));
        let deleted_in_ms = check_in(goes_after).filter(|_| will_go);
        let at_check = deleted_in_ms
            .map_or("once its broker runs again".into(), |ms| format!("at the retention check in {}", Span(ms)));
        let fate = match verdict {
            Ok(reason) => format!("It goes {at_check}: {}.", describe_delete(reason)),
            Err(KeepReason::Young { expires }) => {
                let wait =
                    if goes_after > expires { " with an earlier segment that has later timestamps," } else { "" };
                let unless = if log.config.compact { ", unless a cleaning merges it first" } else { "" };
                format!(
                    "Its newest record passes retention.ms in {}, and it goes{wait} {at_check}{unless}.",
                    Span(expires - now)
                )
            }
            Err(KeepReason::Shielded { by }) => {
                format!("It is past retention.ms, but stays as long as segment {by} before it does.")
            }
            Err(KeepReason::Uncommitted) => {
                "It is past a limit, but retention spares it until all its records are committed.".into()
            }
            Err(KeepReason::NoLimitReached) => "No retention limit applies to it now.".into(),
            Err(KeepReason::Empty) => "It is empty, and an empty last segment is never deleted.".into(),
        };
        let rolling = is_active.then(|| describe_active(segment, log, is_overdue));
        SegmentView {
            base: segment.base_offset,
            next: end,
            bytes: segment.size * log.config.scale,
            limit: log.config.segment_bytes,
            age_ms: segment.first_time().filter(|first| *first >= 0).map(|first| now.saturating_sub(first).max(0)),
            path: segment.path.to_string(),
            is_active,
            is_overdue,
            rolling,
            fate,
            deleted_in_ms,
        }
    });
    views.collect()
}

impl SegmentView {
    pub fn note(&self) -> String {
        self.rolling.as_ref().map_or(self.fate.clone(), |rolling| format!("{rolling} {}", self.fate))
    }
}

fn describe_active(segment: &Segment, log: &Log, is_overdue: bool) -> String {
    let (age, size) = (Span(log.config.roll_after_ms()), Size(log.config.segment_bytes));
    if is_overdue {
        return format!(
            "It is over {age} old, past segment.ms, but Kafka has no timer for that: it rolls only at the next append."
        );
    }
    format!(
        "New records go here. It holds {} of {size}, and rolls at an append that does not fit or that is over {age} later than its first.",
        Size(segment.size * log.config.scale)
    )
}
