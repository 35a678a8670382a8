//! One cap on the memory that is held for all sockets, which is kept before a reply is built.
//!
//! | While unread replies come to less than | The server |
//! |---|---|
//! | 128 MiB | Answers every Fetch in full |
//! | 192 MiB | Answers a Fetch with up to 1 MiB, or one batch. One that asks for more waits, unless the unread replies are stalled |
//! | 256 MiB | Takes further requests, and answers a Fetch with up to 64 KiB |
//!
//! So a reader is slowed, and never dropped. Requests may have what the replies leave of the cap.

use logarium_node::ReplyRoom;
use logarium_sim::world::BytesInFlight;

const MAX_HELD_BYTES: i64 = 384 << 20;
const LARGE_REPLIES_BELOW: i64 = 128 << 20;
const SMALL_REPLIES_BELOW: i64 = 192 << 20;
const REQUESTS_BELOW: i64 = 256 << 20;
/// A reply is copied twice on its way to the host. Building few at a time keeps those copies small.
const LARGE_BYTES_PER_TICK: i64 = 32 << 20;

/// What the host holds of the replies that it has taken.
#[derive(Clone, Copy, Default)]
pub struct Unread {
    pub bytes: usize,
    /// Those of them that have waited long for their clients to read them.
    pub stalled_bytes: usize,
}

/// The bytes that are held for sockets, but for the requests that the host has not handed over yet.
pub struct Held {
    replies: i64,
    requests: i64,
    stalled_replies: i64,
}

impl Held {
    pub(crate) fn new(unread: Unread, in_flight: BytesInFlight) -> Self {
        Self {
            replies: unread.bytes as i64 + in_flight.replies as i64,
            requests: in_flight.requests as i64,
            stalled_replies: unread.stalled_bytes as i64 + in_flight.replies as i64,
        }
    }

    pub(crate) fn reply_room(&self) -> ReplyRoom {
        ReplyRoom {
            for_large: (LARGE_REPLIES_BELOW - self.replies).min(LARGE_BYTES_PER_TICK),
            for_small: SMALL_REPLIES_BELOW - self.replies,
            is_stalled: self.stalled_replies >= LARGE_REPLIES_BELOW,
            is_wanted: false,
        }
    }

    pub fn takes_requests(&self) -> bool {
        self.replies < REQUESTS_BELOW
    }

    /// How many bytes of requests the host may hold. Below zero, even those that it has handed over are too many.
    pub fn room_for_requests(&self) -> i64 {
        MAX_HELD_BYTES - self.replies - self.requests
    }
}
