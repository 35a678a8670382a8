//! A file's bytes in shared, copy-on-write chunks.
//!
//! Cloning copies no bytes, which makes snapshots of a world cheap. A chunk that has not changed since a clone is
//! still the same allocation, which is how a save finds what to write.

use std::rc::Rc;

pub type Chunk = Rc<Vec<u8>>;

/// Every chunk but the last is full, and none is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunks(Vec<Chunk>);

impl Chunks {
    pub const SIZE: usize = 64 * 1024;

    pub fn size(&self) -> u64 {
        self.0.last().map_or(0, |last| ((self.0.len() - 1) * Self::SIZE + last.len()) as u64)
    }

    pub fn chunks(&self) -> &[Chunk] {
        &self.0
    }

    pub fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.0.last().is_none_or(|last| last.len() == Self::SIZE) {
                // Most files are tiny, but one that has filled a chunk will likely fill another.
                let capacity = if self.0.is_empty() { 0 } else { Self::SIZE };
                self.0.push(Rc::new(Vec::with_capacity(capacity)));
            }
            let last = self.0.len() - 1;
            let chunk = Rc::make_mut(&mut self.0[last]);
            let (now, later) = bytes.split_at(bytes.len().min(Self::SIZE - chunk.len()));
            chunk.extend_from_slice(now);
            bytes = later;
        }
    }

    /// Takes a whole chunk without copying it. `None` if it cannot come next.
    pub fn push_chunk(&mut self, chunk: Vec<u8>) -> Option<()> {
        let fits = (1..=Self::SIZE).contains(&chunk.len()) && self.0.last().is_none_or(|last| last.len() == Self::SIZE);
        fits.then(|| self.0.push(Rc::new(chunk)))
    }

    pub fn truncate(&mut self, size: u64) {
        if size >= self.size() {
            return;
        }
        let size = size as usize;
        self.0.truncate(size.div_ceil(Self::SIZE));
        if let (Some(last), kept @ 1..) = (self.0.last_mut(), size % Self::SIZE) {
            Rc::make_mut(last).truncate(kept);
        }
    }

    /// The pieces that make up a range, cut short at the end of the file.
    pub fn slices(&self, position: u64, length: u64) -> impl Iterator<Item = &[u8]> {
        let start = position.min(self.size()) as usize;
        let end = position.saturating_add(length).min(self.size()) as usize;
        (start / Self::SIZE..end.div_ceil(Self::SIZE)).map(move |index| {
            let base = index * Self::SIZE;
            &self.0[index][start.saturating_sub(base)..(end - base).min(Self::SIZE)]
        })
    }

    pub fn read(&self, position: u64, length: u64) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(length.min(self.size().saturating_sub(position)) as usize);
        self.slices(position, length).for_each(|slice| bytes.extend_from_slice(slice));
        bytes
    }

    /// The `N` bytes at `position`, with zeros for those that are past the end.
    pub fn array<const N: usize>(&self, position: u64) -> [u8; N] {
        let chunk = self.0.get((position / Self::SIZE as u64) as usize);
        let within_chunk = chunk.and_then(|chunk| chunk.get(position as usize % Self::SIZE..)?.first_chunk());
        within_chunk.copied().unwrap_or_else(|| {
            let bytes = self.read(position, N as u64);
            std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
        })
    }

    /// Whether `earlier` is this file before some appends. Shared chunks are not read.
    pub fn starts_with(&self, earlier: &Self) -> bool {
        earlier.0.len() <= self.0.len()
            && self.0.iter().zip(&earlier.0).all(|(now, then)| Rc::ptr_eq(now, then) || now.starts_with(then))
    }

    pub fn byte_mut(&mut self, position: u64) -> Option<&mut u8> {
        let position = usize::try_from(position).ok()?;
        Rc::make_mut(self.0.get_mut(position / Self::SIZE)?).get_mut(position % Self::SIZE)
    }
}
