//! What must hold at every moment. The checker watches from outside, and remembers the one true history.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use logarium_log::Log;
use logarium_node::event::LeaderChoice;
use logarium_node::{Event, NodeId, Observation, TopicPartition};

use super::Invariant::*;
use super::{Premises, Violation, require};
use crate::history::{Entry, Happening};
use crate::world::{Process, World};

#[derive(Default)]
pub(super) struct Checker {
    files_damaged: bool,
    unsafe_election: bool,
    /// Nodes that have lost bytes and are not back in every ISR yet.
    forgetful: BTreeSet<Rc<str>>,
    quorum_leaders: BTreeMap<i32, Rc<str>>,
    /// Each committed batch's epoch and checksum, by its offset.
    metadata: BTreeMap<i64, (i32, u32)>,
    committed: BTreeMap<TopicPartition, i64>,
    /// For each life of a consumer, where it may go on: after its last record, or where it has sought since.
    positions: BTreeMap<(u64, TopicPartition), Vec<i64>>,
}

impl Checker {
    pub fn premises(&self) -> Premises {
        Premises { files_intact: !self.files_damaged, elections_safe: !self.files_damaged && !self.unsafe_election }
    }

    /// After `line` has run.
    pub fn check(&mut self, world: &mut World, line: &str) -> Result<(), Violation> {
        let tap = world.tap.replace(Default::default()).unwrap_or_default();
        let (verb, subject) = (line.split(' ').next().unwrap_or_default(), tap.entries.first());
        if let Some(Entry { source, .. }) = subject {
            let wiped = verb == "wipe";
            self.forgetful.extend(wiped.then(|| source.clone()));
            self.files_damaged |= matches!(verb, "corrupt" | "truncate") || (wiped && source.starts_with("controller"));
        }
        if self.files_damaged {
            return Ok(());
        }
        tap.entries.iter().try_for_each(|entry| self.on_entry(entry))?;
        tap.observations.into_iter().try_for_each(|(serial, observation)| self.on_observation(serial, observation))?;
        self.forgetful
            .retain(|name| !world.pid_named(name).is_some_and(|pid| has_recovered(world, &world.processes[pid])));
        if self.unsafe_election {
            return Ok(());
        }
        let lost = world.ledger.totals().lost_despite_all;
        require(lost == 0, AcknowledgedIsKept, || format!("{lost} records that were acknowledged by all are lost"))?;
        world.metadata.partitions().try_for_each(|(name, state)| replicas_agree(world, &name, &state.replicas))
    }

    fn on_entry(&mut self, entry: &Entry) -> Result<(), Violation> {
        match &entry.what {
            Happening::PoweredOff { lost_bytes: 1.. } => drop(self.forgetful.insert(entry.source.clone())),
            Happening::Event(Event::QuorumLeaderElected { epoch, .. }) => {
                let earlier = self.quorum_leaders.insert(*epoch, entry.source.clone());
                require(earlier.is_none(), OneLeaderPerEpoch, || format!("{earlier:?} was there before: {entry}"))?;
            }
            Happening::Event(Event::LeaderChanged { leader: Some((leader, choice)), .. }) => {
                let has_lost_bytes = self.forgetful.contains(leader.to_string().as_str());
                self.unsafe_election |=
                    *choice == LeaderChoice::Unclean || (*choice == LeaderChoice::LastKnown && has_lost_bytes);
            }
            _ => {}
        }
        Ok(())
    }

    fn on_observation(&mut self, serial: u64, observation: Observation) -> Result<(), Violation> {
        match observation {
            Observation::MetadataApplied { offset, epoch, crc } => {
                let first = *self.metadata.entry(offset).or_insert((epoch, crc));
                require(first == (epoch, crc), CommittedMetadataNeverChanges, || {
                    format!("offset {offset} was committed in epoch {}, and again in epoch {epoch}", first.0)
                })?;
            }
            Observation::Committed { partition, offsets, .. } => {
                let committed = self.committed.entry(partition).or_default();
                *committed = offsets.end.max(*committed);
            }
            Observation::Positioned { partition, offset, .. } => {
                self.positions.entry((serial, partition)).or_default().push(offset)
            }
            Observation::Consumed { partition, offsets, .. } => {
                let committed = self.committed.get(&partition).copied().unwrap_or(0);
                require(offsets.end <= committed, ConsumersSeeOnlyCommitted, || {
                    format!("{offsets:?} of {partition} were read with the high watermark at {committed}")
                })?;
                let positions = self.positions.entry((serial, partition.clone())).or_default();
                let Some(at) = positions.iter().position(|position| *position == offsets.start) else {
                    let detail = format!("{offsets:?} of {partition} were read where {positions:?} was next");
                    return Err(Violation { invariant: ConsumersSeeInOrder, detail });
                };
                positions.splice(..=at, [offsets.end]);
            }
            _ => {}
        }
        Ok(())
    }
}

fn has_recovered(world: &World, process: &Process) -> bool {
    let Some(broker) = process.broker() else { return false };
    let registered = world.metadata.brokers.get(&broker.id).map(|registration| registration.incarnation);
    let mut own = world.metadata.partitions().filter(|(_, state)| state.replicas.contains(&broker.id));
    registered.is_some() && registered == broker.incarnation() && own.all(|(_, state)| state.isr.contains(&broker.id))
}

/// Each record's offset, and the epoch and bytes that it is stored with.
type Contents = Vec<(i64, i32, Option<Vec<u8>>, Option<Vec<u8>>)>;

fn contents(process: &Process, log: &Log, offsets: Range<i64>) -> logarium_log::Result<Contents> {
    let mut found = Vec::new();
    log.scan(&process.disk, offsets.clone(), |batch| {
        for record in batch.records().flatten().filter(|record| offsets.contains(&record.offset)) {
            found.push((
                record.offset,
                batch.header.leader_epoch,
                record.key.map(Vec::from),
                record.value.map(Vec::from),
            ));
        }
        Ok(())
    })?;
    Ok(found)
}

pub(super) fn replicas_agree(world: &World, name: &TopicPartition, replicas: &[NodeId]) -> Result<(), Violation> {
    let topic_id = world.metadata.topics[&name.topic].id;
    let copies = replicas.iter().filter_map(|id| {
        let process = world.node(*id)?;
        Some((process, &process.broker()?.replicas.get(name).filter(|replica| replica.topic_id == topic_id)?.log))
    });
    let copies: Vec<_> = copies.collect();
    for (at, (one, its)) in copies.iter().enumerate() {
        for (other, theirs) in &copies[..at] {
            let shared =
                its.start_offset().max(theirs.start_offset())..its.high_watermark().min(theirs.high_watermark());
            let (ours, theirs) = (contents(one, its, shared.clone()), contents(other, theirs, shared.clone()));
            require(ours.is_ok() && ours == theirs, ReplicasAgree, || {
                format!("{} and {} differ in {shared:?} of {name}", one.name, other.name)
            })?;
        }
    }
    Ok(())
}
