//! The application in front of a producer: it hands over each job's records when they are due, and may be blocked.

use logarium_log::{BatchBuilder, Header, Record};

use super::{Job, Partitioner, Producer, Sticky, Workload};
use crate::client::patience;
use crate::{Context, KafkaError, Purpose, TopicPartition};

const REFRESH_WAIT_MS: i64 = 100;

impl Producer {
    pub(super) fn run_job(&mut self, ctx: &mut Context, index: usize) {
        let (job, now) = (&mut self.app.jobs[index], ctx.now.calendar);
        if job.progress.owed == 0 && job.remaining() > 0 {
            match job.workload.every_ms {
                // An application that was paused goes on from now. It does not make up for lost time.
                Some(every) if ctx.due_on(job.next_burst_at) => {
                    job.next_burst_at =
                        Some(job.next_burst_at + every).filter(|next| *next > now).unwrap_or(now + every);
                }
                None if job.progress.unanswered == 0 && ctx.due_on(job.next_burst_at) => job.next_burst_at = now + 1,
                _ => return,
            }
            (job.progress.owed, job.progress.blocked_since) = (job.workload.burst.min(job.remaining()), now);
        }
        if job.progress.owed > 0 {
            self.hand_over(ctx, index);
        }
    }

    /// `send` blocks while the partition is unknown or the buffer is full, for `max.block.ms` at most.
    fn hand_over(&mut self, ctx: &mut Context, index: usize) {
        let Job { workload, progress, id, .. } = self.app.jobs[index].clone();
        self.cluster.watch(&workload.topic);
        // A real producer refreshes in the background. This one sleeps, and so allows a moment for it on waking.
        let is_stale = self.cluster.refresh_if_older(ctx, self.settings.metadata_max_age_ms);
        let give_up_at = progress.blocked_since + REFRESH_WAIT_MS;
        if is_stale && ctx.now.calendar < give_up_at {
            ctx.due_on(give_up_at);
            return ctx.waiting(patience(self.settings.request_timeout_ms));
        }
        let partitions = self.cluster.partition_count(&workload.topic);
        let is_known = partitions > workload.partition.unwrap_or(0) as usize;
        if is_known {
            self.fill_batches(ctx, index, &workload, partitions);
        }
        let job = &mut self.app.jobs[index];
        if job.progress.owed == 0 {
            // This pass may be the last of the turn, so it must ask to be woken for the next burst.
            if job.workload.every_ms.is_some() && job.remaining() > 0 {
                ctx.due_on(job.next_burst_at);
            }
            return;
        }
        ctx.waiting(patience(self.settings.request_timeout_ms));
        if !is_known {
            self.cluster.refresh();
        }
        if ctx.due_on(job.progress.blocked_since + self.settings.max_block_ms) {
            let count = std::mem::take(&mut job.progress.owed);
            (job.sent, job.progress.unanswered) = (job.sent + count, job.progress.unanswered + count);
            let error =
                if is_known || is_stale { KafkaError::RequestTimedOut } else { KafkaError::UnknownTopicOrPartition };
            self.fail(ctx, &workload.topic, &[(id, count)], error, Some("max.block.ms"));
        }
    }

    /// Takes the records that a job owes, until the buffer is full.
    fn fill_batches(&mut self, ctx: &mut Context, index: usize, workload: &Workload, partitions: usize) {
        let id = self.app.jobs[index].id;
        let mut buffered = self.buffered_bytes();
        let headers =
            workload.headers.iter().map(|(key, value)| Header { key: key.as_bytes(), value: value.as_deref() });
        let (headers, timestamp) = (headers.collect::<Vec<_>>(), workload.timestamp.resolve(ctx.now.calendar));
        let (limit, mut key, mut value) = (self.batch_limit(&workload.topic), Vec::new(), Vec::new());
        let mut name = TopicPartition { topic: workload.topic.clone(), partition: 0 };
        let mut sticky = self.sticky.get(&workload.topic).copied().filter(|(at, _)| (*at as usize) < partitions);
        while self.app.jobs[index].progress.owed > 0 && buffered < self.settings.buffer_memory as usize {
            let key = workload.key.bytes(self.app.jobs[index].sent, &mut key);
            let value = workload.value.bytes(self.app.sent, &mut value);
            let record = Record { offset: 0, timestamp, key, value, headers: headers.clone() };
            if !self.accept(ctx, index, &record) {
                continue;
            }
            let chosen = workload.partition.or_else(|| self.app.partitioner.partition(key, partitions));
            name.partition = chosen.unwrap_or_else(|| self.keyless_partition(ctx, &workload.topic, &mut sticky));
            let queue = self.queues.entry(name.clone()).or_default();
            let added = queue.push(ctx.now, &record, id, limit, self.settings.compression);
            buffered += added;
            if let (None, Some((_, bytes))) = (chosen, &mut sticky) {
                *bytes += added as i64;
            }
        }
        self.sticky.extend(sticky.map(|sticky| (name.topic, sticky)));
    }

    /// Counts one of a job's records as sent. If it is too large for any request, it fails here.
    fn accept(&mut self, ctx: &mut Context, index: usize, record: &Record) -> bool {
        let job = &mut self.app.jobs[index];
        (job.sent, self.app.sent) = (job.sent + 1, self.app.sent + 1);
        (job.progress.owed, job.progress.blocked_since) = (job.progress.owed - 1, ctx.now.calendar);
        job.progress.unanswered += 1;
        job.progress.started_at.get_or_insert(ctx.now.calendar);
        let fits =
            BatchBuilder::size_of_one(record) as i64 <= self.settings.max_request_size.min(self.settings.buffer_memory);
        if !fits {
            let (topic, id) = (job.workload.topic.clone(), job.id);
            self.fail(ctx, &topic, &[(id, 1)], KafkaError::MessageTooLarge, Some("max.request.size"));
        }
        fits
    }

    /// Keyless records stay with one partition for `batch.size` bytes, which makes for fuller batches than dealing them out.
    fn keyless_partition(&self, ctx: &mut Context, topic: &str, sticky: &mut Option<Sticky>) -> i32 {
        let led = || (0..).zip(&self.cluster.topics[topic]).filter_map(|(index, route)| route.leader.and(Some(index)));
        let next = match (self.app.partitioner, *sticky) {
            (Partitioner::RoundRobin, current) => {
                led().find(|index| current.is_none_or(|(last, _)| *index > last)).or_else(|| led().next())
            }
            (_, Some((partition, bytes))) if bytes < self.settings.batch_size => return partition,
            _ => ctx.random.of(Purpose::Placement).pick(&led().collect::<Vec<_>>()).copied(),
        };
        sticky.insert((next.unwrap_or(0), 0)).0
    }
}
