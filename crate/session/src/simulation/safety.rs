//! What must hold at every moment. The checker watches from outside, and remembers the one true history.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use logarium_node::event::LeaderChoice;
use logarium_node::{Event, NodeId, Observation, TopicPartition, Uuid};
use logarium_sim::ledger::{RangeSet, Totals};
use logarium_sim::world::{Process, World};
use logarium_sim::{Entry, Happening};

use super::Invariant::*;
use super::{Premises, Violation, explanations, replicas, require};

#[derive(Default)]
pub(super) struct Checker {
    files_damaged: bool,
    pub base_offset_damaged: bool,
    pub clocks_compared: bool,
    unsafe_election: bool,
    /// Nodes that have lost bytes and are not back in every ISR yet.
    forgetful: BTreeSet<Rc<str>>,
    quorum_leaders: BTreeMap<i32, Rc<str>>,
    /// Each committed batch's epoch and checksum, by its offset.
    metadata: BTreeMap<i64, (i32, u32)>,
    /// Each partition's leader at the last check, by the id of its topic.
    leaders: BTreeMap<(Uuid, i32), Option<NodeId>>,
    committed: BTreeMap<TopicPartition, i64>,
    /// For each life of a consumer, where it may go on: after its last record, or where it has sought since.
    positions: BTreeMap<(u64, TopicPartition), Vec<i64>>,
    /// Offsets at which a consumer has found no record, and how far compaction can account for such gaps.
    gaps: BTreeMap<TopicPartition, RangeSet>,
    compacted: BTreeMap<TopicPartition, i64>,
    /// Who took up each partition in each generation of a group.
    owners: BTreeMap<(Rc<str>, i32, TopicPartition), Rc<str>>,
    /// Retention or deletion has taken records, which a group may then rightly skip.
    has_deleted: bool,
    /// The offsets that each group has been given.
    consumed: BTreeMap<(Rc<str>, TopicPartition), RangeSet>,
}

impl Checker {
    pub fn premises(&self) -> Premises {
        Premises {
            files_intact: !self.files_damaged,
            base_offsets_intact: !self.base_offset_damaged,
            elections_safe: !self.files_damaged && !self.unsafe_election,
            clocks_compared: self.clocks_compared,
        }
    }

    /// After `line` has run.
    pub fn check(&mut self, world: &mut World, line: &str) -> Result<(), Violation> {
        let Some(recorder) = &mut world.recorder else { return Ok(()) };
        let (entries, observations) =
            (std::mem::take(&mut recorder.entries), std::mem::take(&mut recorder.observations));
        let (verb, subject) = (line.split(' ').next().unwrap_or_default(), entries.first());
        if let Some(Entry { source, .. }) = subject {
            let wiped = verb == "wipe";
            self.forgetful.extend(wiped.then(|| source.clone()));
            self.files_damaged |= matches!(verb, "corrupt" | "truncate") || (wiped && source.starts_with("controller"));
        }
        if self.files_damaged {
            // Nothing more is checked, and a run that spins would fill the recorder, and every checkpoint with it.
            world.recorder = None;
            return Ok(());
        }
        entries.iter().try_for_each(|entry| self.on_entry(entry))?;
        observations
            .into_iter()
            .try_for_each(|(serial, name, observation)| self.on_observation(serial, name, observation))?;
        self.check_elections_are_told(world, &entries)?;
        self.forgetful
            .retain(|name| !world.pid_named(name).is_some_and(|pid| has_recovered(world, &world.processes[pid])));
        if self.unsafe_election {
            return Ok(());
        }
        let totals = world.ledger.totals();
        let (lost, disordered, skipped) =
            (totals.lost_despite_all, totals.disordered_despite_idempotence, totals.skipped);
        require(lost == 0, AcknowledgedIsKept, || format!("{lost} records that were acknowledged by all are lost"))?;
        require(disordered == 0, IdempotenceHolds, || format!("{disordered} records are duplicated or reordered"))?;
        require(skipped == 0 || self.has_deleted, NothingIsSkipped, || format!("{skipped} records were skipped"))?;
        check_transactions(totals)?;
        for (name, state) in world.metadata.partitions() {
            replicas::agree(world, &name, &state.replicas)?;
            replicas::keep_last_values(world, &name)?;
        }
        Ok(())
    }

    /// In a cluster that has converged. Input that was removed before a failed round was repeated has no result.
    pub fn check_outputs(&self, world: &World) -> Result<(), Violation> {
        let is_of_processors = |group: &str| {
            let mut apps = world.processes.iter().filter_map(|process| Some(&process.consumer()?.app));
            apps.any(|app| app.processor.is_some() && app.group.as_deref() == Some(group))
        };
        for ((group, name), consumed) in self.consumed.iter().filter(|((group, _), _)| is_of_processors(group)) {
            let kept_from = world.ledger.deleted_to(name).max(world.ledger.compacted_to(name));
            for offsets in consumed.ranges().map(|offsets| offsets.start.max(kept_from).min(offsets.end)..offsets.end) {
                let missing = offsets.end - offsets.start - world.ledger.count_written_on(group, name, &offsets);
                require(missing == 0, OutputHasEveryInput, || {
                    format!("{missing} of {offsets:?} of {name} have no result in the output of {group}")
                })?;
            }
        }
        Ok(())
    }

