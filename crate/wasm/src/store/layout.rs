//! How files become rows of the database, and back. This is a stored format: see docs/storage.md.

use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use js_sys::Uint8Array;
use logarium_log::disk::{Chunk, Chunks};
use logarium_sim::MAX_STORED_BYTES;
use wasm_bindgen::prelude::*;

pub type Files = BTreeMap<String, Chunks>;

/// The digits are padded, so that a file's rows come back in order.
pub fn key(path: &str, index: usize) -> String {
    format!("{path}#{index:06}")
}

/// IndexedDB is several times quicker with values of 256 KiB than with smaller ones.
const ROW_BYTES: usize = 256 << 10;
const CHUNKS_PER_ROW: usize = ROW_BYTES / Chunks::SIZE;
const _: () = assert!(CHUNKS_PER_ROW * Chunks::SIZE == ROW_BYTES);

/// An empty file has one empty row.
fn rows<C>(chunks: &[C]) -> impl Iterator<Item = &[C]> {
    chunks.chunks(CHUNKS_PER_ROW).chain(chunks.is_empty().then_some(&[][..]))
}

/// A chunk as it was when it was last written or read.
///
/// A full chunk is known by its address alone, so that the store keeps no deleted segment alive. Changing a chunk moves
/// it. A file's last chunk is kept, since small files such as checkpoints are made anew for each save.
#[derive(Clone)]
enum KnownChunk {
    Full(Weak<Vec<u8>>),
    Last(Chunk),
}

impl KnownChunk {
    fn of(chunk: &Chunk) -> Self {
        if chunk.len() == Chunks::SIZE { Self::Full(Rc::downgrade(chunk)) } else { Self::Last(chunk.clone()) }
    }

    fn is(&self, chunk: &Chunk) -> bool {
        match self {
            Self::Full(known) => known.as_ptr() == Rc::as_ptr(chunk),
            Self::Last(known) => known == chunk,
        }
    }
}

/// What the database holds of each file.
#[derive(Default)]
pub struct KnownFiles(BTreeMap<String, Vec<KnownChunk>>);

impl KnownFiles {
    pub fn of(files: &Files) -> Self {
        // Collecting into a `BTreeMap` would bring a sort of its own into the page's engine.
        let mut known = BTreeMap::new();
        for (path, file) in files {
            known.insert(path.clone(), file.chunks().iter().map(KnownChunk::of).collect());
        }
        Self(known)
    }

    /// The rows to put, and with `None` those to delete. Chunks that are still shared are not even read.
    pub fn changes<'f>(&self, files: &'f Files) -> Vec<(String, Option<&'f [Chunk]>)> {
        let mut changes = Vec::new();
        for (path, file) in files {
            let mut known_rows = self.0.get(path).into_iter().flat_map(|known| rows(known));
            for (index, row) in rows(file.chunks()).enumerate() {
                let is_unchanged = known_rows.next().is_some_and(|known| {
                    known.len() == row.len() && known.iter().zip(row).all(|(known, chunk)| known.is(chunk))
                });
                if !is_unchanged {
                    changes.push((key(path, index), Some(row)));
                }
            }
        }
        for (path, known) in &self.0 {
            let kept = files.get(path).map_or(0, |file| rows(file.chunks()).count());
            changes.extend((kept..rows(known).count()).map(|index| (key(path, index), None)));
        }
        changes
    }
}

/// A checksum of every file's name and size. It tells when a row has gone missing.
pub fn listing(files: &Files) -> u32 {
    let mut hasher = logarium_log::checksum::crc32_hasher();
    for (path, file) in files {
        hasher.update(path.as_bytes());
        hasher.update(&file.size().to_be_bytes());
    }
    hasher.finalize()
}

/// Puts a CRC-32 before bytes. A value is good until the next is sealed, which is enough, as `put` copies it at once.
#[derive(Default)]
pub struct Sealer {
    /// Nearly all rows are of one size, and a new array costs more than filling it.
    array: Uint8Array,
}

impl Sealer {
    pub fn seal(&mut self, parts: &[&[u8]]) -> &JsValue {
        let length = 4 + parts.iter().map(|part| part.len() as u32).sum::<u32>();
        if self.array.length() != length {
            self.array = Uint8Array::new_with_length(length);
        }
        let (mut hasher, mut end) = (logarium_log::checksum::crc32_hasher(), 4);
        for part in parts {
            hasher.update(part);
            self.array.subarray(end, end + part.len() as u32).copy_from(part);
            end += part.len() as u32;
        }
        self.array.subarray(0, 4).copy_from(&hasher.finalize().to_be_bytes());
        &self.array
    }
}

/// The bytes in chunks, and whether they are sound.
pub fn unseal(value: &JsValue) -> (Vec<Vec<u8>>, bool) {
    let Some(sealed) = value.dyn_ref::<Uint8Array>() else { return (Vec::new(), false) };
    let starts = (4..sealed.length()).step_by(Chunks::SIZE);
    let chunks: Vec<_> = starts.map(|start| sealed.subarray(start, start + Chunks::SIZE as u32).to_vec()).collect();
    let mut hasher = logarium_log::checksum::crc32_hasher();
    chunks.iter().for_each(|chunk| hasher.update(chunk));
    (chunks, sealed.subarray(0, 4).to_vec() == hasher.finalize().to_be_bytes())
}

/// Adds a row to its file, even a damaged one. Fails with the file's path if it was not sound.
pub fn add_row<'k>(files: &mut Files, key: &'k str, value: &JsValue) -> Result<(), &'k str> {
    let (path, index) = key.rsplit_once('#').ok_or(key)?;
    let position = index.parse::<u32>().map(|index| u64::from(index) * ROW_BYTES as u64);
    let position = position.ok().filter(|position| *position <= 2 * MAX_STORED_BYTES).ok_or(path)?;
    let (file, (chunks, is_sound)) = (files.entry(path.into()).or_default(), unseal(value));
    let is_next = file.size() == position;
    // Zeros stand for what is missing, so that the rows after it can be salvaged in their places.
    file.truncate(position);
    while file.size() < position {
        file.append(&vec![0; (position - file.size()).min(ROW_BYTES as u64) as usize]);
    }
    let fits = chunks.into_iter().all(|chunk| file.push_chunk(chunk).is_some());
    if is_next && fits && is_sound { Ok(()) } else { Err(path) }
}
