//! Snapshots of the metadata image (KIP-630): taking, loading, installing and deleting them.

use logarium_log::{Batch, Disk, Error, ProducerStamp, Result};

use super::Store;
use super::store::{DIR, control_batch, data_batch, replay};
use crate::metadata::Image;
use crate::schema::Encoder;
use crate::settings::BrokerSettings;
use crate::{Context, Event};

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

    pub(super) fn from_path(path: &str) -> Option<Self> {
        let (offset, epoch) = path[DIR.len() + 1..].strip_suffix(".checkpoint")?.split_once('-')?;
        Some(Self { end_offset: offset.parse().ok()?, epoch: epoch.parse().ok()? })
    }
}

impl Store {
    /// The snapshot that the log continues from, unless it starts at 0.
    pub(super) fn base_snapshot(&self) -> Option<SnapshotId> {
        self.snapshots.iter().copied().find(|id| id.end_offset == self.log.start_offset())
    }

    pub(super) fn load_latest_snapshot(&mut self, ctx: &mut Context) -> Result<()> {
        let Some(id) = self.snapshots.last().copied() else { return Ok(()) };
        let mut image = Image::default();
        let mut has_footer = false;
        for batch in Batch::all(&ctx.disk.read_all(&id.path())) {
            let batch = batch?.verified()?;
            replay(&mut image, batch)?;
            has_footer = batch.header.is_control() && batch.header.base_offset > 0;
        }
        if !has_footer {
            return Err(Error::Corrupt("the metadata snapshot has no footer"));
        }
        // The log must continue from the snapshot with no gap. A shorter log holds nothing that the snapshot lacks.
        if self.log.end_offset() < id.end_offset {
            self.log.restart_at(ctx.disk, id.end_offset)?;
            self.delete_oldest_snapshots(ctx.disk, self.snapshots.len() - 1);
        }
        self.log.set_high_watermark(id.end_offset);
        self.image = image.into();
        self.applied = id.end_offset;
        self.applied_epoch = id.epoch;
        Ok(())
    }

    /// A snapshot bounds the replay at start, and lets the log before it be deleted. Each node takes its own, of
    /// committed records only, so no truncation can ever reach into a snapshot.
    pub(super) fn maybe_snapshot(&mut self, ctx: &mut Context, settings: &BrokerSettings) -> Result<()> {
        let interval = settings.metadata_snapshot_interval_ms;
        let due_by_size = self.bytes_since_snapshot >= settings.metadata_snapshot_bytes;
        let timer_runs = self.bytes_since_snapshot > 0 && interval > 0;
        let is_due = due_by_size || (timer_runs && ctx.due_on(self.snapshot_at.saturating_add(interval)));
        if !is_due {
            return Ok(());
        }
        let id = SnapshotId { end_offset: self.applied, epoch: self.applied_epoch };
        ctx.disk.replace(&id.path(), &snapshot_bytes(&self.image, id, ctx.now.calendar))?;
        self.snapshots.push(id);
        self.bytes_since_snapshot = 0;
        self.snapshot_at = ctx.now.calendar;
        ctx.emit(Event::SnapshotTaken { end_offset: id.end_offset });
        self.apply_retention(ctx, settings)
    }

    /// Drops the oldest snapshot, and the log up to the next snapshot, while a limit is exceeded. The latest snapshot
    /// always stays, since nothing else stands for the deleted records.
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

    /// Replaces the log and all snapshots with the leader's snapshot. The old log may have diverged, so none is kept.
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

fn snapshot_bytes(image: &Image, id: SnapshotId, now: i64) -> Vec<u8> {
    let header = control_batch(SNAPSHOT_HEADER, &Encoder::flexible().i16(0).i64(now).tags(&[]).finish(), now);
    let footer = control_batch(SNAPSHOT_FOOTER, &Encoder::flexible().i16(0).tags(&[]).finish(), now);
    let mut bytes = Vec::new();
    let mut offset = 0;
    for batch in [header, data_batch(&image.to_records(), now), footer] {
        bytes.extend(batch.build_at(offset, id.epoch, ProducerStamp::NONE));
        offset += i64::from(batch.count());
    }
    bytes
}
