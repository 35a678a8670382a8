//! A file, a page at a time, with its bytes named.

use logarium_log::annotate::{self, Field};
use logarium_log::batch::HEADER_SIZE;
use logarium_log::{BatchHeader, Disk};
use serde::Deserialize;

use super::views;
use crate::world::World;

/// A multiple of both sizes of index entry. A page of a log holds whole batches, so it may be longer.
const PAGE_BYTES: u64 = 1536;

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum Place {
    Position(u64),
    Offset(i64),
}

pub struct Page {
    pub from: u64,
    pub bytes: Vec<u8>,
    /// Empty for a kind of file that is not decoded.
    pub fields: Vec<Field>,
    /// Where the place that was asked for is.
    pub position: u64,
}

views! {
    pub struct FileView {
        pub size: u64,
        /// How much of it would survive a loss of power.
        pub synced: u64,
        pub from: u64,
        pub position: u64,
        pub bytes: Vec<u8>,
        pub fields: Vec<FieldView>,
        /// The other files in its folder.
        pub neighbours: Vec<String>,
    }

    pub struct FieldView {
        pub name: &'static str,
        pub value: String,
        pub meaning: &'static str,
        pub from: u64,
        pub to: u64,
        pub is_damaged: bool,
        pub children: Vec<FieldView>,
    }
}

impl From<Field> for FieldView {
    fn from(Field { name, value, meaning, range, damaged, children }: Field) -> Self {
        Self {
            name,
            value,
            meaning,
            from: range.start,
            to: range.end,
            is_damaged: damaged,
            children: children.into_iter().map(Self::from).collect(),
        }
    }
}

impl Page {
    pub fn read(disk: &dyn Disk, path: &str, place: Place) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".deleted");
        let (stem, extension) = name.split_once('.').unwrap_or_default();
        if matches!(extension, "log" | "checkpoint") {
            return Self::of_batches(disk, path, place);
        }
        let position = if let Place::Position(position) = place { position } else { 0 };
        let (from, base) = (position - position % PAGE_BYTES, stem.parse().unwrap_or(0));
        let bytes = disk.read(path, from, PAGE_BYTES);
        let fields = match extension {
            "index" => annotate::offset_index(&bytes, from, base),
            "timeindex" => annotate::time_index(&bytes, from, base),
            _ => Vec::new(),
        };
        Self { from, bytes, fields, position }
    }

    /// Walks the batch headers, and trusts no index: the file may be damaged.
    fn of_batches(disk: &dyn Disk, path: &str, place: Place) -> Self {
        let size = disk.size(path).unwrap_or(0);
        let (mut from, mut end, mut found) = (0, 0, None);
        while end < size && (found.is_none() || end - from < PAGE_BYTES) {
            if end - from >= PAGE_BYTES {
                from = end;
            }
            let header = BatchHeader::read(&disk.read(path, end, HEADER_SIZE as u64))
                .ok()
                .filter(|header| end + header.size as u64 <= size);
            let next = header.map_or(size.min(end + PAGE_BYTES), |header| end + header.size as u64);
            let is_here = match place {
                Place::Position(position) => position < next,
                Place::Offset(offset) => header.is_none_or(|header| offset <= header.last_offset()),
            };
            (found, end) = (found.or(is_here.then_some(end)), next);
        }
        let bytes = disk.read(path, from, end - from);
        let fields = annotate::log_file(&bytes, from);
        let position = match place {
            Place::Position(position) => position,
            Place::Offset(offset) => {
                let wanted = format!("offset {offset},");
                let mut records = fields.iter().flat_map(|batch| &batch.children);
                records
                    .find(|field| field.value.starts_with(&wanted))
                    .map_or(found.unwrap_or(from), |record| record.range.start)
            }
        };
        Self { from, bytes, fields, position }
    }
}

/// `None` if the node has no such file.
pub fn file(world: &World, node: &str, path: &str, place: Place) -> Option<FileView> {
    let disk = &world.processes[world.pid_named(node)?].disk;
    let (size, Page { from, bytes, fields, position }) = (disk.size(path)?, Page::read(disk, path, place));
    Some(FileView {
        size,
        synced: disk.synced_size(path, world.now.calendar),
        from,
        position,
        bytes,
        fields: fields.into_iter().map(FieldView::from).collect(),
        neighbours: disk.list(&path[..path.find('/').map_or(0, |slash| slash + 1)]),
    })
}
