//! The fields of each subject, for `show` and `expect`.

use logarium_log::collections::{Set, sorted_by};
use logarium_log::units::Literal;
use logarium_log::{Log, TransactionResult};
use logarium_node::group::Group;
use logarium_node::message::code_name;
use logarium_node::metadata::Partition;
use logarium_node::{NodeId, TopicPartition};
use logarium_sim::world::{Process, World};

use crate::language::{DEFAULT_PRODUCER, Subject, Target};
use crate::moment::Moment;
use crate::names;
use crate::outcome::{Refusal, Value};
use crate::transaction_status::{BatchStatus, stage_name};

fn number(number: impl TryInto<i64>) -> Value {
    number.try_into().map_or(Value::None, Value::Number)
}

fn maybe(value: Option<impl TryInto<i64>>) -> Value {
    value.map_or(Value::None, number)
}

fn text(text: Option<impl ToString>) -> Value {
    text.map_or(Value::None, |text| Value::Text(text.to_string()))
}

fn sorted(ids: &[NodeId]) -> Value {
    let ids = sorted_by(ids.iter().copied(), |id| id.0.into());
    text((!ids.is_empty()).then(|| NodeId::list(&ids)))
}

fn error(code: Option<i16>) -> Value {
    text(Some(code_name(code.unwrap_or(0))))
}

/// The leader's copy of a partition, or that of the broker named by `on=`.
pub(crate) fn replica<'w>(
    world: &'w World,
    name: &TopicPartition,
    on: &Option<Target>,
) -> Result<Option<(&'w Process, &'w Log)>, Refusal> {
    names::partition(world, name)?;
    let Some(target) = on else { return Ok(world.reference_log(name)) };
    let process = &world.processes[names::node(world, target)?];
    Ok(process.log(name).map(|log| (process, log)))
}

fn record_count((process, log): (&Process, &Log)) -> i64 {
    log.segments().iter().map(|segment| log.count_records(&process.disk, segment)).sum()
}

