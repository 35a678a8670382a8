//! From names to topics and processes, with a helpful error when there is no such thing.

use logarium_log::collections::Set;
use logarium_node::metadata::{OFFSETS_TOPIC, TRANSACTION_TOPIC};
use logarium_node::{NodeId, TopicPartition};
use logarium_sim::world::{Pid, World};

use crate::language::*;
use crate::outcome::Refusal;

fn kind_and_name(named: &Named) -> (&str, &str) {
    match named {
        Named::Topic(name) => ("topic", name),
        Named::Process(name) => ("node or client", name),
        Named::Mark(name) => ("mark", name),
    }
}

fn unknown(named: &Named, known: &Set<Named>) -> Refusal {
    let (kind, name) = kind_and_name(named);
    let alike = known.iter().map(kind_and_name).filter(|(other, _)| *other == kind).map(|(_, name)| name);
    format!("There is no {kind} {}.{}", quoted(name), suggestion(name, alike))
}

fn existing(world: &World) -> Set<Named> {
    let topics = world.metadata.topics.keys().map(|name| Named::Topic(name.to_string()));
    topics.chain(world.named_processes().map(|process| Named::Process(process.name.to_string()))).collect()
}

/// Finds the names that neither exist nor are made by an earlier line, so that a typing mistake stops a script early.
pub(crate) fn check<'a>(
    lines: &[Line],
    world: &World,
    marks: impl Iterator<Item = &'a String>,
) -> Result<(), InputError> {
    if lines.iter().all(|line| line.mentions.is_empty()) {
        return Ok(());
    }
    let mut known = existing(world);
    known.extend(marks.cloned().map(Named::Mark));
    known.insert(Named::Process(DEFAULT_PRODUCER.into()));
    known.extend([OFFSETS_TOPIC, TRANSACTION_TOPIC].map(|topic| Named::Topic(topic.into())));
    let (mut brokers, mut controllers) = (world.brokers().count() as i32, world.voters.len() as i32);
    if !world.has_cluster() {
        let spec = lines
            .iter()
            .find_map(|line| if let Command::Cluster(spec) = &line.command { Some(spec.clone()) } else { None });
        ClusterSpec { brokers, controllers, .. } = spec.unwrap_or_default();
    }
    let node = |id: NodeId| Named::Process(id.to_string());
    known.extend((1..=brokers).map(NodeId).chain((1..=controllers).map(NodeId::controller)).map(node));
    // The past may have had other things in it, and one of Kafka's commands may make some. Those are checked when
    // their line runs.
    let mut may_have_others = false;
    let mut creates_topics = world.settings.broker.auto_create_topics;
    for line in lines {
        let excused = |named: &Named| match named {
            Named::Mark(_) => known.contains(named),
            Named::Topic(_) => known.contains(named) || may_have_others || creates_topics,
            Named::Process(_) => known.contains(named) || may_have_others,
        };
        if let Some((named, column)) = line.mentions.iter().find(|(named, _)| !excused(named)) {
            return Err(InputError { line: line.number, column: *column, message: unknown(named, &known) });
        }
        match &line.command {
            Command::Cluster(ClusterSpec { properties, .. }) | Command::AlterCluster(properties) => {
                creates_topics |= properties.get("auto.create.topics.enable").is_some_and(|value| value == "true");
            }
            Command::AddBroker(_) => {
                brokers += 1;
                known.insert(node(NodeId(brokers)));
            }
            Command::Ask(Question::CreateTopic { topic, .. }) => known.insert(Named::Topic(topic.clone())),
            Command::Client(name, _) => known.insert(Named::Process(name.clone())),
            Command::Rewind(_) | Command::Tool => may_have_others = true,
            Command::Mark(name) => known.insert(Named::Mark(name.clone())),
            _ => {}
        }
    }
    Ok(())
}

pub(crate) fn topic(world: &World, name: &str) -> Result<usize, Refusal> {
    let count = world.metadata.topics.get(name).map(|topic| topic.partitions.len());
    count.ok_or_else(|| unknown(&Named::Topic(name.into()), &existing(world)))
}

pub(crate) fn partition(world: &World, name: &TopicPartition) -> Result<(), Refusal> {
    let count = topic(world, &name.topic)?;
    let exists = (name.partition as usize) < count;
    exists
        .then_some(())
        .ok_or_else(|| format!("There is no partition {name}: the last is {}-{}.", name.topic, count - 1))
}

pub(crate) fn group(world: &World, id: &str) -> Result<(), Refusal> {
    let names = world.group_names();
    names
        .contains(&id)
        .then_some(())
        .ok_or_else(|| format!("There is no group {}.{}", quoted(id), suggestion(id, names)))
}

pub(crate) fn transaction(world: &World, id: &str) -> Result<(), Refusal> {
    let ids = world.transactional_ids();
    if ids.contains(&id) {
        return Ok(());
    }
    let of_producer = world.pid_named(id).and_then(|pid| world.processes[pid].transactional_id());
    let hint = of_producer.map_or_else(|| suggestion(id, ids), |own| format!(" That producer's is {}.", quoted(own)));
    Err(format!("There is no transactional id {}.{hint}", quoted(id)))
}

pub(crate) fn process(world: &World, name: &str) -> Result<Pid, Refusal> {
    world.pid_named(name).ok_or_else(|| unknown(&Named::Process(name.into()), &existing(world)))
}

pub(crate) fn target(world: &World, target: &Target) -> Result<Pid, Refusal> {
    let found = match target {
        Target::Name(name) => return process(world, name),
        Target::Leader(name) => {
            partition(world, name).and_then(|()| world.leader(name).ok_or(format!("{name} has no leader now.")))
        }
        Target::Rack(_) => Err("Only a fault can be given a whole rack. Name one of its brokers.".into()),
        Target::QuorumLeader => world.quorum_leader().ok_or("The quorum has no leader now.".into()),
        Target::Coordinator(group) => {
            world.coordinator(group).ok_or(format!("The group {} has no coordinator now.", quoted(group)))
        }
        Target::TransactionCoordinator(id) => world
            .transaction_coordinator(id)
            .ok_or(format!("The transactional id {} has no coordinator now.", quoted(id))),
    };
    process(world, &found?.name)
}

/// The brokers that are in it.
pub(crate) fn rack(world: &World, name: &str) -> Result<Vec<Pid>, Refusal> {
    let is_in_it = |pid: &Pid| world.rack_of(&world.processes[*pid]) == Some(name);
    let pids: Vec<_> = (0..world.processes.len()).filter(is_in_it).collect();
    if pids.is_empty() {
        return Err(format!("No broker is in the rack {}. Racks are given with cluster racks=a,b,c.", quoted(name)));
    }
    Ok(pids)
}

/// Like `target`, for things that only brokers and controllers have.
pub(crate) fn node(world: &World, wanted: &Target) -> Result<Pid, Refusal> {
    let pid = target(world, wanted)?;
    world.processes[pid]
        .node_id()
        .map(|_| pid)
        .ok_or_else(|| format!("{} is a client, and has no disk.", world.processes[pid].name))
}

/// The size of one of a node's files.
pub(crate) fn file(world: &World, pid: Pid, path: &str) -> Result<u64, Refusal> {
    let (name, files) = (&world.processes[pid].name, world.processes[pid].disk.files());
    let missing = || {
        format!(
            "{name} has no file {}.{} See files {name}.",
            quoted(path),
            suggestion(path, files.keys().map(String::as_str))
        )
    };
    files.get(path).map(|file| file.bytes.size()).ok_or_else(missing)
}
