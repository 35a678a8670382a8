//! The world as the page draws it. Every judgement and every sentence is made here, so the page holds no Kafka rule.

pub(crate) mod cache;
pub(crate) mod catalog;
mod changes;
pub(crate) mod compaction;
pub(crate) mod groups;
mod hops;
mod index;
mod links;
mod metric_causes;
mod new_client;
mod nodes;
pub(crate) mod producers;
pub(crate) mod real_clients;
mod recovery;
mod request_fields;
mod requests;
pub(crate) mod segments;
pub(crate) mod topics;
mod trace;
mod transactions;

use logarium_log::collections::sorted_by;
use logarium_log::units::{Count, Span};
use logarium_node::Liveness;
use logarium_node::event::Weight;
use logarium_node::metadata::is_internal;
use logarium_sim::Entry;
use logarium_sim::world::{Process, World};
use serde::Serialize;

use crate::moment::Moment;
use crate::plain_data::views;

pub use catalog::{Catalog, batches, catalog};
pub use changes::changes;
pub use compaction::outlook;
pub use groups::{ConsumerView, GroupView};
pub use hops::Hop;
pub use index::{IndexView, IndexedBatch, index_lookup};
pub use links::Link;
pub use metric_causes::{MetricCause, latest_metric_cause, metric_cause};
pub use new_client::{NewClientOffer, new_client_offer};
pub use nodes::{ControllerView, MetadataEntry, NodeView, faults, metadata_log};
pub use producers::{KeyRoute, ProducerView, key_routes};
pub use recovery::{RecoveryView, recovery};
pub use request_fields::message_fields;
pub use requests::{MessageView, requests};
pub use segments::{SegmentView, segment_note, segments};
pub use topics::{TopicView, topic_settings};
pub use trace::{Arrow, Dot, trace};
pub use transactions::TransactionView;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ViewOptions {
    /// How many of a partition's newest offsets there is room for.
    pub window: i64,
    /// A topic or a partition.
    pub focus: Option<String>,
    pub with_internal_topics: bool,
    /// Only a few partitions are drawn at once. These are the ones from this place in the list on.
    pub first_partition: usize,
    /// Only partitions whose names contain this are listed.
    pub search: String,
    pub with_messages: bool,
    /// The `next_serial` of the last view, if what has arrived since is wanted.
    pub hops_since: Option<u64>,
    /// The partitions whose followers are drawn too, unless all are.
    pub expanded: Vec<String>,
    pub expands_all: bool,
    /// For a partition whose newest offsets are not the ones wanted, where its window ends.
    #[cfg_attr(test, ts(type = "Record<string, number>"))]
    pub window_ends: logarium_log::collections::Map<String, i64>,
}

views! {
    pub struct ClusterView {
        pub now: i64,
        pub start: i64,
        pub brokers: Vec<NodeView>,
        pub controllers: Vec<ControllerView>,
        pub quorum_leader: Option<String>,
        pub scale: i64,
        /// Of every topic that is not internal.
        pub topic_names: Vec<String>,
        pub partition_counts: Vec<usize>,
        /// A letter for each partition in the list, the place of the first that is drawn, and how many are drawn at once.
        pub health: String,
        pub first_partition: usize,
        pub per_page: usize,
        pub topics: Vec<TopicView>,
        pub links: Vec<Link>,
        /// What is in flight, and what has arrived.
        pub messages: Vec<Dot>,
        pub hops: Vec<Hop>,
        pub next_serial: u64,
        /// For each broker, how many of the listed partitions it leads, and how many it follows.
        pub shares: Vec<[usize; 2]>,
        pub producers: Vec<ProducerView>,
        pub groups: Vec<GroupView>,
        /// Those that are in no group.
        pub consumers: Vec<ConsumerView>,
        pub transactions: Vec<TransactionView>,
        pub losses: Vec<LossView>,
        /// Whether `heal` would mend anything.
        pub can_heal: bool,
        /// What is due, soonest first.
        pub due: Vec<String>,
    }

    pub struct Countdown {
        pub left_ms: i64,
        pub total_ms: i64,
        /// The keep-alive that would reset it is overdue.
        pub is_late: bool,
    }

    pub struct LossView {
        pub text: String,
        pub at: i64,
        pub cause: String,
        pub event: Option<u64>,
    }

    pub struct EventView {
        pub id: u64,
        pub at: i64,
        pub source: String,
        pub text: String,
        pub partition: Option<String>,
        /// The setting that decided it.
        pub setting: Option<String>,
        pub is_routine: bool,
        pub is_trouble: bool,
    }
}

impl Countdown {
    /// `interval_ms` is how often the countdown is reset when all is well.
    fn to(deadline: Liveness, world: &World, total_ms: i64, interval_ms: i64) -> Self {
        const ROUND_TRIP_MS: i64 = 250;
        let left_ms = (deadline - world.now.live).max(0);
        Self { left_ms, total_ms: total_ms.max(left_ms), is_late: total_ms - left_ms > interval_ms + ROUND_TRIP_MS }
    }
}

impl From<&Entry> for EventView {
    fn from(entry: &Entry) -> Self {
        let event = entry.event();
        Self {
            id: entry.id,
            at: entry.at,
            source: entry.source.to_string(),
            text: entry.to_string(),
            partition: event.and_then(|event| event.partition()).map(ToString::to_string),
            setting: event.and_then(|event| event.setting()).map(String::from),
            is_routine: entry.what.weight() == Weight::Routine,
            is_trouble: entry.what.is_trouble(),
        }
    }
}

