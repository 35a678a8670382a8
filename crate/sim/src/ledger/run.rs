//! A stretch of offsets that holds consecutive records of one sender. It is part of a stored format: see docs/storage.md.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub sender: u64,
    pub is_idempotent: bool,
    pub first_id: i64,
    pub epoch: i32,
    pub offset: i64,
    pub count: i64,
}

impl Run {
    pub fn ids(&self) -> Range<i64> {
        self.first_id..self.first_id + self.count
    }

    pub fn end(&self) -> i64 {
        self.offset + self.count
    }

    /// The parts below `offset` and from it on. Either may be empty.
    pub fn split(&self, offset: i64) -> (Self, Self) {
        let below = (offset - self.offset).clamp(0, self.count);
        let rest =
            Self { first_id: self.first_id + below, offset: self.offset + below, count: self.count - below, ..*self };
        (Self { count: below, ..*self }, rest)
    }

    /// Joins `next` on if it continues this run.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let continues = (self.sender, self.epoch, self.end(), self.ids().end)
            == (next.sender, next.epoch, next.offset, next.first_id)
            && self.is_idempotent == next.is_idempotent;
        self.count += if continues { next.count } else { 0 };
        continues
    }
}
