//! When a command is refused because the cluster has grown too large. A WebAssembly instance has 4 GiB at most.

use logarium_sim::MAX_STORED_BYTES;
use logarium_sim::world::World;

use super::task::Task;
use crate::memory;
use crate::outcome::Refusal;

pub(crate) const DISKS_ARE_FULL: &str =
    "The disks together hold 1 GiB, which is the limit. Delete a topic, or have producers cancel.";

const MAX_MEMORY_BYTES: u64 = 3 << 30;
const MEMORY_IS_FULL: &str = "The cluster takes 3 GiB of memory, which is the limit. Beside the disks, that counts \
    the records in clients' buffers. Stop some clients, or lower their buffer.memory or fetch.max.bytes.";

/// Making room takes room: deleting a topic writes to the metadata log, and retention rolls a segment. So a script that
/// starts at a limit may add this much, as long as it adds no records.
const ROOM_FOR_HOUSEKEEPING: u64 = 16 << 20;

/// The limits for one script.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    max_stored_bytes: u64,
    max_memory_bytes: u64,
}

impl Limits {
    pub fn for_script_on(world: &World) -> Self {
        Self {
            max_stored_bytes: MAX_STORED_BYTES.max(world.stored_bytes()) + ROOM_FOR_HOUSEKEEPING,
            max_memory_bytes: MAX_MEMORY_BYTES.max(memory::in_use() + ROOM_FOR_HOUSEKEEPING),
        }
    }

    /// `has_new_records` says whether a leader has appended a producer's batch while the task ran.
    pub fn check_disks(&self, world: &World, task: &Task, has_new_records: bool) -> Result<(), Refusal> {
        let limit = match task {
            Task::Produce { .. } => MAX_STORED_BYTES,
            // Whatever was saved must start again. And a server refuses its clients' records, not its own commands.
            Task::Ready { .. } => u64::MAX,
            _ if world.is_real_time => u64::MAX,
            Task::Step { .. } | Task::StepNext { .. } if has_new_records => MAX_STORED_BYTES,
            _ => self.max_stored_bytes,
        };
        if world.stored_bytes() > limit { Err(DISKS_ARE_FULL.into()) } else { Ok(()) }
    }

    pub fn check_memory(&self) -> Result<(), Refusal> {
        if memory::in_use() > self.max_memory_bytes { Err(MEMORY_IS_FULL.into()) } else { Ok(()) }
    }
}
