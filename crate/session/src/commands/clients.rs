//! Adding, changing and removing clients.

use logarium_log::TransactionResult;
use logarium_log::units::Count;
use logarium_node::client::consumer::{Errand, Handover};
use logarium_node::settings::{ConsumerSettings, Overrides, ProducerSettings, with_changes};
use logarium_node::workload::{ConsumerProgram, Job, ProducerApp, ProducerProgram};
use logarium_sim::world::{Pid, Program, World};

use super::producers::{paced, produce};
use super::task::{Status, Task};
use super::{consumers, transactions};
use crate::language::{ClientCommand, DEFAULT_PRODUCER, MAX_CLIENTS};
use crate::names;
use crate::outcome::{Refusal, Report};

pub(crate) fn start(world: &mut World, name: &str, command: &ClientCommand) -> Result<Status, Refusal> {
    let done = |text: String| Ok(Status::Done(Report::say(text)));
    match command {
        ClientCommand::AddProducer { partitioner, settings } => {
            check_conflict(settings)?;
            let app = ProducerApp { partitioner: *partitioner, settings: settings.clone(), ..ProducerApp::default() };
            let pid = add_producer(world, name, app)?;
            if world.processes[pid].transactional_id().is_some() {
                return transactions::initialize(world, pid);
            }
            done(format!("Added the producer {name}."))
        }
        ClientCommand::AlterProducer { partitioner, settings } => {
            let pid = find_producer(world, name)?;
            let producer = producer_mut(world, pid)?;
            let overrides = with_changes(&producer.app.settings, settings);
            check_conflict(&overrides)?;
            let partitioner = partitioner.unwrap_or(producer.app.partitioner);
            producer.reconfigure(overrides, partitioner).map_err(|why| why + ".")?;
            world.note_fault(pid, "was given new settings".into());
            done(changed(name, &[settings]))
        }
        ClientCommand::Produce { workload, rate, wait } => {
            let workload =
                rate.map_or_else(|| workload.clone(), |rate| paced(workload, rate, world.settings.broker.scale));
            produce(world, name, &workload, *wait)
        }
        ClientCommand::Cancel { all } => {
            let pid = find_producer(world, name)?;
            let running = producer_mut(world, pid)?.app.jobs.iter_mut().rev().filter(|job| job.remaining() > 0);
            let count = running.take(if *all { usize::MAX } else { 1 }).map(Job::cancel).count();
            world.turn(pid, |_, _| {});
            done(format!("{name} has dropped {}. What it had taken is still sent.", Count(count as i64, "job")))
        }
        ClientCommand::AddConsumer(app) => {
            let topics = app.topics.iter().chain(app.processor.iter().map(|processor| &processor.to));
            for topic in topics.filter(|_| !world.settings.broker.auto_create_topics) {
                names::topic(world, topic)?;
            }
            app.processor.iter().try_for_each(|processor| check_conflict(&processor.settings))?;
            add(
                world,
                name,
                Program::Consumer(ConsumerProgram::new(app.clone(), &[], Handover::default(), 0, 0).into()),
            )?;
            done(format!("Added the {} {name}.", if app.processor.is_some() { "processor" } else { "consumer" }))
        }
        ClientCommand::AlterConsumer { process_ms, settings, output_settings } => {
            let pid = names::process(world, name)?;
            let consumer = consumer_mut(world, pid)?;
            let overrides = with_changes(&consumer.app.settings, settings);
            let checked = ConsumerSettings::checked(&overrides).map_err(|why| why + ".")?;
            if let Some(changes) = output_settings {
                alter_output(consumer, name, changes)?;
            }
            consumer.client.reconfigure(checked);
            consumer.app.settings = overrides;
            consumer.app.process_ms = process_ms.unwrap_or(consumer.app.process_ms);
            world.note_fault(pid, "was given new settings".into());
            done(changed(name, &[settings, output_settings.as_ref().unwrap_or(settings)]))
        }
        ClientCommand::BeginTransaction => transactions::begin(world, name),
        ClientCommand::EndTransaction { result: TransactionResult::Commit, wait } if is_plain_consumer(world, name) => {
            if !wait {
                return Err(format!("{name} is a consumer. Only a transaction's commit takes wait=false."));
            }
            consumers::direct(world, name, &ClientCommand::Errand(Errand::Commit(None)))
        }
        ClientCommand::EndTransaction { result, wait } => transactions::end(world, name, *result, *wait),
        ClientCommand::Remove => remove(world, name),
        ClientCommand::Poll { .. } | ClientCommand::Seek(..) | ClientCommand::Errand(_) => {
            consumers::direct(world, name, command)
        }
    }
}