    /// Whether an election was safe is known only from its event, and a loss names that event as its cause.
    fn check_elections_are_told(&mut self, world: &World, entries: &[Entry]) -> Result<(), Violation> {
        for (name, state) in world.metadata.partitions() {
            let before = self.leaders.insert((world.metadata.topics[&name.topic].id, name.partition), state.leader);
            let told = entries.iter().rev().find_map(|entry| match entry.event()? {
                Event::LeaderChanged { partition, leader, .. } if *partition == name => Some(leader.map(|(id, _)| id)),
                _ => None,
            });
            require(before.is_none_or(|before| told.unwrap_or(before) == state.leader), ElectionsAreTold, || {
                format!("{name} is led by {:?}, and no event says so", state.leader)
            })?;
        }
        Ok(())
    }

    fn on_entry(&mut self, entry: &Entry) -> Result<(), Violation> {
        explanations::check_error(entry)?;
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

    fn on_observation(&mut self, serial: u64, name: Rc<str>, observation: Observation) -> Result<(), Violation> {
        match observation {
            Observation::MetadataApplied { offsets, epoch, crc } => {
                let offset = offsets.start;
                let first = *self.metadata.entry(offset).or_insert((epoch, crc));
                require(first == (epoch, crc), CommittedMetadataNeverChanges, || {
                    format!("offset {offset} was committed in epoch {}, and again in epoch {epoch}", first.0)
                })?;
            }
            Observation::Committed { partition, offsets, .. } => {
                self.has_deleted |= offsets.start > 0;
                let committed = self.committed.entry(partition).or_default();
                *committed = offsets.end.max(*committed);
            }
            Observation::Compacted { partition, end_offset, .. } => {
                let compacted = self.compacted.entry(partition).or_default();
                *compacted = end_offset.max(*compacted);
            }
            Observation::Gap { partition, offsets, .. } => {
                let is_explained = self.compacted.get(&partition).is_some_and(|end| offsets.end <= *end);
                require(is_explained, ConsumersSeeInOrder, || format!("{offsets:?} of {partition} were passed over"))?;
                self.gaps.entry(partition).or_default().insert(offsets);
            }
            // The ledger checks that they were to be passed over.
            Observation::Filtered { partition, offsets, .. } => {
                self.gaps.entry(partition).or_default().insert(offsets);
            }
            Observation::GroupDeleted { group } => self.owners.retain(|(owned, ..), _| *owned != group),
            // After an unsafe election, a coordinator may have forgotten a generation and use its number again.
            Observation::Owning { group, generation, partitions } if !self.unsafe_election => {
                for partition in partitions {
                    let first =
                        self.owners.entry((group.clone(), generation, partition.clone())).or_insert(name.clone());
                    require(*first == name, OneOwnerPerGeneration, || {
                        format!("{first} and {name} both took {partition} in generation {generation}")
                    })?;
                }
            }
            Observation::Positioned { partition, offset, .. } => {
                self.positions.entry((serial, partition)).or_default().push(offset)
            }
            Observation::Consumed { partition, group, offsets, .. } => {
                if let Some(group) = group {
                    self.consumed.entry((group, partition.clone())).or_default().insert(offsets.clone());
                }
                let committed = self.committed.get(&partition).copied().unwrap_or(0);
                require(offsets.end <= committed, ConsumersSeeOnlyCommitted, || {
                    format!("{offsets:?} of {partition} were read with the high watermark at {committed}")
                })?;
                let positions = self.positions.entry((serial, partition.clone())).or_default();
                let gaps = self.gaps.entry(partition.clone()).or_default();
                let leads_here = |position: &i64| gaps.overlap(&(*position..offsets.start)) == offsets.start - position;
                let Some(at) = positions.iter().position(leads_here) else {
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

fn check_transactions(totals: Totals) -> Result<(), Violation> {
    let Totals { torn, read_uncommitted, filtered_wrongly, reprocessed_despite_transactions: repeated, .. } = totals;
    require(torn == 0, TransactionsAreAtomic, || format!("{torn} batches ended otherwise than their transaction"))?;
    require(read_uncommitted == 0, ReadCommittedSeesOnlyCommitted, || {
        format!("{read_uncommitted} aborted or open records were delivered")
    })?;
    require(filtered_wrongly == 0, TransactionsAreAtomic, || {
        format!("{filtered_wrongly} records were taken for aborted")
    })?;
    require(repeated == 0, OutputHasNoInputTwice, || format!("{repeated} inputs have a second committed result"))
}

fn has_recovered(world: &World, process: &Process) -> bool {
    let Some(broker) = process.broker() else { return false };
    let registered = world.metadata.brokers.get(&broker.id).map(|registration| registration.incarnation);
    let mut own = world.metadata.partitions().filter(|(_, state)| state.replicas.contains(&broker.id));
    registered.is_some() && registered == broker.incarnation() && own.all(|(_, state)| state.isr.contains(&broker.id))
}
