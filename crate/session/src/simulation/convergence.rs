//! The second half of a run: mend everything, wait, and demand a cluster that is whole and working.

use logarium_log::Log;
use logarium_node::TopicPartition;
use logarium_node::client::consumer::Stage;
use logarium_node::metadata::{Partition, is_internal};
use logarium_node::workload::ConsumerProgram;
use logarium_sim::world::{State, World};
use logarium_sim::{DEFAULT_PRODUCER, Happening};

use super::Invariant::{Converges, TransactionsAreAtomic};
use super::{Run, Violation, explanations, replicas, require};

const MAX_CALM_EVENTS: u64 = 500;

pub(super) fn heal_and_check(run: &mut Run) -> Result<(), Violation> {
    run.command("heal")?;
    for process in run.session.world().processes.clone() {
        let repairs = [
            process.disk.capacity.map(|_| format!("disk {} capacity=none", process.name)),
            (process.conditions.skew_ms != 0).then(|| format!("skew {} +0s", process.name)),
            (process.state == State::Frozen).then(|| format!("thaw {}", process.name)),
            process.is_down().then(|| format!("start {}", process.name)),
        ];
        repairs.into_iter().flatten().try_for_each(|line| run.command(&line))?;
    }
    run.command("step 1m")?;
    help_as_an_operator(run)?;
    let premises = run.checker.premises();
    if !premises.files_intact && premises.base_offsets_intact {
        check_calm(run)?;
    }
    run.command("step 30m")?;
    // When a coordinator moves before it has stored a static member's new id, the member is fenced. In Kafka too, its
    // application must then be restarted.
    for process in run.session.world().processes.clone() {
        if process.consumer().is_some_and(is_fenced_static_member) {
            [format!("kill {}", process.name), format!("start {}", process.name), "step 10m".into()]
                .iter()
                .try_for_each(|line| run.command(line))?;
        }
    }
    if !run.checker.premises().files_intact || !run.session.world().metadata.topics.contains_key("t") {
        return Ok(());
    }
    // After an unsafe election a transaction may hang, and hold its readers back for good.
    let has_transactions = !run.session.world().transactional_ids().is_empty();
    if has_transactions && !run.checker.premises().elections_safe {
        return check_nodes(run.session.world());
    }
    let acked = acked_by_default_producer(run.session.world());
    run.command("produce t count=6 keys=6")?;
    run.command("step 1m")?;
    let world = run.session.world();
    require(acked_by_default_producer(world) == acked + 6, Converges, || "new records are not acknowledged".into())?;
    check_nodes(world)?;
    let may_be_stuck =
        |name: &TopicPartition| !run.checker.premises().elections_safe && has_undeleted_records(world, name);
    let mut names = world.metadata.partitions().map(|(name, _)| name).filter(|name| !may_be_stuck(name));
    names.try_for_each(|name| check_partition(world, &name))?;
    // Such a replica holds its readers back once it leads.
    let mut logs = world
        .metadata
        .partitions()
        .flat_map(|(name, _)| world.processes.iter().filter_map(move |process| process.log(&name)));
    if logs.any(has_missed_a_deleted_marker) {
        return Ok(());
    }
    check_consumers(world, run.commands.iter().any(|line| line.starts_with("topic alter t partitions=")))?;
    check_transactions(world)?;
    if run.checker.premises().elections_safe {
        run.checker.check_outputs(world)?;
    }
    explanations::check_figures(&run.session.now)?;
    explanations::check_predictions(&run.session.now)
}

/// Two things that Kafka does not get over by itself.
fn help_as_an_operator(run: &mut Run) -> Result<(), Violation> {
    let world = run.session.world();
    // A broker may have given up on registering just before the quorum came back.
    let has_given_up = |name: &str| {
        let latest = run.session.now.history.latest(|entry| &*entry.source == name && entry.event().is_none());
        latest.is_some_and(|entry| matches!(entry.what, Happening::Unregistered { .. }))
    };
    let mut lines: Vec<_> = world
        .processes
        .iter()
        .filter(|process| has_given_up(&process.name))
        .map(|process| format!("start {}", process.name))
        .collect();
    // A change of min.insync.replicas makes the controller forget who may lead a partition that has no leader.
    let is_forgotten =
        |state: &Partition| state.leader.is_none() && state.elr.is_empty() && state.last_known_elr.is_empty();
    if run.commands.iter().any(|line| line.starts_with("topic alter t min.insync.replicas")) {
        let forgotten = world.metadata.partitions().filter(|(name, state)| &*name.topic == "t" && is_forgotten(state));
        lines.extend(forgotten.flat_map(|(name, _)| ["step 20s".into(), format!("elect {name} unclean")]));
    }
    lines.iter().try_for_each(|line| run.command(line))
}

/// A damaged cluster may stay broken, but it must not spin.
fn check_calm(run: &mut Run) -> Result<(), Violation> {
    run.command("step 1m")?;
    let before = run.session.world().next_entry_id;
    run.command("step 10s")?;
    let events = run.session.world().next_entry_id - before;
    require(events <= MAX_CALM_EVENTS, Converges, || format!("{events} events in 10 s, with nothing left to do"))
}