fn changed(name: &str, changes: &[&Overrides]) -> String {
    let read_at_start = ["group.protocol", "group.instance.id", "transaction.timeout.ms"];
    let deferred = read_at_start.into_iter().find(|setting| changes.iter().any(|each| each.contains_key(*setting)));
    let note = deferred.map(|setting| format!(" {setting} takes effect when it next starts.")).unwrap_or_default();
    format!("Changed {name}.{note}")
}

fn alter_output(consumer: &mut ConsumerProgram, name: &str, changes: &Overrides) -> Result<(), Refusal> {
    let (Some(app), Some(processor)) = (&mut consumer.app.processor, &mut consumer.processor) else {
        return Err(format!("{name} is not a processor. Try consumer alter {name}."));
    };
    let overrides = with_changes(&app.settings, changes);
    check_conflict(&overrides)?;
    processor.output.producer.settings = ProducerSettings::checked(&overrides).map_err(|why| why + ".")?;
    app.settings = overrides;
    Ok(())
}

fn is_plain_consumer(world: &World, name: &str) -> bool {
    let consumer = world.pid_named(name).and_then(|pid| world.processes[pid].consumer());
    consumer.is_some_and(|consumer| consumer.processor.is_none())
}

/// A client that runs is closed first, so that a producer flushes and a consumer commits and leaves its group.
fn remove(world: &mut World, name: &str) -> Result<Status, Refusal> {
    let pid = names::process(world, name)?;
    let process = &world.processes[pid];
    if process.producer().is_none() && process.consumer().is_none() {
        return Err(format!("Only a simulated producer or consumer can be removed. Try stop {name}."));
    }
    if process.is_up() {
        world.stop(pid);
    } else {
        world.kill(pid);
    }
    Ok(Status::Running(Task::Remove(pid)))
}

/// The checks that Java makes as it starts come when the line is read, or in `reconfigure`.
fn check_conflict(settings: &Overrides) -> Result<(), Refusal> {
    ProducerSettings::from(settings).conflict().map_or(Ok(()), |conflict| Err(conflict.to_string()))
}

fn add(world: &mut World, name: &str, program: Program) -> Result<Pid, Refusal> {
    if world.pid_named(name).is_some() || (name == DEFAULT_PRODUCER && !matches!(program, Program::Producer(_))) {
        return Err(format!("The name {name} is taken."));
    }
    if !world.has_room_for_a_client() {
        return Err(format!("There can be at most {MAX_CLIENTS} clients."));
    }
    Ok(world.add_client(name, program))
}

fn add_producer(world: &mut World, name: &str, app: ProducerApp) -> Result<Pid, Refusal> {
    add(world, name, Program::Producer(ProducerProgram::new(app, &[], 0).into()))
}

/// The default producer is made when it is first named.
pub(crate) fn find_producer(world: &mut World, name: &str) -> Result<Pid, Refusal> {
    if name == DEFAULT_PRODUCER && world.pid_named(name).is_none() {
        return add_producer(world, name, ProducerApp::default());
    }
    names::process(world, name)
}

pub(crate) fn producer_mut(world: &mut World, pid: Pid) -> Result<&mut ProducerProgram, Refusal> {
    let process = &mut world.processes[pid];
    if let Program::Producer(producer) = &mut process.program {
        Ok(producer)
    } else {
        Err(format!("{} is not a producer.", process.name))
    }
}

pub(crate) fn consumer_mut(world: &mut World, pid: Pid) -> Result<&mut ConsumerProgram, Refusal> {
    let process = &mut world.processes[pid];
    if let Program::Consumer(consumer) = &mut process.program {
        Ok(consumer)
    } else {
        Err(format!("{} is not a consumer.", process.name))
    }
}

pub(crate) fn check_running(world: &World, pid: Pid) -> Result<(), Refusal> {
    let process = &world.processes[pid];
    let remedy = if process.is_down() { "start" } else { "thaw" };
    process
        .is_up()
        .then_some(())
        .ok_or_else(|| format!("{0} is {1}. Try {remedy} {0}.", process.name, process.state_name()))
}
