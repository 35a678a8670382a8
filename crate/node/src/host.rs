//! What a real machine imposes on a cluster that serves real clients. Kafka has no counterpart, and a simulation has
//! the defaults, which impose nothing.

/// A reply of up to this size is *small*. It is Kafka's default for `max.partition.fetch.bytes`.
const SMALL_REPLY_BYTES: i64 = 1 << 20;
/// A reply of up to this size needs no room, so that clients which do not read cannot stop those that do.
const TINY_REPLY_BYTES: i64 = 64 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Host {
    /// How far the real clients' clock is behind the calendar, which `step` has moved on.
    pub clock_lag_ms: i64,
    /// The cluster's files are kept on a disk that takes `Orders-0` and `orders-0` for one folder.
    pub ignores_case: bool,
    /// The request that is being handled would take the cluster past the most that it may store.
    pub is_out_of_room: bool,
    /// The cluster is so far past that limit that followers get no more records.
    pub pauses_replication: bool,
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
    /// The most that a fetch may read now, or `None` if it must wait. `size_within` gives the size of its reply under a
    /// limit. That may be over the limit, since a reply has at least one whole batch.
    pub(crate) fn admit(&mut self, size_within: impl Fn(i64) -> i64) -> Option<i64> {
        if self.for_large > 0 {
            return Some(i64::MAX);
        }
        let full_size = size_within(i64::MAX);
        if self.for_small > 0 && (full_size <= SMALL_REPLY_BYTES || self.is_stalled) {
            return Some(SMALL_REPLY_BYTES);
        }
        if full_size <= TINY_REPLY_BYTES || (self.is_stalled && size_within(TINY_REPLY_BYTES) <= TINY_REPLY_BYTES) {
            return Some(TINY_REPLY_BYTES);
        }
        self.is_wanted = true;
        None
    }

    pub(crate) fn take(&mut self, bytes: i64) {
        self.for_large -= bytes;
        self.for_small -= bytes;
    }
}
