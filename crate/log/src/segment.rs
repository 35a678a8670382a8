//! One stretch of a log: a `.log` file of batches and its indexes, named for the first offset.
//! Kafka's counterpart is `LogSegment`.

use std::rc::Rc;

use crate::batch::{HEADER_SIZE, PREFIX_SIZE};
use crate::disk::Chunks;
use crate::index::{Entry, Index, OffsetEntry, TimeEntry};
use crate::txn_index::TxnIndex;
use crate::{Batch, BatchHeader, ClockLag, Disk, Error, LogConfig, Result};

/// In a batch, the length follows the base offset.
const LENGTH_FIELD_AT: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RollReason {
    Size {
        size: u64,
        incoming: u64,
        limit: u64,
    },
    Age {
        age_ms: i64,
        limit_ms: i64,
        setting: &'static str,
    },
    IndexFull {
        limit: u64,
    },
    OffsetOverflow,
    /// Retention is about to delete the active segment, and a log must always have an active segment.
    AllExpired,
}

/// What decides whether an append needs a new segment. Kafka's counterpart is `RollParams`.
#[derive(Clone, Copy, Debug)]
pub struct PlannedAppend {
    pub bytes: u64,
    pub max_timestamp: i64,
    pub last_offset: i64,
    pub now: i64,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub base_offset: i64,
    pub next_offset: i64,
    pub size: u64,
    /// The greatest record timestamp, or -1.
    pub max_timestamp: i64,
    /// The greatest timestamp of the first batch, from which `segment.ms` counts.
    pub first_timestamp: Option<i64>,
    /// Zero, unless real clients have written to the segment after a `step`.
    pub clock_lag: ClockLag,
    pub path: Rc<str>,
    /// Stands for the file's mtime. It is kept in memory only, so it starts again when the log is opened.
    pub(crate) modified_at: i64,
    /// `segment.ms` counts from here if the first batch has no timestamp.
    pub(crate) opened_at: i64,
    offset_of_max_timestamp: i64,
    /// Kept in memory only, so a rebuilt index may differ from the one that it replaces.
    bytes_since_index_entry: u64,
    offset_index: Index<OffsetEntry>,
    time_index: Index<TimeEntry>,
}

pub(crate) fn file_path(dir: &str, offset: i64, extension: &str) -> String {
    format!("{dir}/{offset:020}.{extension}")
}

/// The offsets that name a folder's files of one kind, in order.
pub(crate) fn file_offsets(disk: &dyn Disk, dir: &str, extension: &str) -> Vec<i64> {
    let offset = |path: &String| {
        let (name, found) = path[dir.len() + 1..].split_once('.')?;
        name.parse().ok().filter(|_| found == extension && name.len() == 20)
    };
    disk.list(&format!("{dir}/")).iter().filter_map(offset).collect()
}

impl Segment {
    /// Reads no batch: `load` or `recover` comes next.
    pub(crate) fn open(disk: &dyn Disk, dir: &str, base_offset: i64, suffix: &str) -> Self {
        let named = |extension| file_path(dir, base_offset, extension) + suffix;
        let path = named("log");
        Self {
            base_offset,
            next_offset: base_offset,
            size: disk.size(&path).unwrap_or(0),
            max_timestamp: -1,
            first_timestamp: None,
            clock_lag: ClockLag::default(),
            path: path.into(),
            modified_at: 0,
            opened_at: 0,
            offset_of_max_timestamp: base_offset,
            bytes_since_index_entry: 0,
            offset_index: Index::open(disk, &named("index")),
            time_index: Index::open(disk, &named("timeindex")),
        }
    }

    /// `suffix` follows each file's extension while the segment is not part of the log yet.
    pub(crate) fn create(disk: &mut dyn Disk, dir: &str, base_offset: i64, suffix: &str) -> Result<Self> {
        for extension in ["log", "index", "timeindex"] {
            disk.replace(&(file_path(dir, base_offset, extension) + suffix), &[])?;
        }
        Ok(Self::open(disk, dir, base_offset, suffix))
    }

    /// From when retention counts the segment's age. The file's mtime stands in if no record has a timestamp.
    pub fn aged_from(&self) -> i64 {
        if self.max_timestamp < 0 { self.modified_at } else { self.newest_time() }
    }

    /// Its greatest timestamp on the broker's calendar, or -1.
    pub fn newest_time(&self) -> i64 {
        if self.max_timestamp < 0 { -1 } else { self.max_timestamp.saturating_add(self.clock_lag.newest_ms) }
    }

