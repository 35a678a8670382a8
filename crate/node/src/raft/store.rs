//! The metadata log, and the image of what is committed. Kafka's counterparts are `KafkaRaftLog` and `MetadataLoader`.
//!
//! The log starts at offset 0 or at the end of a snapshot, so a snapshot and the log after it always give the image.

use std::rc::Rc;

use logarium_log::{Batch, BatchBuilder, Checkpointed, Error, Log, LogConfig, ProducerStamp, Record, Result};

use super::SnapshotId;
use crate::metadata::{Image, METADATA_TOPIC, MetadataRecord};
use crate::schema::Encoder;
use crate::settings::BrokerSettings;
use crate::{Context, Event, Observation, TopicPartition};

pub(super) const DIR: &str = "__cluster_metadata-0";

#[derive(Clone)]
pub struct Store {
    pub log: Log,
    /// Oldest first.
    pub snapshots: Vec<SnapshotId>,
    pub image: Rc<Image>,
    /// The image holds every record below this offset.
    pub applied: i64,
    pub applied_epoch: i32,
    pub(super) bytes_since_snapshot: i64,
    pub(super) snapshot_at: i64,
}

/// An epoch, and the offset after its last record.
pub(super) struct EpochEnd {
    pub epoch: i32,
    pub end_offset: i64,
}

pub(super) fn log_config(settings: &BrokerSettings) -> LogConfig {
    LogConfig {
        segment_bytes: settings.metadata_segment_bytes as u64,
        segment_ms: settings.metadata_segment_ms,
        delete: false,
        file_delete_delay_ms: 0,
        ..LogConfig::default()
    }
}

impl Store {
    pub(super) fn open(ctx: &mut Context, settings: &BrokerSettings) -> Result<Self> {
        crate::partition_metadata::write_topic_id(ctx.disk, DIR, super::METADATA_TOPIC_ID)?;
        let mut store = Self {
            log: Log::open(ctx.disk, DIR, log_config(settings), Checkpointed::default(), ctx.now.calendar)?,
            snapshots: ctx
                .disk
                .list(&format!("{DIR}/"))
                .iter()
                .filter_map(|path| SnapshotId::from_path(path))
                .collect(),
            image: Rc::default(),
            applied: 0,
            applied_epoch: 0,
            bytes_since_snapshot: 0,
            snapshot_at: ctx.now.calendar,
        };
        store.load_latest_snapshot(ctx)?;
        if store.log.start_offset() > 0 {
            let base = store.snapshots.iter().find(|id| id.end_offset >= store.log.start_offset());
            let base = base.ok_or(Error::Corrupt("no snapshot covers the start of the metadata log"))?;
            store.log.advance_start_offset(ctx.disk, base.end_offset)?;
        }
        store.report(ctx);
        Ok(store)
    }

    /// The image up to a committed offset, if `ctx.disk` has the log that far. This may write: pass a copy of the disk.
    pub fn image_at(ctx: &mut Context, settings: &BrokerSettings, offset: i64, epoch: i32) -> Option<Rc<Image>> {
        let mut store = Self::open(ctx, settings).ok()?;
        store.log.set_high_watermark(offset);
        store.apply_committed(ctx).ok()?;
        ((store.applied, store.applied_epoch) == (offset, epoch)).then_some(store.image)
    }

    pub(super) fn report(&mut self, ctx: &mut Context) {
        for event in self.log.take_events() {
            ctx.emit(Event::Log { partition: TopicPartition::new(METADATA_TOPIC, 0), is_leader: false, event });
        }
    }

    pub fn last_epoch(&self) -> i32 {
        self.end_of_epoch(i32::MAX).epoch
    }

