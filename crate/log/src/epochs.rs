//! Which leader wrote which offsets. Kafka's counterpart is `LeaderEpochFileCache`.
//!
//! Only one leader writes in an epoch, so two logs that hold an offset under the same epoch agree up to that offset.
//! That is how a follower finds where its log diverges from the leader's (KIP-101).

use crate::{Disk, Result, checkpoint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EpochEntry {
    pub epoch: i32,
    pub start_offset: i64,
}

/// Both epochs and offsets rise strictly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LeaderEpochs {
    entries: Vec<EpochEntry>,
    unsaved: bool,
}

fn path(dir: &str) -> String {
    format!("{dir}/leader-epoch-checkpoint")
}

impl LeaderEpochs {
    pub(crate) fn load(disk: &dyn Disk, dir: &str) -> Option<Self> {
        let entries = checkpoint::read(disk, &path(dir), |words| match words {
            [epoch, start] => Some(EpochEntry { epoch: epoch.parse().ok()?, start_offset: start.parse().ok()? }),
            _ => None,
        })?;
        let rising = entries.is_sorted_by(|a, b| a.epoch < b.epoch && a.start_offset < b.start_offset);
        rising.then_some(Self { entries, unsaved: false })
    }

    pub(crate) fn save(&mut self, disk: &mut dyn Disk, dir: &str) -> Result<()> {
        if !std::mem::take(&mut self.unsaved) {
            return Ok(());
        }
        let lines: Vec<_> = self.entries.iter().map(|e| format!("{} {}", e.epoch, e.start_offset)).collect();
        checkpoint::write(disk, &path(dir), &lines)
    }

    pub fn entries(&self) -> &[EpochEntry] {
        &self.entries
    }

    pub fn latest(&self) -> Option<i32> {
        self.entries.last().map(|entry| entry.epoch)
    }

    pub fn epoch_at(&self, offset: i64) -> Option<i32> {
        self.entries.iter().rfind(|entry| entry.start_offset <= offset).map(|entry| entry.epoch)
    }

    /// The greatest epoch not above `epoch`, and the offset after its last record. Naming the epoch lets a follower
    /// see that the leader never had the epoch that was asked about (KIP-279).
    pub(crate) fn end_of(&self, epoch: i32, log_end: i64) -> Option<(i32, i64)> {
        if self.latest()? == epoch {
            return Some((epoch, log_end));
        }
        let higher = self.entries.iter().find(|entry| entry.epoch > epoch)?;
        let floor = self.entries.iter().rfind(|entry| entry.epoch <= epoch);
        Some((floor.map_or(epoch, |entry| entry.epoch), higher.start_offset))
    }

    pub(crate) fn assign(&mut self, epoch: i32, start_offset: i64) {
        let is_current =
            self.entries.last().is_some_and(|last| last.epoch == epoch && last.start_offset <= start_offset);
        if epoch < 0 || is_current {
            return;
        }
        // Entries must rise strictly. This drops, for example, an epoch whose leader wrote nothing.
        self.entries.retain(|entry| entry.epoch < epoch && entry.start_offset < start_offset);
        self.entries.push(EpochEntry { epoch, start_offset });
        self.unsaved = true;
    }

    pub(crate) fn truncate_from_end(&mut self, end_offset: i64) {
        let kept = self.entries.partition_point(|entry| entry.start_offset < end_offset);
        self.unsaved |= kept < self.entries.len();
        self.entries.truncate(kept);
    }

    pub(crate) fn truncate_from_start(&mut self, start_offset: i64) {
        let passed = self.entries.partition_point(|entry| entry.start_offset <= start_offset);
        if passed > 0 {
            self.unsaved |= self.entries[0].start_offset != start_offset;
            self.entries.drain(..passed - 1);
            self.entries[0].start_offset = start_offset;
        }
    }
}
