//! The files under inspection. A node's are at hand; a person's own come a block at a time, as they are asked for.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use logarium_log::collections::Map;
use logarium_log::disk::Chunks;

use super::{Step, Wait};

const BLOCK: u64 = 1 << 20;
/// Room for the largest batch and its neighbours.
const CACHED_BYTES: usize = 44 << 20;
const CACHED_BLOCKS: usize = 256;

pub(super) enum Content {
    Whole(Chunks),
    /// From `zeros_from` on it is known to be zeros.
    Sliced {
        size: u64,
        zeros_from: u64,
    },
}

#[derive(Default)]
pub(super) struct Source {
    pub files: Map<String, Content>,
    /// The newest first.
    blocks: VecDeque<(String, u64, Vec<u8>)>,
}

impl Source {
    pub fn size(&self, path: &str) -> u64 {
        match self.files.get(path) {
            Some(Content::Whole(chunks)) => chunks.size(),
            Some(Content::Sliced { size, .. }) => *size,
            None => 0,
        }
    }

    pub fn has_only_zeros_from(&self, path: &str, position: u64) -> bool {
        matches!(self.files.get(path), Some(Content::Sliced { zeros_from, .. }) if *zeros_from <= position)
    }

    pub fn supply(&mut self, path: String, from: u64, mut bytes: Vec<u8>, known_zeros_from: Option<u64>) {
        if let Some(Content::Sliced { size, zeros_from }) = self.files.get_mut(&path) {
            *zeros_from = known_zeros_from.unwrap_or(*size);
        }
        // A file that has shrunk since it was opened reads as zeros.
        bytes.resize(self.size(&path).saturating_sub(from).min(BLOCK) as usize, 0);
        self.blocks.push_front((path, from, bytes));
        let mut total = 0;
        let fitting = self.blocks.iter().take_while(|(.., bytes)| {
            total += bytes.len();
            total <= CACHED_BYTES
        });
        self.blocks.truncate(fitting.count().min(CACHED_BLOCKS));
    }

    /// Cut short at the end of the file.
    pub fn read(&self, path: &str, range: Range<u64>) -> Step<Cow<'_, [u8]>> {
        let (size, mut pieces) = (self.size(path), Vec::new());
        let Range { mut start, end } = range.start..range.end.min(size);
        if let Some(Content::Whole(chunks)) = self.files.get(path) {
            pieces.extend(chunks.slices(start, end.saturating_sub(start)));
            start = end;
        }
        while start < end {
            let from = start - start % BLOCK;
            let block = self.blocks.iter().find(|(name, at, _)| *at == from && name == path);
            let (.., bytes) =
                block.ok_or_else(|| Wait::Bytes { path: path.into(), from, length: BLOCK.min(size - from) })?;
            pieces.push(&bytes[(start - from) as usize..(end - from).min(BLOCK) as usize]);
            start = from + BLOCK;
        }
        Ok(if let [only] = pieces[..] { Cow::Borrowed(only) } else { Cow::Owned(pieces.concat()) })
    }
}