    /// The greatest epoch not above `epoch`, and the offset at which it ends.
    pub(super) fn end_of_epoch(&self, epoch: i32) -> EpochEnd {
        let end = self.log.end_offset();
        let entries = self.log.epochs().entries().iter().filter(|entry| entry.start_offset < end);
        let floor = entries.clone().rfind(|entry| entry.epoch <= epoch).map(|entry| entry.epoch);
        let floor = floor.or_else(|| self.base_snapshot().map(|base| base.epoch)).unwrap_or(0);
        let next_epoch = entries.clone().find(|entry| entry.epoch > epoch);
        EpochEnd { epoch: floor, end_offset: next_epoch.map_or(end, |next| next.start_offset) }
    }

    pub(super) fn append_own(&mut self, ctx: &mut Context, batch: &BatchBuilder, epoch: i32) -> Result<()> {
        self.append(ctx, &batch.build_at(self.log.end_offset(), epoch, ProducerStamp::NONE), true)
    }

    pub(super) fn append(&mut self, ctx: &mut Context, batches: &[u8], sync: bool) -> Result<()> {
        self.log.append_as_follower(ctx.disk, batches, ctx.now.calendar)?;
        if sync && !batches.is_empty() {
            self.log.flush(ctx.disk, ctx.now.calendar);
        }
        self.report(ctx);
        Ok(())
    }

    /// Cuts the log back to where the leader says that `epoch` ends.
    pub(super) fn truncate(&mut self, ctx: &mut Context, epoch: i32, leaders_end: i64) -> Result<()> {
        let own = self.end_of_epoch(epoch);
        // If this log lacks that epoch, drop every later epoch, and let the next fetch check the epoch before.
        let offset = if own.epoch == epoch { own.end_offset.min(leaders_end) } else { own.end_offset };
        // Every leader holds all committed records (§5.4), so either case means that the quorum has lost data.
        let would_cut_committed = offset < self.log.high_watermark();
        let would_cut_nothing = offset >= self.log.end_offset();
        if would_cut_committed || would_cut_nothing {
            return Err(Error::Corrupt("the quorum's leader has lost metadata that this node knows was committed"));
        }
        self.log.truncate_to(ctx.disk, offset)?;
        self.report(ctx);
        Ok(())
    }

    pub(super) fn apply_committed(&mut self, ctx: &mut Context) -> Result<()> {
        let mut observations = Vec::new();
        self.log.scan(ctx.disk, self.applied..self.log.high_watermark(), |batch| {
            let header = batch.header;
            replay(Rc::make_mut(&mut self.image), batch)?;
            self.applied = header.next_offset();
            self.applied_epoch = header.leader_epoch;
            self.bytes_since_snapshot += header.size as i64;
            let offsets = header.base_offset..header.next_offset();
            observations.push(Observation::MetadataApplied { offsets, epoch: header.leader_epoch, crc: header.crc });
            Ok(())
        })?;
        observations.into_iter().for_each(|observation| ctx.observe(observation));
        // A scan passes over a gap at the log's end. That is legal in a topic's log, but not in committed metadata.
        if self.applied < self.log.high_watermark() {
            return Err(Error::Corrupt("committed records are missing from the log"));
        }
        Ok(())
    }
}

pub(super) fn replay(image: &mut Image, batch: Batch) -> Result<()> {
    if batch.header.is_control() {
        return Ok(());
    }
    batch.each_record(|record| {
        let record = MetadataRecord::decode(record.value.unwrap_or_default())?;
        image.apply(record).ok_or(Error::Corrupt("a metadata record contradicts the ones before it"))
    })
}

pub(super) fn control_batch(kind: i16, value: &[u8], timestamp: i64) -> BatchBuilder {
    let key = Encoder::classic().i16(0).i16(kind).finish();
    let mut batch = BatchBuilder::control();
    batch.push(&Record { timestamp, key: Some(&key), value: Some(value), ..Record::default() });
    batch
}

pub(super) fn data_batch(records: &[MetadataRecord], timestamp: i64) -> BatchBuilder {
    let mut batch = BatchBuilder::default();
    for record in records {
        batch.push(&Record { timestamp, value: Some(&record.encode()), ..Record::default() });
    }
    batch
}