/// In the order of [`Subject::fields`].
pub(crate) fn values(now: &Moment, subject: &Subject) -> Result<Vec<Value>, Refusal> {
    let world = &now.world;
    let values = match subject {
        Subject::Partition(name, on) => {
            let copy = replica(world, name, on)?;
            let log = copy.map(|(_, log)| log);
            let state = world.metadata.partition(name).cloned().unwrap_or_default();
            let racks = Set::from_iter(state.replicas.iter().filter_map(|id| world.metadata.rack_of(*id))).into_vec();
            let mut values = vec![
                maybe(state.leader.map(|id| id.0)),
                number(state.leader_epoch),
                text(Some(NodeId::list(&state.replicas))),
            ];
            values.extend([sorted(&state.isr), sorted(&state.elr)]);
            let measures: [fn(&Log) -> i64; 6] = [
                Log::start_offset,
                Log::end_offset,
                Log::high_watermark,
                Log::last_stable_offset,
                |log| log.segments().len() as i64,
                |log| (log.size() * log.config.scale) as i64,
            ];
            values.extend(measures.map(|measure| maybe(log.map(measure))));
            values.extend([
                maybe(copy.map(record_count)),
                maybe(log.filter(|log| log.config.compact).map(Log::first_dirty_offset)),
                sorted(&state.adding),
                maybe(Some(racks.len()).filter(|count| *count > 0)),
            ]);
            values
        }
        Subject::Topic(topic) => {
            let count = names::topic(world, topic)?;
            let logs: Vec<_> =
                (0..count as i32).filter_map(|index| world.reference_log(&TopicPartition::new(topic, index))).collect();
            let replicas = world.metadata.partition(&TopicPartition::new(topic, 0)).map(|first| first.replicas.len());
            let (records, bytes) =
                (logs.iter().copied().map(record_count), logs.iter().map(|(_, log)| log.size() * log.config.scale));
            vec![number(count), maybe(replicas), number(records.sum::<i64>()), number(bytes.sum::<u64>())]
        }
        Subject::Segment(name, base, on) => {
            let (process, log) = replica(world, name, on)?.ok_or(format!("That broker has no copy of {name}."))?;
            let segment = Some(log.segment_for(*base)).filter(|segment| segment.base_offset == *base);
            let segment = segment.ok_or(format!(
                "{name} has no segment {base}. The nearest is {}.",
                log.segment_for(*base).base_offset
            ))?;
            let (active, synced) =
                (*base == log.active().base_offset, process.disk.synced_size(&segment.path, world.now.calendar));
            vec![
                Value::Flag(active),
                number(log.count_records(&process.disk, segment)),
                number(segment.size * log.config.scale),
                number(synced * log.config.scale),
                number(segment.max_timestamp),
            ]
        }
        Subject::Record(name, offset, on) => {
            let (process, log) = replica(world, name, on)?.ok_or(format!("That broker has no copy of {name}."))?;
            let found = record(process, log, *offset)
                .map_err(|why| format!("Cannot read offset {offset} of {name}: {why}."))?;
            found.ok_or(format!("Compaction has removed offset {offset} of {name}."))?
        }
        Subject::Node(target) => {
            let process = &world.processes[names::target(world, target)?];
            let broker = process.node_id().filter(|id| !id.is_controller());
            let fenced =
                broker.map(|id| world.metadata.brokers.get(&id).is_none_or(|registration| registration.fenced));
            let count = |test: fn(&Partition, NodeId) -> bool| {
                maybe(broker.map(|id| world.metadata.partitions().filter(|(_, state)| test(state, id)).count()))
            };
            let role = process.raft().filter(|raft| raft.id.is_controller()).map(|raft| raft.role.name());
            vec![
                text(Some(process.state_name())),
                fenced.map_or(Value::None, Value::Flag),
                number(world.disk_use(process)),
                text(role),
                text(world.rack_of(process)),
                count(|state, id| state.replicas.contains(&id)),
                count(|state, id| state.leader == Some(id)),
            ]
        }
        Subject::Quorum => {
            let leader = world.quorum_leader();
            let raft = leader.and_then(Process::raft);
            let highest = world.processes.iter().filter_map(|process| Some(process.raft()?.epoch)).max();
            vec![
                text(leader.map(|leader| &leader.name)),
                maybe(raft.map(|raft| raft.epoch).or(highest)),
                maybe(raft.map(|raft| raft.store.log.high_watermark())),
            ]
        }
        Subject::Group(id, partition) => group(world, id, partition.as_ref())?,
        Subject::Producer(name) if name == DEFAULT_PRODUCER && world.pid_named(name).is_none() => {
            vec![number(0), number(0), number(0), error(None), Value::None]
        }
        Subject::Producer(name) | Subject::Consumer(name, _)
            if world.pid_named(name).is_some_and(|pid| world.processes[pid].remote().is_some()) =>
        {
            real_client(world, names::process(world, name)?, subject)
        }
        Subject::Producer(name) => {
            let producer =
                world.processes[names::process(world, name)?].producer().ok_or(format!("{name} is not a producer."))?;
            vec![
                number(producer.app.acked),
                number(producer.app.failed),
                number(producer.pending()),
                error(producer.app.last_error),
                text(producer.client.transaction_stage().map(stage_name)),
            ]
        }
        Subject::Consumer(name, partition) => {
            let consumer =
                world.processes[names::process(world, name)?].consumer().ok_or(format!("{name} is not a consumer."))?;
            partition.iter().try_for_each(|name| names::partition(world, name))?;
            let general =
                [number(consumer.app.received), number(consumer.client.cursors.len()), error(consumer.app.last_error)];
            let of_partition = partition.iter().flat_map(|name| {
                let leader = || consumer.client.cluster.route(name)?.leader;
                let source = consumer.client.cursors.get(name).and_then(|cursor| cursor.read_replica().or_else(leader));
                [maybe(consumer.client.position(name)), text(source)]
            });
            general.into_iter().chain(of_partition).collect()
        }
        Subject::Transaction(id) => transaction(world, id)?,
        Subject::Ledger => {
            let totals = world.ledger.totals();
            [
                totals.acked,
                totals.lost,
                totals.duplicated,
                totals.reordered,
                totals.redelivered,
                totals.skipped,
                totals.aborted,
                totals.reprocessed,
            ]
            .map(number)
            .into()
        }
        Subject::Metrics(_) => now.history.metrics.current(world).map(number).into(),
        Subject::Last => {
            let last = &now.last;
            let error = text(last.error.as_deref().or(Some("NONE")));
            vec![
                error,
                number(last.count),
                maybe(last.partition),
                maybe(last.offset),
                maybe(last.last_offset),
                maybe(last.high_watermark),
            ]
        }
    };
    debug_assert_eq!(values.len(), subject.fields().len());
    Ok(values)
}

