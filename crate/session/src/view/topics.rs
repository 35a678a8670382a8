//! Topics, their partitions, and each replica's segments on one axis of offsets.

use std::ops::Range;

use logarium_log::collections::sorted_by;
use logarium_log::units::Literal;
use logarium_log::{AbortedSet, Log};
use logarium_node::metadata::{Partition, is_internal};
use logarium_node::settings::TopicSettings;
use logarium_node::settings::throttles::{FOLLOWER_SIDE, LEADER_SIDE, is_throttled, throttle_rate};
use logarium_node::{NodeId, TopicPartition};
use logarium_sim::world::{Process, World};

use super::compaction::{CompactionView, compaction};
use super::segments::{SegmentView, segments};
use super::{Countdown, ViewOptions};
use crate::plain_data::views;
use crate::transaction_status::BatchStatus;

pub(super) const MAX_PARTITIONS_DRAWN: usize = 12;
/// Keys are not read from a log whose records are so large that drawing it would mean reading more than this.
const MAX_BYTES_READ: u64 = 1 << 20;

views! {
    pub struct TopicView {
        pub name: String,
        pub is_internal: bool,
        pub partition_count: usize,
        pub settings: Vec<SettingView>,
        /// Those that are drawn.
        pub partitions: Vec<PartitionView>,
    }

    pub struct SettingView {
        pub name: &'static str,
        pub value: String,
        pub is_default: bool,
    }

    pub struct PartitionView {
        pub name: String,
        pub leader: Option<String>,
        pub leader_epoch: i32,
        pub in_sync: usize,
        pub is_under_min_isr: bool,
        /// The offsets that are drawn.
        pub from: i64,
        pub to: i64,
        /// How many offsets lie outside the window, before it and after it.
        pub older: i64,
        pub newer: i64,
        pub compaction: Option<CompactionView>,
        /// The leader, or its stand-in, comes first.
        pub replicas: Vec<ReplicaView>,
        /// Each group's committed offset, and the position of each consumer that has no group.
        pub readers: Vec<(String, i64)>,
        /// The segment that retention will delete next, and in how many milliseconds.
        #[serde(skip)]
        pub next_deletion: Option<(i64, i64)>,
    }

    pub struct ReplicaView {
        pub broker: String,
        #[cfg_attr(test, ts(type = r#""leader" | "in sync" | "eligible" | "out of sync""#))]
        pub role: &'static str,
        pub is_running: bool,
        pub start: i64,
        pub end: i64,
        pub high_watermark: i64,
        pub last_stable: i64,
        pub bytes: u64,
        /// From here on it holds records that the leader does not, and will truncate.
        pub diverges_at: Option<i64>,
        pub eviction: Option<Countdown>,
        /// While a reassignment is adding it, how much of the leader's log it has, in percent.
        pub copied_percent: Option<i64>,
        /// In bytes a second, while a throttle holds it back.
        pub throttle: Option<i64>,
        /// A reassignment will remove it.
        pub is_leaving: bool,
        pub segments: Vec<SegmentView>,
        /// One for each offset that is drawn, if its row is. `None` where compaction has left a gap.
        pub cells: Vec<Option<Cell>>,
    }

    #[derive(Default)]
    pub struct Cell {
        pub key: Option<String>,
        pub is_tombstone: bool,
        /// `diverged`, `deleted` or `uncommitted`. Consumers can read only a record that has none.
        pub state: Option<&'static str>,
        #[cfg_attr(test, ts(type = r#""open" | "committed" | "aborted" | "commit-marker" | "abort-marker" | null"#))]
        pub transaction: Option<&'static str>,
    }
}

pub fn topic_settings(world: &World, topic: &str) -> Vec<SettingView> {
    let Some(topic) = world.metadata.topics.get(topic) else { return Vec::new() };
    let views = TopicSettings::table().iter().map(|setting| {
        let set = world.settings.topic_value(&world.metadata.cluster_config, &topic.config, setting);
        let value = set.map_or(setting.default, String::as_str);
        SettingView { name: setting.name, value: setting.readable(value), is_default: set.is_none() }
    });
    views.collect()
}

/// Every partition that could be drawn, with the internal ones last.
pub(super) fn listed<'w>(world: &'w World, options: &ViewOptions) -> Vec<(TopicPartition, &'w Partition)> {
    let (focus, part) = (options.focus.as_deref(), options.focus.as_deref().and_then(TopicPartition::parse));
    let is_listed = |name: &TopicPartition| match focus {
        Some(focus) => focus == &*name.topic || part.as_ref() == Some(name),
        None => options.with_internal_topics || !is_internal(&name.topic),
    };
    let search = options.search.to_ascii_lowercase();
    let is_sought =
        |name: &TopicPartition| search.is_empty() || name.to_string().to_ascii_lowercase().contains(&search);
    sorted_by(world.metadata.partitions().filter(|(name, _)| is_listed(name) && is_sought(name)), |(name, _)| {
        is_internal(&name.topic).into()
    })
}

