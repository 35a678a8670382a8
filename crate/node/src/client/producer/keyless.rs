//! Which partition a record without a key goes to. Kafka's counterpart is `BuiltInPartitioner` (KIP-794).
//!
//! Such records *stick* to one partition for at least `batch.size` bytes, which makes for fuller batches than dealing
//! them out. The next partition is drawn at random, and one with a shorter queue is likelier. So a slow broker gets less.

use super::accumulator::Queue;
use super::{Partitioner, Producer};
use crate::{Context, Purpose, TopicPartition};

/// Where a topic's keyless records go, and how many bytes have gone there.
#[derive(Clone, Copy)]
pub struct Sticky {
    pub partition: i32,
    pub bytes: i64,
}

impl Producer {
    /// `last` names the topic, and the partition of `sticky` if there is one.
    pub(super) fn keyless_partition(&self, ctx: &mut Context, last: &TopicPartition, sticky: Option<Sticky>) -> Sticky {
        let routes = || (0..).zip(&self.cluster.topics[&last.topic]);
        let available = || routes().filter(|(_, route)| route.leader.is_some()).map(|(index, _)| index);
        let next = match (self.partitioner, sticky) {
            (Partitioner::RoundRobin, _) => available()
                .find(|index| sticky.is_none_or(|last| *index > last.partition))
                .or_else(|| available().next()),
            (_, Some(sticky)) if !self.has_had_its_share(last, sticky) => return sticky,
            _ => self.draw_partition(ctx, last, &available().collect::<Vec<_>>()),
        };
        let any = |ctx: &mut Context| ctx.random.of(Purpose::Placement).below(routes().count() as u64) as i32;
        Sticky { partition: next.unwrap_or_else(|| any(ctx)), bytes: 0 }
    }

    /// Moving on would leave a half-full batch to linger, so that is put off, up to twice `batch.size`.
    fn has_had_its_share(&self, name: &TopicPartition, sticky: Sticky) -> bool {
        let has_open_batch = || self.queues.get(name).is_some_and(Queue::has_open_batch);
        sticky.bytes >= 2 * self.settings.batch_size || (sticky.bytes >= self.settings.batch_size && !has_open_batch())
    }

    fn draw_partition(&self, ctx: &mut Context, last: &TopicPartition, available: &[i32]) -> Option<i32> {
        let backlog = |partition: &i32| {
            self.queues.get(&TopicPartition { topic: last.topic.clone(), partition: *partition }).map(Queue::backlog)
        };
        // Java weighs the queues only once it has sent to every partition.
        let backlogs: Vec<_> = available.iter().map(backlog).collect::<Option<_>>().unwrap_or(vec![0; available.len()]);
        let longest = backlogs.iter().max()?;
        let weights = || backlogs.iter().map(|backlog| (longest + 1 - backlog) as u64);
        let drawn = ctx.random.of(Purpose::Placement).below(weights().sum());
        let mut total = 0;
        let place = weights().position(|weight| {
            total += weight;
            drawn < total
        });
        place.map(|place| available[place])
    }
}