    /// Its first timestamp on the broker's calendar.
    pub fn first_time(&self) -> Option<i64> {
        self.first_timestamp.map(|first| if first < 0 { first } else { first.saturating_add(self.clock_lag.first_ms) })
    }

    pub(crate) fn offset_index_bytes(&self) -> u64 {
        self.offset_index.entries * OffsetEntry::SIZE as u64
    }

    pub(crate) fn time_index_bytes(&self) -> u64 {
        self.time_index.entries * TimeEntry::SIZE as u64
    }

    pub(crate) fn files(&self) -> [&str; 3] {
        [&self.path, &self.offset_index.path, &self.time_index.path]
    }

    /// Most segments have no such file, so its name is worked out only when it is wanted.
    pub(crate) fn txn_index(&self) -> TxnIndex {
        let (stem, suffix) = self.path.rsplit_once(".log").unwrap_or_default();
        TxnIndex { path: [stem, ".txnindex", suffix].concat() }
    }

    pub(crate) fn delete_files(&self, disk: &mut dyn Disk) {
        self.files().into_iter().for_each(|path| disk.delete(path));
        disk.delete(&self.txn_index().path);
    }

    /// Why an append would have to go to a new segment. This is asked only just before an append: there is no timer,
    /// so an idle segment stays active however old it gets.
    pub fn roll_reason(&self, config: &LogConfig, append: PlannedAppend) -> Option<RollReason> {
        let PlannedAppend { bytes, max_timestamp, last_offset, now } = append;
        let first = self.first_time()?;
        let age_ms = if first < 0 { now - self.opened_at } else { max_timestamp.saturating_sub(first) };
        let index_bytes = config.segment_index_bytes;
        let size = self.size * config.scale;
        let incoming = bytes * config.scale;
        if size + incoming > config.segment_bytes {
            Some(RollReason::Size { size, incoming, limit: config.segment_bytes })
        } else if age_ms > config.roll_after_ms() {
            let setting =
                if config.roll_after_ms() < config.segment_ms { "max.compaction.lag.ms" } else { "segment.ms" };
            Some(RollReason::Age { age_ms, limit_ms: config.roll_after_ms(), setting })
        } else if self.offset_index.room(index_bytes) == 0 || self.time_index.room(index_bytes) <= 1 {
            // The time index keeps one slot for the entry that closes it.
            Some(RollReason::IndexFull { limit: index_bytes })
        } else {
            (!self.can_hold(last_offset)).then_some(RollReason::OffsetOverflow)
        }
    }

    /// An index stores an offset in four bytes, relative to the base offset.
    pub(crate) fn can_hold(&self, offset: i64) -> bool {
        i32::try_from(offset - self.base_offset).is_ok()
    }

    fn relative(&self, offset: i64) -> u32 {
        (offset - self.base_offset).clamp(0, u32::MAX.into()) as u32
    }

    pub(crate) fn append(&mut self, disk: &mut dyn Disk, config: &LogConfig, batch: Batch) -> Result<()> {
        // If the file was shortened from outside, the broker still writes at its own position, which leaves a hole.
        let hole = self.size.saturating_sub(disk.size(&self.path).unwrap_or(0));
        if hole > 0 {
            disk.append(&self.path, &vec![0; hole as usize])?;
        }
        disk.append(&self.path, batch.bytes)?;
        self.index_next_batch(disk, config, &batch.header)
    }

    /// Accounts for the batch that starts at `self.size`, and indexes that batch if an entry is due.
    fn index_next_batch(&mut self, disk: &mut dyn Disk, config: &LogConfig, header: &BatchHeader) -> Result<()> {
        let position = self.size as u32;
        self.size += header.size as u64;
        self.update_offsets_and_timestamps(header);
        // The bytes *before* this batch decide, so a segment's first batch is never indexed.
        if self.bytes_since_index_entry > config.index_interval_bytes {
            let relative_offset = self.relative(header.last_offset());
            self.offset_index.append(disk, OffsetEntry { relative_offset, position })?;
            self.index_max_timestamp(disk)?;
            self.bytes_since_index_entry = 0;
        }
        self.bytes_since_index_entry += header.size as u64;
        Ok(())
    }

