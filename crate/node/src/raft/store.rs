//! The metadata log, its snapshots, and the image of what is committed. Kafka's counterparts are `KafkaRaftLog` and
//! `MetadataLoader`.
//!
//! The log starts at offset 0 or at the end of a snapshot, so a snapshot and the log after it always give the image.

use std::rc::Rc;

use logarium_log::{Batch, BatchBuilder, Checkpointed, Disk, Error, Log, LogConfig, ProducerStamp, Record, Result};

use crate::metadata::{Image, METADATA_TOPIC, MetadataRecord};
use crate::schema::Encoder;
use crate::settings::BrokerSettings;
use crate::{Context, Event, Observation, TopicPartition};

const DIR: &str = "__cluster_metadata-0";
const SNAPSHOT_HEADER: i16 = 3;
const SNAPSHOT_FOOTER: i16 = 4;

/// A snapshot stands for every record below `end_offset`, the last of which has `epoch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SnapshotId {
    pub end_offset: i64,
    pub epoch: i32,
}

impl SnapshotId {
    pub(super) fn path(self) -> String {
        format!("{DIR}/{:020}-{:010}.checkpoint", self.end_offset, self.epoch)
    }

    fn from_path(path: &str) -> Option<Self> {
        let (offset, epoch) = path[DIR.len() + 1..].strip_suffix(".checkpoint")?.split_once('-')?;
        Some(Self { end_offset: offset.parse().ok()?, epoch: epoch.parse().ok()? })
    }
}

#[derive(Clone)]
pub struct Store {
    pub log: Log,
    /// Oldest first.
    pub snapshots: Vec<SnapshotId>,
    pub image: Rc<Image>,
    /// The image holds every record below this offset.
    pub applied: i64,
    pub applied_epoch: i32,
    bytes_since_snapshot: i64,
    snapshot_at: i64,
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
        crate::broker::write_topic_id(ctx.disk, DIR, super::METADATA_TOPIC_ID)?;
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

    /// The image up to an offset that is known to be committed, if `ctx.disk` has the log that far. Pass a copy of the disk.
    pub fn image_at(ctx: &mut Context, settings: &BrokerSettings, offset: i64, epoch: i32) -> Option<Rc<Image>> {
        let mut store = Self::open(ctx, settings).ok()?;
        store.log.set_high_watermark(offset);
        store.apply_committed(ctx).ok()?;
        ((store.applied, store.applied_epoch) == (offset, epoch)).then_some(store.image)
    }

    fn load_latest_snapshot(&mut self, ctx: &mut Context) -> Result<()> {
        let Some(id) = self.snapshots.last().copied() else { return Ok(()) };
        let (mut image, mut complete) = (Image::default(), false);
        for batch in Batch::all(&ctx.disk.read_all(&id.path())) {
            let batch = batch?.verified()?;
            replay(&mut image, batch)?;
            complete = batch.header.is_control() && batch.header.base_offset > 0;
        }
        if !complete {
            return Err(Error::Corrupt("the metadata snapshot has no footer"));
        }
        if self.log.end_offset() < id.end_offset {
            self.log.restart_at(ctx.disk, id.end_offset)?;
            self.delete_oldest_snapshots(ctx.disk, self.snapshots.len() - 1);
        }
        self.log.set_high_watermark(id.end_offset);
        (self.image, self.applied, self.applied_epoch) = (image.into(), id.end_offset, id.epoch);
        Ok(())
    }

    fn report(&mut self, ctx: &mut Context) {
        for event in self.log.take_events() {
            ctx.emit(Event::Log { partition: TopicPartition::new(METADATA_TOPIC, 0), is_leader: false, event });
        }
    }

    /// The snapshot that the log continues from, unless it starts at 0.
    pub(super) fn base_snapshot(&self) -> Option<SnapshotId> {
        self.snapshots.iter().copied().find(|id| id.end_offset == self.log.start_offset())
    }

    pub fn last_epoch(&self) -> i32 {
        self.end_of_epoch(i32::MAX).0
    }

