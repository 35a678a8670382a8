//! A disk in memory that knows written from synced, so that it can lose power.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::{Chunks, Disk, Usage};
use crate::{Error, Result};

/// Linux writes a dirty page back about this long after it was written (`vm.dirty_expire_centisecs`).
const WRITEBACK_MS: i64 = 30_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct File {
    pub bytes: Chunks,
    /// The oldest write that is only in the page cache. Every later one is too.
    dirty: Option<DirtyWrite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct DirtyWrite {
    position: u64,
    length: u64,
    at: i64,
}

impl File {
    fn dirty_at(&self, now: i64) -> Option<DirtyWrite> {
        self.dirty.filter(|write| now - write.at < WRITEBACK_MS && write.position < self.bytes.size())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemoryDisk {
    files: BTreeMap<String, File>,
    usage: Usage,
    taken: u64,
    now: i64,
    writes: u64,
    syncs: u64,
    pub capacity: Option<u64>,
}

impl MemoryDisk {
    /// Writeback needs the time. It is worked out when it matters, so it needs no timer.
    pub fn set_time(&mut self, now: i64) {
        self.now = now;
    }

    pub fn used(&self) -> u64 {
        self.usage.total
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// How many bytes it has held and holds no longer.
    pub fn freed(&self) -> u64 {
        self.taken.saturating_sub(self.used())
    }

    /// Counts the calls that changed a file.
    pub fn writes(&self) -> u64 {
        self.writes
    }

    /// Counts the calls that had to wait for the device.
    pub fn syncs(&self) -> u64 {
        self.syncs
    }

    pub fn files(&self) -> &BTreeMap<String, File> {
        &self.files
    }

    /// How much of a file would survive a loss of power at `now`.
    pub fn synced_size(&self, path: &str, now: i64) -> u64 {
        self.files.get(path).map_or(0, |file| file.dirty_at(now).map_or(file.bytes.size(), |write| write.position))
    }

    /// Puts back a saved file, of which `synced` bytes had left the page cache.
    pub fn restore(&mut self, path: &str, bytes: Chunks, synced: u64) {
        self.delete(path);
        self.usage.add(path, bytes.size());
        self.taken += bytes.size();
        let dirty = (synced < bytes.size()).then_some(DirtyWrite { position: synced, length: 1, at: self.now });
        self.files.insert(path.into(), File { bytes, dirty });
    }

    /// Drops the page cache, and returns how many bytes went. Of each file's oldest unsynced write, `torn(length)`
    /// bytes had reached the disk.
    pub fn lose_power(&mut self, mut torn: impl FnMut(u64) -> u64) -> u64 {
        let before = self.used();
        for (path, file) in &mut self.files {
            if let Some(write) = file.dirty_at(self.now) {
                let size = file.bytes.size();
                file.bytes.truncate(write.position + torn(write.length));
                self.usage.subtract(path, size - file.bytes.size());
            }
            file.dirty = None;
        }
        before - self.used()
    }

    /// For damaging a file.
    pub fn byte_mut(&mut self, path: &str, position: u64) -> Option<&mut u8> {
        self.files.get_mut(path)?.bytes.byte_mut(position)
    }

    fn reserve(&mut self, path: &str, length: usize) -> Result<()> {
        if length > 0 && self.capacity.is_some_and(|capacity| self.used() + length as u64 > capacity) {
            return Err(Error::DiskFull);
        }
        self.usage.add(path, length as u64);
        self.taken += length as u64;
        self.writes += 1;
        Ok(())
    }

    /// The new file's bytes are counted already. Those of any file that it replaces are free again.
    fn put(&mut self, path: &str, file: File) {
        if let Some(replaced) = self.files.insert(path.into(), file) {
            self.usage.subtract(path, replaced.bytes.size());
        }
    }
}

impl Disk for MemoryDisk {
    fn file(&self, path: &str) -> Option<&Chunks> {
        self.files.get(path).map(|file| &file.bytes)
    }

    fn list(&self, prefix: &str) -> Vec<String> {
        let from = self.files.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map(|(path, _)| path).take_while(|path| path.starts_with(prefix)).cloned().collect()
    }

    fn append(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.reserve(path, bytes.len())?;
        let file = match self.files.get_mut(path) {
            Some(file) => file,
            None => self.files.entry(path.into()).or_default(),
        };
        let write = DirtyWrite { position: file.bytes.size(), length: bytes.len() as u64, at: self.now };
        file.dirty = file.dirty_at(self.now).or(Some(write));
        file.bytes.append(bytes);
        Ok(())
    }

    fn replace(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.reserve(path, bytes.len())?;
        let mut file = File::default();
        file.bytes.append(bytes);
        self.put(path, file);
        Ok(())
    }

    fn truncate(&mut self, path: &str, size: u64) {
        if let Some(file) = self.files.get_mut(path).filter(|file| size < file.bytes.size()) {
            self.usage.subtract(path, file.bytes.size() - size);
            self.writes += 1;
            file.bytes.truncate(size);
        }
    }

    fn sync(&mut self, path: &str) {
        if self.files.get_mut(path).and_then(|file| file.dirty.take()).is_some() {
            self.writes += 1;
            self.syncs += 1;
        }
    }

    fn rename(&mut self, from: &str, to: &str) {
        if let Some(file) = self.files.remove(from) {
            self.writes += 1;
            self.usage.subtract(from, file.bytes.size());
            self.usage.add(to, file.bytes.size());
            self.put(to, file);
        }
    }

    fn delete(&mut self, path: &str) {
        if let Some(file) = self.files.remove(path) {
            self.writes += 1;
            self.usage.subtract(path, file.bytes.size());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn power_loss_keeps_what_was_synced_or_written_back() {
        let mut disk = MemoryDisk::default();
        disk.append("old", b"written back").unwrap();
        disk.set_time(WRITEBACK_MS);
        disk.append("old", b" and not").unwrap();
        disk.append("new", b"synced").unwrap();
        disk.sync("new");
        disk.append("new", b" torn").unwrap();
        disk.append("new", b" lost").unwrap();
        assert_eq!(disk.lose_power(|length| length / 2), 12);
        assert_eq!(disk.read_all("old"), b"written back and");
        assert_eq!(disk.read_all("new"), b"synced t");
        assert_eq!(disk.used(), 24);
    }

    #[test]
    fn a_clone_keeps_its_bytes() {
        let bytes: Vec<u8> = (0..200_000u32).map(|n| n as u8).collect();
        let mut disk = MemoryDisk::default();
        disk.append("f", &bytes).unwrap();
        let clone = disk.clone();
        disk.truncate("f", 65_536);
        disk.append("f", b"x").unwrap();
        assert_eq!(clone.read("f", 65_000, 70_000), bytes[65_000..135_000]);
        assert_eq!(disk.read("f", 65_535, 9), [255, b'x']);
    }

    #[test]
    fn a_full_disk_refuses_the_whole_write() {
        let mut disk = MemoryDisk { capacity: Some(4), ..MemoryDisk::default() };
        disk.append("f", b"abc").unwrap();
        assert_eq!(disk.append("f", b"de"), Err(Error::DiskFull));
        assert_eq!(disk.read_all("f"), b"abc");
    }
}
