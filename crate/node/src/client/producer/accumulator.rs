//! One partition's batches, from their first record until they are answered. Kafka's counterpart is `RecordAccumulator`.

use std::collections::VecDeque;
use std::ops::Range;

use logarium_log::{BatchBuilder, ProducerStamp, Record};

use crate::{KafkaError, Liveness, Now};

#[derive(Clone)]
pub(super) struct PendingBatch {
    pub builder: BatchBuilder,
    pub first_id: i64,
    /// How many of its records came from each job, in order.
    pub shares: Vec<(u64, u64)>,
    pub created: Now,
    pub is_full: bool,
    /// Given at the first attempt and kept, so that the broker can recognise a retry.
    pub stamp: Option<ProducerStamp>,
    pub attempts: i64,
    pub in_flight: bool,
    pub retry_at: Liveness,
    pub last_error: Option<KafkaError>,
}

impl PendingBatch {
    pub fn ids(&self) -> Range<i64> {
        self.first_id..self.first_id + i64::from(self.builder.count())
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
    pub fn push(&mut self, now: Now, record: &Record, job: u64, limit: usize) -> usize {
        let mut before = 0;
        match self.batches.back_mut() {
            Some(last) if last.attempts == 0 && last.builder.size_with(record) <= limit => before = last.builder.size(),
            last => {
                last.into_iter().for_each(|last| last.is_full = true);
                self.batches.push_back(PendingBatch {
                    builder: BatchBuilder::default(),
                    first_id: self.next_id,
                    shares: Vec::new(),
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
        batch.builder.push(record);
        batch.is_full = batch.builder.size() >= limit;
        match batch.shares.last_mut() {
            Some((id, count)) if *id == job => *count += 1,
            _ => batch.shares.push((job, 1)),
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
            self.next_sequence = base_sequence.wrapping_add(batch.builder.count()) & i32::MAX;
            ProducerStamp { id: producer_id, epoch: self.epoch, base_sequence }
        })
    }

    /// Numbers the batches again from 0, under a new epoch. Only for batches that are known not to be stored.
    pub fn restart_sequence(&mut self) {
        (self.epoch, self.next_sequence, self.has_gap) = (self.epoch.saturating_add(1), 0, false);
        self.batches.iter_mut().for_each(|batch| batch.stamp = None);
    }
}
