//! The little that a node asks of a disk.
//!
//! Appended bytes are *written*: they survive the death of the process. After [`Disk::sync`] they are *synced*, and
//! survive a loss of power too. Every other change is atomic and durable at once. Paths are relative to the node's
//! log directory, and a folder exists while it has files.

mod chunks;
mod memory;
mod usage;

pub use chunks::{Chunk, Chunks};
pub use memory::{File, MemoryDisk};
pub use usage::Usage;

use crate::Result;

pub trait Disk {
    /// `None` if there is no such file.
    fn file(&self, path: &str) -> Option<&Chunks>;
    /// The paths that start with `prefix`, sorted.
    fn list(&self, prefix: &str) -> Vec<String>;

    /// Creates the file if need be. Writes all of `bytes` or none.
    fn append(&mut self, path: &str, bytes: &[u8]) -> Result<()>;
    /// Stands for writing a temporary file, syncing it and renaming it over `path`.
    fn replace(&mut self, path: &str, bytes: &[u8]) -> Result<()>;
    fn truncate(&mut self, path: &str, size: u64);
    fn sync(&mut self, path: &str);
    fn rename(&mut self, from: &str, to: &str);
    fn delete(&mut self, path: &str);

    fn size(&self, path: &str) -> Option<u64> {
        self.file(path).map(Chunks::size)
    }

    /// Up to `length` bytes: fewer at the end of the file, none if it is missing.
    fn read(&self, path: &str, position: u64, length: u64) -> Vec<u8> {
        self.file(path).map_or(Vec::new(), |file| file.read(position, length))
    }

    fn read_all(&self, path: &str) -> Vec<u8> {
        self.read(path, 0, u64::MAX)
    }
}
