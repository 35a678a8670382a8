//! What a real machine imposes on a cluster that serves real clients. Kafka has no counterpart, and a simulation has
//! the defaults, which impose nothing.

/// A reply of up to this size is *small*. It is Kafka's default for `max.partition.fetch.bytes`.
const SMALL_REPLY_BYTES: i64 = 1 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Host {
    /// How far the real clients' clock is behind the calendar, which `step` has moved on.
    pub clock_lag_ms: i64,
    /// The cluster's files are kept on a disk that takes `Orders-0` and `orders-0` for one folder.
    pub ignores_case: bool,
    pub reply_room: ReplyRoom,
}

/// How many more bytes of records may be read for real clients.
///
/// Kafka sends them from the page cache, at no cost in memory. Here each reply is a copy, which is held until its
/// client has read it. So a fetch that finds no room stays parked until there is some.
#[derive(Clone, Copy, Debug)]
pub struct ReplyRoom {
    /// While it is above zero, a fetch gets all that it asks for.
    pub for_large: i64,
    /// While it is above zero, small replies still go out.
    pub for_small: i64,
    /// The clients that hold the room have stopped reading. A short reply now is better than a full one never.
    pub is_stalled: bool,
    /// A fetch is waiting for room.
    pub is_wanted: bool,
}

impl Default for ReplyRoom {
    fn default() -> Self {
        Self { for_large: i64::MAX, for_small: i64::MAX, is_stalled: false, is_wanted: false }
    }
}

impl ReplyRoom {
    /// The most that a fetch may read now, or `None` if it must wait. `full_size` is that of its reply in full.
    pub(crate) fn admit(&mut self, full_size: impl FnOnce() -> i64) -> Option<i64> {
        if self.for_large > 0 {
            return Some(i64::MAX);
        }
        let size = full_size();
        let may_go = size == 0 || (self.for_small > 0 && (size <= SMALL_REPLY_BYTES || self.is_stalled));
        self.is_wanted |= !may_go;
        may_go.then_some(SMALL_REPLY_BYTES)
    }

    pub(crate) fn take(&mut self, bytes: i64) {
        self.for_large -= bytes;
        self.for_small -= bytes;
    }
}
