//! The one kind of damage after which a cluster need not calm down. No checksum covers a batch's base offset. If that is
//! wrong, a consumer or a follower may fetch the batch again for ever, as Kafka's do.

use logarium_log::{AnyBatch, Disk};
use logarium_sim::world::World;

use crate::language::{self, Command, Fault};
use crate::names;

/// The base offset is a batch's first field.
const BASE_OFFSET_SIZE: u64 = 8;

/// Before `line` has run.
pub(super) fn corrupts_a_base_offset(world: &World, line: &str) -> bool {
    language::parse(line).unwrap_or_default().iter().any(|line| {
        let Command::Fault(target, Fault::Corrupt { file, at, .. }) = &line.command else { return false };
        let Ok(pid) = names::node(world, target) else { return false };
        file.ends_with(".log") && is_in_a_base_offset(&world.processes[pid].disk, file, *at)
    })
}

fn is_in_a_base_offset(disk: &impl Disk, path: &str, at: u64) -> bool {
    let mut start = 0;
    while let Ok(size) = AnyBatch::claimed_size(&disk.read(path, start, AnyBatch::PEEK as u64)) {
        if at < start + size {
            return at < start + BASE_OFFSET_SIZE;
        }
        start += size;
    }
    false
}
