//! How a broker finds an offset: an entry of the sparse index, and then a scan of the log.

use logarium_node::TopicPartition;
use logarium_sim::world::World;

use crate::plain_data::views;

/// How many batches are drawn, and how many of them may follow the one that is sought.
const MAX_BATCHES: usize = 12;
const MAX_LATER_BATCHES: usize = 5;

views! {
    pub struct IndexView {
        /// The offsets that can be sought. The end is not among them.
        pub start: i64,
        pub end: i64,
        pub offset: i64,
        /// The segment that holds it.
        pub path: String,
        /// Where the scan starts, by the index, and where it finds the batch.
        pub scan_from: u64,
        pub found_at: u64,
        /// Those near the one that is found.
        pub batches: Vec<IndexedBatch>,
    }

    pub struct IndexedBatch {
        pub position: u64,
        pub first: i64,
        pub last: i64,
        /// The index has an entry for its last offset and its position.
        pub is_indexed: bool,
    }
}

/// On the leader. An offset outside the log becomes the nearest inside. `None` if the log is empty or unreadable there.
pub fn index_lookup(world: &World, name: &TopicPartition, wanted: i64) -> Option<IndexView> {
    let (process, log) = world.reference_log(name)?;
    let (disk, start, end) = (&process.disk, log.start_offset(), log.end_offset());
    let offset = wanted.min(end - 1).max(start);
    let segment = log.segment_for(offset);
    let (found_at, _) = segment.find_offset(disk, offset).ok()??;

    let is_small = segment.next_offset - segment.base_offset <= MAX_BATCHES as i64;
    let drawn_from = if is_small {
        0
    } else {
        segment.indexed_position(disk, (offset - MAX_BATCHES as i64).max(segment.base_offset))
    };
    let (mut batches, mut later) = (Vec::new(), 0);
    for (position, header) in segment.headers(disk, drawn_from).map_while(Result::ok) {
        later += usize::from(position > found_at);
        if batches.len() == MAX_BATCHES {
            if later > MAX_LATER_BATCHES {
                break;
            }
            batches.remove(0);
        }
        let last = header.last_offset();
        let is_indexed = position > 0 && segment.indexed_position(disk, last) == position;
        batches.push(IndexedBatch { position, first: header.base_offset, last, is_indexed });
    }
    let (path, scan_from) = (segment.path.to_string(), segment.indexed_position(disk, offset));
    Some(IndexView { start, end, offset, path, scan_from, found_at, batches })
}
