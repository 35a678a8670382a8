//! One partition's batches, from their first record until they are answered. Kafka's counterpart is `RecordAccumulator`.

use std::collections::VecDeque;
use std::rc::Rc;

use logarium_log::batch::sequence_after;
use logarium_log::{BatchBuilder, Compression, ProducerStamp, Record};

use crate::settings::ProducerSettings;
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
    /// What it has taken from `buffer.memory`: a whole `batch.size`, however few records it holds.
    pub(super) allocation: usize,
    pub is_full: bool,
    is_closed: bool,
    /// It is a part of a batch that the broker found too large.
    is_split: bool,
    /// It was sent under one stamp and now needs another, so the broker cannot tell whether it has it already.
    pub(super) is_renumbered: bool,
    /// Given at the first attempt and kept, so that the broker can recognise a retry.
    pub stamp: Option<ProducerStamp>,
    pub attempts: i64,
    pub in_flight: bool,
    pub retry_at: Liveness,
    /// That of the leader to which it was last sent.
    pub(super) leader_epoch: i32,
    pub last_error: Option<KafkaError>,
}

impl PendingBatch {
    /// It takes no more records. A backed-up producer holds thousands of batches, so each is made as small as it can be.
    pub(super) fn close(&mut self) {
        if !std::mem::replace(&mut self.is_closed, true) {
            Rc::make_mut(&mut self.builder).close();
        }
    }

    fn count_callback(&mut self, callback: u64) {
        match self.callbacks.last_mut() {
            Some((id, count)) if *id == callback => *count += 1,
            _ => self.callbacks.push((callback, 1)),
        }
    }

    pub(super) fn send_ids(&self, sender: u64, partition: TopicPartition) -> SendIds {
        let ids = self.first_id..self.first_id + i64::from(self.builder.count());
        SendIds {
            sender,
            partition,
            ids,
            is_idempotent: self.stamp.is_some() && !self.is_renumbered,
            sources: Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Queue {
    pub batches: VecDeque<PendingBatch>,
    /// A batch with sequence numbers was given up, so the broker may be waiting for numbers that will never come.
    pub has_gap: bool,
    /// When it last got somewhere: its first batch came, a batch was or may have been stored, or it learned of a new leader.
    pub progress_at: Liveness,
    pub leader_epoch: i32,
    pub next_id: i64,
    epoch: i16,
    pub next_sequence: i32,
}

impl Queue {
    /// Whether the record can join the last batch.
    pub fn has_room_for(&self, record: &Record) -> bool {
        self.batches.back().is_some_and(|last| !last.is_closed && last.builder.size_with(record) <= last.limit)
    }

    /// How many batches wait to be sent. Java's queue does not hold those that are in flight.
    pub fn backlog(&self) -> usize {
        self.batches.iter().filter(|batch| !batch.in_flight).count()
    }

    /// Whether a batch has been begun, and has room left.
    pub fn has_open_batch(&self) -> bool {
        self.batches.back().is_some_and(|last| !last.is_closed && !last.is_full)
    }

    /// A record that is over `limit` by itself still goes into it.
    pub fn begin_batch(&mut self, now: Now, limit: usize, allocation: usize, codec: Compression) {
        match self.batches.back_mut() {
            Some(last) => {
                last.is_full |= !last.is_closed;
                last.close();
            }
            None => self.progress_at = now.live,
        }
        self.batches.push_back(PendingBatch {
            builder: Rc::new(BatchBuilder::default().compressed(codec)),
            arrivals_ms: 0,
            limit,
            allocation,
            is_renumbered: false,
            first_id: self.next_id,
            callbacks: Vec::new(),
            created: now,
            is_full: false,
            is_closed: false,
            is_split: false,
            stamp: None,
            attempts: 0,
            in_flight: false,
            retry_at: now.live,
            leader_epoch: -1,
            last_error: None,
        });
    }

    /// Adds a record to the last batch. Returns how many bytes the queue grew by.
    pub fn push(&mut self, now: Now, record: &Record, callback: u64) -> usize {
        let last = self.batches.len() - 1;
        let batch = &mut self.batches[last];
        let before = if batch.builder.count() == 0 { 0 } else { batch.builder.size() };
        Rc::make_mut(&mut batch.builder).push(record);
        batch.arrivals_ms += now.calendar - batch.created.calendar;
        batch.is_full = batch.builder.size() >= batch.limit;
        batch.count_callback(callback);
        self.next_id += 1;
        batch.builder.size() - before
    }

    /// The batch to send next. A retry may be overtaken, unless idempotence or `max_in_flight` of 1 keeps the order.
    pub fn next_to_send(&self, settings: &ProducerSettings) -> Option<usize> {
        let index = self.batches.iter().position(|batch| !batch.in_flight)?;
        let is_retry = self.batches[index].stamp.is_some();
        // The limit is for each connection, and after a change of leader there are two. So Java also *mutes* the
        // partition while a batch of it is in flight.
        let is_muted = settings.max_in_flight == 1;
        let must_go_alone = is_muted || (settings.idempotent && (is_retry || self.has_gap));
        (index == 0 || !must_go_alone).then_some(index)
    }

    /// A transactional producer has its epoch from the coordinator. An idempotent one raises its own after a gap.
    pub fn stamp(&mut self, index: usize, producer_id: i64, given_epoch: Option<i16>) -> ProducerStamp {
        self.epoch = given_epoch.unwrap_or(self.epoch);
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

    /// Splits a batch that the broker found too large. The parts keep their records' sequence numbers.
    ///
    /// Java first fills batches up to `batch.size` again, which helps if it misjudged the compression. Each later split
    /// aims at half of the bytes. A single record cannot be split.
    pub fn split(&mut self, index: usize, batch_size: usize) -> Option<()> {
        let whole = Some(self.batches[index].clone()).filter(|batch| batch.builder.count() > 1)?;
        let limit = if whole.is_split { whole.builder.held_bytes() / 2 } else { batch_size };
        let parts = whole.builder.split(limit).ok()?;
        let part_count = parts.len();
        let mut callbacks = whole.callbacks.iter().flat_map(|&(id, records)| (0..records).map(move |_| id));
        let mut records_before = 0;
        self.batches.remove(index);
        for (place, builder) in parts.into_iter().enumerate() {
            let records = builder.count();
            let renumber = |stamp: ProducerStamp| ProducerStamp {
                base_sequence: sequence_after(stamp.base_sequence, records_before),
                ..stamp
            };
            let mut part = PendingBatch {
                builder: Rc::new(builder),
                first_id: whole.first_id + i64::from(records_before),
                callbacks: Vec::new(),
                arrivals_ms: whole.arrivals_ms / part_count as i64,
                allocation: whole.allocation / part_count,
                stamp: whole.stamp.map(renumber),
                is_full: true,
                is_split: true,
                is_closed: false,
                ..whole
            };
            callbacks.by_ref().take(records as usize).for_each(|callback| part.count_callback(callback));
            part.close();
            self.batches.insert(index + place, part);
            records_before += records;
        }
        Some(())
    }
}