/// Only what crosses the wire is known of it.
fn real_client(world: &World, pid: usize, subject: &Subject) -> Vec<Value> {
    let remote = world.processes[pid].remote().cloned().unwrap_or_default();
    let Subject::Consumer(_, partition) = subject else {
        return vec![number(remote.acked), number(remote.failed), Value::None, error(remote.last_error), Value::None];
    };
    let owned = world.member_of(&remote).map_or(0, |(_, member)| member.owned.len());
    let position = partition.iter().flat_map(|name| [maybe(remote.positions.get(name).copied()), Value::None]);
    [number(remote.received), number(owned), error(remote.last_error)].into_iter().chain(position).collect()
}

fn record(process: &Process, log: &Log, offset: i64) -> logarium_log::Result<Option<Vec<Value>>> {
    if offset >= log.end_offset() {
        return Err(logarium_log::Error::OffsetOutOfRange);
    }
    let (mut values, segment) = (None, log.segment_for(offset));
    log.scan(&process.disk, offset..offset + 1, |batch| {
        batch.each_record(|record| {
            if record.offset == offset {
                let position = segment.find_offset(&process.disk, offset)?.map(|(position, _)| position);
                let [key, value] = [record.key, record.value].map(|bytes| text(Some(Literal(bytes))));
                let (committed, codec) =
                    (Value::Flag(offset < log.high_watermark()), batch.header.compression()?.name());
                let status = BatchStatus::of(log, &process.disk, &batch);
                let control = if let BatchStatus::Marker(result) = status { Some(result.name()) } else { None };
                values = Some(vec![
                    key,
                    value,
                    number(record.timestamp),
                    number(batch.header.leader_epoch),
                    committed,
                    number(segment.base_offset),
                    maybe(position),
                    text(Some(codec)),
                    text(control),
                    Value::Flag(status == BatchStatus::Ended(TransactionResult::Abort)),
                ]);
            }
            Ok(())
        })
    })?;
    Ok(values)
}

fn transaction(world: &World, id: &str) -> Result<Vec<Value>, Refusal> {
    names::transaction(world, id)?;
    let known = world.transaction(id);
    Ok(vec![
        text(world.transaction_shard(id).map(|_| known.map_or("Dead", |known| known.state.name()))),
        maybe(known.map(|known| known.producer_id)),
        maybe(known.map(|known| known.epoch)),
        maybe(known.map(|known| known.partitions.iter().count())),
        text(world.transaction_coordinator(id).map(|broker| &broker.name)),
    ])
}

fn group(world: &World, id: &str, partition: Option<&TopicPartition>) -> Result<Vec<Value>, Refusal> {
    names::group(world, id)?;
    partition.map_or(Ok(()), |name| names::partition(world, name))?;
    let (group, state) = (world.group(id), world.group_state(id));
    let partitions = partition.map_or_else(|| world.group_partitions(id), |name| vec![name.clone()]);
    let mut values = vec![
        text(state),
        maybe(state.map(|_| group.map_or(0, |group| group.members().count()))),
        maybe(group.map(Group::generation)),
        maybe(state.map(|_| partitions.iter().map(|name| world.lag(id, name)).sum::<i64>())),
        text(world.coordinator(id).map(|broker| &broker.name)),
        text(group.map(|group| if group.uses_consumer_protocol() { "consumer" } else { "classic" })),
        text(group.and_then(Group::assignor)),
        text(group.and_then(|group| Some(&group.classic()?.leader()?.client_id))),
    ];
    if let Some(name) = partition {
        let believers = world.believers(id, name).join(",");
        values.extend([
            text(group.and_then(|group| group.assignee(name)).map(|member| &member.client_id)),
            text(group.and_then(|group| group.owner(name)).map(|member| &member.client_id)),
            text(Some(believers).filter(|names| !names.is_empty())),
            maybe(group.and_then(|group| group.offsets.get(name)).map(|committed| committed.offset)),
        ]);
    }
    Ok(values)
}
