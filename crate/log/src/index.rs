//! A segment's two sparse indexes. Kafka's counterparts are `OffsetIndex` and `TimeIndex`.
//!
//! Both are sorted files of fixed-size entries, searched in place. `.index` leads from an offset to a position in the
//! `.log`; `.timeindex` leads from a timestamp to an offset. Offsets are stored relative to the segment's base.

use std::marker::PhantomData;
use std::rc::Rc;

use bytes::{Buf, BufMut};

use crate::{Disk, Result};

pub trait Entry: Copy {
    const SIZE: usize;
    /// `bytes` holds at least `SIZE`.
    fn read(bytes: &[u8]) -> Self;
    fn write(self, out: &mut Vec<u8>);
}

/// The *last* offset of a batch, and where that batch *starts*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OffsetEntry {
    pub relative_offset: u32,
    pub position: u32,
}

/// The greatest timestamp so far, and the last offset of the batch that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeEntry {
    pub timestamp: i64,
    pub relative_offset: u32,
}

impl Entry for OffsetEntry {
    const SIZE: usize = 8;

    fn read(mut bytes: &[u8]) -> Self {
        Self { relative_offset: bytes.get_u32(), position: bytes.get_u32() }
    }

    fn write(self, out: &mut Vec<u8>) {
        out.put_u32(self.relative_offset);
        out.put_u32(self.position);
    }
}

impl Entry for TimeEntry {
    const SIZE: usize = 12;

    fn read(mut bytes: &[u8]) -> Self {
        Self { timestamp: bytes.get_i64(), relative_offset: bytes.get_u32() }
    }

    fn write(self, out: &mut Vec<u8>) {
        out.put_i64(self.timestamp);
        out.put_u32(self.relative_offset);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Index<E> {
    pub path: Rc<str>,
    pub entries: u64,
    kind: PhantomData<E>,
}

impl<E: Entry> Index<E> {
    pub fn open(disk: &dyn Disk, path: &str) -> Self {
        Self { path: path.into(), entries: disk.size(path).unwrap_or(0) / E::SIZE as u64, kind: PhantomData }
    }

    /// Creates the file if it is missing, and drops a partial entry from its end.
    pub fn trim(&mut self, disk: &mut dyn Disk) -> Result<()> {
        let whole_entries = self.entries * E::SIZE as u64;
        match disk.size(&self.path) {
            None => return self.reset(disk),
            Some(size) if size > whole_entries => disk.truncate(&self.path, whole_entries),
            Some(size) => self.entries = size / E::SIZE as u64,
        }
        Ok(())
    }

    /// How many more entries fit in an index of `max_bytes`.
    pub fn room(&self, max_bytes: u64) -> u64 {
        (max_bytes / E::SIZE as u64).saturating_sub(self.entries)
    }

    /// Reads entries by their slot. Those that the file has lost read as zeros.
    fn reader<'d>(&self, disk: &'d dyn Disk) -> impl Fn(u64) -> E + use<'d, E> {
        let file = disk.file(&self.path);
        move |slot| E::read(&file.map_or([0; TimeEntry::SIZE], |file| file.array(slot * E::SIZE as u64)))
    }

    pub fn last(&self, disk: &dyn Disk) -> Option<E> {
        self.entries.checked_sub(1).map(self.reader(disk))
    }

    /// A binary search for how many entries at the start pass a test.
    fn count_while(&self, passes: impl Fn(u64) -> bool) -> u64 {
        let mut low = 0;
        let mut high = self.entries;
        while low < high {
            let middle = low.midpoint(high);
            if passes(middle) { low = middle + 1 } else { high = middle }
        }
        low
    }

    pub fn last_where(&self, disk: &dyn Disk, passes: impl Fn(E) -> bool) -> Option<E> {
        let entry = self.reader(disk);
        // Most readers are at the end of the log.
        let last = self.entries.checked_sub(1).filter(|last| passes(entry(*last)));
        last.or_else(|| self.count_while(|slot| passes(entry(slot))).checked_sub(1)).map(entry)
    }

    pub fn append(&mut self, disk: &mut dyn Disk, entry: E) -> Result<()> {
        let mut bytes = Vec::with_capacity(E::SIZE);
        entry.write(&mut bytes);
        disk.append(&self.path, &bytes)?;
        self.entries += 1;
        Ok(())
    }

    pub fn keep_while(&mut self, disk: &mut dyn Disk, passes: impl Fn(E) -> bool) {
        self.entries = {
            let entry = self.reader(disk);
            self.count_while(|slot| passes(entry(slot)))
        };
        disk.truncate(&self.path, self.entries * E::SIZE as u64);
    }

    pub fn reset(&mut self, disk: &mut dyn Disk) -> Result<()> {
        self.entries = 0;
        disk.replace(&self.path, &[])
    }
}
