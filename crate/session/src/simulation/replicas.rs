//! The invariants that are checked by reading the replicas' files.

use std::collections::BTreeMap;
use std::ops::Range;

use logarium_log::Log;
use logarium_node::{NodeId, TopicPartition};
use logarium_sim::world::{Process, World};

use super::Invariant::{CompactionKeepsLastValues, ReplicasAgree};
use super::{Violation, require};

/// By offset, each record's epoch, key and value.
type Contents = BTreeMap<i64, (i32, Option<Vec<u8>>, Option<Vec<u8>>)>;

fn contents(process: &Process, log: &Log, offsets: Range<i64>) -> Option<Contents> {
    let mut found = Contents::new();
    let scanned = log.scan(&process.disk, offsets.clone(), |batch| {
        batch.each_record(|record| {
            if offsets.contains(&record.offset) {
                found.insert(
                    record.offset,
                    (batch.header.leader_epoch, record.key.map(Vec::from), record.value.map(Vec::from)),
                );
            }
            Ok(())
        })
    });
    scanned.ok().map(|()| found)
}

/// As in Kafka, deleted records come back if a broker crashes before it has noted its log's start. They have no epoch
/// any more, and no promise covers them.
pub(super) fn vouched_from(log: &Log) -> i64 {
    log.epochs().entries().first().map_or(log.end_offset(), |first| first.start_offset).max(log.start_offset())
}

pub(super) fn agree(world: &World, name: &TopicPartition, replicas: &[NodeId]) -> Result<(), Violation> {
    let topic_id = world.metadata.topics[&name.topic].id;
    let copies = replicas.iter().filter_map(|id| {
        let process = world.node(*id)?;
        Some((process, &process.broker()?.replicas.get(name).filter(|replica| replica.topic_id == topic_id)?.log))
    });
    let (copies, compacted_to): (Vec<_>, _) = (copies.collect(), world.ledger.compacted_to(name));
    for (at, (one, its)) in copies.iter().enumerate() {
        for (other, theirs) in &copies[..at] {
            // Records that came back may have been copied since, and have an epoch again.
            let from = vouched_from(its).max(vouched_from(theirs)).max(world.ledger.deleted_to(name));
            let shared = from..its.high_watermark().min(theirs.high_watermark());
            let both = contents(one, its, shared.clone()).zip(contents(other, theirs, shared.clone()));
            // Each replica compacts for itself, so one may still have what the other has dropped.
            let covers = |a: &Contents, b: &Contents| {
                a.iter().all(|(offset, record)| b.get(offset).map_or(*offset < compacted_to, |same| same == record))
            };
            require(both.is_some_and(|(a, b)| covers(&a, &b) && covers(&b, &a)), ReplicasAgree, || {
                format!("{} and {} differ in {shared:?} of {name}", one.name, other.name)
            })?;
        }
    }
    Ok(())
}

pub(super) fn keep_last_values(world: &World, name: &TopicPartition) -> Result<(), Violation> {
    let table = world.recorder.as_ref().and_then(|recorder| recorder.tables.get(name));
    let leader = world.leader(name).filter(|leader| {
        leader
            .broker()
            .is_some_and(|broker| broker.replicas.get(name).is_some_and(|replica| replica.leadership().is_some()))
    });
    let (Some(table), Some((process, log))) = (table, leader.and_then(|leader| Some((leader, leader.log(name)?))))
    else {
        return Ok(());
    };
    let held = contents(process, log, log.start_offset()..log.end_offset()).unwrap_or_default();
    let table = table.with_later_markers(process, log);
    for (key, (offset, _)) in
        table.last.iter().filter(|(_, (offset, has_value))| *has_value && *offset >= log.start_offset())
    {
        require(
            held.get(offset).is_some_and(|(_, found, _)| found.as_ref() == Some(key)),
            CompactionKeepsLastValues,
            || format!("offset {offset} of {name} was the last of its key, and {} lacks it", process.name),
        )?;
    }
    Ok(())
}
