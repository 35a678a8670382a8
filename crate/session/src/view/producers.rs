//! Producers: their batches, their speed, and the way that a key takes.

use logarium_log::units::Span;
use logarium_node::client::producer::Partitioner;
use logarium_node::workload::{ProducerProgram, Trial};
use logarium_sim::world::World;

use super::cache::{CacheView, cache};
use super::nodes::{NodeView, last_error, node};
use crate::plain_data::views;
use crate::transaction_status::stage_name;

const MAX_BATCHES: usize = 6;

views! {
    pub struct ProducerView {
        pub node: NodeView,
        pub acks: &'static str,
        pub linger_ms: i64,
        pub acked: u64,
        pub failed: u64,
        pub pending: u64,
        pub last_error: Option<String>,
        /// What it is sending in the background.
        pub jobs: Vec<String>,
        /// Those that it writes to.
        pub topics: Vec<String>,
        /// The first few that it holds. Of a real client, the last that it has sent.
        pub batches: Vec<BatchView>,
        pub cache: CacheView,
        pub trials: Vec<TrialView>,
        /// Only with a transactional id.
        #[cfg_attr(
            test,
            ts(type = r#""initializing" | "ready" | "open" | "committing" | "aborting" | "must-abort" | "failed" | null"#)
        )]
        pub transaction: Option<&'static str>,
        pub epoch: Option<i16>,
    }

    pub struct BatchView {
        pub partition: String,
        pub records: i32,
        pub bytes: usize,
        /// 0 if it is not known.
        pub limit: usize,
        /// What it is waiting for.
        pub state: String,
    }

    pub struct TrialView {
        pub settings: String,
        pub per_second: u64,
        pub latency_ms: i64,
        pub per_batch: u64,
    }

    pub struct KeyRoute {
        pub partitioner: &'static str,
        /// Both are `None` if the key does not decide.
        pub hash: Option<u32>,
        pub partition: Option<i32>,
        pub partitions: usize,
        pub is_in_use: bool,
        pub meaning: &'static str,
    }
}

pub(super) fn acks(acks: i16) -> &'static str {
    match acks {
        0 => "0",
        1 => "1",
        _ => "all",
    }
}

pub(super) fn producers(world: &World) -> Vec<ProducerView> {
    let views = world.processes.iter().enumerate().filter_map(|(pid, process)| {
        if let Some(remote) = process.remote() {
            return super::real_clients::producer(world, pid, remote);
        }
        let producer = process.producer()?;
        let jobs = producer.app.jobs.iter().filter(|job| job.remaining() > 0).map(|job| {
            let pace = job.workload.every_ms.map_or("flat out".into(), |ms| format!("every {}", Span(ms)));
            let left = job.workload.count.map(|_| format!(", {} to go", job.remaining())).unwrap_or_default();
            format!("{} {pace}{left}", job.workload.topic)
        });
        Some(ProducerView {
            node: node(world, pid),
            acks: acks(producer.client.settings.acks.code()),
            linger_ms: producer.client.settings.linger_ms,
            acked: producer.app.acked,
            failed: producer.app.failed,
            pending: producer.pending(),
            last_error: last_error(producer.app.last_error),
            jobs: jobs.collect(),
            topics: producer.client.cluster.topics.keys().map(ToString::to_string).collect(),
            batches: if process.is_down() { Vec::new() } else { batches(world, producer) },
            cache: cache(world, &producer.client.cluster, world.clock_of(process)),
            transaction: producer.client.transaction_stage().map(stage_name),
            epoch: producer.client.transactions.as_ref().map(|manager| manager.epoch).filter(|epoch| *epoch >= 0),
            trials: producer.trials.iter().map(trial).collect(),
        })
    });
    views.collect()
}

fn batches(world: &World, producer: &ProducerProgram) -> Vec<BatchView> {
    let views = producer.client.batches().take(MAX_BATCHES).map(|(name, batch)| {
        let lingers_ms = batch.created.live + producer.client.settings.linger_ms - world.now.live;
        let state = match batch.last_error {
            _ if batch.in_flight => "in flight".into(),
            Some(error) => format!("retry after {}", logarium_node::message::error_name(error)),
            None if lingers_ms > 0 && !batch.is_full => format!("lingers for {}", Span(lingers_ms)),
            None => "ready".into(),
        };
        BatchView {
            partition: name.to_string(),
            records: batch.builder.count(),
            bytes: batch.builder.size(),
            limit: batch.limit,
            state,
        }
    });
    views.collect()
}

fn trial(trial: &Trial) -> TrialView {
    let settings = &trial.settings;
    TrialView {
        settings: format!("acks={} linger.ms={}", acks(settings.acks.code()), settings.linger_ms),
        per_second: trial.records * 1000 / trial.elapsed_ms.max(1) as u64,
        latency_ms: (trial.latency_ms + trial.records as i64 / 2) / trial.records as i64,
        per_batch: trial.records / trial.batches,
    }
}

/// Where each partitioner would send a key.
pub fn key_routes(world: &World, producer: &str, topic: &str, key: Option<&[u8]>) -> Vec<KeyRoute> {
    let producer = world.pid_named(producer).and_then(|pid| world.processes[pid].producer());
    let (chosen, partitions) = (
        producer.map(|producer| producer.app.partitioner).unwrap_or_default(),
        world.partitions_of(topic).count().max(1),
    );
    let route = |(name, partitioner): (_, Partitioner)| KeyRoute {
        partitioner: name,
        hash: partitioner.hash(key),
        partition: partitioner.partition(key, partitions),
        partitions,
        is_in_use: partitioner == chosen,
        meaning: match (partitioner, partitioner.hash(key)) {
            (Partitioner::RoundRobin, _) => "Ignores the key, and takes the partitions in turn.",
            (_, None) => "With no key, it stays with one partition for batch.size bytes, then picks another.",
            (Partitioner::Murmur2, _) => "The Java client and kafkajs. The sign bit is dropped.",
            (Partitioner::Crc32, _) => "librdkafka, and so kcat and Confluent's clients for Python, .NET and Go.",
            (Partitioner::Hashcode, _) => "Java's String.hashCode. The sign bit is dropped.",
        },
    };
    Partitioner::NAMES.map(route).into()
}