/// How many a broker leads, and how many it follows.
pub(super) fn share(partitions: &[(TopicPartition, &Partition)], broker: NodeId) -> [usize; 2] {
    let leads = partitions.iter().filter(|(_, state)| state.leader == Some(broker)).count();
    let holds = partitions.iter().filter(|(_, state)| state.replicas.contains(&broker)).count();
    [leads, holds.saturating_sub(leads)]
}

/// A letter for each: `h`ealthy, `s`hort of replicas in sync, or `o`ffline.
pub(super) fn health(partitions: &[(TopicPartition, &Partition)]) -> String {
    let letter = |state: &Partition| {
        if state.leader.is_none() {
            'o'
        } else if state.isr.len() < state.replicas.len() {
            's'
        } else {
            'h'
        }
    };
    partitions.iter().map(|(_, state)| letter(state)).collect()
}

pub(super) fn topics(world: &World, drawn: &[(TopicPartition, &Partition)], options: &ViewOptions) -> Vec<TopicView> {
    let views = drawn.chunk_by(|(a, _), (b, _)| a.topic == b.topic).map(|partitions| {
        let name = &*partitions[0].0.topic;
        TopicView {
            name: name.into(),
            is_internal: is_internal(name),
            partition_count: world.partitions_of(name).count(),
            settings: topic_settings(world, name),
            partitions: partitions.iter().map(|(name, state)| partition(world, name, state, options)).collect(),
        }
    });
    views.collect()
}

fn partition(world: &World, name: &TopicPartition, state: &Partition, options: &ViewOptions) -> PartitionView {
    let reference = world.reference_log(name);
    let holders = state.replicas.iter().filter_map(|id| Some((*id, world.node(*id)?)));
    let holders =
        sorted_by(holders, |(_, process)| reference.is_none_or(|(first, _)| first.name != process.name).into());
    let logs = || holders.iter().filter_map(|(_, process)| process.log_on_disk(name));
    let (end, window) = (logs().map(Log::end_offset).max().unwrap_or(0), options.window.max(1));
    // A replica that is far behind must not push the leader's records out of sight.
    let oldest = logs().next().map_or(0, |log| log.segments()[0].base_offset);
    let to = options.window_ends.get(&name.to_string()).map_or(end, |wanted| (*wanted).max(oldest + window).min(end));
    let from = oldest.max(to - window);
    let groups = world
        .group_names()
        .into_iter()
        .filter_map(|id| Some((id.to_string(), world.group(id)?.offsets.get(name)?.offset)));
    let loners = world.processes.iter().filter_map(|process| {
        let position = match process.remote() {
            Some(remote) if remote.membership.is_none() && remote.sockets > 0 => *remote.positions.get(name)?,
            _ => process.consumer().filter(|consumer| consumer.app.group.is_none())?.processed_up_to(name)?,
        };
        Some((process.name.to_string(), position))
    });
    PartitionView {
        name: name.to_string(),
        leader: state.leader.map(|id| id.to_string()),
        leader_epoch: state.leader_epoch,
        in_sync: state.isr.len(),
        is_under_min_isr: world
            .topic_settings(&name.topic)
            .is_some_and(|topic| state.isr.len() < state.min_isr(topic.min_insync_replicas)),
        from,
        to,
        older: from - oldest,
        newer: end - to,
        compaction: reference.and_then(|(process, log)| compaction(world, process, log)),
        replicas: (holders.iter().enumerate())
            .map(|(row, (id, process))| {
                let is_drawn = row == 0 || options.expands_all || options.expanded.contains(&name.to_string());
                let cells = process
                    .log_on_disk(name)
                    .filter(|_| is_drawn)
                    .map(|log| cells(process, log, from..to))
                    .unwrap_or_default();
                let mut replica = ReplicaView { cells, ..replica(world, name, state, (*id, process), from..to) };
                mark_states(&mut replica, from);
                replica
            })
            .collect(),
        readers: groups.chain(loners).collect(),
        next_deletion: reference.filter(|(process, _)| process.is_up()).and_then(|(process, log)| {
            let now = world.clock_of(process);
            let wait_ms = process.broker()?.schedule().retention_check(log, log.retention_due(now)?) - now;
            (wait_ms < 1 << 50).then_some((log.segments()[0].base_offset, wait_ms))
        }),
    }
}

pub(super) fn key_label(key: &[u8]) -> String {
    Literal(Some(&key[..key.len().min(40)])).to_string()
}

/// `from` is the offset of the first cell.
fn mark_states(replica: &mut ReplicaView, from: i64) {
    for (offset, cell) in (from..).zip(&mut replica.cells) {
        let Some(cell) = cell else { continue };
        if replica.diverges_at.is_some_and(|first| offset >= first) {
            cell.state = Some("diverged");
        } else if offset < replica.start {
            cell.state = Some("deleted");
        } else if offset >= replica.high_watermark {
            cell.state = Some("uncommitted");
        }
    }
}