    fn update_offsets_and_timestamps(&mut self, header: &BatchHeader) {
        self.next_offset = header.next_offset();
        self.first_timestamp.get_or_insert(header.max_timestamp);
        if header.max_timestamp > self.max_timestamp {
            self.max_timestamp = header.max_timestamp;
            self.offset_of_max_timestamp = header.last_offset();
        }
    }

    /// Also called when the segment closes, so that the last entry gives its greatest timestamp.
    pub(crate) fn index_max_timestamp(&mut self, disk: &mut dyn Disk) -> Result<()> {
        if self.max_timestamp <= self.time_index.last(disk).map_or(-1, |entry| entry.timestamp) {
            return Ok(());
        }
        let relative_offset = self.relative(self.offset_of_max_timestamp);
        self.time_index.append(disk, TimeEntry { timestamp: self.max_timestamp, relative_offset })
    }

    pub(crate) fn sync(&self, disk: &mut dyn Disk) {
        self.files().into_iter().for_each(|path| disk.sync(path));
        disk.sync(&self.txn_index().path);
    }

    /// Each batch's position and header from `position` on, ending after the first error.
    pub fn headers(&self, disk: &dyn Disk, mut position: u64) -> impl Iterator<Item = Result<(u64, BatchHeader)>> {
        let file = disk.file(&self.path);
        std::iter::from_fn(move || {
            let start = std::mem::replace(&mut position, u64::MAX);
            (start < self.size).then(|| {
                let header = Self::header_at(file, start, self.size)?;
                position = start + header.size as u64;
                Ok((start, header))
            })
        })
    }

    fn header_at(file: Option<&Chunks>, position: u64, file_size: u64) -> Result<BatchHeader> {
        const TORN: Error = Error::Corrupt("the file ends in the middle of a batch");
        let file = file.filter(|file| position + HEADER_SIZE as u64 <= file.size()).ok_or(TORN)?;
        let header = BatchHeader::read(&file.array::<HEADER_SIZE>(position))?;
        if position + header.size as u64 > file_size.min(file.size()) { Err(TORN) } else { Ok(header) }
    }

    /// Where to start scanning for an offset: at the greatest index entry that is not above it.
    pub fn indexed_position(&self, disk: &dyn Disk, offset: i64) -> u64 {
        let target = self.relative(offset);
        self.offset_index.last_where(disk, |entry| entry.relative_offset <= target).map_or(0, |e| e.position.into())
    }

    /// The first batch whose last offset reaches `offset`.
    pub fn find_offset(&self, disk: &dyn Disk, offset: i64) -> Result<Option<(u64, BatchHeader)>> {
        self.headers(disk, self.indexed_position(disk, offset))
            .find(|found| !matches!(found, Ok((_, header)) if header.last_offset() < offset))
            .transpose()
    }

    /// The offset and timestamp of the first record at or after both `timestamp` and `from_offset`.
    pub(crate) fn find_time(&self, disk: &dyn Disk, timestamp: i64, from_offset: i64) -> Result<Option<(i64, i64)>> {
        let entry = self.time_index.last_where(disk, |entry| entry.timestamp <= timestamp);
        let indexed = self.base_offset + entry.map_or(0, |entry| i64::from(entry.relative_offset));
        for found in self.headers(disk, self.indexed_position(disk, indexed.max(from_offset))) {
            let (position, header) = found?;
            if header.max_timestamp < timestamp {
                continue;
            }
            let bytes = disk.read(&self.path, position, header.size as u64);
            let mut first = None;
            Batch { header, bytes: &bytes }.verified()?.each_record(|record| {
                if record.timestamp >= timestamp && record.offset >= from_offset {
                    first.get_or_insert((record.offset, record.timestamp));
                }
                Ok(())
            })?;
            if first.is_some() {
                return Ok(first);
            }
        }
        Ok(None)
    }

    /// Of the files beside a segment, Kafka misses only this one (`LogSegment.sanityCheck`).
    pub(crate) fn has_offset_index(&self, disk: &dyn Disk) -> bool {
        disk.size(&self.offset_index.path).is_some()
    }

    pub(crate) fn trim_indexes(&mut self, disk: &mut dyn Disk) -> Result<()> {
        self.offset_index.trim(disk)?;
        self.time_index.trim(disk)
    }

