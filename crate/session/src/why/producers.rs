//! Why a producer waits, has failed, or fills one partition.

use logarium_log::units::{Count, Size};
use logarium_node::client::Producer;
use logarium_node::client::producer::{Obstacle, Partitioner, PendingBatch};
use logarium_node::event::error_cause;
use logarium_node::message::error_name;
use logarium_node::settings::Acks;
use logarium_node::workload::ProducerProgram;
use logarium_node::{Event, TopicPartition};
use logarium_sim::world::Process;

use super::{Explanation, MAX_PARTITIONS};

impl<'a> Explanation<'a> {
    pub(super) fn producer(&mut self, process: &Process, producer: &'a ProducerProgram) {
        let client = &producer.client;
        self.recall_own(process, |event| matches!(event, Event::SendFailed { .. }));
        if let Some(manager) = &client.transactions {
            self.transactional_producer(process, manager);
        }
        // The later batches of a partition only wait for its first.
        let mut firsts: Vec<_> = client.batches().collect();
        firsts.dedup_by_key(|(name, _)| *name);
        for (name, batch) in firsts.into_iter().take(MAX_PARTITIONS) {
            self.topic = &name.topic;
            self.held_batch(client, name, batch);
        }
        if producer.pending() == 0 {
            let promise = match client.settings.acks {
                Acks::All => "every in-sync replica has it",
                Acks::Leader => "the leader alone has it",
                Acks::None => "it is sent, whatever becomes of it",
            };
            self.say(format!("It holds no record. It takes one for written when {promise}."), &["acks"]);
        }
        let sticky_topics = client.sticky.iter().filter(|(topic, _)| client.cluster.partition_count(topic) > 1);
        for (topic, sticky) in
            sticky_topics.filter(|_| client.partitioner != Partitioner::RoundRobin).take(MAX_PARTITIONS)
        {
            self.say(
                format!(
                    "Its records without a key stick to one partition for at least batch.size bytes, so that batches are fuller. {topic}-{} has had {} so far. Keys, or partitioner=round-robin, would spread them at once.",
                    sticky.partition,
                    Size(sticky.bytes as u64)
                ),
                &["batch.size"],
            );
        }
    }

    fn held_batch(&mut self, client: &Producer, name: &TopicPartition, batch: &PendingBatch) {
        let held = format!("A batch of {} for {name}", Count(batch.builder.count().into(), "record"));
        let obstacle = client.obstacle(name, batch);
        let lingers = batch.attempts == 0
            && !batch.is_full
            && self.world.now.live - batch.created.live < client.settings.linger_ms;
        match obstacle {
            Obstacle::NoProducerId => self.say(
                format!("{held} waits until the producer has a producer id. A broker gets its ids from the controllers' quorum when it is first asked for one. Until then no record fails, whatever delivery.timeout.ms says."),
                &["enable.idempotence"],
            ),
            _ if lingers => self.say(format!("{held} waits for more records."), &["linger.ms", "batch.size"]),
            Obstacle::NoLeader => self.say(format!("{held} waits, since the producer knows no leader of the partition."), &["delivery.timeout.ms"]),
            Obstacle::NoConnection => self.say(format!("{held} waits for a connection to the broker that the producer takes for the leader."), &["delivery.timeout.ms"]),
            Obstacle::NoAnswer => self.say(format!("{held} is not acknowledged yet."), &["acks", "request.timeout.ms"]),
            Obstacle::Error(error) => {
                let (cause, attempts) = (error_cause(error), Count(batch.attempts, "attempt"));
                let text = cause.as_ref().map(|cause| format!(" {}.", cause.text)).unwrap_or_default();
                let settings = [&["delivery.timeout.ms"][..], cause.map_or(&[][..], |cause| cause.settings)].concat();
                self.say(format!("{held} has had {attempts}, and last got {}.{text}", error_name(error)), &settings);
            }
        }
        if !lingers && obstacle != Obstacle::NoProducerId {
            self.watermark(name);
        }
    }
}