pub fn cluster(now: &Moment, options: &ViewOptions) -> ClusterView {
    let Moment { world, history, .. } = now;
    let own_topics = || world.metadata.topics.iter().filter(|(name, _)| !is_internal(name));
    let is_impaired = |c: logarium_sim::world::Conditions| c.isolated || c.disk_delay_ms > 0 || c.network_delay_ms > 0;
    let listed = topics::listed(world, options);
    let first_partition = options.first_partition.min(listed.len().saturating_sub(1)) / topics::MAX_PARTITIONS_DRAWN
        * topics::MAX_PARTITIONS_DRAWN;
    let drawn = &listed[first_partition..listed.len().min(first_partition + topics::MAX_PARTITIONS_DRAWN)];
    let mut view = ClusterView {
        now: world.now.calendar,
        start: world.start,
        brokers: nodes::brokers(world),
        controllers: nodes::controllers(world),
        quorum_leader: world.quorum_leader().map(|leader| leader.name.to_string()),
        scale: world.settings.broker.scale,
        topic_names: own_topics().map(|(name, _)| name.to_string()).collect(),
        partition_counts: own_topics().map(|(_, topic)| topic.partitions.len()).collect(),
        links: links::links(world),
        hops: options.hops_since.map(|serial| hops::hops(now, serial)).unwrap_or_default(),
        next_serial: history.traffic.next_serial,
        shares: world.brokers().map(|id| topics::share(&listed, id)).collect(),
        health: topics::health(&listed),
        first_partition,
        per_page: topics::MAX_PARTITIONS_DRAWN,
        topics: topics::topics(world, drawn, options),
        messages: if options.with_messages { trace::dots(world) } else { Vec::new() },
        producers: producers::producers(world),
        groups: groups::groups(world, &history.lag),
        consumers: groups::consumers(world, None),
        transactions: transactions::transactions(world),
        losses: losses(world),
        can_heal: !world.network.cuts.is_empty()
            || world.processes.iter().any(|process| is_impaired(process.conditions) || !process.stalled.is_empty()),
        due: Vec::new(),
    };
    view.due = due(world, &view);
    view
}

/// The things of a kind that exist, by the letter that stands for that kind in `help`.
pub fn names(world: &World, kind: &str) -> Vec<String> {
    let processes = |test: fn(&Process) -> bool| {
        world.named_processes().filter(|process| test(process)).map(|process| process.name.to_string()).collect()
    };
    match kind {
        "T" => world.metadata.topics.keys().map(ToString::to_string).collect(),
        "T-P" => world.metadata.partitions().map(|(name, _)| name.to_string()).collect(),
        "G" => world.group_names().into_iter().map(String::from).collect(),
        "transactional.id" => world.transactional_ids().into_iter().map(String::from).collect(),
        "X" | "Y" => processes(|_| true),
        "P" => processes(|process| process.producer().is_some()),
        "C" => processes(|process| process.consumer().is_some()),
        _ => Vec::new(),
    }
}

pub fn losses(world: &World) -> Vec<LossView> {
    let losses = world.ledger.losses().take(50).map(|(partition, loss)| LossView {
        text: format!(
            "{partition} lost {} from offset {}.",
            Count(loss.count, "acknowledged record"),
            loss.offsets.start
        ),
        at: loss.cause.as_ref().map_or(world.now.calendar, |cause| cause.at),
        cause: loss.cause.as_ref().map_or("Its leader came back without them.".into(), |cause| cause.text.to_string()),
        event: loss.cause.map(|cause| cause.event),
    });
    losses.collect()
}

fn due(world: &World, view: &ClusterView) -> Vec<String> {
    const MAX_LISTED: usize = 10;
    let late = |countdown: &Option<Countdown>| {
        countdown.as_ref().filter(|countdown| countdown.is_late).map(|countdown| countdown.left_ms)
    };
    let mut due = Vec::new();
    due.extend(
        view.brokers.iter().filter_map(|broker| Some((late(&broker.fencing)?, format!("{} is fenced", broker.name)))),
    );
    for group in &view.groups {
        due.extend(group.members.iter().filter_map(|member| {
            Some((late(&member.session)?, format!("{} is expelled from {}", member.node.name, group.id)))
        }));
    }
    due.extend(view.transactions.iter().filter_map(|transaction| {
        Some((transaction.timeout.as_ref()?.left_ms, format!("the transaction of {} times out", transaction.id)))
    }));
    for partition in view.topics.iter().flat_map(|topic| &topic.partitions) {
        let name = &partition.name;
        due.extend(partition.replicas.iter().filter_map(|replica| {
            Some((late(&replica.eviction)?, format!("{} leaves the ISR of {name}", replica.broker)))
        }));
        due.extend(partition.next_deletion.map(|(base, ms)| (ms, format!("segment {base} of {name} is deleted"))));
    }
    // A producer's next record is the least of the news, so it comes last.
    let sends = world.processes.iter().filter(|process| process.is_up()).filter_map(|process| {
        let jobs = process.producer()?.app.jobs.iter().filter(|job| job.remaining() > 0);
        Some((jobs.map(|job| job.next_burst_at).min()? - world.clock_of(process), format!("{} sends", process.name)))
    });
    let listed = sorted_by(due, |(ms, _)| *ms).into_iter().chain(sorted_by(sends, |(ms, _)| *ms)).take(MAX_LISTED);
    listed.map(|(ms, what)| format!("In {}, {what}", Span((ms.max(0) + 999) / 1000 * 1000))).collect()
}
