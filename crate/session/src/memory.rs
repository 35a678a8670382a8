//! How much memory is in use, by the allocator's own count.
//!
//! Snapshots share most of their bytes with each other and with the present, so no sum of their sizes says what they
//! cost. The allocator counts each byte once, whatever holds it. No run depends on this count: it decides only which
//! snapshots are kept, and when to refuse rather than run out of memory.

use std::cell::Cell;

thread_local! {
    static METER: Cell<fn() -> u64> = const { Cell::new(|| 0) };
}

/// `meter` gives the bytes that are allocated now. Without one, memory seems endless.
pub fn set_meter(meter: fn() -> u64) {
    METER.set(meter);
}

pub(crate) fn in_use() -> u64 {
    METER.get()()
}