fn is_static_member(consumer: &ConsumerProgram) -> bool {
    consumer
        .client
        .membership
        .as_ref()
        .is_some_and(|group| group.instance_id.is_some() && !group.uses_consumer_protocol)
}

fn is_fenced_static_member(consumer: &ConsumerProgram) -> bool {
    is_static_member(consumer) && consumer.client.membership.as_ref().is_some_and(|group| group.stage == Stage::Refused)
}

fn check_nodes(world: &World) -> Result<(), Violation> {
    for process in &world.processes {
        require(process.is_up(), Converges, || format!("{} is down: {:?}", process.name, process.halted))?;
    }
    let whole = world.quorum_leader().is_some() && world.brokers_are_current();
    require(whole && world.brokers().all(|id| world.metadata.is_active(id)), Converges, || {
        "a broker is out of touch".into()
    })
}

/// A former leader that comes back after retention has run is told to truncate to its leader's log start, and not to
/// where the two diverged. It never fetches a marker between those offsets. As in Kafka, whose ProducerStateManager
/// keeps open transactions below the log start, the transaction then stays open on that replica.
fn has_missed_a_deleted_marker(log: &Log) -> bool {
    log.unstable_transactions().iter().any(|open| open.first_offset < log.start_offset())
}

/// Whatever its producer has left open has timed out by now.
fn check_transactions(world: &World) -> Result<(), Violation> {
    for id in world.transactional_ids() {
        let state = world.transaction(id).map(|known| known.state);
        require(state.is_none_or(|state| !state.is_unfinished()), Converges, || format!("{id} is left {state:?}"))?;
    }
    for (name, state) in world.metadata.partitions() {
        let mut logs = state.replicas.iter().filter_map(|id| world.node(*id)?.log(&name));
        let is_hanging =
            world.ledger.has_open_transaction(&name) || logs.any(|log| !log.unstable_transactions().is_empty());
        require(!is_hanging, TransactionsAreAtomic, || format!("a transaction hangs in {name}"))?;
    }
    Ok(())
}

fn acked_by_default_producer(world: &World) -> u64 {
    let producer = world.pid_named(DEFAULT_PRODUCER).and_then(|pid| world.processes[pid].producer());
    producer.map_or(0, |producer| producer.app.acked)
}

/// A crash soon after DeleteRecords brings the records back, but not their leader epochs. If an unclean election has
/// made them diverge, nothing tells the replica to drop them. As in Kafka, it may then never fit its leader's batches.
fn has_undeleted_records(world: &World, name: &TopicPartition) -> bool {
    let mut logs = world.processes.iter().filter_map(|process| process.log(name));
    logs.any(|log| log.start_offset() < replicas::vouched_from(log))
}

fn check_partition(world: &World, name: &TopicPartition) -> Result<(), Violation> {
    let state = world.metadata.partition(name).cloned().unwrap_or_default();
    let is_settled = state.isr.len() == state.replicas.len() && state.adding.is_empty() && state.removing.is_empty();
    require(state.leader.is_some() && is_settled, Converges, || format!("{name} is left as {state:?}"))?;
    let logs = state.replicas.iter().map(|id| world.node(*id).and_then(|node| node.log(name)));
    let marks: Vec<_> = logs.map(|log| log.map(|log| (log.high_watermark(), log.end_offset()))).collect();
    let end = world.reference_log(name).map_or(0, |(_, log)| log.high_watermark());
    // A group may have just committed again, and followers hear of a high watermark only when their fetch's wait is over.
    let may_trail = is_internal(&name.topic);
    let is_level = marks.iter().all(|mark| mark.is_some_and(|mark| mark.1 == end && (mark.0 == end || may_trail)));
    require(is_level, Converges, || format!("the replicas of {name} end at {marks:?}"))?;
    replicas::agree(world, name, &state.replicas)
}

fn check_consumers(world: &World, has_grown: bool) -> Result<(), Violation> {
    let consumers = || world.processes.iter().filter_map(|process| process.consumer());
    // A static leader that restarts is told to skip the assignment. As in Kafka, partitions that were added while it
    // was away then wait for the next rebalance.
    let may_wait = |group: &str, name: &TopicPartition| {
        let members = || consumers().filter(|consumer| consumer.app.group.as_deref() == Some(group));
        has_grown
            && name.partition > 0
            && members().any(is_static_member)
            && !members().any(|member| member.client.cursors.contains_key(name))
    };
    for (process, consumer) in world.processes.iter().filter_map(|process| Some((process, process.consumer()?))) {
        require(consumer.client.is_assigned(), Converges, || format!("{} has no assignment", process.name))?;
        for name in consumer.client.cursors.keys() {
            let (position, end) =
                (consumer.client.position(name), world.reference_log(name).map(|(_, log)| log.end_offset()));
            require(position == end, Converges, || {
                format!("{} is at {position:?} of {name}, not {end:?}", process.name)
            })?;
        }
    }
    for group in world.group_names() {
        for name in world.group_partitions(group) {
            let lag = world.lag(group, &name);
            require(lag == 0 || may_wait(group, &name), Converges, || format!("{group} lags by {lag} on {name}"))?;
        }
    }
    Ok(())
}
