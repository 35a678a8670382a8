//! One partition's batches, from their first record until they are answered. Kafka's counterpart is `RecordAccumulator`.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::batch::sequence_after;
use logarium_log::{BatchBuilder, Compression, ProducerStamp, Record};

use crate::{KafkaError, Liveness, Now, SendIds, TopicPartition};

#[derive(Clone)]
pub struct PendingBatch {
    /// Shared with snapshots of the world. Only the last batch of a queue still changes.
    pub builder: Rc<BatchBuilder>,
    pub first_id: i64,
    /// How many of its records were sent with each callback, in order.
    pub callbacks: Vec<(u64, u64)>,
    pub created: Now,
    /// How long after `created` each record came, summed.
    pub(super) arrivals_ms: i64,
    /// The size at which it is full, before compression.
    pub limit: usize,
    pub is_full: bool,
    /// It was sent under one stamp and now needs another, so the broker cannot tell whether it has it already.
    pub(super) is_renumbered: bool,
    /// Given at the first attempt and kept, so that the broker can recognise a retry.
    pub stamp: Option<ProducerStamp>,
    pub attempts: i64,
    pub in_flight: bool,
    pub retry_at: Liveness,
    pub last_error: Option<KafkaError>,
}

impl PendingBatch {
    /// It takes no more records, so it needs no spare room. A backed-up producer holds thousands of batches.
    fn close(&mut self) {
        self.is_full = true;
        if let Some(builder) = Rc::get_mut(&mut self.builder) {
            builder.shrink_to_fit();
        }
    }

    pub(super) fn send_ids(&self, sender: u64, partition: TopicPartition) -> SendIds {
        let ids = self.first_id..self.first_id + i64::from(self.builder.count());
        SendIds { sender, partition, ids, is_idempotent: self.stamp.is_some() && !self.is_renumbered }
    }
}

#[derive(Clone, Default)]
pub(super) struct Queue {
    pub batches: VecDeque<PendingBatch>,
    /// A batch with sequence numbers was given up, so the broker may be waiting for numbers that will never come.
    pub has_gap: bool,
    next_id: i64,
    epoch: i16,
    next_sequence: i32,
}

impl Queue {
    pub fn bytes(&self) -> usize {
        self.batches.iter().map(|batch| batch.builder.size()).sum()
    }

    /// Returns how many bytes the queue grew by. A record that is over `limit` by itself gets a batch of its own.
    pub fn push(&mut self, now: Now, record: &Record, callback: u64, limit: usize, codec: Compression) -> usize {
        let mut before = 0;
        match self.batches.back_mut() {
            Some(last) if last.attempts == 0 && last.builder.size_with(record) <= limit => before = last.builder.size(),
            last => {
                if let Some(last) = last {
                    last.close();
                }
                self.batches.push_back(PendingBatch {
                    builder: Rc::new(BatchBuilder::default().compressed(codec)),
                    arrivals_ms: 0,
                    limit,
                    is_renumbered: false,
                    first_id: self.next_id,
                    callbacks: Vec::new(),
                    created: now,
                    is_full: false,
                    stamp: None,
                    attempts: 0,
                    in_flight: false,
                    retry_at: now.live,
                    last_error: None,
                });
            }
        }
        let last = self.batches.len() - 1;
        let batch = &mut self.batches[last];
        Rc::make_mut(&mut batch.builder).push(record);
        batch.arrivals_ms += now.calendar - batch.created.calendar;
        batch.is_full = batch.builder.size() >= limit;
        match batch.callbacks.last_mut() {
            Some((id, count)) if *id == callback => *count += 1,
            _ => batch.callbacks.push((callback, 1)),
        }
        self.next_id += 1;
        batch.builder.size() - before
    }

    /// The batch to send next. Without idempotence a retry may be overtaken; with it, order is kept.
    pub fn next_to_send(&self, idempotent: bool) -> Option<usize> {
        let index = self.batches.iter().position(|batch| !batch.in_flight)?;
        let is_retry = self.batches[index].stamp.is_some();
        let must_go_alone = idempotent && (is_retry || self.has_gap);
        (index == 0 || !must_go_alone).then_some(index)
    }

    pub fn stamp(&mut self, index: usize, producer_id: i64) -> ProducerStamp {
        if self.has_gap && self.batches[index].stamp.is_none() {
            self.restart_sequence();
        }
        let batch = &mut self.batches[index];
        *batch.stamp.get_or_insert_with(|| {
            let base_sequence = self.next_sequence;
            self.next_sequence = sequence_after(base_sequence, batch.builder.count());
            ProducerStamp { id: producer_id, epoch: self.epoch, base_sequence }
        })
    }

    /// Numbers the batches again from 0, under a new epoch. Only for batches that are known not to be stored.
    pub fn restart_sequence(&mut self) {
        self.epoch = self.epoch.saturating_add(1);
        self.next_sequence = 0;
        self.has_gap = false;
        self.batches.iter_mut().for_each(|batch| batch.is_renumbered |= batch.stamp.take().is_some());
    }

    /// Halves a batch that the broker found too large. The halves keep their records' sequence numbers.
    pub fn split(&mut self, index: usize) -> Option<()> {
        let whole = self.batches[index].clone();
        let count = Some(whole.builder.count() / 2).filter(|count| *count > 0)?;
        let [head, tail] = whole.builder.split(count).ok()?.map(Rc::new);
        let (mut wanted, mut callbacks) = (count as u64, [Vec::new(), Vec::new()]);
        for (callback, records) in whole.callbacks.iter().copied() {
            let taken = records.min(wanted);
            wanted -= taken;
            callbacks[0].extend((taken > 0).then_some((callback, taken)));
            callbacks[1].extend((taken < records).then_some((callback, records - taken)));
        }
        let ([head_callbacks, tail_callbacks], arrivals_ms) = (callbacks, whole.arrivals_ms / 2);
        let stamp = whole
            .stamp
            .map(|stamp| ProducerStamp { base_sequence: sequence_after(stamp.base_sequence, count), ..stamp });
        self.batches[index] =
            PendingBatch { builder: head, callbacks: head_callbacks, arrivals_ms, is_full: true, ..whole.clone() };
        let first_id = whole.first_id + i64::from(count);
        self.batches.insert(
            index + 1,
            PendingBatch {
                builder: tail,
                callbacks: tail_callbacks,
                arrivals_ms,
                is_full: true,
                first_id,
                stamp,
                ..whole
            },
        );
        Some(())
    }
}