    /// The greatest epoch not above `epoch`, and the offset at which it ends.
    pub(super) fn end_of_epoch(&self, epoch: i32) -> (i32, i64) {
        let end = self.log.end_offset();
        let entries = self.log.epochs().entries().iter().filter(|entry| entry.start_offset < end);
        let floor = entries.clone().rfind(|entry| entry.epoch <= epoch).map(|entry| entry.epoch);
        let floor = floor.or_else(|| self.base_snapshot().map(|base| base.epoch)).unwrap_or(0);
        (floor, entries.clone().find(|entry| entry.epoch > epoch).map_or(end, |higher| higher.start_offset))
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
        let (found, own_end) = self.end_of_epoch(epoch);
        let offset = if found == epoch { own_end.min(leaders_end) } else { own_end };
        if offset < self.log.high_watermark() || offset >= self.log.end_offset() {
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
            (self.applied, self.applied_epoch) = (header.next_offset(), header.leader_epoch);
            self.bytes_since_snapshot += header.size as i64;
            let (offsets, epoch, crc) = (header.base_offset..header.next_offset(), header.leader_epoch, header.crc);
            observations.push(Observation::MetadataApplied { offsets, epoch, crc });
            Ok(())
        })?;
        observations.into_iter().for_each(|observation| ctx.observe(observation));
        // A scan passes over a gap at the log's end. A partition may have one, but committed metadata may not.
        if self.applied < self.log.high_watermark() {
            return Err(Error::Corrupt("committed records are missing from the log"));
        }
        Ok(())
    }

    pub(super) fn maybe_snapshot(&mut self, ctx: &mut Context, settings: &BrokerSettings) -> Result<()> {
        let interval = settings.metadata_snapshot_interval_ms;
        let by_size = self.bytes_since_snapshot >= settings.metadata_snapshot_bytes;
        if !(by_size
            || (self.bytes_since_snapshot > 0 && interval > 0 && ctx.due_on(self.snapshot_at.saturating_add(interval))))
        {
            return Ok(());
        }
        let id = SnapshotId { end_offset: self.applied, epoch: self.applied_epoch };
        ctx.disk.replace(&id.path(), &snapshot_bytes(&self.image, id, ctx.now.calendar))?;
        self.snapshots.push(id);
        (self.bytes_since_snapshot, self.snapshot_at) = (0, ctx.now.calendar);
        ctx.emit(Event::SnapshotTaken { end_offset: id.end_offset });
        self.apply_retention(ctx, settings)
    }

    /// Drops the oldest snapshot, and the log up to the next one, while a limit is exceeded.
    fn apply_retention(&mut self, ctx: &mut Context, settings: &BrokerSettings) -> Result<()> {
        while let [oldest, next, ..] = self.snapshots[..] {
            let size = self.log.size() + self.snapshots.iter().filter_map(|id| ctx.disk.size(&id.path())).sum::<u64>();
            let header = logarium_log::BatchHeader::read(&ctx.disk.read(&oldest.path(), 0, 64));
            let age = header.map_or(i64::MAX, |header| ctx.now.calendar.saturating_sub(header.max_timestamp));
            let over = |value: i64, limit: i64| limit >= 0 && value > limit;
            if !over(size as i64, settings.metadata_retention_bytes) && !over(age, settings.metadata_retention_ms) {
                break;
            }
            self.log.advance_start_offset(ctx.disk, next.end_offset)?;
            self.log.apply_retention(ctx.disk, ctx.now.calendar)?;
            self.log.remove_deleted_files(ctx.disk, ctx.now.calendar);
            self.delete_oldest_snapshots(ctx.disk, 1);
        }
        self.report(ctx);
        Ok(())
    }

    fn delete_oldest_snapshots(&mut self, disk: &mut dyn Disk, count: usize) {
        self.snapshots.drain(..count).for_each(|id| disk.delete(&id.path()));
    }

    /// Replaces everything with the leader's snapshot.
    pub(super) fn install_snapshot(&mut self, ctx: &mut Context, id: SnapshotId, bytes: &[u8]) -> Result<()> {
        ctx.disk.replace(&id.path(), bytes)?;
        self.snapshots.retain(|old| *old != id);
        self.delete_oldest_snapshots(ctx.disk, self.snapshots.len());
        self.snapshots.push(id);
        self.log.restart_at(ctx.disk, id.end_offset)?;
        self.log.take_events();
        self.bytes_since_snapshot = 0;
        ctx.emit(Event::SnapshotInstalled { end_offset: id.end_offset });
        self.load_latest_snapshot(ctx)
    }
}

fn replay(image: &mut Image, batch: Batch) -> Result<()> {
    if batch.header.is_control() {
        return Ok(());
    }
    batch.each_record(|record| {
        let record = MetadataRecord::decode(record.value.unwrap_or_default())?;
        image.apply(record).ok_or(Error::Corrupt("a metadata record contradicts the ones before it"))
    })
}

fn snapshot_bytes(image: &Image, id: SnapshotId, now: i64) -> Vec<u8> {
    let header = control_batch(SNAPSHOT_HEADER, &Encoder::flexible().i16(0).i64(now).tags(&[]).finish(), now);
    let footer = control_batch(SNAPSHOT_FOOTER, &Encoder::flexible().i16(0).tags(&[]).finish(), now);
    let (mut bytes, mut offset) = (Vec::new(), 0);
    for batch in [header, data_batch(&image.to_records(), now), footer] {
        bytes.extend(batch.build_at(offset, id.epoch, ProducerStamp::NONE));
        offset += i64::from(batch.count());
    }
    bytes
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
