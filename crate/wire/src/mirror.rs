//! What the host must write so that a folder holds the world's files. See docs/storage.md.

use std::collections::BTreeMap;
use std::rc::Rc;

use logarium_log::disk::Chunks;
use logarium_sim::Saved;

#[derive(Debug, PartialEq, Eq)]
pub enum FileChange {
    /// The file keeps what it has before `position`, and then has `bytes` and no more. Doing it twice does no harm.
    Write {
        path: String,
        position: u64,
        bytes: Vec<u8>,
    },
    Delete {
        path: String,
    },
}

#[derive(Default)]
pub(crate) struct Mirror(BTreeMap<String, Chunks>);

impl Mirror {
    pub fn of(saved: Saved) -> Self {
        Self(saved.into_files())
    }

    pub fn catch_up(&mut self, saved: Saved) -> Vec<FileChange> {
        let old = std::mem::replace(self, Self::of(saved)).0;
        // A segment that waits to be removed would be written again under its new name, and a start only deletes it.
        self.0.retain(|path, _| !path.ends_with(".deleted"));
        let gone = old.keys().filter(|path| !self.0.contains_key(*path));
        let mut changes: Vec<_> = gone.map(|path| FileChange::Delete { path: path.clone() }).collect();
        for (path, file) in &self.0 {
            let position = old.get(path).map_or(0, |before| shared_start(before, file));
            if old.get(path).is_none_or(|before| position < before.size().max(file.size())) {
                let bytes = file.slices(position, u64::MAX).collect::<Vec<_>>().concat();
                changes.push(FileChange::Write { path: path.clone(), position, bytes });
            }
        }
        changes
    }
}

/// How far two files surely agree.
fn shared_start(old: &Chunks, new: &Chunks) -> u64 {
    let kept = old.chunks().iter().zip(new.chunks()).take_while(|(was, is)| Rc::ptr_eq(was, is) || is.starts_with(was));
    kept.map(|(was, _)| was.len() as u64).sum()
}