fn cells(process: &Process, log: &Log, window: Range<i64>) -> Vec<Option<Cell>> {
    let (from, to) = (window.start, window.end.min(log.end_offset()));
    let (offsets, stored) = (from.max(log.start_offset())..to, log.end_offset() - log.segments()[0].base_offset);
    let mut cells = vec![Some(Cell::default()); (to - from).max(0) as usize];
    if log.size() / stored.max(1) as u64 * cells.len() as u64 > MAX_BYTES_READ {
        return cells;
    }
    let (mut next, mut put) = (offsets.start, |offset: i64, cell| {
        usize::try_from(offset - from).ok().and_then(|index| cells.get_mut(index)).map(|slot| *slot = cell)
    });
    let aborted = AbortedSet::new(log.aborted_transactions(&process.disk, offsets.clone()));
    let scanned = log.scan(&process.disk, offsets, |batch| {
        let transaction = BatchStatus::among(log, &aborted, &batch).name();
        batch.each_record(|record| {
            for gap in next..record.offset.min(to) {
                put(gap, None);
            }
            // A marker's key only says which kind it is.
            let key = record.key.filter(|_| !batch.header.is_marker()).map(key_label);
            put(record.offset, Some(Cell { key, is_tombstone: record.value.is_none(), state: None, transaction }));
            next = next.max(record.offset.saturating_add(1));
            Ok(())
        })
    });
    // Records after a damaged batch are drawn without their keys.
    for gap in (next..to).filter(|_| scanned.is_ok()) {
        put(gap, None);
    }
    cells
}

fn replica(
    world: &World,
    name: &TopicPartition,
    state: &Partition,
    (id, process): (NodeId, &Process),
    axis: Range<i64>,
) -> ReplicaView {
    let (log, leader) = (process.log_on_disk(name), world.leader(name));
    let eviction = leader.filter(|leader| leader.is_up()).and_then(Process::broker).and_then(|broker| {
        let time = broker.eviction_time(broker.replicas.get(name)?, id, world.now.live)?;
        let total_ms = world.settings.broker.replica_lag_time_max_ms * 3 / 2;
        let caught_up = broker.replicas.get(name)?.leadership()?.followers.get(&id)?.caught_up_at;
        let is_late =
            caught_up.is_none_or(|at| world.now.live - at > 2 * world.settings.broker.replica_fetch_wait_max_ms);
        Some(Countdown { is_late, ..Countdown::to(time, world, total_ms, 0) })
    });
    ReplicaView {
        broker: process.name.to_string(),
        role: match () {
            () if state.leader == Some(id) => "leader",
            () if state.isr.contains(&id) => "in sync",
            () if state.elr.contains(&id) => "eligible",
            () => "out of sync",
        },
        is_running: process.is_up(),
        start: log.map_or(0, Log::start_offset),
        end: log.map_or(0, Log::end_offset),
        high_watermark: log.map_or(0, Log::high_watermark),
        last_stable: log.map_or(0, Log::last_stable_offset),
        bytes: log.map_or(0, |log| log.size() * log.config.scale),
        diverges_at: log
            .zip(leader.and_then(|leader| leader.log(name)))
            .and_then(|(own, leaders)| divergence(own, leaders)),
        eviction,
        copied_percent: state.adding.contains(&id).then(|| copied_percent(world, name, log)),
        throttle: throttle_on(world, name, state, id),
        is_leaving: state.removing.contains(&id),
        cells: Vec::new(),
        segments: log.map(|log| segments(world, process, log, axis.start..axis.end + 1)).unwrap_or_default(),
    }
}

fn copied_percent(world: &World, name: &TopicPartition, log: Option<&Log>) -> i64 {
    let Some((_, leaders)) = world.reference_log(name) else { return 0 };
    let copied = log.map_or(0, Log::end_offset) - leaders.start_offset();
    (100 * copied / (leaders.end_offset() - leaders.start_offset()).max(1)).clamp(0, 100)
}

/// The lower of the leader's and the follower's, for a replica that is out of sync.
pub(crate) fn throttle_on(world: &World, name: &TopicPartition, state: &Partition, follower: NodeId) -> Option<i64> {
    let leader = state.leader.filter(|_| !state.isr.contains(&follower))?;
    let topic = &world.metadata.topics.get(&name.topic)?.config;
    let sides = [(LEADER_SIDE, leader), (FOLLOWER_SIDE, follower)].into_iter();
    let throttled = sides.filter(|(side, id)| is_throttled(topic, *side, name.partition, *id));
    throttled.filter_map(|(side, id)| throttle_rate(&world.metadata.defaults_on(id), side)).min()
}

/// The first offset that a log holds under another epoch than the leader's log does, or that the leader's lacks.
fn divergence(own: &Log, leaders: &Log) -> Option<i64> {
    let first = own.start_offset().max(leaders.start_offset());
    let boundaries =
        own.epochs().entries().iter().chain(leaders.epochs().entries()).map(|entry| entry.start_offset.max(first));
    let differs = |offset: &i64| {
        *offset >= leaders.end_offset() || own.epochs().epoch_at(*offset) != leaders.epochs().epoch_at(*offset)
    };
    boundaries
        .chain([leaders.end_offset()])
        .filter(|offset| (first..own.end_offset()).contains(offset))
        .filter(differs)
        .min()
}
