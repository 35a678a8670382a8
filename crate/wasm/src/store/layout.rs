//! How files become rows of the database, and back. This is a stored format: see docs/storage.md.

use std::collections::BTreeMap;
use std::rc::Rc;

use js_sys::Uint8Array;
use logarium_log::disk::{Chunk, Chunks};
use wasm_bindgen::prelude::*;

pub type Files = BTreeMap<String, Chunks>;

/// The digits are padded, so that a file's rows come back in order.
pub fn key(path: &str, index: usize) -> String {
    format!("{path}#{index:06}")
}

/// An empty file has one empty row.
fn rows(file: &Chunks) -> usize {
    file.chunks().len().max(1)
}

/// The rows to put, and with `None` those to delete. Chunks that are still shared are not even read.
pub fn changes(old: &Files, new: &Files) -> Vec<(String, Option<Chunk>)> {
    let mut changes = Vec::new();
    for (path, file) in new {
        for index in 0..rows(file) {
            let chunk = file.chunks().get(index);
            let is_stored = old.get(path).is_some_and(|before| match (before.chunks().get(index), chunk) {
                (Some(was), Some(is)) => Rc::ptr_eq(was, is) || was == is,
                (was, is) => was.is_none() && is.is_none(),
            });
            changes.extend((!is_stored).then(|| (key(path, index), Some(chunk.cloned().unwrap_or_default()))));
        }
    }
    for (path, file) in old {
        changes.extend((new.get(path).map_or(0, rows)..rows(file)).map(|index| (key(path, index), None)));
    }
    changes
}

/// A checksum of every file's name and size. It tells when a row has gone missing.
pub fn listing(files: &Files) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for (path, file) in files {
        hasher.update(path.as_bytes());
        hasher.update(&file.size().to_be_bytes());
    }
    hasher.finalize()
}

/// The bytes, after their CRC-32.
pub fn seal(bytes: &[u8]) -> JsValue {
    let sealed = Uint8Array::new_with_length(4 + bytes.len() as u32);
    sealed.subarray(0, 4).copy_from(&crc32fast::hash(bytes).to_be_bytes());
    sealed.subarray(4, sealed.length()).copy_from(bytes);
    sealed.into()
}

/// The bytes, and whether they are sound.
pub fn unseal(value: &JsValue) -> (Vec<u8>, bool) {
    let Some(sealed) = value.dyn_ref::<Uint8Array>() else { return (Vec::new(), false) };
    let bytes = sealed.subarray(4, sealed.length()).to_vec();
    let is_sound = sealed.subarray(0, 4).to_vec() == crc32fast::hash(&bytes).to_be_bytes();
    (bytes, is_sound)
}

/// Adds a row to its file, even a damaged one. Fails with the file's path if it was not sound.
pub fn add_row<'k>(files: &mut Files, key: &'k str, value: &JsValue) -> Result<(), &'k str> {
    let (path, index) = key.rsplit_once('#').ok_or(key)?;
    let (file, (bytes, is_sound)) = (files.entry(path.into()).or_default(), unseal(value));
    let is_next = index.parse() == Ok(file.chunks().len());
    let fits = is_next && (bytes.is_empty() || file.push_chunk(bytes).is_some());
    if fits && is_sound { Ok(()) } else { Err(path) }
}
