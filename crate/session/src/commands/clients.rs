//! Adding, changing and removing clients.

use logarium_log::units::Count;
use logarium_node::client::consumer::Handover;
use logarium_node::settings::{ConsumerSettings, Overrides, ProducerSettings, with_changes};
use logarium_node::workload::{ConsumerProgram, Job, ProducerApp, ProducerProgram};
use logarium_sim::world::{Pid, Program, World};

use super::consumers;
use super::producers::{paced, produce};
use super::task::{Status, Task};
use crate::language::{ClientCommand, DEFAULT_PRODUCER, MAX_CLIENTS};
use crate::names;
use crate::outcome::{Refusal, Report};

pub(crate) fn start(world: &mut World, name: &str, command: &ClientCommand) -> Result<Status, Refusal> {
    let done = |text: String| Ok(Status::Done(Report::say(text)));
    match command {
        ClientCommand::AddProducer { partitioner, settings } => {
            check_conflict(settings)?;
            add_producer(
                world,
                name,
                ProducerApp { partitioner: *partitioner, settings: settings.clone(), ..ProducerApp::default() },
            )?;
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
            done(format!("Changed {name}."))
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
            for topic in app.topics.iter().filter(|_| !world.settings.broker.auto_create_topics) {
                names::topic(world, topic)?;
            }
            add(world, name, Program::Consumer(ConsumerProgram::new(app.clone(), &[], Handover::default(), 0).into()))?;
            done(format!("Added the consumer {name}."))
        }
        ClientCommand::AlterConsumer { process_ms, settings } => {
            let pid = names::process(world, name)?;
            let consumer = consumer_mut(world, pid)?;
            let overrides = with_changes(&consumer.app.settings, settings);
            consumer.client.reconfigure(ConsumerSettings::checked(&overrides).map_err(|why| why + ".")?);
            consumer.app.settings = overrides;
            consumer.app.process_ms = process_ms.unwrap_or(consumer.app.process_ms);
            world.note_fault(pid, "was given new settings".into());
            let at_start =
                ["group.protocol", "group.instance.id"].into_iter().find(|name| settings.contains_key(*name));
            done(format!(
                "Changed {name}.{}",
                at_start.map(|setting| format!(" {setting} takes effect when it next starts.")).unwrap_or_default()
            ))
        }
        ClientCommand::Remove => remove(world, name),
        ClientCommand::Poll { .. } | ClientCommand::Seek(..) | ClientCommand::Errand(_) => {
            consumers::direct(world, name, command)
        }
    }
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