    /// Learns the segment's extent from its indexes and its last few batches. No checksum is tested, and nothing is
    /// written. After an error, the extent is that of the batches that could be read.
    pub(crate) fn load(&mut self, disk: &dyn Disk) -> Result<()> {
        let last = self.time_index.last(disk).unwrap_or(TimeEntry { timestamp: -1, relative_offset: 0 });
        self.max_timestamp = last.timestamp;
        self.offset_of_max_timestamp = self.base_offset + i64::from(last.relative_offset);
        self.next_offset = self.base_offset;
        self.first_timestamp =
            Self::header_at(disk.file(&self.path), 0, self.size).ok().map(|first| first.max_timestamp);
        let mut position = self.offset_index.last(disk).map_or(0, |entry| entry.position.into());
        if position > 0 && position >= self.size {
            return Err(Error::Corrupt("the index points past the end of its segment"));
        }
        let mut outcome = Ok(());
        while position < self.size {
            match Self::header_at(disk.file(&self.path), position, self.size)
                .and_then(|header| self.check_order(&header).map(|()| header))
            {
                Ok(header) => self.update_offsets_and_timestamps(&header),
                Err(damage) => outcome = outcome.and(Err(damage)),
            }
            // Kafka walks by the length field alone, so it passes a batch whose other fields are damaged.
            let Some(next) = self.position_after(disk, position) else { break };
            position = next;
        }
        outcome
    }

    /// Where the batch after the one at `position` starts, if the length field can be believed.
    fn position_after(&self, disk: &dyn Disk, position: u64) -> Option<u64> {
        let length = i32::from_be_bytes(disk.file(&self.path)?.array(position + LENGTH_FIELD_AT));
        let size = u64::try_from(length).ok()? + PREFIX_SIZE as u64;
        (size >= HEADER_SIZE as u64).then_some(position + size)
    }

    fn check_order(&self, header: &BatchHeader) -> Result<()> {
        let fits = header.base_offset >= self.next_offset && self.can_hold(header.last_offset());
        if fits { Ok(()) } else { Err(Error::Corrupt("the batch's offsets are out of order")) }
    }

    /// Tests every batch, rebuilds both indexes, and cuts the file at the first bad batch. Returns what was wrong there.
    pub(crate) fn recover(
        &mut self,
        disk: &mut dyn Disk,
        config: &LogConfig,
        mut on_batch: impl FnMut(&BatchHeader),
    ) -> Result<Option<Error>> {
        let file_size = std::mem::take(&mut self.size);
        self.next_offset = self.base_offset;
        self.max_timestamp = -1;
        self.first_timestamp = None;
        self.offset_index.reset(disk)?;
        self.time_index.reset(disk)?;
        let mut damage = None;
        while self.size < file_size && damage.is_none() {
            match self.verify_next_batch(disk, file_size) {
                Ok(header) => {
                    self.index_next_batch(disk, config, &header)?;
                    on_batch(&header);
                }
                Err(error) => damage = Some(error),
            }
        }
        disk.truncate(&self.path, self.size);
        self.bytes_since_index_entry = 0;
        self.index_max_timestamp(disk)?;
        Ok(damage)
    }

    fn verify_next_batch(&self, disk: &dyn Disk, file_size: u64) -> Result<BatchHeader> {
        let header = Self::header_at(disk.file(&self.path), self.size, file_size)?;
        let bytes = disk.read(&self.path, self.size, header.size as u64);
        Batch::all(&bytes).try_for_each(|batch| batch?.verified().map(drop))?;
        self.check_order(&header).map(|()| header)
    }

    /// Removes the batch that holds `offset`, and all after it.
    pub(crate) fn truncate_to(&mut self, disk: &mut dyn Disk, config: &LogConfig, offset: i64) -> Result<()> {
        let start = self.indexed_position(disk, offset);
        let kept = self.headers(disk, start).map_while(Result::ok).take_while(|(_, kept)| kept.last_offset() < offset);
        self.size = kept.last().map_or(start.min(self.size), |(position, header)| position + header.size as u64);
        disk.truncate(&self.path, self.size);
        let target = self.relative(offset);
        self.offset_index.keep_while(disk, |entry| entry.relative_offset < target);
        self.time_index.keep_while(disk, |entry| entry.relative_offset < target);
        self.txn_index().truncate_to(disk, offset);
        self.bytes_since_index_entry = 0;
        self.trim_indexes(disk)?;
        if self.load(disk).is_err() {
            self.size = disk.size(&self.path).unwrap_or(0);
            self.recover(disk, config, |_| {})?;
        }
        self.next_offset = offset;
        Ok(())
    }
}
